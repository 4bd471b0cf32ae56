# These outputs are named after all that decides them. So no date can make one stale, and inputs are `ancient`.
embedding = planner.job("results/embeddings/{name}")
prepared = planner.job("results/prepared/{dataset}/{name}")


rule embed_images:
    """Pass images through a frozen backbone."""
    input:
        needs=ancient(embedding.needs),
    output:
        embedding.output,
    log:
        "results/logs/embed/{name}.log",
    conda:
        ENVIRONMENT
    threads: 4
    params:
        decided_by=embedding.decided_by,
        command=embedding.command,
    message:
        "Embedding {wildcards.name}"
    shell:
        JOB


rule prepare_dataset:
    """Bring a source into the one form that the later stages read."""
    input:
        needs=ancient(prepared.needs),
    output:
        prepared.output,
    log:
        "results/logs/prepare/{dataset}/{name}.log",
    conda:
        ENVIRONMENT
    params:
        decided_by=prepared.decided_by,
        command=prepared.command,
    message:
        "Preparing {wildcards.dataset}"
    shell:
        JOB
