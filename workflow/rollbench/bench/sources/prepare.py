"""The job that brings one source into the prepared form."""

from dataclasses import replace

from rollbench.base.terminal import tell
from rollbench.bench.jobs.job import Job
from rollbench.bench.prepared import Prepared, save_tasks
from rollbench.bench.sources.collection import Files, TaskCollection
from rollbench.bench.sources.jobs import Preparation
from rollbench.bench.sources.registry import collections
from rollbench.embedding.placement import embedding_on


def _checked(data: Prepared, name: str) -> Prepared:
    if 2 * (positives := int(data.labels.sum())) <= len(data.labels):
        return data
    warning = (
        f"In {data.about.title or name}, the positives are the majority: {positives:,} of "
        f"{len(data.labels):,} rows. The losses and the noise expect them to be rare."
    )
    return replace(data, about=data.about.but(warnings=[*data.about.warnings, warning]))


def _files(settings: Preparation) -> Files:
    return Files(settings.inputs, settings.parts, settings.embeddings)


def prepare(settings: Preparation) -> Prepared:
    """Of a source without tasks."""
    with embedding_on(settings.device):
        data = collections()[settings.data.collection].load(settings.data, _files(settings))
    return _checked(data, settings.data.name)


def run(settings: Preparation, job: Job) -> None:
    collection = collections()[settings.data.collection]
    if isinstance(collection, TaskCollection):
        tasks = collection.load_tasks(settings.data, _files(settings))
        save_tasks(job.output, {task: _checked(data, task) for task, data in tasks.items()})
        return
    data = prepare(settings)
    data.save(job.output)
    for remark in data.remarks():
        tell(remark)
