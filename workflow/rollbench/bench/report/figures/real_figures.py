"""The figures of `real`."""

from collections.abc import Iterator

from rollbench.bench.analysis.real_noise import CLEAN, MATCHED, REAL, Group, RealNoise
from rollbench.bench.report import names
from rollbench.bench.report.figures import benchmark_figures
from rollbench.bench.report.figures.canvas import Canvas, Interval
from rollbench.bench.report.palette import Look, file_name, gains_name
from rollbench.bench.report.text import METRICS, capital, confidence

_LOOKS = {str(REAL): Look("#882255", "o"), str(MATCHED): Look("#44AA99", "s")}


def _real_beside_random(group: Group) -> Canvas:
    panel, metric = group.panel, METRICS[group.ranking.metric]
    comparator = group.ranking.comparator
    losses = list(group.ranking.gains)
    xlabel = f"Gain in test {metric} over {comparator}, with its {confidence(panel.results)} interval"
    title = f"{capital(names.subject(panel))}: real wrong labels, and as many random flips"
    canvas = Canvas.of_rows(panel.results, title, xlabel, 1.4 * len(losses))
    canvas.zero_line()
    intervals = [
        Interval(loss, panel.estimate(group.gain(loss, labels)), str(labels))
        for loss in losses
        for labels in (REAL, MATCHED)
    ]
    canvas.intervals(intervals, _LOOKS, apart=True)
    return canvas


def _cost_by_source(group: Group) -> Canvas:
    sources = {name: Group(own) for name, own in group.panel.sources.items() if CLEAN in own.conditions}
    costs = {
        name: [own.panel.estimate(own.cost(labels=labels)) for labels in (REAL, MATCHED)]
        for name, own in sources.items()
    }
    xlabel = f"Test {METRICS[group.ranking.metric]} that {group.ranking.comparator} loses"
    canvas = Canvas.of_rows(group.panel.results, "What wrong labels cost in each source", xlabel, len(costs))
    canvas.zero_line()
    intervals = [
        Interval(name, cost, labels)
        for name in sorted(costs, key=lambda name: -costs[name][0].mean)
        for cost, labels in zip(costs[name], _LOOKS, strict=True)
    ]
    canvas.intervals(intervals, _LOOKS)
    return canvas


def draw(real: RealNoise) -> Iterator[tuple[str, Canvas]]:
    for group in real.kinds:
        if not group.panel.is_sample:
            yield gains_name(group.panel), benchmark_figures.gains(group.ranking)
        if group.ranking.gains and group.ranking.units > 1 and group.panel.having(MATCHED) == group.panel:
            yield file_name("random-flips", group.panel), _real_beside_random(group)
    if real.whole.ranking.gains and CLEAN in real.whole.panel.conditions:
        yield file_name("cost-by-source", real.whole.panel), _cost_by_source(real.whole)
