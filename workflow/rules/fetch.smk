rule fetch_file:
    """Download a file from the first mirror that serves it whole."""
    output:
        update("results/downloads/{name}"),  # Snakemake must never delete one
    log:
        "results/logs/fetch/{name}.log",
    localrule: True  # a cluster's nodes often have no network
    conda:
        ENVIRONMENT
    params:
        settings=unwatched(plan_download, places=catalogue.places),
    message:
        "Fetching {wildcards.name}"
    shell:
        run_module("rollbench.sources.download")
