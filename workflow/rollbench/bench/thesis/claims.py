"""The thesis's claims, each as contrasts for the rule in verdicts.py. docs/statistics.md lists them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.results import Results
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.thesis import measures
from rollbench.bench.thesis.literature import claimed_advantages
from rollbench.bench.thesis.measures import AUC, Measure
from rollbench.bench.thesis.verdicts import IMAGES, RADIOGRAPHS, TABLES, Claim, Contrast, Verdict, judge

ABOVE, BELOW = 1, -1
_AOC, _TPR = "roll-aoc", "roll-tpr"
PER_SAMPLE = ("bce", "focal", "asl", "gce", "mae")

Contrasts = Callable[[Panel], Iterable[Contrast | None]]
Selection = Callable[[Panel], list[Condition]]


def _stated(panel: Panel) -> list[Condition]:
    return [panel.results.stated]


def _baseline(panel: Panel) -> list[Condition]:
    return [panel.baseline]


def _both(panel: Panel) -> list[Condition]:
    return _baseline(panel) + _stated(panel)


def _worst(panel: Panel) -> list[Condition]:
    return [condition for condition in panel.conditions if condition.noise == "worst"]


def expect(
    measure: Measure,
    subject: str,
    direction: int,
    rivals: Iterable[str] | None = None,
    under: Selection = _both,
    margins: int = 0,
    sparing: tuple[str, ...] = (),
) -> Contrasts:
    """The subject less each rival lies beyond so many margins. By default, the other losses are rivals."""

    def contrasts(panel: Panel) -> Iterator[Contrast | None]:
        learners = map(panel.results.learners.__getitem__, panel.losses)
        # A study may add rivals, which count, and variants of a loss, which do not.
        losses = [
            one.name for one in learners if one.is_network and not one.own and (one.main or not one.extends)
        ]
        # The library's default is ROLL too, and the thesis makes no claim against it.
        others = [loss for loss in losses if not loss.startswith((subject, "roll-default", *sparing))]
        threshold = margins * panel.results.settings.margin
        for rival in rivals or others:
            yield measure.contrast(panel, (subject, rival), under(panel), direction, threshold)

    return contrasts


def small(measure: Measure, setting: str, under: Selection = _both) -> Contrasts:
    return lambda panel: [
        measure.contrast(panel, (_AOC,), under(panel), BELOW, getattr(panel.results.settings, setting))
    ]


def _degrades_least_on_tables(panel: Panel) -> Iterator[Contrast]:
    sizes = claimed_advantages(panel.results.stated)
    for contrast in filter(None, expect(measures.CHANGE, _AOC, ABOVE, under=_stated)(panel)):
        yield replace(contrast, claimed=sizes.get(contrast.sides[1].loss))


def _together(*parts: Contrasts) -> Contrasts:
    return lambda panel: [contrast for part in parts for contrast in part(panel)]


_FEWER = ("roll-aoc-10", "roll-aoc-25")
_DIVERGES = (
    "The share of libauc's runs that diverge exceeds each other loss's, roll-tpr aside, by over {margin}.",
    expect(measures.DIVERGED, "libauc", ABOVE, margins=1, sparing=(_TPR,)),
)

DEGRADES_LEAST = Claim(
    "degrades-keel", TABLES, "ROLL-AOC withstands wrong labels best on tables",
    "From clean labels to {noise}, roll-aoc loses less AUC than each other loss.",
    _degrades_least_on_tables,
)  # fmt: skip

#: In a rule, {noise}, {margin} and {tracking_gap} stand for the settings under `analysis`.
MAIN_CLAIMS = [
    DEGRADES_LEAST,
    Claim(
        "degrades-cifar", IMAGES, "ROLL-AOC withstands wrong labels best on CIFAR-10N",
        "From the clean labels to the worst, roll-aoc loses less AUC than each other loss.",
        expect(measures.CHANGE, _AOC, ABOVE, under=_worst),
    ),
    Claim(
        "competitive-xray", RADIOGRAPHS, "ROLL-AOC is competitive or leading on ChestX-ray14",
        "On the NLP labels, roll-aoc's test AUC trails no other loss's by {margin} or more.",
        expect(AUC, _AOC, ABOVE, under=_baseline, margins=-1),
    ),
]  # fmt: skip
CLAIMS = [
    *MAIN_CLAIMS,
    Claim(
        "libauc-spread", TABLES, "LibAUC varies most between seeds",
        "libauc's test AUC strays further from its mean over seeds than each other loss's, roll-tpr aside.",
        expect(measures.SPREAD, "libauc", ABOVE, sparing=(_TPR,)),
    ),
    Claim("diverges-keel", TABLES, "LibAUC diverges most on tables", *_DIVERGES),
    Claim("diverges-xray", RADIOGRAPHS, "LibAUC diverges most on ChestX-ray14", *_DIVERGES),
    Claim(
        "tracks-auc", TABLES, "ROLL's value as a loss tracks 1 - AUC",
        "Over training, roll-aoc's validation loss is on average within {tracking_gap} of 1 - AUC.",
        small(measures.LOSS_GAP, "tracking_gap"),
    ),
    Claim(
        "picks-epochs", TABLES, "ROLL's value picks a good epoch at which to stop",
        "Choosing roll-aoc's epoch by validation loss, not validation AUC, costs under {margin} of test AUC.",
        small(measures.AUC_LOST, "margin"),
    ),
    Claim(
        "brittle", TABLES, "ROLL at a single threshold is brittle",
        "On clean labels, roll-tpr's test AUC strays further from its mean over seeds than roll-aoc's.",
        expect(measures.SPREAD, _TPR, ABOVE, [_AOC], _baseline),
    ),
    Claim(
        "no-transfer", TABLES, "ROLL at a single threshold gains on training rows, but not on test rows",
        "On clean labels, roll-tpr flags fewer of the training negatives than roll-aoc to find 90% of the "
        "positives, and gains less than {margin} on the test rows.",
        _together(
            expect(measures.TRAIN_FPR, _TPR, BELOW, [_AOC], _baseline),
            expect(measures.TEST_FPR, _TPR, ABOVE, [_AOC], _baseline, margins=-1),
        ),
    ),
    Claim(
        "diluted", TABLES, "A flipped label pulls less on ROLL than on any loss that takes rows one by one",
        "At {noise}, less of roll-aoc's gradient falls on flipped rows than of each per-sample loss's.",
        expect(measures.FLIPPED_SHARE, _AOC, BELOW, PER_SAMPLE, _stated),
    ),
    Claim(
        "schedule", TABLES, "ROLL needs its schedule, which smooths the scores widely at first",
        "With the schedule, test AUC is higher by more than {margin}.",
        expect(AUC, _AOC, ABOVE, ["roll-aoc-unscheduled"], margins=1),
    ),
    Claim(
        "isj", TABLES, "The improved Sheather-Jones (ISJ) rule smooths better than Silverman's rule",
        "Test AUC is higher with ISJ.",
        expect(AUC, _AOC, ABOVE, ["roll-aoc-silverman"]),
    ),
    Claim(
        "cheaper", TABLES, "Fewer thresholds are cheaper",
        "A step takes longer with 99 thresholds than with 10, and than with 25.",
        expect(measures.RELATIVE_COST, _AOC, ABOVE, _FEWER),
    ),
    Claim(
        "coarser", TABLES, "Fewer thresholds are coarser",
        "Test AUC is higher with 99 thresholds than with 10, and than with 25.",
        expect(AUC, _AOC, ABOVE, _FEWER),
    ),
    Claim(
        "growing", TABLES, "Growing from 25 to 99 thresholds saves time and keeps the AUC",
        "A step takes less time than with 99 throughout, and test AUC falls by less than {margin}.",
        _together(
            expect(measures.RELATIVE_COST, "roll-aoc-growing", BELOW, [_AOC]),
            expect(AUC, "roll-aoc-growing", ABOVE, [_AOC], margins=-1),
        ),
    ),
    Claim(
        "soft", TABLES, "A soft threshold helps",
        "Test AUC is higher than with roll-tpr's one threshold.",
        expect(AUC, "roll-tpr-soft", ABOVE, [_TPR]),
    ),
    Claim(
        "annealed", TABLES, "An annealed threshold helps",
        "Test AUC is higher than with roll-tpr's one threshold.",
        expect(AUC, "roll-tpr-annealed", ABOVE, [_TPR]),
    ),
    Claim(
        "adaptive", TABLES, "Smoothing that adapts to each score helps",
        "Test AUC is higher than with one bandwidth a class.",
        expect(AUC, "roll-aoc-adaptive", ABOVE, [_AOC]),
    ),
    Claim(
        "partial", TABLES, "Training on a partial AUC helps in its range",
        "Partial test AUC up to a false-positive rate of 0.2 is higher than roll-aoc's.",
        expect(measures.PARTIAL_AUC, "roll-aoc-partial", ABOVE, [_AOC]),
    ),
    Claim(
        "kde", TABLES, "A kernel density estimate (KDE) is better than a Gaussian or a Beta fit",
        "Test AUC is higher with the KDE than with either.",
        expect(AUC, _AOC, ABOVE, ["roll-aoc-gaussian", "roll-aoc-beta"]),
    ),
]  # fmt: skip


def stated_rule(claim: Claim, results: Results) -> str:
    return claim.rule.format(noise=results.stated, **results.settings.model_dump())


def _verdict(claim: Claim, panels: Sequence[Panel]) -> Verdict:
    """The studies start from the plain recipe, so a claim that needs one of them is judged there."""
    verdict = judge(claim, panels)
    return verdict if verdict.evidence else judge(claim, (panel.plain for panel in panels))


def all_verdicts(panels: Sequence[Panel]) -> dict[str, dict[str, Verdict]]:
    """By protocol, then by claim, for the protocols that test any."""
    found = {
        protocol: {
            claim.key: _verdict(claim, [p for p in panels if p.protocol == protocol]) for claim in CLAIMS
        }
        for protocol in dict.fromkeys(panel.protocol for panel in panels)
    }
    return {name: by_claim for name, by_claim in found.items() if any(v.evidence for v in by_claim.values())}


def tested(verdicts: dict[str, dict[str, Verdict]]) -> list[Claim]:
    return [claim for claim in CLAIMS if any(by_claim[claim.key].evidence for by_claim in verdicts.values())]
