"""The job that brings one data set into the prepared form."""

from dataclasses import replace

from rollbench.job import Job
from rollbench.prepared import Prepared
from rollbench.sources.collection import Files
from rollbench.sources.planned import Preparation
from rollbench.sources.registry import collections
from rollbench.terminal import tell


def prepare(settings: Preparation) -> Prepared:
    files = Files(settings.inputs, settings.parts, settings.embeddings)
    data = collections()[settings.data.collection].load(settings.data, files)
    warnings = list(data.about.get("warnings", ()))
    if 2 * (positives := int(data.labels.sum())) > len(data.labels):
        warnings.append(
            f"In {data.about.get('title', settings.data.name)}, the positives are the majority: "
            f"{positives:,} of {len(data.labels):,} rows. The losses and the noise expect them to be rare."
        )
    return replace(data, about={"notes": [], **data.about, "warnings": warnings})


def run(settings: Preparation, job: Job) -> None:
    data = prepare(settings)
    data.save(job.output)
    for remark in data.remarks():
        tell(remark)
