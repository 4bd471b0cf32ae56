"""A benchmark's first table: each learner's score under noise, beside what the noise cost it."""

from dataclasses import replace

from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import EXPERT_AUC, Panel
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.report import text
from rollbench.bench.report.palette import file_name
from rollbench.bench.report.tables.ranking_tables import experts_heading
from rollbench.bench.report.text import METRICS, Cell, Row, Table, capital


def _with_change(panel: Panel, loss: str, condition: Condition, metric: str) -> Cell:
    change = panel.mean(panel.change(loss, condition, column=metric))
    cell = text.number_cell(panel.mean(panel.values(loss, condition, column=metric)))
    return replace(cell, note=f"({text.number(change, signed=True)})", details={"change": change})


def _under_noise(ranking: Ranking) -> dict[str, Row]:
    panel, metric, scores = ranking.panel, ranking.metric, {row.loss: row.score for row in ranking.rows}
    baseline = {loss: panel.mean(panel.values(loss, panel.baseline, column=metric)) for loss in scores}
    changes = {
        loss: panel.estimate(panel.change(loss, *ranking.conditions, column=metric)) for loss in scores
    }
    columns = {
        panel.name_of(panel.baseline): {loss: text.number_cell(mean) for loss, mean in baseline.items()},
        ranking.labels: {loss: text.number_cell(score.mean) for loss, score in scores.items()},
        "change": {loss: text.estimate_cell(change, signed=True) for loss, change in changes.items()},
    }
    for condition in panel.conditions[1:]:
        if (condition,) != ranking.conditions:
            own = panel.having(condition)
            columns[panel.heading_of(condition)] = {
                loss: _with_change(own, loss, condition, metric) for loss in scores
            }
    return columns


def _against_experts(ranking: Ranking, checked: Panel) -> dict[str, Row]:
    tables = {
        row.loss: checked.values(row.loss, *ranking.conditions, column=EXPERT_AUC) for row in ranking.rows
    }
    heading = experts_heading(ranking.panel)
    return {
        heading: {
            loss: text.estimate_cell(checked.estimate(table).clipped()) for loss, table in tables.items()
        }
    }


def degradation_table(ranking: Ranking) -> Table:
    panel, metric = ranking.panel, METRICS[ranking.metric]
    interval = f"{text.confidence(panel.results)} interval"
    if ranking.conditions[0].is_baseline:
        columns = {ranking.labels: {row.loss: text.estimate_cell(row.score) for row in ranking.rows}}
        caption = f"test {metric} with {ranking.labels}, and its {interval}."
    else:
        columns = _under_noise(ranking)
        caption = (
            f"test {metric} by the labels trained on. The change is from {panel.name_of(panel.baseline)} to "
            f"{ranking.labels}, with its {interval}; a learner can lose little because it starts low."
        )
        caption += " Other labels have their change in brackets." * (len(columns) > 3)
    if panel.checked:
        columns |= _against_experts(ranking, panel.checked)
    marked = {capital(heading): text.with_best(cells) for heading, cells in columns.items()}
    rows = [
        {"Learner": Cell(row.loss), **{heading: cells[row.loss] for heading, cells in marked.items()}}
        for row in ranking.rows
    ]
    caption = f"{panel.title}: {caption} The best of each column is in bold."
    return Table(file_name("degradation-table", panel), caption, rows)
