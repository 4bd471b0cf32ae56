"""tables/summary.txt: each ranking in plain text, ending with its advice."""

import textwrap
from collections.abc import Iterator, Sequence

from rollbench.bench.analysis.agreement import agreement
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.report.tables import real_tables
from rollbench.bench.report.tables.exports import as_plain
from rollbench.bench.report.tables.ranking_tables import labels_table, ranking_table
from rollbench.bench.report.text import METRICS, STAR
from rollbench.bench.report.words import agreement_words, real_words
from rollbench.bench.report.words.advice_words import Statement, statements
from rollbench.bench.report.words.cautions import cautions, method_note


def _filled(paragraph: str) -> str:
    return textwrap.fill(paragraph, 100, break_on_hyphens=False, break_long_words=False)


def _said(statement: Statement) -> str:
    lines = (f"{label}: {words}" for label, words in statement.parts.items())
    return "\n".join(map(_filled, [f"{statement.heading}.", *lines]))


def _of_real_noise(real: RealNoise) -> Iterator[str]:
    for table in real_tables.main_tables(real):
        yield from (_filled(table.caption), as_plain(table))
    yield from map(_filled, [real_words.method(real), *real_words.cautions(real)])
    yield from (_said(real_words.advice(group)) for group in real.kinds)


def plain_summary(parts: Sequence[Results]) -> str:
    blocks = []
    for ranking in (Ranking(panel) for results in parts for panel in results.panels):
        panel, metric = ranking.panel, METRICS[ranking.metric]
        blocks += [f"{panel.title}: test {metric} with {ranking.labels}", as_plain(ranking_table(ranking))]
        blocks.append(_filled(f"{STAR} {method_note(ranking)}"))
        if panel.is_own and len(panel.conditions) > 1:
            blocks += [
                f"A stress test: test {metric} with more labels made wrong",
                as_plain(labels_table(ranking)),
            ]
        blocks += map(_filled, cautions(ranking))
        blocks += map(_said, statements(ranking))
    if real := RealNoise.among(parts):
        blocks += _of_real_noise(real)
    if found := agreement(parts[0]):
        table = agreement_words.table(found)
        blocks += [f"Against the published runs. {table.caption}", as_plain(table)]
        blocks.append(_filled(agreement_words.sentence(found)))
    return "\n\n".join(blocks) + "\n"
