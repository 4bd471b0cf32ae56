"""The figures behind config.yaml's `chosen_recipes` and `epoch_by_loss`, as CSV.

For each loss and family of data, they are the mean test AUC with wrong labels under each recipe, and with
the epoch picked in each way. choices.csv comes from the results that commit 25cee12 published:

    git show 25cee12:results/published/metrics.parquet > earlier.parquet
    python benchmarks/choices.py earlier.parquet > benchmarks/choices.csv

To measure them anew, run `snakemake --cores 2 wide --config 'studies=[recipes]'`, and name its metrics.
"""

import argparse

import pandas as pd

from rollbench.base.stamped import read_stamp
from rollbench.bench.experiment.config import load_config
from rollbench.bench.planning.plan import plans_in

#: A failed run counts as guessing, as it does where the workflow chooses a recipe.
GUESSING = 0.5
EPOCH_CHOICES = ["test_auc_by_auc", "test_auc_by_loss"]


def noisy_runs(metrics: str) -> pd.DataFrame:
    plans = plans_in(read_stamp(metrics)).values()
    families = {one.name: one.family for plan in plans for one in plan.datasets if one.main}
    main = {one.name for plan in plans for one in plan.protocols if one.main} - {"thesis"}
    runs = pd.read_parquet(metrics).query("noise != 'clean'")
    return runs.assign(family=runs.dataset.map(families), is_main=runs.protocol.isin(main))


def choices(metrics: str) -> pd.DataFrame:
    config = load_config()
    runs = noisy_runs(metrics)
    runs = runs[runs.loss.isin(config.study_settings["recipes"].losses)]
    scored = runs.assign(test_auc=runs.test_auc.where(runs.status == "ok", GUESSING))
    recipes = scored.pivot_table("test_auc", ["loss", "family"], "protocol")[config.chosen_recipes.among]
    epochs = runs[runs.is_main].dropna(subset=EPOCH_CHOICES).groupby(["loss", "family"])[EPOCH_CHOICES].mean()
    return recipes.dropna().join(epochs, how="outer")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("metrics", help="a metrics.parquet with the study `recipes`")
    print(choices(parser.parse_args().metrics).to_csv(float_format="%.6f"), end="")
