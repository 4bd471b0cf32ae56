# Its output is a receipt, and not results/published itself. Snakemake deletes a job's outputs before it starts,
# and those files also hold the parts that are kept.
rule publish_parts:
    """Put the finished parts among the published results, and rebuild all that is shown of those."""
    input:
        by_wildcards(publishing.finished_files),
    output:
        f"{RECEIPTS}/{{version}}-{{edition}}.json",
    log:
        "results/logs/publish/{version}-{edition}.log",
    conda:
        ENVIRONMENT
    params:
        settings=unwatched(publishing.publication),
    message:
        "Writing results/published"
    shell:
        run_module("rollbench.bench.report.publication")
