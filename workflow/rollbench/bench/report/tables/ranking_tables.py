"""The tables that rank the learners: overall, by situation, and by data set."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rollbench.base.wording import counted, listed
from rollbench.bench.analysis.degradation import spread
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import AUC, EXPERT_AUC, Panel
from rollbench.bench.analysis.situations import Situation, situations
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.report import text
from rollbench.bench.report.palette import anchor, file_name
from rollbench.bench.report.text import METRICS, SCORES, STAR, Cell, Row, Table, capital
from rollbench.bench.report.words.cautions import families_note, method_note
from rollbench.stats.paired import fewest_datasets

#: The difference that gets the deepest colour.
_DEEPEST = 0.04


def _shaded(cell: Cell, centre: float = 0) -> Cell:
    return replace(cell, shade=float(np.clip(np.nan_to_num(((cell.value or 0) - centre) / _DEEPEST), -1, 1)))


def _name(kind: str, ranking: Ranking) -> str:
    return file_name(f"{kind}-experts" if ranking.metric == EXPERT_AUC else kind, ranking.panel)


def _star_note(rankings: Iterable[Ranking]) -> str:
    for ranking in rankings:
        needed = fewest_datasets(len(ranking.leads), ranking.panel.results.settings.alpha)
        if ranking.panel.is_pooled and ranking.units < needed:
            return f"{STAR} With so many learners, showing one to be behind takes {needed} tables or more."
    return STAR


def time_cell(ranking: Ranking, loss: str) -> Cell:
    seconds = ranking.seconds(loss)
    return Cell(text.seconds(seconds), seconds, "GPU" if ranking.used_a_gpu(loss) else "")


def time_note(ranking: Ranking) -> str:
    words = "Times are processor seconds for one run, with its tuning."
    if any(map(ranking.used_a_gpu, ranking.scored)):
        words += " Those marked GPU are in part a GPU's seconds, and cannot be set beside the others."
    return words


def ranking_table(ranking: Ranking) -> Table:
    panel, metric, rows = ranking.panel, SCORES[ranking.metric], []
    for found in ranking.rows:
        score = text.with_star(text.estimate_cell(found.score), found.loss in ranking.starred)
        row = {"Learner": Cell(found.loss), f"Test {metric}": score}
        if ranking.gains:
            gain = ranking.gains.get(found.loss)
            row[f"Gain over {ranking.comparator}"] = text.gain_cell(gain)
            if panel.is_pooled:
                row["Tables won"] = (
                    text.share_cell(gain.sample.wins, len(gain.sample.values)) if gain else Cell("")
                )
        row["Time a run"] = time_cell(ranking, found.loss)
        if ranking.mean_ranks:
            row["Mean rank"] = text.number_cell(ranking.mean_ranks.get(found.loss, math.nan), places=1)
        if any(row.failed for row in ranking.rows):
            row["Failed runs"] = text.share_cell(found.failed, found.runs)
        rows.append(row)
    won = f" A table is won where the learner is ahead of {ranking.comparator}." * (
        panel.is_pooled and bool(ranking.gains)
    )
    notes = f"{_star_note([ranking])}{won} {time_note(ranking)} {method_note(ranking)}"
    caption = f"{panel.title}: test {metric} with {ranking.labels}. {notes}"
    return Table(_name("ranking", ranking), caption, rows)


def causes_table(ranking: Ranking) -> Table:
    """Empty unless the learners ran both with and without noise."""
    panel, name, rows = ranking.panel, file_name("causes", ranking.panel), []
    if not (plain := ranking.without_noise):
        return Table(name, "", [])
    other = Ranking(panel, ranking.conditions, next(one for one in METRICS if one != ranking.metric))
    for loss, gain in ranking.gains.items():
        row = {
            "Learner": Cell(loss),
            "Net gain": text.estimate_cell(ranking.net_gain(loss), signed=True),
            "With noise": text.number_cell(gain.sample.estimate.mean, signed=True),
            "Without noise": text.number_cell(plain.difference(loss, ranking.comparator).estimate.mean, True),
            f"In {METRICS[other.metric]}": text.gain_cell(other.gains.get(loss)),
        }
        won = {"Won": text.share_cell(gain.sample.wins, len(gain.sample.values))}
        rows.append(row | won if panel.is_pooled else row)
    caption = (
        f"{panel.title}: gains in test {METRICS[ranking.metric]} over {ranking.comparator}, with "
        f"{ranking.labels} and without noise. The net gain is the first less the second, on the data that "
        "has both. It says how much better a learner bears wrong labels, though one that starts low has less "
        f"to lose. The gain in {METRICS[other.metric]} is with noise."
    )
    if panel.is_pooled:
        caption += f" A source of data is won where the learner is ahead of {ranking.comparator} with noise."
    return Table(name, caption, rows)


def _best_of(ranking: Ranking, losses: list[str], kind: str) -> Row:
    best = losses[0] if losses else ""
    row = {f"Best {kind}": Cell(best)}
    return row | {f"That {kind}'s gain": text.gain_cell(ranking.gains.get(best))} if ranking.gains else row


def guide_table(ranking: Ranking, found: Sequence[Situation]) -> Table:
    panel, rows = ranking.panel, []
    other = next(metric for metric in METRICS if metric != ranking.metric)
    by_other = Situation(
        f"judged by {METRICS[other]}", f"with {ranking.labels}", Ranking(panel, metric=other)
    )
    for situation in (*found, by_other):
        own = situation.ranking
        row = {"Situation": Cell(capital(situation.name), note=situation.meaning)}
        if panel.is_pooled:
            row["Tables"] = text.number_cell(len(own.panel.datasets), places=0)
        row |= _best_of(own, own.scored, "learner")
        row["Not told apart from"] = Cell(
            listed(own.level) if len(own.level) < 3 else f"{len(own.level)} others"
        )
        if 1 < len(ranking.networks) < len(ranking.scored):
            row |= _best_of(own, own.networks, "loss")
        rows.append(row)
    caption = f"{panel.title}: the learner with the highest test {METRICS[ranking.metric]} in each situation."
    if ranking.gains:
        caption += (
            f" Its gain is over {ranking.comparator}, with a {text.confidence(panel.results)} interval."
        )
    return Table(file_name("guide", panel), caption, rows)


def gains_table(name: str, title: str, columns: Mapping[str, Ranking], order: Sequence[str]) -> Table:
    """Each learner's gain in each of several rankings, under the comparator's own score."""
    rankings = {capital(heading): ranking for heading, ranking in columns.items() if ranking.gains}
    if not rankings:
        return Table(name, "", [])
    first = next(iter(rankings.values()))
    metric, comparator = METRICS[first.metric], first.comparator
    cells = {
        heading: text.with_best(
            {comparator: text.number_cell(0)}
            | {
                loss: _shaded(text.with_star(text.gain_cell(gain), loss in ranking.starred))
                for loss, gain in ranking.gains.items()
            }
        )
        for heading, ranking in rankings.items()
    }
    scores = {
        heading: text.with_star(
            text.number_cell(own.panel.mean(own.values[comparator])), comparator in own.starred
        )
        for heading, own in rankings.items()
    }
    rows = [{"Learner": Cell(f"{comparator}'s own score"), **scores}]
    for loss in (loss for loss in order if any(loss in ranking.gains for ranking in rankings.values())):
        own = {heading: replace(column.get(loss, Cell("")), note="") for heading, column in cells.items()}
        rows.append({"Learner": Cell(loss), **own})
    caption = (
        f"{title}: gain in test {metric} over {comparator}, paired by data set and seed, with the largest of "
        f"each column in bold. {_star_note(rankings.values())} The report's CSV also has the intervals."
    )
    return Table(name, caption, rows)


def situation_table(ranking: Ranking, metric: str) -> Table:
    columns = {situation.name: situation.ranking for situation in situations(ranking.panel, metric)}
    return gains_table(
        file_name(f"gains-{metric}", ranking.panel), ranking.panel.title, columns, ranking.scored
    )


def rarity_table(sweep: Mapping[float, Panel], condition: Condition, metric: str) -> Table:
    columns = {f"{text.percent(s)} positives": Ranking(p, (condition,), metric) for s, p in sweep.items()}
    first = next(iter(columns.values()))
    title = f"{first.panel.subject} with fewer and fewer training positives, and {condition}"
    return gains_table(
        file_name(f"rarity-{metric}-{condition.noise}", first.panel.results), title, columns, first.scored
    )


def dataset_table(ranking: Ranking) -> Table:
    """Learners by data sets."""
    panel = ranking.panel

    def row(name: Cell, values: Mapping[str, float]) -> Row:
        centre = np.median([value for value in values.values() if not math.isnan(value)] or [0])
        cells = {loss: _shaded(text.number_cell(value), centre) for loss, value in values.items()}
        return {"Data set": name, **text.with_best(cells)}

    means = {loss: panel.by_dataset(ranking.values[loss]) for loss in ranking.scored}
    rows = [
        row(
            Cell(single.subject, link=anchor(single)),
            {loss: means[loss][place] for loss in means},
        )
        for place, single in sorted(enumerate(panel.singles), key=lambda pair: pair[1].datasets)
    ]
    rows.append(
        row(Cell("(mean)"), {found.loss: found.score.mean for found in ranking.rows if found.covered})
    )
    caption = (
        f"{panel.title}: test {SCORES[ranking.metric]} with {ranking.labels}, as the mean of "
        f"{counted(panel.seeds, 'seed')}. The best of each row is in bold."
    )
    if panel.is_pooled and (shared := families_note(panel)):
        caption += f" In the last row, each family of data sets has one weight. {shared}"
    return Table(_name("data-sets", ranking), caption, rows, pinned=1)


def experts_heading(panel: Panel) -> str:
    count = len(panel.checked.datasets) if panel.checked else 0
    return SCORES[EXPERT_AUC] + (f", on {count} of them" if count < len(panel.datasets) else "")


def labels_table(ranking: Ranking) -> Table:
    """Learners by the labels that they trained on, and against the experts' labels where there are any."""
    panel, order = ranking.panel, [row.loss for row in ranking.rows]
    columns = {}
    scores = {ranking.metric: ""}
    if panel.checked:
        scores[EXPERT_AUC] = f", {experts_heading(panel)}"
    for condition in panel.conditions:
        for column, suffix in scores.items():
            cells = {
                loss: _with_spread(panel, panel.values(loss, condition, column=column)) for loss in order
            }
            columns[capital(panel.heading_of(condition)) + suffix] = text.with_best(cells)
    rows = [
        {"Learner": Cell(loss), **{name: cells[loss] for name, cells in columns.items()}} for loss in order
    ]
    deviation = (
        "the mean of each data set's standard deviation" if panel.has_several else "its standard deviation"
    )
    caption = (
        f"{panel.title}: test {METRICS[ranking.metric]} by the labels trained on, ± {deviation} over "
        f"{counted(panel.seeds, 'seed')}. The best of each column is in bold."
    )
    return Table(file_name("labels", panel), caption, rows)


def _with_spread(panel: Panel, table: np.ndarray) -> Cell:
    return text.spread_cell(panel.mean(table), spread(panel, table))


def metrics_table(ranking: Ranking) -> Table:
    panel = ranking.panel
    columns = {
        **{"AUC": AUC, "Average precision": "average_precision", "Partial AUC": "partial_auc_fpr10"},
        **{"TPR at 1%": "tpr_at_fpr01", "TPR at 5%": "tpr_at_fpr05", "TPR at 10%": "tpr_at_fpr10"},
        **{"FPR at 90%": "fpr_at_tpr90", "Seconds a run": "seconds"},
    }

    def means(loss: str) -> Row:
        tables = {name: panel.values(loss, *ranking.conditions, column=c) for name, c in columns.items()}
        return {name: text.number_cell(panel.mean(table)) for name, table in tables.items()}

    caption = (
        f"{panel.title}: mean test metrics with {ranking.labels}. TPR is the share of positives found when "
        "that share of the negatives is flagged, and FPR the share of negatives flagged when 90% of the "
        "positives are found. The partial AUC covers FPRs up to 10%, on McClish's scale, where 0.5 is "
        "guessing and 1 is perfect. A run's seconds include its tuning."
    )
    rows = [{"Learner": Cell(loss), **means(loss)} for loss in ranking.scored]
    return Table(file_name("metrics", panel), caption, rows)
