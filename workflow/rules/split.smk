rule split_and_inject_noise:
    """Draw the parts and the flipped labels that every learner then shares."""
    input:
        prepared=ancient(by_wildcards(partial(prepared_file, catalogue))),
    output:
        "results/splits/{protocol}/{dataset}/{sampling}/{block}/{version}.npz",
    log:
        "results/logs/split/{protocol}/{dataset}/{sampling}/{block}/{version}.log",
    priority: BEFORE_TRAINING
    conda:
        ENVIRONMENT
    params:
        settings=unwatched(grid.split_job),
    message:
        "Splitting {wildcards.dataset} and injecting noise"
    shell:
        run_module("rollbench.bench.conditions.split_job")
