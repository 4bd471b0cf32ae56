"""Numbers and lists as the reader sees them, the same in every output."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from rollbench.analysis.statistics import Estimate, Finding

MISSING = "n/a"


def number(value: float, signed: bool = False, places: int = 3) -> str:
    if math.isnan(value):
        return MISSING
    rounded = round(value, places) + 0.0
    return f"{rounded:{'+' if signed and rounded else ''}.{places}f}"


def interval(estimate: Estimate, signed: bool = False) -> str:
    return (
        ""
        if math.isnan(estimate.low)
        else f"[{number(estimate.low, signed)}, {number(estimate.high, signed)}]"
    )


def with_interval(estimate: Estimate, signed: bool = False) -> str:
    return f"{number(estimate.mean, signed)} {interval(estimate, signed)}".strip()


def p_equals(value: float) -> str:
    return "p < 0.001" if value < 0.001 else f"p = {number(value)}"


def percent(share: float) -> str:
    return MISSING if math.isnan(share) else f"{100 * share:.3g}%"


def count(amount: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{amount:,} {noun}{'' if amount == 1 else plural}"


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


@dataclass(frozen=True)
class Cell:
    text: str
    #: What the cell sorts by, if it is a number.
    value: float | None = None
    #: Set after the text, in smaller type.
    note: str = ""
    #: The text names a loss, which the page marks with its colour.
    is_loss: bool = False

    def __str__(self) -> str:
        return f"{self.text} {self.note}".strip()


Row = dict[str, Cell | str]


def loss_cell(loss: str) -> Cell:
    return Cell(loss, is_loss=True)


def number_cell(value: float, signed: bool = False, places: int = 3) -> Cell:
    return Cell(number(value, signed, places), value)


def estimate_cell(estimate: Estimate, signed: bool = False) -> Cell:
    return Cell(number(estimate.mean, signed), estimate.mean, interval(estimate, signed))


def finding_cell(word: str, finding: Finding) -> Cell:
    return Cell(word, finding.p_value, f"({p_equals(finding.p_value)})")


def failed_cell(failed: int, runs: int) -> Cell:
    return Cell(str(failed), failed, f"of {runs}")


def plain_table(rows: Sequence[Row]) -> str:
    lines = [list(rows[0]), *([str(cell) for cell in row.values()] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
