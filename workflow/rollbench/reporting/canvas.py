"""What all figures share: their style, their marks and their legend."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from rollbench.analysis.results import Results
from rollbench.analysis.statistics import Estimate
from rollbench.reporting.palette import looks

INK, FAINT = "#222222", "#999999"
_WIDTH = 8.6

STYLE: Any = {
    **sns.axes_style("whitegrid", {"grid.color": "#E8E8E8", "axes.edgecolor": "#CCCCCC"}),
    **{"font.size": 10, "axes.titlesize": 10.5, "figure.titlesize": 11.5, "legend.fontsize": 9.5},
    **{
        "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
        "lines.linewidth": 1.4,
        "lines.markersize": 6,
    },
    **{"axes.titlelocation": "left", "axes.spines.top": False, "axes.spines.right": False},
    "axes.formatter.useoffset": False,
    **{"figure.constrained_layout.w_pad": 0.08, "figure.constrained_layout.h_pad": 0.06},
    # Names are the user's, so a $ in one is no formula.
    "text.parse_math": False,
    # Text stays text, and equal figures are equal files.
    **{"svg.fonttype": "none", "svg.hashsalt": "roll-bench"},
}


class Canvas:
    def __init__(
        self, results: Results, title: str, height: float, rows: int = 1, columns: int = 2, **grid: Any
    ) -> None:
        self.looks = looks(results)
        self.figure = Figure(figsize=(_WIDTH, height), layout="constrained")
        self.axes: np.ndarray = self.figure.subplots(rows, columns, squeeze=False, **grid)
        self.figure.suptitle(title, x=0.01, ha="left", fontweight="bold")
        for axes in self.axes.flat:
            axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
            axes.yaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))

    def mark(self, loss: str | None, **changes: Any) -> dict[str, Any]:
        """The keywords that draw a loss, or with None something that is no loss."""
        colour, marker = self.looks[loss] if loss else (INK, "o")
        return {"color": colour, "marker": marker, "zorder": 4 if loss == "roll-aoc" else 3, **changes}

    def interval(self, axes: Axes, place: float, estimate: Estimate, loss: str | None) -> None:
        """A horizontal interval, with a marker at its mean."""
        points = [estimate.low, estimate.mean, estimate.high]
        axes.plot(points, [place] * 3, **self.mark(loss, markevery=[1], markersize=7))

    def legend(self, losses: Iterable[str] = (), others: dict[str, dict[str, Any]] | None = None) -> None:
        entries = {loss: self.mark(loss) for loss in losses} | (others or {})
        handles = [Line2D([], [], **style) for style in entries.values()]
        columns = max(1, min(5, len(entries), 110 // (max(map(len, entries)) + 6)))
        self.figure.legend(handles, list(entries), loc="outside lower center", ncols=columns, frameon=False)


def name_rows(axes: Axes, names: Sequence[str]) -> None:
    """Label the y axis for one row a name, from the top down."""
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)


def zero_line(axes: Axes) -> None:
    axes.axvline(0, color=FAINT, linewidth=1)
