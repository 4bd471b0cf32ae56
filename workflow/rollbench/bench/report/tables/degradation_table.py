"""A benchmark's first table: each learner's score under noise, beside what the noise cost it."""

from dataclasses import replace

from rollbench.bench.analysis.panel import EXPERT_AUC, Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.report import names, text
from rollbench.bench.report.palette import file_name
from rollbench.bench.report.sentences import Fact, said
from rollbench.bench.report.tables.ranking_tables import experts_heading
from rollbench.bench.report.text import Cell, Row, Table, capital


def _with_change(panel: Panel, loss: str, condition: Condition, metric: str) -> Cell:
    change = panel.mean(panel.change(loss, condition, column=metric))
    cell = text.number_cell(panel.mean_score(loss, condition, column=metric))
    return replace(cell, note=f"({text.number(change, signed=True)})", details={"change": change})


def _under_noise(ranking: Ranking) -> dict[str, Row]:
    panel, metric, scores = ranking.panel, ranking.metric, {row.loss: row.score for row in ranking.rows}
    baseline = {loss: panel.mean_score(loss, panel.baseline, column=metric) for loss in scores}
    changes = {
        loss: panel.estimate(panel.change(loss, *ranking.conditions, column=metric)) for loss in scores
    }
    columns = {
        names.labels_in(panel, panel.baseline): {
            loss: text.number_cell(mean) for loss, mean in baseline.items()
        },
        names.labels(ranking): {loss: text.number_cell(score.mean) for loss, score in scores.items()},
        "change": {loss: text.estimate_cell(change, signed=True) for loss, change in changes.items()},
    }
    for condition in panel.conditions[1:]:
        if (condition,) != ranking.conditions:
            own = panel.having(condition)
            columns[names.labels_column(panel, condition)] = {
                loss: _with_change(own, loss, condition, metric) for loss in scores
            }
    return columns


def _against_experts(ranking: Ranking, checked: Panel) -> dict[str, Row]:
    tables = {
        row.loss: checked.scores(row.loss, *ranking.conditions, column=EXPERT_AUC) for row in ranking.rows
    }
    heading = experts_heading(ranking.panel)
    return {
        heading: {
            loss: text.estimate_cell(checked.estimate(table).clipped()) for loss, table in tables.items()
        }
    }


def degradation_table(ranking: Ranking) -> Table:
    panel = ranking.panel
    if ranking.conditions[0].is_baseline:
        columns = {names.labels(ranking): {row.loss: text.estimate_cell(row.score) for row in ranking.rows}}
        facts = [Fact("caption.scores", ranking=ranking)]
    else:
        columns, facts = _under_noise(ranking), [Fact("caption.degradation", ranking=ranking)]
    if len(columns) > 3:
        facts.append(Fact("caption.other_labels"))
    if panel.checked:
        columns |= _against_experts(ranking, panel.checked)
    if not panel.is_sample:
        columns = {heading: text.with_best(cells) for heading, cells in columns.items()}
        facts.append(Fact("method.bold"))
    rows = [
        {"Learner": Cell(row.loss), **{capital(name): cells[row.loss] for name, cells in columns.items()}}
        for row in ranking.rows
    ]
    return Table(file_name("degradation-table", panel), said(*facts), rows)
