"""Numbers, lists and table cells as the reader sees them, the same in every output."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from rollbench.bench.analysis.panel import AUC, AVERAGE_PRECISION, EXPERT_AUC
from rollbench.bench.analysis.results import Results
from rollbench.stats.paired import Estimate, Finding

MISSING = "n/a"
METRICS = {AUC: "AUC", AVERAGE_PRECISION: "average precision"}
#: Those, and the scores that no learner is advised by.
SCORES = METRICS | {EXPERT_AUC: "AUC against the experts' labels"}
METRIC_MEANINGS = {
    AUC: "the chance that a positive row is scored above a negative one: 0.5 is guessing and 1 is perfect",
    AVERAGE_PRECISION: "the share of true positives among the rows scored highest, averaged down the list",
}


def number(value: float, signed: bool = False, places: int = 3) -> str:
    if math.isnan(value):
        return MISSING
    rounded = round(value, places) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{places}f}"


def signed(value: float) -> str:
    return number(value, signed=True)


def whole(value: float) -> str:
    return f"{value:,.0f}"


def interval(estimate: Estimate, signed: bool = False) -> str:
    if math.isnan(estimate.low):
        return ""
    return f"[{number(estimate.low, signed)}, {number(estimate.high, signed)}]"


def with_interval(estimate: Estimate, signed: bool = False) -> str:
    return f"{number(estimate.mean, signed)} {interval(estimate, signed)}".strip()


def p_equals(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(value)}"


def percent(share: float) -> str:
    return MISSING if math.isnan(share) else f"{100 * share:.3g}%"


def confidence(results: Results) -> str:
    return percent(1 - results.settings.alpha)


def ordinal(place: int) -> str:
    return f"{place}{'th' if 10 < place % 100 < 14 else {1: 'st', 2: 'nd', 3: 'rd'}.get(place % 10, 'th')}"


def capital(words: str) -> str:
    return words[:1].upper() + words[1:]


def in_passing(description: str) -> str:
    """A description as it stands inside a sentence. A word such as ROLL keeps its capitals."""
    first, space, rest = description.rstrip(".").partition(" ")
    return (first.lower() if first == first.capitalize() else first) + space + rest


@dataclass(frozen=True)
class Cell:
    text: str
    #: What the cell sorts by, and what a CSV holds, if it is a number.
    value: float | None = None
    #: Set after the text, in smaller type.
    note: str = ""
    #: The note's numbers, which get columns of their own in a CSV.
    details: Mapping[str, float] = field(default_factory=dict)
    is_best: bool = False
    #: From -1 to 1: how far below or above its neighbours the page colours it.
    shade: float = 0
    #: The id of the part of the page that it links to.
    link: str = ""
    #: The star or dagger that ends its text. A CSV gives it a column.
    mark: str = ""
    #: The CSS classes of its text.
    style: str = ""

    def __str__(self) -> str:
        """A note of numbers follows the text as it is, and a note of words after a colon."""
        return f"{self.text}{' ' if self.details else ': '}{self.note}" if self.note else self.text


Row = dict[str, Cell]


@dataclass(frozen=True)
class Table:
    #: The name of its files.
    name: str
    caption: str
    rows: list[Row]
    #: How many of the last rows sum up the others, and stay below them however those are sorted.
    pinned: int = 0


def number_cell(value: float, signed: bool = False, places: int = 3) -> Cell:
    return Cell(number(value, signed, places), value)


def estimate_cell(estimate: Estimate, signed: bool = False) -> Cell:
    ends = {"low": estimate.low, "high": estimate.high}
    return Cell(number(estimate.mean, signed), estimate.mean, interval(estimate, signed), ends)


def gain_cell(finding: Finding | None) -> Cell:
    """A difference and its interval. A CSV also gets its p-value."""
    if finding is None:
        return Cell("")
    cell = estimate_cell(finding.sample.estimate, signed=True)
    return replace(cell, details={**cell.details, "p": finding.p_value})


def effect_cell(finding: Finding | None) -> Cell:
    """A dagger marks what is more than chance explains, since a star is for a leader and its ties."""
    cell = gain_cell(finding)
    return replace(cell, text=f"{cell.text}†", mark="†") if finding and finding.side else cell


def with_star(cell: Cell, is_starred: bool) -> Cell:
    return replace(cell, text=f"{cell.text}*", mark="*") if is_starred else cell


def seconds(value: float) -> str:
    return MISSING if math.isnan(value) else f"{value:,.{2 if value < 1 else 1 if value < 10 else 0}f} s"


def spread_cell(mean: float, deviation: float) -> Cell:
    cell = number_cell(mean)
    return (
        cell
        if math.isnan(deviation)
        else replace(cell, note=f"± {number(deviation)}", details={"SD": deviation})
    )


def pair_cell(values: Sequence[float], places: int = 3) -> Cell:
    """One figure, or one against another. It sorts by the first."""
    words = " vs ".join(number(value, places=places) for value in values)
    return Cell(words, values[0], details={"rival": values[1]} if len(values) > 1 else {})


def share_cell(part: int, whole: int) -> Cell:
    return Cell(str(part), part, f"of {whole}", {"of": whole})


def with_best(cells: Row) -> Row:
    """Mark the cells that show the highest number."""
    shown = {name: round(cell.value, 3) for name, cell in cells.items() if cell.value is not None}
    best = max((value for value in shown.values() if not math.isnan(value)), default=math.inf)
    return {name: replace(cell, is_best=bool(shown.get(name) == best)) for name, cell in cells.items()}
