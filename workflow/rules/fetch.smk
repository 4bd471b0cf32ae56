download = planner.job("results/downloads/{name}")


rule fetch_file:
    """Download a file from the first mirror that serves it whole."""
    input:
        needs=ancient(download.needs),
    output:
        download.output,
    log:
        "results/logs/fetch/{name}.log",
    localrule: True  # a cluster's nodes often have no network
    conda:
        ENVIRONMENT
    params:
        decided_by=download.decided_by,
        command=download.command,
    message:
        "Fetching {wildcards.name}"
    shell:
        JOB
