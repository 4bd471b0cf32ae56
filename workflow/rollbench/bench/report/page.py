"""The page job: report.html, which holds everything that it shows. Its templates are in report/."""

import math
from collections.abc import Sequence
from pathlib import Path

import yaml

from rollbench.base.files import fingerprint, write_text
from rollbench.base.locations import ROOT
from rollbench.bench.analysis.agreement import agreement
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.analysis.situations import meaning_of
from rollbench.bench.jobs.job import Job
from rollbench.bench.planning.plan import ReportJob
from rollbench.bench.report import palette, text
from rollbench.bench.report.benchmarks import benchmarks_of
from rollbench.bench.report.figures import in_page
from rollbench.bench.report.tables import (
    degradation_table,
    exports,
    ranking_tables,
    real_tables,
    run_tables,
    study_tables,
    thesis_tables,
)
from rollbench.bench.report.words import advice_words, agreement_words, cautions, overview, real_words
from rollbench.bench.thesis.claims import stated_rule
from rollbench.pages import embedded, templates_in

_MODULES = (
    advice_words,
    cautions,
    agreement_words,
    degradation_table,
    exports,
    in_page,
    overview,
    palette,
    ranking_tables,
    real_tables,
    real_words,
    run_tables,
    study_tables,
    text,
    thesis_tables,
)


def _as_yaml(config: object) -> str:
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True)


def fingerprint_of(parts: Sequence[Results]) -> str:
    """It stands in the page, so that a stored page can be checked against stored results."""
    return fingerprint(
        [
            [one.plan.model_dump(mode="json", exclude_defaults=True), one.metrics["test_auc"].to_pylist()]
            for one in parts
        ]
    )


def render(parts: Sequence[Results], folder: Path) -> str:
    def figure_files(name: str) -> dict[str, str]:
        """Empty where the results allow no such figure."""
        # PDFs would be a third of the published page, which is kept in the repository.
        types = {"svg": "image/svg+xml"} | ({} if parts[0].part else {"pdf": "application/pdf"})
        paths = {suffix: folder / "figures" / f"{name}.{suffix}" for suffix in types}
        return {
            suffix: embedded(path.read_bytes(), types[suffix])
            for suffix, path in paths.items()
            if path.is_file()
        }

    environment = templates_in(ROOT / "report")
    environment.filters["as_yaml"] = _as_yaml
    environment.tests["nan"] = math.isnan
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in _MODULES}
    environment.globals |= {
        "figure_files": figure_files,
        "Ranking": Ranking,
        "stated_rule": stated_rule,
        "meaning_of": meaning_of,
    }
    benchmarks = benchmarks_of(parts)
    return environment.get_template("page.html" if benchmarks else "real_page.html").render(
        parts=parts,
        benchmarks=benchmarks,
        real=RealNoise.among(parts),
        agreement=agreement(parts[0]),
        fingerprint=fingerprint_of(parts) if parts[0].part else "",
    )


def run(settings: ReportJob, job: Job) -> None:
    write_text(job.output, render(Results.parts(settings.folder), Path(settings.folder)))
