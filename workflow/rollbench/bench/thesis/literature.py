"""Figures from the thesis and from other work, shown beside ours."""

from typing import NamedTuple

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.thesis.verdicts import IMAGES, RADIOGRAPHS

KEEL_SETS = {
    *("glass0", "glass1", "glass2", "glass6", "haberman", "iris0"),
    *("new-thyroid1", "pima", "vehicle2", "vowel0", "wisconsin", "yeast3"),
}
#: The noise at which the thesis gives these changes in AUC.
NOISE = Condition("symmetric", 0.2)
_CHANGES = {"roll-aoc": -0.033, "gce": -0.056, "mae": -0.071, "libauc": -0.073}
RIVALS = {"gce": "generalised cross-entropy", "mae": "mean absolute error", "libauc": "LibAUC's AUC loss"}

#: The mean, where the thesis's discussion gives it, and the spread of test AUC on clean labels.
SPREADS = {
    ("libauc", "haberman"): (0.616, 0.116),
    ("roll-tpr", "wisconsin"): (None, 0.441),
    ("roll-tpr", "new-thyroid1"): (None, 0.241),
}


#: Test AUC for ChestX-ray14's Effusion in other work.
EFFUSION = "0.76 to 0.83 on the official split, and about 0.88 on random splits"


def is_whole_effusion(panel: Panel) -> bool:
    return (
        panel.collections[0].thesis_benchmark == RADIOGRAPHS
        and not panel.is_sample
        and "Effusion" in panel.abouts[0].title
    )


def has_its_tables(panel: Panel) -> bool:
    return set(panel.datasets) == KEEL_SETS


def thesis_changes(panel: Panel, condition: Condition) -> dict[str, float]:
    """Mean changes in AUC by loss, where the panel has the thesis's twelve sets and its noise."""
    return _CHANGES if has_its_tables(panel) and condition == NOISE else {}


def claimed_advantages(condition: Condition) -> dict[str, float]:
    """By rival: how much less AUC the thesis has ROLL-AOC lose to that noise."""
    rivals = RIVALS if condition == NOISE else {}
    return {rival: round(_CHANGES["roll-aoc"] - _CHANGES[rival], 3) for rival in rivals}


#: The thesis trains its image network on a third of CIFAR-10N, for at least and at most so many epochs.
TRAINING_IMAGES = 16_500
ROLL_EPOCHS, OTHER_EPOCHS = (150, 1500), (550, 5000)


class ShortTraining(NamedTuple):
    epochs: int
    images: int
    #: The images seen, as a share of those in the thesis's shortest training of ROLL, and of another loss.
    share_of_roll: float
    share_of_others: float


def short_training(panel: Panel) -> ShortTraining | None:
    """None unless an image network trained for less than any of the thesis's."""
    if panel.collections[0].thesis_benchmark != IMAGES or panel.switches.model.kind == "mlp":
        return None
    epochs, images = panel.switches.epochs, int(panel.results.column("n_train")[panel.all_rows].max())
    shares = [epochs * images / (least * TRAINING_IMAGES) for least, _ in (ROLL_EPOCHS, OTHER_EPOCHS)]
    return ShortTraining(epochs, images, *shares) if max(shares) < 1 else None
