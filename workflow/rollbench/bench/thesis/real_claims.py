"""The thesis's claims about wrong labels, put to labels that were really got wrong."""

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.real_noise import CLEAN, REAL, RealNoise
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.thesis import measures
from rollbench.bench.thesis.claims import ABOVE, BELOW, PER_SAMPLE, expect, small
from rollbench.bench.thesis.verdicts import Claim, Verdict, weigh

_AOC, _ANY = "roll-aoc", ""


def _real(panel: Panel) -> list[Condition]:
    return [REAL]


def _real_beside_reference(panel: Panel) -> list[Condition]:
    return [REAL] if CLEAN in panel.conditions else []


REAL_CLAIMS = [
    Claim(
        "degrades", _ANY, "ROLL-AOC withstands wrong labels best",
        "From the reference labels to the real ones, roll-aoc loses less AUC than each other loss.",
        expect(measures.CHANGE, _AOC, ABOVE, under=_real_beside_reference),
    ),
    Claim(
        "competitive", _ANY, "ROLL-AOC is competitive or leading",
        "On the real labels, roll-aoc's test AUC trails no other loss's by {margin} or more.",
        expect(measures.AUC, _AOC, ABOVE, under=_real, margins=-1),
    ),
    Claim(
        "diluted", _ANY, "A wrong label pulls less on ROLL than on any loss that takes rows one by one",
        "On the real labels, less of roll-aoc's gradient falls on wrong ones than of each per-sample loss's.",
        expect(measures.FLIPPED_SHARE, _AOC, BELOW, PER_SAMPLE, _real),
    ),
    Claim(
        "tracks-auc", _ANY, "ROLL's value as a loss tracks 1 - AUC",
        "On the real labels, roll-aoc's validation loss is on average within {tracking_gap} of 1 - AUC.",
        small(measures.LOSS_GAP, "tracking_gap", _real),
    ),
    Claim(
        "picks-epochs", _ANY, "ROLL's value picks a good epoch at which to stop",
        "On the real labels, choosing roll-aoc's epoch by validation loss costs under {margin} of test AUC.",
        small(measures.AUC_LOST, "margin", _real),
    ),
]  # fmt: skip


def real_verdicts(real: RealNoise) -> dict[str, dict[str, Verdict]]:
    """By kind of data, then by claim. Beside a reader's own learner there are none, as elsewhere."""
    if real.results.is_beside_published:
        return {}
    found = {
        group.kind: {claim.key: weigh(claim, [group.panel]) for claim in REAL_CLAIMS} for group in real.groups
    }
    return {kind: own for kind, own in found.items() if any(verdict.evidence for verdict in own.values())}
