"""One colour and one marker for each loss, and one file name for each figure."""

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
}
# For variants and users' losses. Five colours and four markers give twenty different pairs.
_SPARE_COLOURS = ("#EE7733", "#0077BB", "#000000", "#CC3311", "#777777")
_SPARE_MARKERS = ("h", "d", "*", "H")


def looks(results: Results) -> dict[str, tuple[str, str]]:
    """The colour and the marker of each loss."""
    others = [loss.name for loss in results.plan.losses if loss.name not in _LOOKS]
    return _LOOKS | dict(zip(others, zip(cycle(_SPARE_COLOURS), cycle(_SPARE_MARKERS)), strict=False))


def figure_name(kind: str, panel: Panel | None = None) -> str:
    if panel is None:
        return kind
    subject = "KEEL" if panel.is_pooled else panel.datasets[0]
    return "--".join(quote(part, safe="") for part in (kind, panel.protocol, subject))
