"""The last job of the target `published`. It writes nothing outside the working folder."""

import json
from pathlib import Path

from rollbench.base.files import checksum, write_text
from rollbench.base.locations import PUBLISHED, ROOT
from rollbench.bench.analysis.results import Results
from rollbench.bench.jobs.job import Job
from rollbench.bench.launch.publishing import OUTPUT
from rollbench.bench.metrics.publish import METRICS, publish
from rollbench.bench.planning.plan import Publication
from rollbench.bench.report import published_docs


def run(settings: Publication, job: Job) -> None:
    stored = OUTPUT if (OUTPUT / METRICS).exists() else PUBLISHED.parent
    publish(settings.folders, stored, OUTPUT, settings.order)
    if ROOT.samefile(Path.cwd()) and (ROOT / "docs").is_dir():
        published_docs.main()
    else:
        published_docs.write_report(Results.parts(OUTPUT), OUTPUT / "report.html")
    written = [*sorted(OUTPUT.glob("[!.]*.parquet")), OUTPUT / "report.html"]
    write_text(job.output, json.dumps({file.as_posix(): checksum(file) for file in written}))
