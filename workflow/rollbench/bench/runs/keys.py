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
