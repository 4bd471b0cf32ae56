"""The settings that decide which rows and labels a run gets."""

from typing import Annotated, Literal

from pydantic import Field

from rollbench.base.settings import Count, Settings, Share
from rollbench.bench.conditions.condition import Condition


class Split(Settings):
    #: Training, validation and test. Beside an official test set, only the first two count.
    shares: Annotated[list[Share], Field(min_length=3, max_length=3)] = [0.5, 0.2, 0.3]
    #: A new split for each seed, or else one in row order.
    shuffle: bool = True
    #: Use it as the test part, drop its rows, or ignore the list.
    official_test: Literal["use", "drop", "ignore"] = "use"
    #: Keep a patient, or a table's group, in one part.
    keep_groups: bool = True
    #: A larger table is cut down to this many rows, anew for each seed.
    max_rows: Count | None = None
    #: The same for the training and the validation part together, while the test part stays whole.
    max_learning_rows: Count | None = None
    #: A data set with fewer positives in its test part, or in the rest, is left out, and the report names it.
    fewest_positives: Count | None = None
    #: So is one in which more than this share of the rows is positive.
    most_positives: Share | None = None
    #: Of a source's other tasks, only so many are used: those with the rarest positives.
    most_tasks: Count | None = None


class Drawing(Settings):
    """Switches of a protocol or a data set."""

    split: Split = Split()
    #: `label-set` scores against the labels trained on, and `expert` only the rows that experts have
    #: labelled, against theirs. Injected noise never reaches any.
    test_labels: Literal["clean", "label-set", "expert"] = "clean"
    #: `clean` is as if someone had checked them.
    validation_labels: Literal["noisy", "clean"] = "noisy"
    #: The positives of the training and the validation part are thinned to this share of each.
    positive_share: Annotated[float, Field(gt=0, lt=1)] | None = None


class SplitJob(Settings):
    prepared: str
    task: str = ""
    drawing: Drawing
    seeds: list[int]
    conditions: list[Condition]
