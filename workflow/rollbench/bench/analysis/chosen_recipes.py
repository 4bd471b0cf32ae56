"""Of a loss that trained under every recipe, keep on each data set the one that did best on the others."""

from collections import defaultdict
from collections.abc import Mapping

import pyarrow as pa

from rollbench.bench.analysis.curves import CurveCollector
from rollbench.bench.experiment.recipes import COLUMNS, WITH, best_elsewhere, trials_of, without_recipe


def _choices(runs: pa.Table, families: Mapping[str, str]) -> dict[tuple[str, str, str], str]:
    """By protocol, data set and loss: the learner whose runs stand for it."""
    offered: dict[tuple[str, str], dict[str, list[dict]]] = defaultdict(lambda: defaultdict(list))
    for run in runs.select(["protocol", "loss", *COLUMNS]).sort_by("loss").to_pylist():
        offered[run["protocol"], without_recipe(run["loss"])][run["loss"]].append(run)
    choices = {}
    for (protocol, loss), learners in offered.items():
        trials = {learner: trials_of(own, families) for learner, own in learners.items()}
        # A folder of runs may hold data sets on which the loss trained under one recipe alone.
        for dataset in set.intersection(*({run["dataset"] for run in own} for own in learners.values())):
            choices[protocol, dataset, loss] = best_elsewhere(trials, families[dataset]) or loss
    return choices


def with_recipes_chosen(runs: pa.Table, curves: CurveCollector, families: Mapping[str, str]) -> pa.Table:
    """It renames the curves too."""
    keys = list(zip(*runs.select(["protocol", "dataset", "loss"]).to_pydict().values(), strict=True))
    if not any(WITH in learner for *_, learner in keys):
        return runs
    choices = _choices(runs, families)

    def name_if_chosen(protocol: str, dataset: str, learner: str) -> str | None:
        loss = without_recipe(learner)
        return loss if choices.get((protocol, dataset, loss), loss) == learner else None

    curves.rename(name_if_chosen)
    names = pa.array([name_if_chosen(*key) for key in keys], pa.string())
    return runs.set_column(runs.column_names.index("loss"), "loss", names).filter(names.is_valid())
