"""From the user's choices to the learners that compete on a table."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.layers import merged
from rollbench.learners.interface import Learner
from rollbench.learners.loading import build_learner
from rollbench.learners.named import LossEntry, built_in, resolved
from rollbench.learners.switches import Batching, Optimising, Resources, Training
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.joint.summaries import is_one_summary
from rollbench.tables.table import Table

#: The model averages several fits, so each needs fewer trees than a forest that stands alone.
_FOREST = {"trees": 20, "rows_per_tree": 8000}
#: From this many rows on, boosting can use more leaves.
_MANY_ROWS, _MOST_LEAVES = 6000, 64
#: With fewer rows of the rarer class, a dozen or so validate, and can tell only a gross difference.
_FEW = 150
#: As in the benchmark's protocol `budgeted-decay`: 600 steps, however many rows there are.
_NETWORK: dict[str, Any] = {
    "batch": Batching(size=1024, per_epoch=20, drop_remainder=True, stratified=False),
    "optimiser": Optimising(decoupled_weight_decay=5),
    "epochs": 30,
    "patience": None,
    "validate_every": 1,
    "record_every": 30,
}


@dataclass(frozen=True, eq=False)
class Contender:
    name: str
    entry: LossEntry
    learner: Learner

    @property
    def can_be_saved(self) -> bool:
        """A saved model holds no pickle, and so no classifier of another library."""
        return not self.entry.estimator


def _sized(rows: int, rarer: int, class_count: int) -> dict[str, Any]:
    boosting: dict[str, Any] = {"leaves": [4, 12, 32] if rows >= _MANY_ROWS else [4, 12]}
    forest: dict[str, Any] = {}
    blend: dict[str, Any] = {}
    if rarer < _FEW:
        boosting, forest = {"leaves": [6], "validate_every": [40]}, {"shrinkage": [25]}
        blend = {"tolerance": 0.2}
    if class_count > 2:  # The classes share a tree, which needs leaves for them all.
        boosting = {"leaves": [min(2 * class_count + boosting["leaves"][-1] // 2, _MOST_LEAVES)]}
        boosting, forest = boosting | {"rounds": [60], "step": [0.2]}, {"shrinkage": [1, 10, 100]}
    members = {"forest": forest | {name: [value] for name, value in _FOREST.items()}, "boosting": boosting}
    return {
        "forest": {"params": _FOREST, "grid": forest, "description": "A shrunk random forest"},
        "boosting": {"grid": boosting},
        "blend": {"params": blend | {"members": members}},
        "asl": {"params": {"detach_focus": True}},
    }


def entries_of(choices: Choices, rows: int = 0, rarer: int = 0, class_count: int = 2) -> dict[str, LossEntry]:
    """Of the chosen learners, checked without importing any."""
    settings = merged(
        built_in(), _sized(rows, rarer, class_count), choices.as_config().get("loss_settings", {})
    )
    known = {name: LossEntry.model_validate(entry) for name, entry in settings.items()}
    entries = {name: resolved(known, name) for name in choices.losses}
    for name, entry in entries.items():
        entry.require_installed(name)
    if all(entry.estimator for entry in entries.values()):
        raise UserError(
            f"No model could be saved: {', '.join(entries)} cannot be stored as plain arrays. "
            "Add a learner that can, such as blend."
        )
    return entries


def contenders(choices: Choices, table: Table) -> list[Contender]:
    rarer = int(np.bincount(table.labels[table.counts > 0]).min())
    if "losses" not in choices.model_fields_set and table.class_count > 2 and is_one_summary(table.arrays):
        # From the classes' scores alone, another learner could only learn which are mistaken for which.
        choices = choices.model_copy(update={"losses": ["logistic"]})
    resources = Resources(
        device=choices.device, jobs_per_gpu=choices.jobs_per_gpu, loss_path=choices.loss_path
    )
    return [
        Contender(name, entry, build_learner(_training(entry), resources))
        for name, entry in entries_of(choices, len(table.labels), rarer, table.class_count).items()
    ]


def _training(entry: LossEntry) -> Training:
    return Training(
        method=str(entry.method),
        params=entry.params,
        grid=entry.grid,
        import_path=entry.outside_code,
        **(_NETWORK if entry.is_network else {}),
    )
