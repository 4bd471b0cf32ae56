"""`roll-bench report`: the metrics, tables, figures and page of whatever runs a folder holds."""

import shutil
from contextlib import chdir
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.base.files import atomic
from rollbench.base.locations import PUBLISHED
from rollbench.base.stamped import read_stamp
from rollbench.base.terminal import tell
from rollbench.bench.jobs.job import Job
from rollbench.bench.launch.reports import PLANS
from rollbench.bench.metrics.curves import FILE as CURVES
from rollbench.bench.metrics.found_runs import aggregate_found
from rollbench.bench.metrics.publish import GRADIENTS
from rollbench.bench.planning.plan import ReportJob
from rollbench.bench.report import figure_files, page, table_files


def _results_in(folder: Path) -> Path:
    """The folder itself, or its `results`: the one with runs, or else with metrics that carry their plan."""
    if not folder.is_dir():
        raise UserError(f"There is no folder {folder}.")
    places = (folder, folder / "results")
    for place in places:
        if any(place.glob("runs/*/*/*/*/runs.parquet")):
            return place
    for place in places:
        if (place / "metrics.parquet").exists() and read_stamp(place / "metrics.parquet").keys() & {
            "plan",
            "parts",
        }:
            return place
    published = next(
        (place / "published" for place in places if (place / "published").is_dir()), PUBLISHED.parent
    )
    raise UserError(
        f"{folder} holds no runs. Name the folder that holds `runs` or `results`, or {published} for the "
        "published results."
    )


def rebuild(folder: Path, out: Path | None = None) -> Path:
    """Write the report beside the runs, or to `out`, and return the page's path."""
    results = _results_in(folder).resolve()
    out = out.resolve() if out else results
    metrics = out / "metrics.parquet"
    # Stored paths start with the name of the results folder, or for a target's metrics with `results`.
    base = (
        results.parent
        if (results / "runs").is_dir() or results.parent.name != "results"
        else results.parents[1]
    )
    try:
        with chdir(base):
            if (results / "runs").is_dir():
                found = aggregate_found(Path(results.name), metrics)
                if others := sorted({one.loss for one in found if one.other_code}):
                    tell(f"Runs of these came from other code than this version's: {', '.join(others)}.")
            elif out != results:
                for name in (metrics.name, CURVES, GRADIENTS):
                    (out / name).unlink(missing_ok=True)
                    if (results / name).exists():
                        with atomic(out / name) as scratch:
                            shutil.copyfile(results / name, scratch)
            settings = ReportJob(folder=str(out))
            table_files.run(settings, Job(out / "tables/degradation.parquet"))
            figure_files.run(settings, Job(out / "figures"))
            page.run(settings, Job(out / "report.html"))
            if out == results and results.name != PUBLISHED.parent.name:
                # So that the workflow does not take these metrics for those of its own selection.
                shutil.rmtree(PLANS, ignore_errors=True)
                if PLANS.parent.is_dir():
                    PLANS.parent.touch()
    except PermissionError as error:
        raise UserError(
            f"Cannot use {error.filename}: {error.strerror}. Name another folder with --out."
        ) from None
    return out / "report.html"
