"""The page job: report.html, which holds everything that it shows. Its templates are in report/."""

import base64
from pathlib import Path

import jinja2

from rollbench.analysis.claims import CLAIMS, all_verdicts, stated_rule
from rollbench.analysis.ladder import climb
from rollbench.analysis.ranking import Ranking
from rollbench.analysis.results import Panel, Results
from rollbench.analysis.variants import variant_studies
from rollbench.experiment.plan import ReportJob
from rollbench.files import write_text
from rollbench.job import Job
from rollbench.locations import ROOT
from rollbench.reporting import claim_tables, run_tables, summary, text
from rollbench.reporting.palette import figure_name, looks

_SECTIONS = {"table": "Your data", "keel": "KEEL", "cifar10n": "CIFAR-10N", "chestxray14": "ChestX-ray14"}


def render(results: Results, figures: Path) -> str:
    def figure_source(kind: str, panel: Panel | None = None) -> str:
        """Empty where the results allow no such figure."""
        path = figures / f"{figure_name(kind, panel)}.svg"
        return (
            f"data:image/svg+xml;base64,{base64.b64encode(path.read_bytes()).decode()}"
            if path.is_file()
            else ""
        )

    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROOT / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {
        **{"text": text, "summary": summary, "claim_tables": claim_tables, "run_tables": run_tables},
        **{"results": results, "figure_source": figure_source, "looks": looks(results)},
    }
    rankings = [Ranking(panel) for panel in results.panels]
    sections = {title: [r for r in rankings if r.panel.benchmark == key] for key, title in _SECTIONS.items()}
    verdicts = all_verdicts(results)
    return environment.get_template("page.html").render(
        rankings=rankings,
        sections={title: own for title, own in sections.items() if own},
        claims=[(claim, stated_rule(claim, results)) for claim in CLAIMS],
        verdicts=verdicts,
        tested_keys={
            key for by_claim in verdicts.values() for key, verdict in by_claim.items() if verdict.evidence
        },
        ladder=climb(results),
        studies=variant_studies(results),
        failed=int(results.column("failed").sum()),
        partly_diverged=int(
            ((results.column("diverged_settings") > 0) & (results.column("failed") == 0)).sum()
        ),
    )


def run(settings: ReportJob, job: Job) -> None:
    write_text(job.output, render(Results.load(settings.folder), Path(settings.folder, "figures")))
