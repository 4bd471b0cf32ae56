"""The verdicts on the thesis's claims, its figures beside ours, and the ladder from its protocol to ours."""

import math
from collections.abc import Mapping, Sequence

from rollbench.base.wording import listed
from rollbench.bench.analysis.degradation import degradation
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Panel
from rollbench.bench.report import text
from rollbench.bench.report.palette import file_name
from rollbench.bench.report.study_tables import failed_cell
from rollbench.bench.report.text import Cell, Row, Table, number
from rollbench.bench.thesis.ladder import Ladder
from rollbench.bench.thesis.literature import EFFUSION, SPREADS, is_whole_effusion, thesis_changes
from rollbench.bench.thesis.verdicts import Claim, Evidence, Verdict

Verdicts = Mapping[str, Mapping[str, Verdict]]


def _found(item: Evidence) -> str:
    if item.agreement:
        return "as claimed" if item.agreement > 0 else "against the claim"
    is_steady = item.finding.p_value < item.finding.sample.alpha
    return "steady, but the interval leaves it open" if is_steady else "could be chance"


def _what_is_missing(item: Evidence) -> str:
    """Why the comparison that decides an inconclusive verdict shows nothing."""
    estimate, threshold = item.finding.sample.estimate, item.contrast.threshold
    units = "data sets" if item.panel.is_pooled else "seeds"
    if math.isnan(estimate.low):
        return f"There are too few {units} for an interval."
    if estimate.low <= threshold <= estimate.high:
        return f"The interval includes {threshold:g}, so it would take more {units} to decide."
    p_value = text.p_equals(item.finding.p_value)
    return f"The corrected test gives {p_value}, so it would take more {units} to decide."


def _compared(item: Evidence) -> str:
    return " minus ".join(side.loss for side in item.contrast.sides)


def _expected(item: Evidence) -> str:
    return f"{'above' if item.contrast.direction > 0 else 'below'} {item.contrast.threshold:g}"


def grounds(verdict: Verdict) -> str:
    """What stands under a verdict: the comparison that decides it, in words."""
    item, evidence = verdict.weakest, verdict.evidence
    parts = [
        f"For {_compared(item)}, the {item.contrast.measure} is "
        f"{text.with_interval(item.finding.sample.estimate, signed=True)}; the claim needs {_expected(item)}."
    ]
    if not item.agreement:
        parts.append(_what_is_missing(item))
    if len(evidence) > 1:
        held = sum(own.agreement > 0 for own in evidence)
        parts.append(f"It holds beyond chance in {held or 'none'} of its {len(evidence)} comparisons.")
    if item.contrast.counts_events:
        parts.append("The interval includes a binomial bound.")
    if any(side.failed for own in evidence for side in own.contrast.sides):
        parts.append("Some runs failed.")
    if any(own.panel.is_sample for own in evidence):
        parts.append("From a sample that is not random.")
    return " ".join(parts)


def _first_panel(verdicts: Verdicts) -> Panel:
    return next(item.panel for own in verdicts.values() for one in own.values() for item in one.evidence)


def claim_id(claim: Claim, verdicts: Verdicts) -> str:
    """Of its evidence on the page, and of that table's files."""
    return file_name(f"claim-{claim.key}", _first_panel(verdicts)).replace("%", "~")


def claims_table(claims: list[Claim], verdicts: Verdicts) -> Table:
    def cell(verdict: Verdict) -> Cell:
        return Cell(verdict.word, note=grounds(verdict) if verdict.evidence else "")

    rows = [
        {"Claim": Cell(claim.text, link=claim_id(claim, verdicts))}
        | {
            f"Verdict under the {protocol} protocol": cell(by_claim[claim.key])
            for protocol, by_claim in verdicts.items()
        }
        for claim in claims
    ]
    tested = (item.panel.subject for own in verdicts.values() for v in own.values() for item in v.evidence)
    caption = (
        f"Verdicts on {listed(list(dict.fromkeys(tested)))}, each with the comparison that is least kind to "
        "the claim. Inconclusive means that these runs show neither the claim nor its opposite."
    )
    return Table(file_name("claims", _first_panel(verdicts)), caption, rows)


def evidence_table(claim: Claim, rule: str, verdicts: Verdicts) -> Table:
    rows = [
        {
            "Comparison": Cell(_compared(item), note=item.contrast.measure),
            "Runs": Cell(protocol, note=item.panel.subject),
            "Values": Cell(" vs ".join(number(item.panel.mean(side.values)) for side in item.contrast.sides)),
            "Estimate": text.estimate_cell(item.finding.sample.estimate, signed=True),
            "Claimed": Cell(_expected(item)),
            "Found": Cell(_found(item), note=text.p_equals(item.finding.p_value)),
            "Test AUC": Cell(" vs ".join(number(side.auc) for side in item.contrast.sides)),
            "Failed runs": Cell(" vs ".join(str(side.failed) for side in item.contrast.sides)),
        }
        for protocol, by_claim in verdicts.items()
        for item in by_claim[claim.key].evidence
    ]
    return Table(claim_id(claim, verdicts), rule, rows)


def literature_table(panels: Sequence[Panel]) -> Table:
    """Each figure of the thesis, or of other work, that these runs can be set beside."""
    rows: dict[tuple[str, str], Row] = {}
    results = panels[0].results

    def add(figure: str, loss: str, theirs: str, panel: Panel, ours: Cell) -> None:
        blank = dict.fromkeys((f"Ours, {one.protocol}" for one in panels), Cell(""))
        start = {"Figure": Cell(figure), "Loss": Cell(loss), "Theirs": Cell(theirs), **blank}
        rows.setdefault((figure, loss), start)[f"Ours, {panel.protocol}"] = ours

    for panel in (panel for panel in panels if panel.collections[0].pooled):
        for loss, change in thesis_changes(panel, results.stated).items():
            if (loss, results.stated) in panel.cells:
                ours = panel.by_dataset(panel.change(loss, results.stated)).mean()
                add(f"Change in AUC at {results.stated}", loss, number(change), panel, text.number_cell(ours))
        for (loss, dataset), (mean, spread) in SPREADS.items():
            if dataset in panel.datasets and loss in (single := panel.only([dataset])).losses:
                found = degradation(single, loss, single.baseline)
                cell = Cell(f"{number(found.auc.mean)} ± {number(found.spread)}")
                add(f"Clean AUC on {dataset}, ± SD", loss, f"{mean or ''} ± {spread}".strip(), panel, cell)
    for panel in filter(is_whole_effusion, (one for whole in panels for one in whole.singles)):
        best = Ranking(panel).rows[0].loss
        cell = text.estimate_cell(degradation(panel, best, panel.baseline).auc)
        add(f"AUC on {panel.subject}, in other work", best, EFFUSION, panel, cell)
    caption = (
        "Published figures beside ours. Those on tables are the thesis's, and our mean changes here count "
        "each of its twelve sets once, as it does. SD is the standard deviation over seeds."
    )
    return Table(file_name("published-figures", panels[0]), caption, list(rows.values()))


def ladder_sentence(ladder: Ladder) -> str:
    first, last = ladder.rungs[0], ladder.rungs[-1]
    if not ladder.shifts:
        return "Too many runs failed for the ladder to show anything."
    rung, largest = ladder.shifts[0]
    others = listed([loss for loss in ladder.losses if loss != "roll-aoc"])
    clear = listed([rung.panel.protocol for rung, shift in ladder.shifts if shift.side]) or "no single rung"
    return (
        f"The ladder goes from the {first.panel.protocol} protocol to {last.panel.protocol}, changing one "
        f"choice at each rung. At the start, roll-aoc loses {text.with_interval(first.change_advantage)} "
        f"less AUC to {ladder.condition} than {others} do on average, and at the end "
        f"{text.with_interval(last.change_advantage)} less. The rung that moves this most, by "
        f"{text.with_interval(largest.sample.estimate, True)}, is {rung.panel.protocol}. "
        f"The move is more than chance explains on {clear}."
    )


def ladder_table(ladder: Ladder) -> Table:
    rows = [
        {
            "Rung": Cell(
                f"{place}. {rung.panel.protocol}",
                note=rung.panel.results.protocols[rung.panel.protocol].description,
            ),
            "Advantage in AUC": text.estimate_cell(rung.auc_advantage, signed=True),
            "Advantage in the change": text.estimate_cell(rung.change_advantage, signed=True),
            "Moved by this rung": text.effect_cell(rung.shift),
            "Failed runs": failed_cell(rung.panel, ladder.losses),
        }
        for place, rung in enumerate(ladder.rungs, 1)
    ]
    caption = (
        f"An advantage is roll-aoc minus the mean of the other losses: in test AUC with {ladder.condition}, "
        f"and in the change from clean labels. A rung's effect can depend on the rungs before it. "
        + text.DAGGER
    )
    return Table(file_name("ladder", ladder.rungs[0].panel.results), caption, rows)
