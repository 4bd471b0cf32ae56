splits = planner.job("results/splits/{dataset}/{name}")


rule split_and_inject_noise:
    """Draw the parts and the flipped labels that every loss then shares."""
    input:
        needs=ancient(splits.needs),
    output:
        splits.output,
    log:
        "results/logs/noise/{dataset}/{name}.log",
    conda:
        ENVIRONMENT
    params:
        decided_by=splits.decided_by,
        command=splits.command,
    message:
        "Splitting {wildcards.dataset} and injecting noise"
    shell:
        JOB
