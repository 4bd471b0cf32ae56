"""One colour and one marker for each learner, and one file name for each figure or table."""

from itertools import cycle
from typing import NamedTuple
from urllib.parse import quote

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import Sources
from rollbench.bench.analysis.results import Results

# Paul Tol's "muted" scheme, whose nine colours stay distinct to colour-blind readers.
_LOOKS = {
    "roll-aoc": ("#882255", "o"),
    "roll-tpr": ("#CC6677", "s"),
    "roll-default": ("#EE3377", "D"),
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
    "blend": ("#0077BB", "o"),
    "balanced-forest": ("#33BBEE", "s"),
}
# For variants and users' losses. Five colours and four markers give twenty different pairs.
_SPARE_COLOURS = ("#CC3311", "#009988", "#997700", "#EE3377", "#663300")
_SPARE_MARKERS = ("*", "H", "o", "s")
_MOST_LINES = 9
#: The names of the figures that draw on all parts of the results.
THESIS_EFFECT, BACKBONES = "thesis-effect", "backbones"


class Look(NamedTuple):
    colour: str
    marker: str


def looks(results: Results) -> dict[str, Look]:
    others = [loss.name for loss in results.plan.losses if loss.name not in _LOOKS]
    spare = dict(zip(others, zip(cycle(_SPARE_COLOURS), cycle(_SPARE_MARKERS)), strict=False))
    return {name: Look(*look) for name, look in (_LOOKS | spare).items()}


def drawn(ranking: Ranking, losses: list[str]) -> list[str]:
    """As many learners as one plot has room for: the reader's own, the comparator, and then the best."""
    learners = ranking.panel.results.learners
    kept = sorted(losses, key=lambda loss: not (learners[loss].own or loss == ranking.comparator))[
        :_MOST_LINES
    ]
    return [loss for loss in losses if loss in kept]


def file_name(kind: str, of: Panel | Results) -> str:
    """Of a figure or a table of one panel, or of all the results of one part."""
    parts = (
        [of.part, kind] if isinstance(of, Results) else [of.results.part, kind, of.protocol, _data_name(of)]
    )
    return "--".join(quote(part, safe="()") for part in parts if part)


def gains_name(panel: Panel) -> str:
    return (
        file_name("answer", panel.results) if panel in panel.results.panels[:1] else file_name("gains", panel)
    )


def _data_name(panel: Panel) -> str:
    if isinstance(panel, Sources):
        return f"({panel.kind})"
    return panel.tasks_of or ("(pooled)" if panel.is_pooled else panel.datasets[0])


def anchor(panel: Panel) -> str:
    """The id of the part of the page that is about a lone data set."""
    name = "-".join(filter(None, [panel.results.part, panel.datasets[0]]))
    return f"data-{quote(name, safe='').replace('%', '~')}"
