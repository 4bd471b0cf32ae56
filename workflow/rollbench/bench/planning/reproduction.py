"""The few published runs that `versus` trains again, to see that the yardstick still holds."""

from collections.abc import Mapping, Sequence
from functools import cache

from rollbench.base.settings import Settings
from rollbench.base.wording import listed
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.conditions.drawing import Drawing
from rollbench.bench.experiment.preparations import form_of, preparation_of
from rollbench.bench.planning import published
from rollbench.bench.sources.jobs import Preparation
from rollbench.learners.switches import Training

#: It needs no download, trains in seconds, and has enough test rows for a steady AUC.
_TABLE = "pima"
#: Between them they use the trainer, `roll` and scikit-learn.
_LEARNERS = ("bce", "roll-aoc", "logistic")
_SEEDS = 2


class Reproduction(Settings):
    """All as the published runs had it, whatever the user's config says."""

    protocol: str
    dataset: str
    preparation: Preparation
    drawing: Drawing
    seeds: list[int]
    conditions: list[Condition]
    trainings: dict[str, Training]


def _form(part: published.Part, protocol: str) -> str:
    return form_of(published.packaged_as_published(part.name), protocol, _TABLE)


@cache
def reproduction(protocol: str) -> Reproduction:
    """Under that protocol if the table has it. The image parts share their trainer with `controlled`."""
    with_table = {
        name: part
        for part in published.parts().values()
        if _TABLE in part.datasets
        for name in part.datasets[_TABLE].switches
    }
    # The features of `thesis` would be one more download.
    is_at_hand = protocol in with_table and _form(with_table[protocol], protocol) == "raw"
    protocol = protocol if is_at_hand else "controlled"
    catalogue = published.packaged_as_published(with_table[protocol].name)
    learners = [loss for loss in _LEARNERS if loss in with_table[protocol].losses]
    return Reproduction(
        protocol=protocol,
        dataset=_TABLE,
        preparation=preparation_of(catalogue, protocol, _TABLE),
        drawing=catalogue.drawing(protocol, _TABLE),
        seeds=list(range(_SEEDS)),
        conditions=published.seeds_and_conditions(protocol, _TABLE)[1],
        trainings={loss: catalogue.training(protocol, _TABLE, loss) for loss in learners},
    )


def older_sentence(learners: Sequence[str]) -> str:
    return (
        f"config.yaml has changed the settings of {listed(learners)} since the published runs were made. "
        "This comparison has the settings of those runs."
    )


def drift_sentence(drift: Mapping[str, float]) -> str:
    gaps = listed([f"{gap:+.3f} for {loss}" for loss, gap in drift.items()])
    return (
        f"This installation does not reproduce the published runs: on a few of them, the mean AUC differs by "
        f"{gaps}. So a difference from the published learners may not be yours. Train them all yourself."
    )
