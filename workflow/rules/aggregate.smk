metrics = planner.job("{folder}/metrics.parquet")
gradients = planner.job(GRADIENTS)


rule aggregate_metrics:
    """Check that no result is stale, and compute every metric from the stored scores."""
    input:
        needs=metrics.needs,
    output:
        metrics.output,
    log:
        "{folder}/logs/aggregate.log",
    conda:
        ENVIRONMENT
    params:
        decided_by=metrics.decided_by,
        command=metrics.command,
    message:
        "Aggregating {output}"
    shell:
        JOB


rule profile_gradients:
    """Compute ROLL's gradient against the score, for one threshold and for many."""
    input:
        needs=gradients.needs,
    output:
        gradients.output,
    log:
        "results/logs/gradients.log",
    conda:
        ENVIRONMENT
    params:
        decided_by=gradients.decided_by,
        command=gradients.command,
    message:
        "Profiling gradients"
    shell:
        JOB
