"""What must be read beside a ranking's figures: how they were computed, and what limits them."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from statistics import median_low

import numpy as np

from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.results import Results
from rollbench.bench.planning.reproduction import drift_sentence
from rollbench.bench.report.sentences import Fact
from rollbench.bench.thesis import literature


def _of_own_labels(panel: Panel) -> Iterator[Fact]:
    about = panel.abouts[0]
    if not about.trusted and (panel.is_own or any(one.own_labels for one in panel.abouts)):
        yield Fact("caution.own_labels_and_noise" if len(panel.conditions) > 1 else "caution.own_labels")
    roles = {
        "caution.trusted": about.trusted,
        "caution.corrected": about.corrected,
        "caution.time": about.time,
    }
    yield from (Fact(kind, column=column) for kind, column in roles.items() if column)


def _of_data(panel: Panel) -> Iterator[Fact]:
    if panel.is_sample:
        yield Fact("caution.sample")
    yield from (Fact("caution.left_out", name=one.name, reason=one.left_out) for one in panel.left_out)
    if training := literature.short_training(panel):
        yield Fact("caution.short_training", training=training, thesis=literature)
    if (panel.results.column("test_flip_rate")[panel.all_rows] > 0).any() and not panel.is_own:
        yield Fact("caution.noisy_test")
    warned = defaultdict(list)
    for name, about in zip(panel.datasets, panel.abouts, strict=True):
        for warning in about.warnings:
            warned[warning].append(name)
    for warning, names in warned.items():
        kind = "caution.quoted" if len(names) == len(panel.datasets) else "caution.of_some"
        yield Fact(kind, words=warning, names=names)


def larger_budgets(results: Results, losses: Sequence[str]) -> Iterator[Fact]:
    sizes = [results.learners[loss].settings for loss in losses if results.learners[loss].method != "blend"]
    usual = median_low(sizes or [0])
    for learner in map(results.learners.__getitem__, losses):
        budget = {"loss": learner.name, "settings": learner.settings, "usual": usual}
        if learner.method == "blend":
            yield Fact("caution.blend", **budget)
        elif learner.settings > usual:
            yield Fact("caution.more_settings", **budget)
        elif learner.settings < usual and learner.own:
            yield Fact("caution.fewer_settings", **budget)


def _of_training(panel: Panel) -> Iterator[Fact]:
    results = panel.results
    yield from larger_budgets(results, panel.main_losses)
    own = [loss for loss in panel.losses if results.learners[loss].own and results.learners[loss].is_network]
    if own and results.protocols[panel.protocol].recipes and len(panel.families) == 1:
        yield Fact("caution.plain_recipe", losses=own)
    if results.plan.drift:
        yield Fact("caution.quoted", words=drift_sentence(results.plan.drift))
    if results.plan.older_settings:
        yield Fact("caution.older_settings", losses=results.plan.older_settings)
    if results.plan.skipped:
        yield Fact("caution.skipped", losses=results.plan.skipped)


def _of_origin(panel: Panel) -> Iterator[Fact]:
    results = panel.results
    published, other_code = results.column("published"), results.column("other_code")
    for marked, of_all, of_some in (
        (published, "caution.all_published", "caution.some_published"),
        (other_code & ~published, "caution.all_other_code", "caution.some_other_code"),
    ):
        if runs := len(rows := panel.all_rows[marked[panel.all_rows]]):
            losses, total = list(dict.fromkeys(results.column("loss")[rows])), len(panel.all_rows)
            yield Fact(of_all if runs == total else of_some, runs=runs, total=total, losses=losses)


def _reasons(panel: Panel) -> Iterator[Fact]:
    """The first of each learner. The table of failed runs has them all."""
    first: dict[str, str] = {}
    if "reason" in panel.results.metrics.column_names:
        for run in panel.results.metrics.select(["loss", "reason"]).take(panel.all_rows).to_pylist():
            if run["reason"]:
                first.setdefault(run["loss"], run["reason"])
    yield from (Fact("caution.reason", loss=loss, reason=why.rstrip(".")) for loss, why in first.items())


def of_runs(ranking: Ranking) -> Iterator[Fact]:
    panel = ranking.panel
    yield from _of_training(panel)
    if not panel.results.part:  # The page of the published results need not say that they are published.
        yield from _of_origin(panel)
    if panel.kept_seeds or len(panel.seeds_of(ranking.values, panel.conditions)) < panel.seeds:
        yield Fact("caution.uneven_seeds", seeds=panel.seeds)
    if failed := sum(row.failed for row in ranking.rows):
        yield Fact("caution.failed", failed=failed, runs=sum(row.runs for row in ranking.rows))
        yield from _reasons(panel)
    if lacking := [row.loss for row in ranking.rows if 0 < row.covered < ranking.rows[0].covered]:
        yield Fact("caution.gap", losses=lacking)


def cautions(ranking: Ranking) -> list[Fact]:
    return [*_of_own_labels(ranking.panel), *_of_data(ranking.panel), *of_runs(ranking)]


def shared_rows(panel: Panel) -> list[Fact]:
    if not panel.is_pooled:
        return [Fact("method.tasks", panel=panel)] if panel.tasks_of else []
    families = Counter(panel.results.datasets[name].family for name in panel.datasets)
    return [Fact("method.family", name=name, size=size) for name, size in families.items() if size > 1]


def method(ranking: Ranking) -> list[Fact]:
    panel = ranking.panel
    if ranking.units < 2:
        return [Fact("method.none", ranking=ranking), *shared_rows(panel)]
    widening = panel.sample(np.zeros((1, len(panel.datasets), panel.seeds))).widening
    kind = "method.data_sets" if panel.is_pooled else "method.seeds"
    luck = [] if panel.is_pooled or panel.is_own else [Fact("method.test_rows")]
    return [Fact(kind, ranking=ranking, widening=widening), *shared_rows(panel), *luck]
