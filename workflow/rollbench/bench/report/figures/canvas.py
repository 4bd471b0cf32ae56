"""What all figures share. Each is one narrow plot, which fits a phone's screen and a paper's column."""

import math
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import seaborn as sns
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.ticker import MaxNLocator

from rollbench.bench.analysis.results import Results
from rollbench.bench.report.palette import Look, looks
from rollbench.stats.paired import Estimate

INK, FAINT = "#222222", "#999999"
_WIDTH, _LONGEST_NAME = 4.6, 26

STYLE: Any = {
    **sns.axes_style("whitegrid"),
    **sns.plotting_context("paper"),
    "figure.titlesize": 10,
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "grid.color": "#E8E8E8",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.formatter.useoffset": False,
    # Names are the user's, so a $ in one is no formula.
    "text.parse_math": False,
    # Text stays text, and equal figures are equal files. Publishers refuse the default, Type 3 fonts.
    "svg.fonttype": "none",
    "svg.hashsalt": "roll-bench",
    "pdf.fonttype": 42,
}


class Interval(NamedTuple):
    row: str
    estimate: Estimate
    #: What it is of, which decides its look.
    kind: str


def short(name: str, most: int = _LONGEST_NAME) -> str:
    return "\n".join(line if len(line) <= most else f"{line[: most - 1]}…" for line in name.split("\n"))


def _listable(name: str) -> str:
    """Matplotlib leaves a name out of the legend if it starts with an underscore."""
    return f" {name}"


class Canvas:
    def __init__(
        self, results: Results, title: str, xlabel: str = "", ylabel: str = "", height: float = 3
    ) -> None:
        self.looks = looks(results)
        self._labels = {"xlabel": textwrap.fill(xlabel, 42), "ylabel": ylabel}
        lines = textwrap.wrap(title, 58, break_on_hyphens=False)
        self._layout = ConstrainedLayoutEngine(w_pad=0.06, h_pad=0.05)
        self.figure = Figure(figsize=(_WIDTH, height + 0.17 * len(lines)), layout=self._layout)
        self.figure.suptitle("\n".join(lines), x=0.01, ha="left")
        self.axes = self.figure.subplots()
        self.axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))

    @classmethod
    def of_rows(cls, results: Results, title: str, xlabel: str, rows: float) -> "Canvas":
        return cls(results, title, xlabel, height=0.85 + 0.2 * rows)

    def name_rows(self, names: Sequence[str]) -> None:
        self.axes.set_yticks(range(len(names)), list(map(short, names)))

    def intervals(
        self, intervals: Sequence[Interval], kinds: Mapping[str, Look] | None = None, apart: bool = False
    ) -> None:
        """A row for each name, from the top down. Without `kinds`, each kind is a learner."""
        # Seaborn gets the ends and the mean of each of our intervals, and draws their range and median.
        frame = pd.DataFrame(
            [
                (one.row, one.kind, value)
                for one in intervals
                for value in (one.estimate.low, one.estimate.mean, one.estimate.high)
            ],
            columns=["row", "kind", "value"],
        )
        rows, used = list(dict.fromkeys(frame["row"])), list(kinds or dict.fromkeys(frame["kind"]))
        colours, markers = zip(*((kinds or self.looks)[kind] for kind in used), strict=True)
        sns.pointplot(
            frame,
            x="value",
            y="row",
            hue="kind",
            order=rows,
            hue_order=used,
            estimator="median",
            errorbar=("pi", 100),
            palette=list(colours),
            markers=list(markers),
            linestyle="none",
            markersize=4.5,
            linewidth=1.2,
            dodge=min(0.6, 0.35 * (len(used) - 1)) if apart else False,
            legend=len(kinds or ()) > 1,
            ax=self.axes,
        )
        self.name_rows(rows)
        if apart:  # Bands show which points belong to one row.
            for place in range(0, len(rows), 2):
                self.axes.axhspan(place - 0.5, place + 0.5, color=FAINT, alpha=0.1, linewidth=0, zorder=0)
            self.axes.set_ylim(len(rows) - 0.5, -0.5)

    def lines(self, curves: Mapping[str, tuple[Iterable, Iterable]], **options: Any) -> None:
        """Each learner's x and y. `units` has a name for each point, and a line joins those of one name."""
        frames = [
            pd.DataFrame({"x": x, "y": y, "learner": _listable(loss), "unit": options.get("units", 0)})
            for loss, (x, y) in curves.items()
        ]
        sns.lineplot(
            pd.concat(frames, ignore_index=True),
            x="x",
            y="y",
            hue="learner",
            style="learner",
            palette={_listable(loss): self.looks[loss].colour for loss in curves},
            markers={_listable(loss): self.looks[loss].marker for loss in curves},
            dashes=False,
            estimator=None,
            sort=False,
            markersize=5,
            markeredgewidth=0,
            ax=self.axes,
            **options | {"units": "unit"},
        )

    def column(self, figures: Iterable[str], heading: str = "", points: float = 6) -> None:
        """So far right of the plot. A distance in points keeps its room whatever the plot's width."""
        annotate = partial(self.axes.annotate, xytext=(points, 0), textcoords="offset points")
        for place, words in enumerate(figures):
            annotate(words, (1, place), xycoords=self.axes.get_yaxis_transform(), va="center")
        if heading:
            annotate(heading, (1, 1), xycoords="axes fraction", va="bottom", weight="bold")

    def zero_line(self) -> None:
        self.axes.axvline(0, color=FAINT, linewidth=1, zorder=1)

    def _move_legend_below(self) -> None:
        if not (legend := self.axes.get_legend()):
            return
        names = [short(entry.get_text().strip(), 2 * _LONGEST_NAME) for entry in legend.get_texts()]
        handles = [handle for handle in legend.legend_handles if handle]
        columns = max(1, min(4, len(names), 70 // (max(map(len, names)) + 7)))
        self.figure.legend(handles, names, loc="outside lower center", ncols=columns, frameon=False)
        self.figure.set_figheight(self.figure.get_figheight() + 0.2 * math.ceil(len(names) / columns))
        legend.remove()

    def save(self, folder: Path, name: str, formats: Sequence[str]) -> None:
        self.axes.set(**self._labels)
        self._move_legend_below()
        # Laid out once, where each `savefig` would do it again.
        self._layout.execute(self.figure)
        self.figure.set_layout_engine(None)
        for suffix in formats:
            undated = {"Date" if suffix == "svg" else "CreationDate": None}
            self.figure.savefig(folder / f"{name}.{suffix}", metadata=undated)
