"""The tables that rank the learners: overall, by situation, and by data set."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from rollbench.base.wording import listed
from rollbench.bench.analysis.degradation import spread
from rollbench.bench.analysis.panel import AUC, EXPERT_AUC, Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.situations import Situation, situations
from rollbench.bench.conditions.condition import Condition
from rollbench.bench.report import names, text
from rollbench.bench.report.facts.cautions import method, shared_rows
from rollbench.bench.report.palette import anchor, file_name
from rollbench.bench.report.sentences import Fact, said
from rollbench.bench.report.text import METRICS, SCORES, Cell, Row, Table, capital
from rollbench.stats.paired import fewest_datasets

#: The difference that gets the deepest colour.
_DEEPEST = 0.04


def _shaded(cell: Cell, centre: float = 0) -> Cell:
    return replace(cell, shade=float(np.clip(np.nan_to_num(((cell.value or 0) - centre) / _DEEPEST), -1, 1)))


def _name(kind: str, ranking: Ranking) -> str:
    return file_name(f"{kind}-experts" if ranking.metric == EXPERT_AUC else kind, ranking.panel)


def star_notes(rankings: Iterable[Ranking]) -> Iterator[Fact]:
    yield Fact("method.star")
    if small := next((one for one in rankings if one.panel.is_pooled and one.is_too_small), None):
        alpha = small.panel.results.settings.alpha
        yield Fact("method.star_needs", needed=fewest_datasets(len(small.leads), alpha))


def _wins(ranking: Ranking) -> Fact | None:
    return Fact("caption.won", ranking=ranking) if ranking.panel.is_pooled and ranking.gains else None


def time_cell(ranking: Ranking, loss: str) -> Cell:
    seconds = ranking.seconds(loss)
    return Cell(text.seconds(seconds), seconds, "GPU" if ranking.used_a_gpu(loss) else "")


def time_note(ranking: Ranking) -> list[Fact]:
    return [
        Fact("method.time"),
        *([Fact("method.gpu")] if any(map(ranking.used_a_gpu, ranking.scored)) else []),
    ]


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
    notes = *star_notes([ranking]), _wins(ranking), *time_note(ranking), *method(ranking)
    caption = said(Fact("caption.scores", ranking=ranking), *notes)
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
    return Table(name, said(Fact("caption.causes", ranking=ranking, other=other), _wins(ranking)), rows)


def _best_of(ranking: Ranking, losses: list[str], kind: str) -> Row:
    best = losses[0] if losses else ""
    row = {f"Best {kind}": Cell(best)}
    return row | {f"That {kind}'s gain": text.gain_cell(ranking.gains.get(best))} if ranking.gains else row


def _situation_cell(found: Situation) -> Cell:
    ranking, (condition, *others) = found.ranking, found.ranking.conditions
    if found.band or others:
        note = f"with {names.labels(ranking)}" if found.band else f"the mean of the {len(others) + 1} kinds"
    else:
        note = "" if found.whole.is_own and condition.is_baseline else names.meaning(condition)
    return Cell(capital(names.situation(found)), note=note)


def _ties_cell(ranking: Ranking) -> Cell:
    if ranking.leads and ranking.is_too_small:
        return Cell("too little data to tell")
    return Cell(listed(ranking.tied) if len(ranking.tied) < 3 else f"{len(ranking.tied)} others")


def guide_table(ranking: Ranking, found: Sequence[Situation]) -> Table:
    panel, rows = ranking.panel, []
    other = next(metric for metric in METRICS if metric != ranking.metric)
    by_other = (
        Cell(f"Judged by {METRICS[other]}", note=f"with {names.labels(ranking)}"),
        Ranking(panel, metric=other),
    )
    for name, own in (*((_situation_cell(one), one.ranking) for one in found), by_other):
        row = {"Situation": name}
        if panel.is_pooled:
            row["Independent tables"] = text.number_cell(own.units, places=0)
        row |= _best_of(own, own.scored, "learner")
        row["Not told apart from"] = _ties_cell(own)
        if 1 < len(ranking.networks) < len(ranking.scored):
            row |= _best_of(own, own.networks, "loss")
        rows.append(row)
    comparator = Fact("gain.comparator", ranking=ranking) if ranking.gains else None
    return Table(file_name("guide", panel), said(Fact("caption.guide", ranking=ranking), comparator), rows)


def gains_table(name: str, title: str, columns: Mapping[str, Ranking], order: Sequence[str]) -> Table:
    """Each learner's gain in each of several rankings, under the comparator's own score."""
    rankings = {capital(heading): ranking for heading, ranking in columns.items() if ranking.gains}
    if not rankings:
        return Table(name, "", [])
    first = next(iter(rankings.values()))
    comparator = first.comparator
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
        heading: replace(
            text.with_star(
                text.number_cell(own.panel.mean(own.scores[comparator])), comparator in own.starred
            ),
            is_best=cells[heading][comparator].is_best,
        )
        for heading, own in rankings.items()
    }
    rows = [{"Learner": Cell(f"{comparator}'s own score"), **scores}]
    for loss in (loss for loss in order if any(loss in ranking.gains for ranking in rankings.values())):
        own = {heading: replace(column.get(loss, Cell("")), note="") for heading, column in cells.items()}
        rows.append({"Learner": Cell(loss), **own})
    caption = said(
        Fact("caption.gains", title=title, ranking=first), Fact("method.bold"), *star_notes(rankings.values())
    )
    return Table(name, caption, rows)


def situation_table(ranking: Ranking, metric: str) -> Table:
    columns = {names.situation(one): one.ranking for one in situations(ranking.panel, metric)}
    return gains_table(
        file_name(f"gains-{metric}", ranking.panel), names.setting(ranking.panel), columns, ranking.scored
    )


def rarity_table(sweep: Mapping[float, Panel], condition: Condition, metric: str) -> Table:
    columns = {f"{text.percent(s)} positives": Ranking(p, (condition,), metric) for s, p in sweep.items()}
    first = next(iter(columns.values()))
    title = f"{names.subject(first.panel)} with fewer and fewer training positives, and {condition}"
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

    means = {loss: panel.by_dataset(ranking.scores[loss]) for loss in ranking.scored}
    rows = [
        row(
            Cell(names.dataset(single), link=anchor(single)),
            {loss: means[loss][place] for loss in means},
        )
        for place, single in sorted(enumerate(panel.singles), key=lambda pair: pair[1].datasets)
    ]
    rows.append(
        row(Cell("(mean)"), {found.loss: found.score.mean for found in ranking.rows if found.covered})
    )
    facts = [Fact("caption.scores", ranking=ranking), Fact("caption.data_sets", ranking=ranking)]
    if panel.is_pooled and (shared := shared_rows(panel)):
        facts += [Fact("caption.families"), *shared]
    return Table(_name("data-sets", ranking), said(*facts), rows, pinned=1)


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
            cells = {loss: _with_spread(panel, loss, condition, column) for loss in order}
            columns[capital(names.labels_column(panel, condition)) + suffix] = text.with_best(cells)
    rows = [
        {"Learner": Cell(loss), **{name: cells[loss] for name, cells in columns.items()}} for loss in order
    ]
    caption = said(Fact("caption.labels", ranking=ranking), Fact("method.bold"))
    return Table(file_name("labels", panel), caption, rows)


def _with_spread(panel: Panel, loss: str, condition: Condition, column: str) -> Cell:
    mean = panel.mean_score(loss, condition, column=column)
    return text.spread_cell(mean, spread(panel, panel.values(loss, condition, column=column)))


def metrics_table(ranking: Ranking) -> Table:
    panel = ranking.panel
    columns = {
        **{"AUC": AUC, "Average precision": "average_precision", "Partial AUC": "partial_auc_fpr10"},
        **{"TPR at 1%": "tpr_at_fpr01", "TPR at 5%": "tpr_at_fpr05", "TPR at 10%": "tpr_at_fpr10"},
        "FPR at 90%": "fpr_at_tpr90",
    }

    def means(loss: str) -> Row:
        tables = {name: panel.scores(loss, *ranking.conditions, column=c) for name, c in columns.items()}
        cells = {name: text.number_cell(panel.mean(table)) for name, table in tables.items()}
        return cells | {"Seconds a run": text.number_cell(ranking.seconds(loss))}

    rows = [{"Learner": Cell(loss), **means(loss)} for loss in ranking.scored]
    return Table(file_name("metrics", panel), said(Fact("caption.metrics", ranking=ranking)), rows)
