rule write_plan:
    """Write down what a target's names mean, which is too long for a job's command line."""
    input:
        by_wildcards(snakemakes_records),
    output:
        str(PLANS / "{folder}/{version}-{edition}.json"),
    log:
        str(PLANS / "{folder}/{version}-{edition}.log"),
    localrule: True
    conda:
        ENVIRONMENT
    params:
        plan=unwatched(reports.aggregation),
    message:
        "Planning {wildcards.folder}"
    shell:
        "printf %s {params.plan:q} >{output:q}"


rule aggregate_metrics:
    """Compute every metric, and the mean curves, from the stored scores."""
    input:
        runs=by_wildcards(reports.run_files),
        prepared=ancient(by_wildcards(reports.prepared_files)),
        published=ancient(by_wildcards(reports.published_file)),
        checks=ancient(by_wildcards(reports.trainer_check)),
        plan=by_wildcards(reports.plan_file),
    output:
        metrics="{folder}/metrics.parquet",
        curves="{folder}/curves.parquet",
    log:
        "{folder}/logs/aggregate.log",
    conda:
        ENVIRONMENT
    params:
        settings=watched(reports.aggregate_job),
    message:
        "Aggregating {output.metrics}"
    shell:
        run_module("rollbench.bench.metrics.aggregate", "{output.metrics:q}")


rule profile_gradients:
    """Compute ROLL's gradient against the score, for one threshold and for many."""
    output:
        GRADIENTS,
    log:
        "results/logs/gradients.log",
    conda:
        ENVIRONMENT
    params:
        settings=watched(reports.report_job, folder="results", module="rollbench.bench.thesis.gradients"),
    message:
        "Profiling gradients"
    shell:
        run_module("rollbench.bench.thesis.gradients")
