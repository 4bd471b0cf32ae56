rule fetch_file:
    """Download a file from the first mirror that serves it whole."""
    output:
        update("results/downloads/{name}"),  # Snakemake must never delete one
    log:
        "results/logs/fetch/{name}.log",
    wildcard_constraints:
        name=f"(?!{MODELS}).+",
    priority: BEFORE_TRAINING
    localrule: True  # a cluster's nodes often have no network
    conda:
        ENVIRONMENT
    params:
        settings=unwatched(plan_download, places=catalogue.places),
    message:
        "Fetching {wildcards.name}"
    shell:
        run_module("rollbench.bench.sources.fetching.download")


rule fetch_model:
    """Download a backbone named timm:... or hf:..., and record its revision."""
    output:
        directory("results/downloads/models/{backbone}"),
    log:
        "results/logs/fetch/models/{backbone}.log",
    priority: BEFORE_TRAINING
    localrule: True
    conda:
        ENVIRONMENT
    params:
        settings=unwatched(model_to_fetch),
    message:
        "Fetching {wildcards.backbone}"
    shell:
        run_module("rollbench.bench.sources.fetching.hub")
