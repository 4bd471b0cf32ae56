"""The verdicts on the thesis's claims, its figures beside ours, and the ladder from its protocol to ours."""

from collections.abc import Mapping, Sequence

from rollbench.bench.analysis.degradation import degradation
from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.report import names, text
from rollbench.bench.report.facts.evidence import compared, expected, grounds
from rollbench.bench.report.palette import file_name
from rollbench.bench.report.sentences import Fact, said
from rollbench.bench.report.tables.study_tables import failed_cell
from rollbench.bench.report.text import Cell, Row, Table
from rollbench.bench.thesis.ladder import Ladder
from rollbench.bench.thesis.literature import EFFUSION, SPREADS, is_whole_effusion, thesis_changes
from rollbench.bench.thesis.verdicts import SMALLER, Claim, Evidence, Verdict

Verdicts = Mapping[str, Mapping[str, Verdict]]


def _found(item: Evidence) -> Cell:
    if item.never_happened:
        return Cell("no run diverged")
    shortfalls = [
        ("against the claim", item.is_opposite, item.finding),
        (SMALLER, item.is_smaller, item.against_claimed),
        ("too small to matter", item.is_under_margin and item.trails_by_under_margin, item.against_margin),
    ]
    for words, is_found, test in shortfalls:
        if is_found and test:
            return Cell(words, note=f"corrected, {text.p_equals(test.p_value)}")
    alone = text.p_equals(item.finding.sample.p_value(item.finding.null))
    return Cell("as claimed" if item.holds else "not shown either way", note=f"alone, {alone}")


def verdict_cell(verdict: Verdict, with_grounds: bool = True) -> Cell:
    note = said(*grounds(verdict)) if with_grounds and verdict.evidence else ""
    return Cell(verdict.word, note=note, style=f"verdict {verdict.word.split()[0]}" * bool(verdict.evidence))


def meanings(verdicts: Verdicts) -> list[Fact]:
    """Of the words that these verdicts use."""
    used = {verdict.word for own in verdicts.values() for verdict in own.values() if verdict.evidence}
    return [Fact(f"verdict.{word}") for word in sorted(used)]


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
    tested = (
        names.subject(item.panel) for own in verdicts.values() for v in own.values() for item in v.evidence
    )
    caption = said(Fact("caption.claims", subjects=list(dict.fromkeys(tested))), *meanings(verdicts))
    return Table(file_name("claims", _first_panel(verdicts)), caption, rows)


def evidence_table(claim: Claim, rule: str, verdicts: Verdicts) -> Table:
    rows = [
        {
            "Comparison": Cell(compared(item), note=item.contrast.measure),
            "Runs": Cell(item.panel.protocol, note=names.subject(item.panel)),
            "Values": text.pair_cell([item.panel.mean(side.values) for side in item.contrast.sides]),
            "Estimate": text.estimate_cell(item.finding.sample.estimate, signed=True),
            "Claimed": Cell(expected(item), note=f"by {size:g}" if (size := item.contrast.claimed) else ""),
            "Found": _found(item),
            "Test AUC": text.pair_cell([side.auc for side in item.contrast.sides]),
            "Failed runs": text.pair_cell([side.failed for side in item.contrast.sides], places=0),
        }
        for by_claim in verdicts.values()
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
                theirs = text.spread_cell(mean, spread) if mean else Cell(f"± {text.number(spread)}")
                cell = text.spread_cell(found.auc.mean, found.spread)
                add(f"Clean AUC on {dataset}, ± SD", loss, theirs, panel, cell)
    for panel in filter(is_whole_effusion, (one for whole in panels for one in whole.singles)):
        best = Ranking(panel).rows[0].loss
        cell = text.estimate_cell(degradation(panel, best, panel.baseline).auc)
        add(f"AUC on {names.subject(panel)}, in other work", best, Cell(EFFUSION), panel, cell)
    caption = said(Fact("caption.literature"))
    return Table(file_name("published-figures", panels[0]), caption, list(rows.values()))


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
    caption = said(Fact("caption.ladder", noise=ladder.condition), Fact("method.dagger"))
    return Table(file_name("ladder", ladder.rungs[0].panel.results), caption, rows)
