"""What a cross-validation found, apart from the model and the rows' scores."""

from typing import Literal

from rollbench.base.settings import Settings
from rollbench.stats.ranking import Metric

#: Of many classes, an AUC or an average precision is the mean of each class against the rest.
Measure = Metric | Literal["macro_f1"]


class Expectation(Settings):
    """Of the saved learner's metric, against labels like those that it was given."""

    metric: Measure
    value: float
    #: 95%, if the rows are enough for one.
    interval: tuple[float, float] | None
    #: Which rows it speaks of, as it stands in a sentence.
    on: str = "new rows"
    #: Columns that give the answer away. If there are any, it speaks of a model that is fitted without them.
    without: list[str] = []


class Standing(Settings):
    learner: str
    description: str = ""
    #: Its metric on the held-out rows, or why it has none.
    value: float | None = None
    failure: str | None = None
    #: Over the saved learner, on the same rows, with half the width of its 95% interval.
    gain: float = 0
    margin: float | None = None


class Card(Settings):
    learner: str
    #: Why that learner was saved, as a sentence.
    reason: str
    #: The cautious one comes first.
    expectations: list[Expectation]
    #: The best comes first.
    standings: list[Standing] = []
    #: Each column's share of the weight in the model's scores, the largest first.
    columns: list[tuple[str, float]] = []
