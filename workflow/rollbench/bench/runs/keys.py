"""What identifies a run."""

from typing import NamedTuple


class RunKey(NamedTuple):
    """A rarer or rescaled variant is another name of a data set or a protocol, never a seventh column."""

    protocol: str
    dataset: str
    #: The learner's name. The column is older than the learners that are no loss.
    loss: str
    noise: str
    noise_rate: float
    seed: int


KEYS = list(RunKey._fields)
#: The column of the published metrics that says which part a run is in.
PART = "part"

#: A loss with no chosen recipe also trains as `loss@recipe`, for each recipe but the first.
WITH = "@"


def without_recipe(learner: str) -> str:
    return learner.partition(WITH)[0]


def run_name(noise: str, noise_rate: float, seed: int) -> str:
    """What tells the runs of one folder apart."""
    return f"{noise}/{float(noise_rate)}/{seed}"
