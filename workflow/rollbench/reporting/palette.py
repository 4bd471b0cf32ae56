"""One colour and one marker for each learner, and one file name for each figure or table."""

from itertools import cycle
from urllib.parse import quote

from rollbench.analysis.results import Panel, Results

# Paul Tol's "muted" scheme, whose nine colours stay distinct to colour-blind readers.
_LOOKS = {
    "roll-aoc": ("#882255", "o"),
    "roll-tpr": ("#CC6677", "s"),
    "bce": ("#332288", "^"),
    "focal": ("#88CCEE", "v"),
    "asl": ("#44AA99", "<"),
    "gce": ("#117733", ">"),
    "mae": ("#DDCC77", "P"),
    "pairwise-sigmoid": ("#AA4499", "X"),
    "libauc": ("#999933", "p"),
    "forest": ("#000000", "D"),
    "boosting": ("#EE7733", "h"),
    "logistic": ("#777777", "d"),
}
# For variants and users' losses. Five colours and four markers give twenty different pairs.
_SPARE_COLOURS = ("#0077BB", "#CC3311", "#009988", "#EE3377", "#997700")
_SPARE_MARKERS = ("*", "H", "o", "s")


def looks(results: Results) -> dict[str, tuple[str, str]]:
    """The colour and the marker of each learner."""
    others = [loss.name for loss in results.plan.losses if loss.name not in _LOOKS]
    return _LOOKS | dict(zip(others, zip(cycle(_SPARE_COLOURS), cycle(_SPARE_MARKERS)), strict=False))


def file_name(kind: str, panel: Panel | None = None) -> str:
    parts = [kind, panel.protocol, "(pooled)" if panel.is_pooled else panel.datasets[0]] if panel else [kind]
    return "--".join(quote(part, safe="()") for part in parts)


def anchor(dataset: str) -> str:
    """The id of a data set's part of the page."""
    return f"data-{quote(dataset, safe='').replace('%', '~')}"
