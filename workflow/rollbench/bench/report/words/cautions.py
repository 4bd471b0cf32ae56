"""What must be read beside a panel's figures: how they were computed, and what limits them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from statistics import median_low

import numpy as np

from rollbench.base.wording import counted, listed
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Panel, Results
from rollbench.bench.planning.reproduction import drift_sentence
from rollbench.bench.report import text
from rollbench.bench.report.words.advice_words import units_of
from rollbench.bench.thesis.literature import budget_note


def _of_own_labels(panel: Panel) -> Iterator[str]:
    about = panel.abouts[0]
    if about.trusted:
        yield f"The models are chosen and scored on the checked labels in the column “{about.trusted}”."
    elif panel.is_own or any(about.own_labels for about in panel.abouts):
        yield (
            "The test labels are your own, wrong ones included, so each score measures agreement with them."
            + " Injected noise reaches only the training and validation labels." * (len(panel.conditions) > 1)
        )
    if about.corrected:
        yield f"The checked labels in the column “{about.corrected}” replace those of their rows."
    if about.time:
        yield f"Training rows are earlier than test rows, by the column “{about.time}”."


def _of_data(panel: Panel) -> Iterator[str]:
    if panel.is_sample:
        yield (
            "This is a sample of the data set, and not a random one. Its figures cannot be set beside those "
            "of the whole."
        )
    for dataset in panel.left_out:
        yield f"{dataset.name} is left out. {dataset.left_out}"
    if note := budget_note(panel):
        yield note
    if (panel.results.column("test_flip_rate")[panel.all_rows] > 0).any() and not panel.is_own:
        yield (
            "Under this protocol each label set is also the test's answer key, so AUC falls with noise "
            "even for a perfect model."
        )
    warnings = [
        (name, w) for name, about in zip(panel.datasets, panel.abouts, strict=True) for w in about.warnings
    ]
    for warning in dict.fromkeys(warning for _, warning in warnings):
        names = [name for name, own in warnings if own == warning]
        yield warning if len(names) == len(panel.datasets) else f"{listed(names)}: {warning}"


def larger_budgets(results: Results, losses: Sequence[str]) -> Iterator[str]:
    sizes = [results.learners[loss].settings for loss in losses if results.learners[loss].method != "blend"]
    usual = median_low(sizes or [0])
    for learner in map(results.learners.__getitem__, losses):
        if learner.method == "blend":
            yield f"{learner.name} has the training and tuning of all its members, which favours it."
        elif (size := learner.settings) > usual:
            yield f"{learner.name} was tuned over {size} settings and others over {usual}, which favours it."
        elif size < usual and learner.own:
            yield f"{learner.name} tried {counted(size, 'setting')} and others {usual}. Give it a `grid`."


def _of_recipes(panel: Panel) -> Iterator[str]:
    learners = panel.results.learners
    own = [loss for loss in panel.losses if learners[loss].own and learners[loss].is_network]
    if own and panel.results.protocols[panel.protocol].recipes and len(panel.families) == 1:
        yield (
            f"One data set cannot choose a recipe, so {listed(own)} had the plain one, while each published "
            "loss had its best. Add more data sets for a fair comparison."
        )


def _of_runs(panel: Panel) -> Iterator[str]:
    results = panel.results
    yield from larger_budgets(results, panel.main_losses)
    yield from _of_recipes(panel)
    if results.plan.drift:
        yield drift_sentence(results.plan.drift)
    if results.plan.skipped:
        yield f"Not run, since their packages were not installed: {listed(results.plan.skipped)}."
    if results.part:  # The page of the published results need not say that they are published.
        return
    published, other_code = results.column("published"), results.column("other_code")
    for marked, words in (
        (published, "were not rerun, but come from the published results"),
        (other_code & ~published, "were trained by other code than this version's"),
    ):
        rows = panel.all_rows[marked[panel.all_rows]]
        if len(rows) == len(panel.all_rows):
            yield f"All these runs {words}."
        elif len(rows):
            names = listed(list(dict.fromkeys(results.column("loss")[rows])))
            yield f"{len(rows):,} of the {counted(len(panel.all_rows), 'run')} {words}. They are of {names}."


def _reasons(panel: Panel) -> Iterator[str]:
    """The first of each learner. The table of failed runs has them all."""
    first: dict[str, str] = {}
    if "reason" in panel.results.metrics.column_names:
        for run in panel.results.metrics.select(["loss", "reason"]).take(panel.all_rows).to_pylist():
            if run["reason"]:
                first.setdefault(run["loss"], run["reason"])
    yield from (f"Why {loss} failed: {reason.rstrip('.')}." for loss, reason in first.items())


def _of_failures(ranking: Ranking) -> Iterator[str]:
    if failed := sum(row.failed for row in ranking.rows):
        runs = counted(sum(row.runs for row in ranking.rows), "run")
        yield f"Of the {runs} that are ranked, {failed} failed, and no mean includes a failed run."
        yield from _reasons(ranking.panel)
    if lacking := [row.loss for row in ranking.rows if 0 < row.covered < ranking.rows[0].covered]:
        yield f"Ranked lower for having no result on a whole data set: {listed(lacking)}."


def run_cautions(ranking: Ranking) -> list[str]:
    return [*_of_runs(ranking.panel), *_of_failures(ranking)]


def cautions(ranking: Ranking) -> list[str]:
    panel = ranking.panel
    return [*_of_own_labels(panel), *_of_data(panel), *run_cautions(ranking)]


def families_note(panel: Panel) -> str:
    if panel.tasks_of:
        return f"Each seed is a mean over {panel.subject}, which share their rows."
    families = Counter(panel.results.datasets[name].family for name in panel.datasets)
    shared = {name: size for name, size in families.items() if size > 1}
    return " ".join(f"The {size} {name} sets share rows, and count once." for name, size in shared.items())


def method_note(ranking: Ranking) -> str:
    panel = ranking.panel
    shared = f" {families_note(panel)}".rstrip()
    if ranking.units < 2:
        return f"There is no interval and no test on {units_of(ranking)}.{shared}"
    widening = panel.sample(np.zeros((1, len(panel.datasets), panel.seeds))).widening
    opening = f"Intervals are {text.confidence(panel.results)} bootstrap intervals over {units_of(ranking)}"
    if panel.is_pooled:
        return (
            f"{opening}, each a mean of {counted(panel.seeds, 'seed')}, widened {widening:.2f} times as they "
            f"are few.{shared} Differences get Wilcoxon's test with Holm's correction "
            "for the number of comparisons, which the intervals lack."
        )
    return (
        f"{opening}, widened {widening:.1f} times because the seeds are few and their splits overlap. "
        "Differences get Nadeau and Bengio's t-test with Holm's correction for the number of comparisons, "
        f"which the intervals lack.{shared}"
        + " Where seeds share their test rows, the luck of those is not covered."
        * (not panel.is_own)
    )
