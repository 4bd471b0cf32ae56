"""What all figures share. Each is one narrow plot, which fits a phone's screen and a paper's column."""

import math
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rollbench.analysis.results import Results
from rollbench.analysis.statistics import Estimate
from rollbench.reporting.palette import looks

INK, FAINT = "#222222", "#999999"
_WIDTH, _LONGEST_NAME = 4.6, 26

#: Keywords for Matplotlib.
Style = dict[str, Any]

STYLE: Any = {
    "font.size": 9,
    "figure.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "lines.linewidth": 1.2,
    "lines.markersize": 5,
    "grid.color": "#E8E8E8",
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.edgecolor": "#CCCCCC",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    "xtick.major.size": 0,
    "ytick.major.size": 0,
    # Names are the user's, so a $ in one is no formula.
    "text.parse_math": False,
    # Text stays text, and equal figures are equal files. Publishers refuse the default, Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "roll-bench",
    "pdf.fonttype": 42,
}


def short(name: str) -> str:
    return name if len(name) <= _LONGEST_NAME else f"{name[: _LONGEST_NAME - 1]}…"


class Canvas:
    def __init__(
        self, results: Results, title: str, xlabel: str = "", ylabel: str = "", height: float = 3
    ) -> None:
        self.looks = looks(results)
        lines = textwrap.wrap(title, 58, break_on_hyphens=False)
        self._layout = ConstrainedLayoutEngine(w_pad=0.06, h_pad=0.05)
        self.figure = Figure(figsize=(_WIDTH, height + 0.17 * len(lines)), layout=self._layout)
        self.figure.suptitle("\n".join(lines), x=0.01, ha="left")
        self.axes = self.figure.subplots()
        self.axes.set(xlabel=textwrap.fill(xlabel, 42), ylabel=ylabel)
        self.axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        self.axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))

    @classmethod
    def of_rows(cls, results: Results, title: str, xlabel: str, names: Sequence[str]) -> "Canvas":
        """One row for each name, from the top down."""
        canvas = cls(results, title, xlabel, height=0.85 + 0.2 * len(names))
        canvas.axes.set_yticks(range(len(names)), list(map(short, names)))
        canvas.axes.set_ylim(len(names) - 0.4, -0.6)
        return canvas

    def mark(self, loss: str | None, **changes: Any) -> Style:
        """The keywords that draw a learner, or with None something that is no learner."""
        colour, marker = self.looks[loss] if loss else (INK, "o")
        return {"color": colour, "marker": marker, **changes}

    def interval(self, place: float, estimate: Estimate, loss: str | None, **changes: Any) -> None:
        """A horizontal interval, with a marker at its mean."""
        points = [estimate.low, estimate.mean, estimate.high]
        self.axes.plot(points, [place] * 3, **self.mark(loss, markevery=[1], markersize=6, **changes))

    def zero_line(self) -> None:
        self.axes.axvline(0, color=FAINT, linewidth=1)

    def legend(self, losses: Iterable[str] = (), others: dict[str, Style] | None = None) -> None:
        entries = [*((short(loss), self.mark(loss)) for loss in losses), *(others or {}).items()]
        names, handles = [name for name, _ in entries], [Line2D([], [], **style) for _, style in entries]
        columns = max(1, min(4, len(entries), 70 // (max(map(len, names)) + 7)))
        self.figure.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False)
        self.figure.set_figheight(self.figure.get_figheight() + 0.2 * math.ceil(len(entries) / columns))

    def save(self, folder: Path, name: str, formats: Sequence[str] = ("svg", "pdf")) -> None:
        # Laid out once, where each `savefig` would do it again.
        self._layout.execute(self.figure)
        self.figure.set_layout_engine(None)
        for suffix in formats:
            undated = {"Date" if suffix == "svg" else "CreationDate": None}
            self.figure.savefig(folder / f"{name}.{suffix}", metadata=undated)
