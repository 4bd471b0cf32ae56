"""tables/summary.txt: each ranking in plain text, ending with its advice."""

import textwrap
from collections.abc import Iterator, Sequence

from rollbench.bench.analysis.agreement import agreement
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.report import names
from rollbench.bench.report.facts import origin
from rollbench.bench.report.facts import real as real_facts
from rollbench.bench.report.facts.advice import statements
from rollbench.bench.report.facts.cautions import cautions, method
from rollbench.bench.report.sentences import Fact, said
from rollbench.bench.report.tables import real_tables
from rollbench.bench.report.tables.exports import as_plain
from rollbench.bench.report.tables.ranking_tables import labels_table, ranking_table
from rollbench.bench.report.tables.run_tables import agreement_table


def _filled(paragraph: str | Fact) -> str:
    return textwrap.fill(str(paragraph), 100, break_on_hyphens=False, break_long_words=False)


def _advice(ranking: Ranking) -> Iterator[str]:
    for statement in statements(ranking):
        lines = (f"{label}: {said(*facts)}" for label, facts in (statement.parts | statement.details).items())
        yield "\n".join(map(_filled, [f"{statement.heading}.", *lines]))


def _of_ranking(ranking: Ranking) -> Iterator[str]:
    yield from (_filled(Fact("caption.scores", ranking=ranking)), as_plain(ranking_table(ranking)))
    yield _filled(said(Fact("method.star"), *method(ranking)))
    if ranking.panel.is_own and len(ranking.panel.conditions) > 1:
        yield f"A stress test: test {names.metric(ranking)} with more labels made wrong"
        yield as_plain(labels_table(ranking))
    yield from map(_filled, cautions(ranking))
    yield from _advice(ranking)


def _of_real_noise(real: RealNoise) -> Iterator[str]:
    for table in real_tables.main_tables(real):
        yield from (_filled(table.caption), as_plain(table))
    yield from map(_filled, [method(real.whole.ranking)[0], *real_facts.cautions(real)])
    for group in real.kinds:
        yield from (f"On {names.KINDS[group.kind]}:", *_advice(group.ranking))


def plain_summary(parts: Sequence[Results]) -> str:
    blocks = [block for results in parts for panel in results.panels for block in _of_ranking(Ranking(panel))]
    if real := RealNoise.among(parts):
        blocks += _of_real_noise(real)
    if found := agreement(parts[0]):
        table = agreement_table(found)
        blocks += [f"Against the published runs. {table.caption}", as_plain(table)]
        blocks.append(_filled(said(*origin.of_rerun(found))))
    return "\n\n".join(blocks) + "\n"
