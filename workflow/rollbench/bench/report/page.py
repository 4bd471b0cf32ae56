"""The page job: report.html, which holds everything that it shows. Its templates are in report/."""

import math
from collections.abc import Sequence
from pathlib import Path

import yaml

from rollbench.base.files import fingerprint, write_text
from rollbench.base.locations import ROOT
from rollbench.bench.analysis.agreement import agreement
from rollbench.bench.analysis.backbones import Backbones
from rollbench.bench.analysis.ranking import Ranking
from rollbench.bench.analysis.real_noise import RealNoise
from rollbench.bench.analysis.results import Results
from rollbench.bench.jobs.job import Job
from rollbench.bench.planning.plan import ReportJob
from rollbench.bench.report import names, palette, text
from rollbench.bench.report.benchmarks import benchmarks_of
from rollbench.bench.report.facts import advice, cautions, evidence, headline, origin
from rollbench.bench.report.facts import real as real_facts
from rollbench.bench.report.figures import in_page
from rollbench.bench.report.sentences import FILTERS, Fact, said
from rollbench.bench.report.tables import (
    degradation_table,
    exports,
    ranking_tables,
    real_tables,
    run_tables,
    study_tables,
    thesis_tables,
)
from rollbench.bench.thesis.claims import stated_rule
from rollbench.pages import embedded, templates_in

_MODULES = (
    *(advice, cautions, evidence, headline, origin, exports, in_page, names, palette, text),
    *(degradation_table, ranking_tables, real_tables, run_tables, study_tables, thesis_tables),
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


def render(parts: Sequence[Results], folder: Path, brief: bool = False) -> str:
    """A brief page, such as the one that is kept in the repository, leaves out some details and downloads."""

    def figure_files(name: str) -> dict[str, str]:
        """Empty where there is no such figure."""
        types = {"svg": "image/svg+xml", "pdf": "application/pdf"}
        paths = {suffix: folder / "figures" / f"{name}.{suffix}" for suffix in types}
        return {
            suffix: embedded(path.read_bytes(), types[suffix])
            for suffix, path in paths.items()
            if path.is_file()
        }

    environment = templates_in(ROOT / "report")
    environment.filters |= FILTERS | {"as_yaml": _as_yaml, "said": lambda facts: said(*facts)}
    environment.tests["nan"] = math.isnan
    environment.globals |= {module.__name__.rpartition(".")[2]: module for module in _MODULES}
    environment.globals |= {
        "figure_files": figure_files,
        "Ranking": Ranking,
        "stated_rule": stated_rule,
        "Fact": Fact,
        "real_facts": real_facts,
        "brief": brief,
    }
    benchmarks = benchmarks_of(parts)
    return environment.get_template("page.html" if benchmarks else "real_page.html").render(
        parts=parts,
        benchmarks=benchmarks,
        real=RealNoise.among(parts),
        backbones=Backbones.among(parts),
        agreement=agreement(parts[0]),
        fingerprint=fingerprint_of(parts) if parts[0].part else "",
    )


def run(settings: ReportJob, job: Job) -> None:
    write_text(job.output, render(Results.parts(settings.folder), Path(settings.folder)))
