"""The tables job: degradation as parquet, CSV and LaTeX, the gains as CSV, and the summary in plain text."""

from collections.abc import Iterator, Sequence
from itertools import product

import pandas as pd
import pyarrow as pa

from rollbench.base.files import write_text
from rollbench.base.safe_csv import write_csv
from rollbench.base.stamped import write_table
from rollbench.bench.analysis.degradation import degradation_rows, stored_name
from rollbench.bench.analysis.panel import Panel
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import REAL, RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.analysis.situations import situations
from rollbench.bench.jobs.job import Job
from rollbench.bench.planning.plan import ReportJob
from rollbench.bench.report import names
from rollbench.bench.report.summary import plain_summary
from rollbench.bench.report.tables import real_tables
from rollbench.bench.report.tables.degradation_table import degradation_table
from rollbench.bench.report.tables.exports import LATEX_HEADER, as_latex
from rollbench.bench.report.tables.ranking_tables import dataset_table, labels_table
from rollbench.bench.report.text import METRICS


def latex_tables(parts: Sequence[Results]) -> str:
    rankings = [Ranking(panel) for results in parts for panel in results.panels]
    tables = [degradation_table(ranking) for ranking in rankings if not ranking.panel.is_own]
    tables += [dataset_table(ranking) for ranking in rankings if ranking.panel.has_several]
    tables += map(labels_table, rankings)
    if real := RealNoise.among(parts):
        tables += real_tables.main_tables(real)
    return LATEX_HEADER + "\n".join(map(as_latex, tables))


def _cases(results: Results) -> Iterator[tuple[Panel, str, str, Ranking]]:
    """Each with the names of its data and of its situation."""
    for panel, metric in product(results.panels, METRICS):
        yield from (
            (panel, stored_name(panel), names.situation(one), one.ranking)
            for one in situations(panel, metric)
        )
    for group, metric in product(RealNoise(results).groups if results.plan.real_noise else [], METRICS):
        yield group.panel, f"({group.kind} mean)", str(REAL), Ranking(group.panel, metric=metric)


def gain_rows(results: Results) -> Iterator[dict[str, object]]:
    for panel, dataset, situation, ranking in _cases(results):
        where = {"protocol": panel.protocol, "dataset": dataset, "situation": situation}
        for found in ranking.rows:
            row = {**where, "metric": ranking.metric, "loss": found.loss, "score": found.score.mean}
            row |= {"units": ranking.units, "mean_rank": ranking.mean_ranks.get(found.loss)}
            row |= {"starred": found.loss in ranking.starred, "seconds": ranking.seconds(found.loss)}
            if gain := ranking.gains.get(found.loss):
                estimate = gain.sample.estimate
                row |= {"gain": estimate.mean, "gain_low": estimate.low, "gain_high": estimate.high}
                row |= {"p_value": gain.p_value, "won": gain.sample.wins}
            yield row | {"is_sample": panel.is_sample}


def run(settings: ReportJob, job: Job) -> None:
    parts = Results.parts(settings.folder)
    rows = [row for results in parts for row in degradation_rows(results)]
    gains = [row for results in parts for row in gain_rows(results)]
    write_csv(job.output.with_suffix(".csv"), [pd.DataFrame(rows)])
    write_text(job.output.with_suffix(".tex"), latex_tables(parts))
    write_csv(job.output.with_name("gains.csv"), [pd.DataFrame(gains)])
    write_text(job.output.with_name("summary.txt"), plain_summary(parts))
    write_table(job.output, pa.Table.from_pylist(rows), {"code_digest": settings.code})
