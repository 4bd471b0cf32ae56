# A job also shelves its runs in results/runs, and trains only those that it does not find there. Snakemake never
# deletes from that cache, so finished runs outlive any change of config and any kill.


rule train_stack:
    """Train some learners on one data set, under every condition of a block of seeds."""
    input:
        prepared=ancient(by_wildcards(partial(prepared_file, catalogue))),
        splits=ancient(by_wildcards(grid.splits_file)),
        checks=ancient(by_wildcards(grid.checks_before)),
    output:
        multiext(
            "results/trained/{protocol}/{dataset}/{sampling}/{block}/{learners}/{version}-{edition}",
            **{ending.removesuffix(".parquet"): f".{ending}" for ending in ENDINGS},
        ),
    log:
        "results/logs/train/{protocol}/{dataset}/{sampling}/{block}/{learners}/{version}-{edition}.log",
    wildcard_constraints:
        block=r"block-\d+",
    conda:
        ENVIRONMENT
    threads: by_wildcards(grid.threads)
    params:
        settings=unwatched(grid.training_job),
        name="train_stack",  # by which the job knows whether it is forced
    message:
        "Training {wildcards.learners} on {wildcards.dataset} ({wildcards.protocol}, {wildcards.block})"
    shell:
        run_module("rollbench.bench.runs.train", "{output.json:q}", "--rule {params.name}")


# One network, end to end on images. It has a rule of its own so that a cluster can give it other resources.
use rule train_stack as train_network with:
    wildcard_constraints:
        block=r"seed-[^/]+",
    params:
        settings=unwatched(grid.training_job),
        name="train_network",


rule check_trainer:
    """Train a few published runs again, before anything is set against them."""
    input:
        ancient(str(PUBLISHED)),
    output:
        "results/checks/{protocol}/{version}.json",
    log:
        "results/logs/checks/{protocol}/{version}.log",
    conda:
        ENVIRONMENT
    params:
        settings=unwatched(reproduction),
    message:
        "Checking that the published runs are reproduced ({wildcards.protocol})"
    shell:
        run_module("rollbench.bench.metrics.trainer_check")
