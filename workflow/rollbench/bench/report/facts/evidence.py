"""What stands under a verdict on a claim of the thesis, and what the ladder of protocols shows."""

import math
from collections.abc import Iterator

from rollbench.bench.report.sentences import Fact
from rollbench.bench.thesis.ladder import Ladder
from rollbench.bench.thesis.verdicts import INCONCLUSIVE, NEGLIGIBLE, SMALLER, UNJUDGED, Evidence, Verdict


def compared(item: Evidence) -> str:
    return " minus ".join(side.loss for side in item.contrast.sides)


def expected(item: Evidence) -> str:
    return f"{'above' if item.contrast.direction > 0 else 'below'} {item.contrast.threshold:g}"


def _what_is_missing(verdict: Verdict) -> Fact:
    panel, count = verdict.weakest.panel, len(verdict.weakest.finding.sample.values)
    if count < 2:
        return Fact("needs.an_interval", panel=panel)
    if math.isinf(verdict.units_needed):
        return Fact("needs.other_data")
    return Fact("needs.units", panel=panel, needed=int(verdict.units_needed), count=count)


def grounds(verdict: Verdict) -> Iterator[Fact]:
    item, evidence = verdict.weakest, verdict.evidence
    estimate, contrast = item.finding.sample.estimate, item.contrast
    if verdict.word == UNJUDGED:
        yield Fact("needs.the_whole")
    elif all(one.never_happened for one in evidence):
        yield Fact("evidence.never", bound=estimate.high)
        if verdict.word == INCONCLUSIVE and estimate.high >= contrast.threshold > 0:
            yield Fact("needs.runs", needed=verdict.runs_needed, threshold=contrast.threshold)
        elif verdict.word == INCONCLUSIVE:
            yield _what_is_missing(verdict)
    else:
        sides = {"compared": compared(item), "expected": expected(item)}
        yield Fact("evidence.weakest", measure=contrast.measure, estimate=estimate, **sides)
        if verdict.word == INCONCLUSIVE and item.looks_opposite:
            yield Fact("evidence.uncorrected")
        if contrast.claimed is None and any(one.contrast.claimed for one in evidence):
            yield Fact("evidence.unsized")
        if verdict.word in (SMALLER, NEGLIGIBLE):
            yield Fact(
                "evidence.smaller" if verdict.word == SMALLER else "evidence.slight", contrast=contrast
            )
        if len(evidence) > 1:
            yield Fact("evidence.held", held=sum(one.holds for one in evidence), count=len(evidence))
        if verdict.word == INCONCLUSIVE:
            yield _what_is_missing(verdict)
        if not item.panel.results.protocols[item.panel.protocol].main:
            yield Fact("evidence.of_a_study", protocol=item.panel.results.protocols[item.panel.protocol])
        if any(side.failed for one in evidence for side in one.contrast.sides):
            yield Fact("evidence.failed")
        if any(one.panel.is_sample for one in evidence):
            yield Fact("evidence.sample")


def of_ladder(ladder: Ladder) -> Iterator[Fact]:
    if not ladder.shifts:
        yield Fact("ladder.failed")
        return
    rivals = [loss for loss in ladder.losses if loss != "roll-aoc"]
    yield Fact(
        "ladder.ends", first=ladder.rungs[0], last=ladder.rungs[-1], rivals=rivals, noise=ladder.condition
    )
    rung, largest = ladder.shifts[0]
    protocol = rung.panel.results.protocols[rung.panel.protocol]
    yield Fact("ladder.largest", protocol=protocol, shift=largest.sample.estimate)
    clear = [rung.panel.protocol for rung, shift in ladder.shifts if shift.side]
    yield Fact("ladder.shown" if clear else "ladder.unshown", rungs=clear)
