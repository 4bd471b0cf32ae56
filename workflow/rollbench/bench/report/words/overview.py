"""The answer in a few plain sentences, with which the published report and the README open."""

from collections.abc import Sequence

from rollbench.base.wording import listed
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.report import text
from rollbench.bench.report.benchmarks import Benchmark
from rollbench.bench.report.tables.study_tables import lever_sentence, plain_start
from rollbench.bench.report.text import METRICS, number
from rollbench.bench.thesis.effect import Effect, effects
from rollbench.bench.thesis.verdicts import SMALLER


def _of_the_thesis(found: Sequence[Effect]) -> str:
    rivals = found[0].by_rival
    claimed = text.span(item.contrast.claimed or 0 for item in rivals.values())
    own, *others = found
    is_its_own = own.panel.protocol == "thesis" and all(item.holds for item in rivals.values())
    shrinks = {effect.verdict.word for effect in others} == {SMALLER}
    sentences = ["At the size that it claims, only under its own protocol."] if is_its_own and shrinks else []
    sentences += [
        f"It has ROLL-AOC lose {claimed} less AUC to wrong labels than the losses {listed(list(rivals))}."
    ]
    for effect in found:
        panel = effect.panel
        ours = text.span(item.finding.sample.estimate.mean for item in effect.by_rival.values())
        protocol = "its own protocol" if panel.protocol == "thesis" else f"our `{panel.protocol}` protocol"
        verdict = ", which is smaller than claimed" if effect.verdict.word == SMALLER else ""
        sentences.append(f"On {panel.subject} under {protocol}, we find {ours}{verdict}.")
    return " ".join(sentences)


def _of_the_leader(benchmark: Benchmark, real: RealNoise | None) -> str:
    ranking = benchmark.lead
    leader, learners, plain = ranking.scored[0], benchmark.results.learners, ranking.without_noise
    if not (plain and leader in ranking.gains and ranking.conditions[0].is_injected):
        return ""
    noisy, clean = (one.difference(leader, ranking.comparator).estimate.mean for one in (ranking, plain))
    words = (
        f"`{leader}`, {text.in_passing(learners[leader].description)}, leads {len(ranking.rows)} learners on "
        f"{ranking.panel.subject} with labels made wrong on purpose. It gains {number(noisy)} "
        f"{METRICS[ranking.metric]} over `{ranking.comparator}`, which is "
        f"{text.in_passing(learners[ranking.comparator].description)}. It gains {number(clean)} on clean "
        "labels too, so that much comes of being a better model."
    )
    if real and (without := real.whole.ranking.without_noise) and leader in without.gains:
        noisy, clean = (one.gains[leader].sample.estimate.mean for one in (real.whole.ranking, without))
        words += f" On data with real mistakes it gains {number(noisy)}, and {number(clean)} without them."
    return words


def answers(parts: Sequence[Results], benchmarks: Sequence[Benchmark]) -> dict[str, str]:
    """By question, for those that these results can answer. The first benchmark is the widest."""
    first, found = benchmarks[0], effects(parts)
    levers = lever_sentence(first.lead.plain, first.ingredients)
    by_question = {
        "What should you train with?": _of_the_leader(first, RealNoise.among(parts))
        if first.lead.scored
        else "",
        "Does the thesis on ROLL hold?": _of_the_thesis(found) if found else "",
        "What helps more than the loss?": levers and f"{levers} {plain_start(first.lead)}".strip(),
    }
    return {question: words for question, words in by_question.items() if words}
