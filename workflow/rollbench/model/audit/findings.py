"""What an audit has found: the contents of its review.json, and the same in words."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from pydantic import Field

from rollbench.base.settings import Settings
from rollbench.base.wording import aligned, counted
from rollbench.model.review.estimating.findings import Interval

MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}


class Measures(Settings):
    precision: Interval
    recall: Interval
    f1: Interval
    auc: Interval

    def cells(self, sign: str = "") -> list[str]:
        """`sign` is "+" for differences."""
        return [getattr(self, name).as_score(sign, 3) for name in MEASURES]


class Point(Settings):
    """What a model would do from another threshold on."""

    threshold: float
    alarms: int
    precision: Interval
    recall: Interval

    def as_text(self) -> str:
        return f"{self.threshold!r}, for a recall of {self.recall.as_share()}"


class Wish(Settings):
    """The lowest thresholds that give a wanted precision: by the estimate, and by its interval's low end."""

    precision: float
    likely: Point | None
    safe: Point | None

    def cells(self) -> list[str]:
        return [point.as_text() if point else "none" for point in (self.likely, self.safe)]


class Performance(Measures):
    threshold: float
    alarms: int
    for_precision: list[Wish]
    #: From the highest threshold down.
    curve: list[Point] = Field(exclude=True, repr=False)

    @property
    def line(self) -> list[tuple[float, float]]:
        return [(point.recall.estimate, point.precision.estimate) for point in self.curve]


class BaseVerdict(Settings):
    """What is found for any number of classes. Each kind of verdict adds its measures of the models."""

    rows: int
    checked: int
    #: A share of the rows that have a label, if any has.
    wrong_labels: Interval | None

    def heading(self) -> str:
        return f"You have checked {counted(self.checked, 'row')}. For all {self.rows:,}, with 95% intervals:"

    def on_the_rows(self) -> str:
        return f"Of the labels, {self.wrong_labels.as_share(1)} are wrong." if self.wrong_labels else ""

    @staticmethod
    def _compared(models: Iterable[str], differences: Sequence[Interval], measure: str) -> list[str]:
        sentences = []
        for (first, second), difference in zip(combinations(models, 2), differences, strict=True):
            if difference.low <= 0 <= difference.high:
                sentences.append(f"The checks cannot tell {first!r} from {second!r} by {measure}.")
            else:
                better, worse = (first, second) if difference.low > 0 else (second, first)
                sentences.append(f"{better!r} has a higher true {measure} than {worse!r}.")
        return sentences


class Verdict(BaseVerdict):
    """Of two classes."""

    positives: Interval
    models: dict[str, Performance]
    #: Under "a - b", for each pair.
    differences: dict[str, Measures]

    def on_the_rows(self) -> str:
        return f"About {self.positives.as_count()} rows are truly positive. {super().on_the_rows()}".rstrip()

    def on_the_pairs(self) -> list[str]:
        return self._compared(self.models, [each.f1 for each in self.differences.values()], "F1")

    def columns(self) -> dict[str, list[str]]:
        """The measures of each model, and then of each difference."""
        models = {name: each.cells() for name, each in self.models.items()}
        return models | {name: each.cells("+") for name, each in self.differences.items()}

    def as_text(self, wanted: float) -> str:
        measures = [["", *MEASURES.values()], *([name, *cells] for name, cells in self.columns().items())]
        thresholds = [["", "Likely from", "Safely from"]] + [
            [name, *wish.cells()]
            for name, model in self.models.items()
            for wish in model.for_precision
            if wish.precision == wanted
        ]
        paragraphs = [
            self.heading(),
            *(aligned([[line[0], *line[start : start + 2]] for line in measures]) for start in (1, 3)),
            "\n".join([self.on_the_rows(), *self.on_the_pairs()]),
            f"The lowest thresholds for a true precision of {100 * wanted:g}%:",
            aligned(thresholds),
        ]
        return "\n\n".join(paragraphs)
