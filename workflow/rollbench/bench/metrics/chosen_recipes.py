"""Of a loss that trained under every recipe, keep on each data set the one that did best on the others."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any, NamedTuple

import pyarrow as pa

from rollbench.bench.conditions.condition import Condition
from rollbench.bench.metrics.curves import CurveCollector
from rollbench.bench.runs.keys import WITH, without_recipe

#: What `trials_of` reads of a run.
COLUMNS = ("dataset", "noise", "noise_rate", "seed", "status", "test_auc")
_GUESSING = 0.5


class Trial(NamedTuple):
    family: str
    dataset: str
    condition: Condition
    seed: int


#: The test AUC of one loss under one recipe.
Trials = Mapping[Trial, float]


def trials_of(runs: Iterable[Mapping[str, Any]], families: Mapping[str, str]) -> Trials:
    """A failed run counts as guessing, so that a recipe gains nothing by failing on the hard ones."""
    trials = {}
    for run in runs:
        if family := families.get(run["dataset"]):
            trial = Trial(family, run["dataset"], Condition.of(run["noise"], run["noise_rate"]), run["seed"])
            trials[trial] = run["test_auc"] if run["status"] == "ok" else _GUESSING
    return trials


def best_elsewhere(offered: Mapping[str, Trials], family: str) -> str | None:
    """By the mean over the other families, with wrong labels where there are any. Ties go to the first."""
    shared = set.intersection(*map(set, offered.values()))
    others = sorted(trial for trial in shared if trial.family != family)
    by_family = defaultdict(list)
    for trial in [trial for trial in others if trial.condition.noise != "clean"] or others:
        by_family[trial.family].append(trial)

    def merit(name: str) -> float:
        return math.fsum(fmean(offered[name][trial] for trial in own) for own in by_family.values())

    return max(offered, key=merit) if by_family else None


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
