"""Where the runs come from, and how far a rerun is from the published ones."""

from collections.abc import Iterator, Sequence

from rollbench.bench.analysis.agreement import Agreement
from rollbench.bench.analysis.results import Results
from rollbench.bench.report.sentences import Fact

#: The published AUCs have five decimals.
_ROUNDING = 1e-5


def of_parts(parts: Sequence[Results]) -> Iterator[Fact]:
    """The parts that share a commit and a command are named together."""
    origins: dict[tuple[str, str], list[str]] = {}
    for results in parts:
        plan = results.plan
        origins.setdefault((plan.commit, plan.command if plan.commit else ""), []).append(results.part)
    for (commit, command), names in origins.items():
        kind = "origin.all" if len(origins) == 1 else "origin.some"
        yield Fact(kind if commit else "origin.unrecorded", parts=names, commit=commit, command=command)


def of_rerun(found: Agreement) -> Iterator[Fact]:
    if not found.distances:
        yield Fact("rerun.nothing")
        return
    runs, largest = sum(one.runs for one in found.distances), max(one.largest for one in found.distances)
    means = {one.loss: abs(one.here - one.published) for one in found.distances}
    furthest = max(means, key=means.__getitem__)
    kind = "rerun.same" if largest <= _ROUNDING else "rerun.near"
    yield Fact(kind, runs=runs, loss=furthest, mean=means[furthest], largest=largest)
    if not found.is_like_for_like:
        yield Fact("rerun.other_data")
    elif largest > _ROUNDING:
        yield Fact("rerun.rounding")
    if found.unpaired:
        yield Fact("rerun.unpaired", runs=found.unpaired)
