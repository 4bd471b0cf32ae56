training = planner.job("results/runs/{protocol}/{dataset}/{loss}/{block}/runs.parquet")


rule train_stack:
    """Train an MLP for every condition and setting of a block of seeds, as one stack."""
    input:
        needs=ancient(training.needs),
    output:
        runs=training.output,
        scores="results/runs/{protocol}/{dataset}/{loss}/{block}/scores.parquet",
        history="results/runs/{protocol}/{dataset}/{loss}/{block}/history.parquet",
    log:
        "results/logs/train/{protocol}/{dataset}/{loss}/{block}.log",
    wildcard_constraints:
        block=r"block-\d+",
    conda:
        ENVIRONMENT
    threads: training.threads
    params:
        decided_by=training.decided_by,
        command=training.command,
    message:
        "Training {wildcards.loss} on {wildcards.dataset} ({wildcards.protocol}, {wildcards.block})"
    shell:
        JOB


rule train_network:
    """Train one network end to end on images."""
    input:
        needs=ancient(training.needs),
    output:
        runs=training.output,
        scores="results/runs/{protocol}/{dataset}/{loss}/{block}/scores.parquet",
        history="results/runs/{protocol}/{dataset}/{loss}/{block}/history.parquet",
    log:
        "results/logs/train/{protocol}/{dataset}/{loss}/{block}.log",
    wildcard_constraints:
        block=r"seed-[^/]+",
    conda:
        ENVIRONMENT
    threads: training.threads
    params:
        decided_by=training.decided_by,
        command=training.command,
    message:
        "Training {wildcards.loss} on {wildcards.dataset} ({wildcards.protocol}, {wildcards.block})"
    shell:
        JOB
