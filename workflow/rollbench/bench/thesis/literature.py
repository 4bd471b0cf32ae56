"""Figures from the thesis and from other work, shown beside ours."""

from rollbench.bench.analysis.results import Panel
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.thesis.verdicts import IMAGES, RADIOGRAPHS

_KEEL_SETS = {
    *("glass0", "glass1", "glass2", "glass6", "haberman", "iris0"),
    *("new-thyroid1", "pima", "vehicle2", "vowel0", "wisconsin", "yeast3"),
}
#: The noise at which the thesis gives these changes in AUC.
NOISE = Condition("symmetric", 0.2)
_CHANGES = {"roll-aoc": -0.033, "gce": -0.056, "mae": -0.071, "libauc": -0.073}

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
    return set(panel.datasets) == _KEEL_SETS


def thesis_changes(panel: Panel, condition: Condition) -> dict[str, float]:
    """Mean changes in AUC by loss, where the panel has the thesis's twelve sets and its noise."""
    return _CHANGES if has_its_tables(panel) and condition == NOISE else {}


def claimed_advantages(condition: Condition) -> dict[str, float]:
    """By rival: how much less AUC the thesis has ROLL-AOC lose to that noise."""
    rivals = [loss for loss in _CHANGES if loss != "roll-aoc" and condition == NOISE]
    return {rival: round(_CHANGES["roll-aoc"] - _CHANGES[rival], 3) for rival in rivals}


#: The thesis trains its image network on a third of CIFAR-10N, for at least and at most so many epochs.
TRAINING_IMAGES = 16_500
EPOCHS = {"ROLL": (150, 1500), "the other losses": (550, 5000)}


def budget_note(panel: Panel) -> str | None:
    """How far a short training of an image network is from the thesis's."""
    switches = panel.switches
    if panel.collections[0].thesis_benchmark != IMAGES or switches.model.kind == "mlp":
        return None
    rows = int(panel.results.column("n_train")[panel.all_rows].max())
    shares = {name: switches.epochs * rows / (least * TRAINING_IMAGES) for name, (least, _) in EPOCHS.items()}
    if max(shares.values()) >= 1:
        return None
    theirs = " and ".join(
        f"{least:,} to {most:,} epochs for {name}" for name, (least, most) in EPOCHS.items()
    )
    ours = " and ".join(f"{share:.0%}" for share in shares.values())
    return (
        f"The network trained for {switches.epochs} epochs on {rows:,} images. The thesis's budget is "
        f"{theirs}, on {TRAINING_IMAGES:,} images. Counted in images seen, this is {ours} of its shortest "
        "trainings, so a longer one may rank the losses otherwise."
    )
