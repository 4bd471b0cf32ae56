"""Which recipe a loss takes on a data set: the one that did best on the other families of data.

Light enough to import while the Snakefile is parsed.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from statistics import fmean
from typing import Any, NamedTuple

from rollbench.base.layers import layered, lineage
from rollbench.base.locations import PUBLISHED
from rollbench.base.stamped import read_stamp, read_table
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.experiment.plan import Plan, plans_in
from rollbench.learners.named import LossEntry

#: A loss that the published runs cannot advise also trains as `loss@recipe`, for each recipe but the first.
WITH = "@"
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


def without_recipe(learner: str) -> str:
    return learner.partition(WITH)[0]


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


def entry_in(plan: Plan, loss: str) -> LossEntry | None:
    """What a learner's name meant in a plan's own config."""
    stated = plan.config.get("loss_settings")
    if not (isinstance(stated, dict) and any(learner.name == loss for learner in plan.losses)):
        return None
    entries = {name: LossEntry.model_validate(entry) for name, entry in stated.items()}
    return layered(LossEntry, *lineage("loss", entries, loss))


@cache
def published_plans() -> dict[str, Plan]:
    return plans_in(read_stamp(PUBLISHED))


@cache
def _published_runs() -> dict[tuple[str, str, str], list[dict[str, Any]]]:
    runs = read_table(PUBLISHED, ["part", "protocol", "loss", *COLUMNS])[0].to_pydict()
    found = defaultdict(list)
    for part, protocol, loss, *values in zip(*runs.values(), strict=True):
        found[part, protocol, loss].append(dict(zip(COLUMNS, values, strict=True)))
    return found


def published_trials(loss: str, entry: LossEntry, recipes: Iterable[str]) -> Mapping[str, Trials]:
    """Under each recipe. They are empty where the published runs lack it, or are of another loss."""
    found: dict[str, dict[Trial, float]] = {recipe: {} for recipe in recipes}
    for part, plan in published_plans().items():
        if (theirs := entry_in(plan, loss)) and theirs.trains_like(entry):
            families = {dataset.name: dataset.family for dataset in plan.datasets if dataset.main}
            for recipe, trials in found.items():
                trials |= trials_of(_published_runs().get((part, recipe, loss), ()), families)
    return found
