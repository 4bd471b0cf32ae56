"""The verdicts, the ladder and the studies, in words and tables."""

import math
from collections.abc import Mapping, Sequence

from rollbench.analysis import measures
from rollbench.analysis.claims import CLAIMS
from rollbench.analysis.degradation import degradation, step_cost
from rollbench.analysis.ladder import Ladder
from rollbench.analysis.literature import EFFUSION, SPREADS, is_whole_effusion, published_changes
from rollbench.analysis.ranking import Ranking
from rollbench.analysis.results import Panel, Results
from rollbench.analysis.variants import Variant
from rollbench.analysis.verdicts import Evidence, Verdict
from rollbench.reporting import text
from rollbench.reporting.text import Cell, Row, count, listed, number

Verdicts = Mapping[str, Mapping[str, Verdict]]

_AGREEMENT = {1: "as claimed", 0: "not shown", -1: "against"}


def _compared(item: Evidence) -> str:
    return " less ".join(side.loss for side in item.contrast.sides)


def _aucs(item: Evidence) -> str:
    return " vs ".join(number(side.auc) for side in item.contrast.sides)


def _expected(item: Evidence) -> str:
    return f"{'above' if item.contrast.direction > 0 else 'below'} {item.contrast.threshold:g}"


def grounds(verdict: Verdict) -> str:
    """What stands under a verdict: the contrast that decides it, in words."""
    item, evidence = verdict.weakest, verdict.evidence
    claimed = f"claimed {_expected(item)}, {text.p_equals(item.finding.p_value)}"
    parts = [f"{_compared(item)}, {item.contrast.measure}: {claimed}.", f"AUC {_aucs(item)}."]
    if len(evidence) > 1:
        parts.append(f"{sum(own.agreement > 0 for own in evidence)} of {len(evidence)} contrasts shown.")
    if any(side.failed for own in evidence for side in own.contrast.sides):
        parts.append("Some runs failed.")
    if any(own.panel.is_sample for own in evidence):
        parts.append("From a sample.")
    return " ".join(parts)


def _central_verdict(protocol: str, verdict: Verdict) -> str:
    def rivals(agreement: int) -> str:
        return listed(
            [item.contrast.sides[1].loss for item in verdict.evidence if item.agreement == agreement]
        )

    gaps = [item.finding.sample.estimate.mean for item in verdict.evidence if len(item.finding.sample.values)]
    if not gaps:
        return f"Under {protocol} this is {verdict.word}: too many runs failed."
    smaller = sum(gap > 0 for gap in gaps)
    shown = [f"{way} than {names}" for way, names in (("less", rivals(1)), ("more", rivals(-1))) if names]
    certainty = (
        f"beyond chance, it loses {', and '.join(shown)}"
        if shown
        else "no gap is beyond chance, allowing for the number of comparisons"
    )
    return (
        f"Under {protocol} this is {verdict.word}: on average it loses less AUC than {smaller} of "
        f"{count(len(gaps), 'other loss')}; {certainty}."
    )


def central_claim(verdicts: Verdicts) -> str:
    """The first claim, under each protocol that tests it. Empty if none does."""
    found = {protocol: by_claim[CLAIMS[0].key] for protocol, by_claim in verdicts.items()}
    return " ".join(
        _central_verdict(protocol, verdict) for protocol, verdict in found.items() if verdict.evidence
    )


def evidence_table(key: str, verdicts: Verdicts) -> list[Row]:
    return [
        {
            "Protocol": Cell(protocol, note=item.panel.subject),
            "Contrast": Cell(_compared(item), note=item.contrast.measure),
            "Values": " vs ".join(number(item.panel.mean(side.values)) for side in item.contrast.sides),
            "Estimate": text.estimate_cell(item.finding.sample.estimate, signed=True),
            "Claimed": _expected(item),
            "Found": text.finding_cell(_AGREEMENT[item.agreement], item.finding),
            "Test AUC": _aucs(item),
            "Failed": " vs ".join(str(side.failed) for side in item.contrast.sides),
        }
        for protocol, by_claim in verdicts.items()
        for item in by_claim[key].evidence
    ]


def published_table(results: Results) -> list[Row]:
    """Each published figure that these runs can be set beside."""
    rows: dict[tuple[str, str], Row] = {}

    def add(figure: str, loss: str, published: str, panel: Panel, ours: Cell) -> None:
        blank = dict.fromkeys((f"Ours, {protocol}" for protocol in results.main_protocols), "")
        start: Row = {"Figure": figure, "Loss": text.loss_cell(loss), "Published": published, **blank}
        rows.setdefault((figure, loss), start)[f"Ours, {panel.protocol}"] = ours

    for panel in (panel for panel in results.panels if panel.benchmark == "keel"):
        for loss, change in published_changes(panel, results.stated).items():
            if (loss, results.stated) in panel.cells:
                found = degradation(panel, loss, results.stated)
                ours = Cell(
                    text.with_interval(found.change, signed=True), note=f"to {number(found.auc.mean)}"
                )
                add(f"Change at {results.stated}", loss, number(change), panel, ours)
        for (loss, dataset), (mean, spread) in SPREADS.items():
            if (single := results.panel(panel.protocol, [dataset])) and loss in single.losses:
                found = degradation(single, loss, single.baseline)
                ours = Cell(f"{number(found.auc.mean)} ± {number(found.spread)}")
                add(f"Clean AUC on {dataset}, ± SD", loss, f"{mean or ''} ± {spread}".strip(), panel, ours)
    for panel in filter(is_whole_effusion, results.panels):
        best = Ranking(panel).rows[0].loss
        ours = text.estimate_cell(degradation(panel, best, panel.baseline).auc)
        add(f"AUC on {panel.subject}, against other work", best, EFFUSION, panel, ours)
    return list(rows.values())


def ladder_sentence(ladder: Ladder) -> str:
    first, last = ladder.rungs[0], ladder.rungs[-1]
    if not ladder.shifts:
        return "Too many runs failed for the ladder to show anything."
    rung, largest = ladder.shifts[0]
    others = listed([loss for loss in ladder.losses if loss != "roll-aoc"])
    clear = [rung.panel.protocol for rung, shift in ladder.shifts if shift.side]
    return (
        f"ROLL-AOC's change in AUC, less the mean change of {others}, is "
        f"{text.with_interval(first.change_advantage, True)} under {first.panel.protocol} and "
        f"{text.with_interval(last.change_advantage, True)} under {last.panel.protocol}. "
        f"The choice that moves this most, by {text.with_interval(largest.sample.estimate, True)}, is "
        f"{rung.panel.protocol} (“{rung.description.rstrip('.')}”). "
        + (
            f"Beyond chance: {listed(clear)}."
            if clear
            else "No single choice moves it by more than chance explains."
        )
    )


def ladder_table(ladder: Ladder) -> list[Row]:
    table: list[Row] = []
    for place, rung in enumerate(ladder.rungs, 1):
        cells = [degradation(rung.panel, loss, ladder.condition) for loss in ladder.losses]
        shift = rung.shift
        table.append(
            {
                "Rung": Cell(str(place), place),
                "Protocol": f"{rung.panel.protocol}: {rung.description}",
                "Advantage in AUC": text.estimate_cell(rung.auc_advantage, signed=True),
                "Advantage in change": text.estimate_cell(rung.change_advantage, signed=True),
                "Moved by this rung": text.estimate_cell(shift.sample.estimate, signed=True) if shift else "",
                "Beyond chance": text.finding_cell("yes" if shift.side else "no", shift) if shift else "",
                "Failed": text.failed_cell(sum(c.failed for c in cells), sum(c.runs for c in cells)),
            }
        )
    return table


def study_table(variants: Sequence[Variant]) -> list[Row]:
    table: list[Row] = []
    differences = {(v.panel, v.loss): v.differences for v in variants}
    shown = dict.fromkeys((v.panel, loss) for v in variants for loss in (v.reference, v.loss))
    # A smaller stack shares its overhead among fewer runs, so only equal stacks' times can be compared.
    equal_stacks = len({sum(own == loss for own, _ in panel.cells) for panel, loss in shown}) == 1
    for panel, loss in shown:
        noisy = panel.results.stated
        found, difference = degradation(panel, loss, noisy), differences.get((panel, loss), {}).get(noisy)
        table.append(
            {
                "Loss": Cell(
                    loss, note="" if panel.protocol == "controlled" else panel.protocol, is_loss=True
                ),
                "AUC before": text.number_cell(found.baseline_auc),
                "AUC under noise": text.number_cell(found.auc.mean),
                "Less the first's": text.estimate_cell(difference, signed=True) if difference else "",
                "Change": text.estimate_cell(found.change, signed=True),
                "pAUC to 0.2": text.number_cell(panel.mean(measures.PARTIAL_AUC.of(panel, loss, noisy))),
                "FPR at TPR 0.9": text.number_cell(panel.mean(measures.TEST_FPR.of(panel, loss, noisy))),
                **({"µs a step": text.number_cell(step_cost(panel, loss), places=0)} if equal_stacks else {}),
                "Failed": text.failed_cell(found.failed, found.runs),
            }
        )
    return table


def training_table(panel: Panel) -> list[Row]:
    shown = {
        "Gradient on flipped rows": measures.FLIPPED_SHARE,
        "Loss's correlation with 1 - AUC": measures.LOSS_CORRELATION,
        "FPR at TPR 0.9, training": measures.TRAIN_FPR,
        "FPR at TPR 0.9, test": measures.TEST_FPR,
    }
    table: list[Row] = []
    for loss in panel.main_losses:
        means = {name: panel.mean(measure.of(panel, loss, panel.headline)) for name, measure in shown.items()}
        if panel.headline.is_baseline:
            means["Gradient on flipped rows"] = math.nan
        lost = panel.sample(measures.AUC_LOST.of(panel, loss, panel.headline)).estimate
        row: Row = {
            "Loss": text.loss_cell(loss),
            **{name: text.number_cell(mean) for name, mean in means.items()},
        }
        table.append(row | {"AUC lost by choosing on the loss": text.estimate_cell(lost, signed=True)})
    return table
