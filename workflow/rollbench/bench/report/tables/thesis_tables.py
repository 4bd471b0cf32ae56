"""The verdicts on the thesis's claims, its figures beside ours, and the ladder from its protocol to ours."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from rollbench.base.wording import listed
from rollbench.bench.analysis.degradation import degradation
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Panel
from rollbench.bench.report import text
from rollbench.bench.report.palette import file_name
from rollbench.bench.report.tables.study_tables import failed_cell
from rollbench.bench.report.text import Cell, Row, Table
from rollbench.bench.thesis.ladder import Ladder
from rollbench.bench.thesis.literature import EFFUSION, SPREADS, is_whole_effusion, thesis_changes
from rollbench.bench.thesis.verdicts import (
    INCONCLUSIVE,
    MEANINGS,
    NEGLIGIBLE,
    SMALLER,
    UNJUDGED,
    Claim,
    Evidence,
    Verdict,
)

Verdicts = Mapping[str, Mapping[str, Verdict]]


def _never_happened(item: Evidence) -> bool:
    return item.contrast.counts_events and not any(np.nansum(side.values) for side in item.contrast.sides)


def _found(item: Evidence) -> Cell:
    if _never_happened(item):
        return Cell("no run diverged")
    findings = {
        "against the claim": item.is_opposite,
        SMALLER: item.is_smaller,
        "too small to matter": item.is_under_margin and item.trails_by_under_margin,
        "as claimed": item.holds,
        "not shown either way": True,
    }
    words = next(words for words, is_found in findings.items() if is_found)
    return Cell(words, note=f"alone, {text.p_equals(item.finding.sample.p_value(item.finding.null))}")


def _what_is_missing(item: Evidence) -> str:
    """Why the comparison that decides an inconclusive verdict shows nothing, and what would decide it."""
    sample, threshold = item.finding.sample, item.contrast.threshold
    estimate, units = sample.estimate, "independent data sets" if item.panel.is_pooled else "seeds"
    if math.isnan(estimate.low):
        return f"There are too few {units} for an interval."
    if not estimate.low <= threshold <= estimate.high:
        p_value = sample.p_value(threshold) if item.excess > 0 else item.finding.p_value
        return f"The test that applies gives {text.p_equals(p_value)}, so it would take more {units}."
    reach = max(abs(estimate.mean - threshold), item.contrast.margin or 0)
    # More seeds share their rows with these, so no count of them can be promised.
    if not (item.panel.is_pooled and reach) or item.contrast.counts_events:
        return f"The interval includes {threshold:g}, so it would take more data to decide."
    count = len(sample.values)
    needed = max(count + 1, math.ceil(count * ((estimate.high - estimate.low) / 2 / reach) ** 2))
    return (
        f"The interval includes {threshold:g}. Deciding would take {needed:,} {units} or more, not {count}."
    )


def _compared(item: Evidence) -> str:
    return " minus ".join(side.loss for side in item.contrast.sides)


def _expected(item: Evidence) -> str:
    return f"{'above' if item.contrast.direction > 0 else 'below'} {item.contrast.threshold:g}"


def _reason(verdict: Verdict) -> str:
    item = verdict.weakest
    if verdict.word == SMALLER:
        return f"That is shown to be under the thesis's {item.contrast.claimed:g}."
    if verdict.word == NEGLIGIBLE:
        return f"That is shown to be within {item.contrast.margin:g} of zero."
    return _what_is_missing(item) if verdict.word == INCONCLUSIVE else ""


def grounds(verdict: Verdict) -> str:
    """What stands under a verdict: the comparison that decides it, in words."""
    item, evidence = verdict.weakest, verdict.evidence
    if verdict.word == UNJUDGED:
        return "It would take the whole data set, and this is a sample that is not random."
    if all(map(_never_happened, evidence)):
        bound = text.percent(item.finding.sample.estimate.high)
        return f"No run diverged. So many runs leave room for a rate of up to {bound}."
    parts = [
        f"For {_compared(item)}, the {item.contrast.measure} is "
        f"{text.with_interval(item.finding.sample.estimate, True)}; the claim needs {_expected(item)}.",
        _reason(verdict),
    ]
    if len(evidence) > 1:
        held = sum(own.holds for own in evidence)
        parts.append(f"It is shown to hold in {held or 'none'} of its {len(evidence)} comparisons.")
    if item.contrast.counts_events:
        parts.append("The interval includes a binomial bound.")
    if any(side.failed for own in evidence for side in own.contrast.sides):
        parts.append("Some runs failed.")
    if any(own.panel.is_sample for own in evidence):
        parts.append("Some of the data is a sample that is not random.")
    return " ".join(filter(None, parts))


def verdict_cell(verdict: Verdict, with_grounds: bool = True) -> Cell:
    note = grounds(verdict) if with_grounds and verdict.evidence else ""
    return Cell(verdict.word, note=note, style=f"verdict {verdict.word.split()[0]}" * bool(verdict.evidence))


def meanings(verdicts: Verdicts) -> str:
    """Of the words that these verdicts use."""
    used = {verdict.word for own in verdicts.values() for verdict in own.values()}
    return " ".join(
        f"“{text.capital(word)}”: {meaning}." for word, meaning in MEANINGS.items() if word in used
    )


def _first_panel(verdicts: Verdicts) -> Panel:
    return next(item.panel for own in verdicts.values() for one in own.values() for item in one.evidence)


def claim_id(claim: Claim, verdicts: Verdicts) -> str:
    """Of its evidence on the page, and of that table's files."""
    return file_name(f"claim-{claim.key}", _first_panel(verdicts)).replace("%", "~")


def claims_table(claims: list[Claim], verdicts: Verdicts) -> Table:
    rows = [
        {"Claim": Cell(claim.text, link=claim_id(claim, verdicts))}
        | {
            f"Verdict under the {protocol} protocol": verdict_cell(by_claim[claim.key])
            for protocol, by_claim in verdicts.items()
        }
        for claim in claims
    ]
    tested = (item.panel.subject for own in verdicts.values() for v in own.values() for item in v.evidence)
    caption = (
        f"Verdicts on {listed(list(dict.fromkeys(tested)))}, each with the comparison that is least kind to "
        f"the claim. {meanings(verdicts)}"
    )
    return Table(file_name("claims", _first_panel(verdicts)), caption, rows)


def evidence_table(claim: Claim, rule: str, verdicts: Verdicts) -> Table:
    rows = [
        {
            "Comparison": Cell(_compared(item), note=item.contrast.measure),
            "Runs": Cell(protocol, note=item.panel.subject),
            "Values": text.pair_cell([item.panel.mean(side.values) for side in item.contrast.sides]),
            "Estimate": text.estimate_cell(item.finding.sample.estimate, signed=True),
            "Claimed": Cell(_expected(item), note=f"by {size:g}" if (size := item.contrast.claimed) else ""),
            "Found": _found(item),
            "Test AUC": text.pair_cell([side.auc for side in item.contrast.sides]),
            "Failed runs": text.pair_cell([side.failed for side in item.contrast.sides], places=0),
        }
        for protocol, by_claim in verdicts.items()
        for item in by_claim[claim.key].evidence
    ]
    return Table(claim_id(claim, verdicts), rule, rows)


def literature_table(panels: Sequence[Panel]) -> Table:
    """Each figure of the thesis, or of other work, that these runs can be set beside."""
    rows: dict[tuple[str, str], Row] = {}
    results = panels[0].results

    def add(figure: str, loss: str, theirs: Cell, panel: Panel, ours: Cell) -> None:
        blank = dict.fromkeys((f"Ours, {one.protocol}" for one in panels), Cell(""))
        start = {"Figure": Cell(figure), "Loss": Cell(loss), "Theirs": theirs, **blank}
        rows.setdefault((figure, loss), start)[f"Ours, {panel.protocol}"] = ours

    for panel in (panel for panel in panels if panel.collections[0].pooled):
        for loss, change in thesis_changes(panel, results.stated).items():
            if (loss, results.stated) in panel.cells:
                ours = panel.by_dataset(panel.change(loss, results.stated)).mean()
                figure = f"Change in AUC at {results.stated}"
                add(figure, loss, text.number_cell(change), panel, text.number_cell(ours))
        for (loss, dataset), (mean, spread) in SPREADS.items():
            if dataset in panel.datasets and loss in (single := panel.only([dataset])).losses:
                found = degradation(single, loss, single.baseline)
                theirs = text.spread_cell(mean or math.nan, spread)
                cell = text.spread_cell(found.auc.mean, found.spread)
                add(f"Clean AUC on {dataset}, ± SD", loss, theirs, panel, cell)
    for panel in filter(is_whole_effusion, (one for whole in panels for one in whole.singles)):
        best = Ranking(panel).rows[0].loss
        cell = text.estimate_cell(degradation(panel, best, panel.baseline).auc)
        add(f"AUC on {panel.subject}, in other work", best, Cell(EFFUSION), panel, cell)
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
