"""What an audit has found: the contents of its review.json, and the same in words."""

from itertools import combinations

from pydantic import Field

from rollbench.base.settings import Settings
from rollbench.base.wording import counted
from rollbench.model.review.findings import Interval

MEASURES = {"precision": "Precision", "recall": "Recall", "f1": "F1", "auc": "AUC"}


class Measures(Settings):
    precision: Interval
    recall: Interval
    f1: Interval
    auc: Interval

    def cells(self, sign: str = "") -> list[str]:
        """`sign` is "+" for differences."""
        intervals: list[Interval] = [getattr(self, name) for name in MEASURES]
        return [
            f"{each.estimate:{sign}.3f} ({each.low:{sign}.3f} to {each.high:{sign}.3f})" for each in intervals
        ]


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


class Verdict(Settings):
    rows: int
    checked: int
    positives: Interval
    #: A share of the rows that have a label, if any has.
    wrong_labels: Interval | None
    models: dict[str, Performance]
    #: Under "a - b", for each pair.
    differences: dict[str, Measures]

    def heading(self) -> str:
        return f"You have checked {counted(self.checked, 'row')}. For all {self.rows:,}, with 95% intervals:"

    def on_the_rows(self) -> str:
        wrong = f" Of the labels, {self.wrong_labels.as_share(1)} are wrong." if self.wrong_labels else ""
        return f"About {self.positives.as_count()} rows are truly positive.{wrong}"

    def on_the_pairs(self) -> list[str]:
        sentences = []
        for (first, second), difference in zip(
            combinations(self.models, 2), self.differences.values(), strict=True
        ):
            if difference.f1.low <= 0 <= difference.f1.high:
                sentences.append(f"The checks cannot tell {first!r} from {second!r} by F1.")
            else:
                better, worse = (first, second) if difference.f1.low > 0 else (second, first)
                sentences.append(f"{better!r} has a higher true F1 than {worse!r}.")
        return sentences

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
            *(_aligned([[line[0], *line[start : start + 2]] for line in measures]) for start in (1, 3)),
            "\n".join([self.on_the_rows(), *self.on_the_pairs()]),
            f"The lowest thresholds for a true precision of {100 * wanted:g}%:",
            _aligned(thresholds),
        ]
        return "\n\n".join(paragraphs)


def _aligned(lines: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"  {'  '.join(map(str.ljust, line, widths))}".rstrip() for line in lines)
