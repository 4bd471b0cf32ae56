"""The ranking of a panel in words and as a table: the report's opening, and tables/summary.txt."""

import textwrap

from rollbench.analysis.literature import published_changes
from rollbench.analysis.ranking import Ranking
from rollbench.analysis.results import Panel, Results
from rollbench.reporting import text
from rollbench.reporting.text import Cell, Row, count, listed, number

_WIDTH = 100


def _told_apart(ranking: Ranking) -> str:
    panel, beaten = ranking.panel, ranking.beaten
    level = [loss for loss in ranking.scored[1:] if loss not in beaten]
    if not level:
        others = "every other loss" if len(beaten) > 1 else beaten[0]
        return f"It is ahead of {others} by more than chance explains."
    if beaten:
        return f"It is ahead of {listed(beaten)}, but cannot be told apart from {listed(level)}."
    units, noun = (len(panel.datasets), "data set") if panel.is_pooled else (len(panel.seeds), "seed")
    # Wilcoxon's smallest p-value is 2 / 2^n, and Holm's correction multiplies it by the number of pairs.
    hopeless = (
        2 * 0.5**units * len(ranking.pairs) >= panel.results.settings.alpha if panel.is_pooled else units < 2
    )
    if hopeless:
        return f"The losses cannot be told apart: the test needs more than {count(units, noun)}."
    if any(finding.side for finding in ranking.pairs.values()):
        return "It cannot be told apart from any other loss."
    if ranking.friedman < panel.results.settings.alpha:
        return (
            f"The losses cannot be told apart pair by pair, allowing for {len(ranking.pairs)} comparisons, "
            f"though Friedman's test finds that their ranks differ ({text.p_equals(ranking.friedman)})."
        )
    return "The losses cannot be told apart: every gap is within what chance explains."


def answer(ranking: Ranking, brief: bool = False) -> str:
    """Which loss is best under noise, whether that means anything, and what the noise cost."""
    panel, best = ranking.panel, ranking.rows[0]
    opening = f"With {panel.headline},"
    if not ranking.scored:
        return f"{opening} every run failed, so there is nothing to rank."
    rows = ranking.rows[: len(ranking.scored)]
    if len(rows) == 1:
        sentences = [f"{opening} {best.loss} has a test AUC of {text.with_interval(best.auc)}."]
    else:
        last = min(rows, key=lambda row: row.auc.mean)
        floor = f"; the lowest is {last.loss}'s {number(last.auc.mean)}" if last is not best else ""
        sentences = [
            f"{opening} {best.loss} ranks first, with a test AUC of {text.with_interval(best.auc)}{floor}."
        ]
        sentences.append(_told_apart(ranking))
    changed = sorted((row for row in rows if row.pairs), key=lambda row: -row.change.mean)
    if changed and not (brief or panel.headline.is_baseline):
        ends = [changed[0], *changed[1:][-1:]]
        parts = [
            f"{number(row.change.mean, True)} for {row.loss} (ending at {number(row.auc.mean)})"
            for row in ends
        ]
        verb = "runs from" if len(ends) > 1 else "is"
        sentences.append(f"The change from {panel.baseline} {verb} {' to '.join(parts)}.")
        start = max(changed, key=lambda row: (row.datasets, row.baseline_auc))
        if start.baseline_auc > best.baseline_auc:
            sentences.append(
                f"With {panel.baseline}, {start.loss} is highest: {number(start.baseline_auc)}, "
                f"against {best.loss}'s {number(best.baseline_auc)}."
            )
    if failed := sum(row.failed for row in ranking.rows):
        runs = count(sum(row.runs for row in ranking.rows), "run")
        sentences.append(f"Of these {runs}, {failed} failed, and no mean includes a failed run.")
    if lacking := [row.loss for row in rows if row.datasets < best.datasets]:
        sentences.append(f"Ranked lower for failing on a whole data set: {listed(lacking)}.")
    return " ".join(sentences)


def cautions(panel: Panel) -> list[str]:
    """What must be read beside the panel's figures."""
    found = []
    if panel.benchmark == "table" or any(about.get("own_labels") for about in panel.abouts):
        found.append(
            "The test labels are your own, noisy or not: each AUC measures agreement with them. "
            "Injected noise reaches only the training and validation labels."
        )
    if panel.is_sample:
        found.append("This is a sample of the data set, so its figures cannot be set beside published ones.")
    if panel.is_scored_on_noisy_labels:
        found.append(
            "Under this protocol each label set is also the test's answer key, so AUC falls with noise "
            "even for a perfect model."
        )
    return list(
        dict.fromkeys(found + [warning for about in panel.abouts for warning in about.get("warnings", [])])
    )


def ranking_table(ranking: Ranking) -> list[Row]:
    panel, table = ranking.panel, []
    published = published_changes(panel, panel.headline)
    for place, found in enumerate(ranking.rows, 1):
        row: Row = {
            "Rank": Cell(str(place), place) if found.datasets else "",
            "Loss": text.loss_cell(found.loss),
        }
        if panel.headline.is_baseline:
            row["Test AUC"] = text.estimate_cell(found.auc)
        else:
            row["AUC under noise"] = text.estimate_cell(found.auc)
            row["AUC before"] = text.number_cell(found.baseline_auc)
            row["Change"] = text.estimate_cell(found.change, signed=True)
        if published:
            row["Published change"] = (
                text.number_cell(published[found.loss], True) if found.loss in published else ""
            )
        if ranking.against_leader:
            finding = ranking.against_leader.get(found.loss)
            row["Behind the first by"] = text.estimate_cell(finding.sample.estimate) if finding else ""
            row["Told apart"] = text.finding_cell("yes" if finding.side else "no", finding) if finding else ""
        row["Failed"] = text.failed_cell(found.failed, found.runs)
        table.append(row)
    return table


def confidence(results: Results) -> str:
    return text.percent(1 - results.settings.alpha)


def method_note(panel: Panel) -> str:
    opening = f"Brackets hold {confidence(panel.results)} bootstrap intervals over"
    if panel.is_pooled:
        glass = sum(name.startswith("glass") for name in panel.datasets)
        shared = (
            f" The {glass} glass sets share their rows, so they are not independent." if glass > 1 else ""
        )
        return (
            f"{opening} the {len(panel.datasets)} data sets, "
            f"each a mean of {count(len(panel.seeds), 'seed')}. "
            f"Pairs of losses get Wilcoxon's test, with Holm's correction, which the intervals lack."
            f"{shared}"
        )
    if len(panel.seeds) < 2:
        return "One seed gives no interval and no test."
    return (
        f"{opening} {len(panel.seeds)} seeds. Splits overlap, so intervals and t-tests carry "
        "Nadeau and Bengio's correction, and the tests Holm's too."
        + (
            ""
            if panel.benchmark == "table"
            else " Where seeds share their test rows, the luck of those is not covered."
        )
    )


def plain_summary(results: Results) -> str:
    blocks = []
    for panel in results.panels:
        ranking = Ranking(panel)
        paragraphs = [answer(ranking), *cautions(panel), method_note(panel)]
        blocks += [f"{panel.title}: test AUC with {panel.headline}", text.plain_table(ranking_table(ranking))]
        blocks += [textwrap.fill(paragraph, _WIDTH, break_on_hyphens=False) for paragraph in paragraphs]
    return "\n\n".join(blocks) + "\n"
