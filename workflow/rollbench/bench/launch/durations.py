"""How long jobs will take, going by the times of the published runs."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from statistics import median

from rollbench.base.locations import PUBLISHED
from rollbench.base.stamped import read_table
from rollbench.base.wording import listed
from rollbench.bench.experiment.catalogue import grid_size
from rollbench.bench.experiment.preparations import preparation_of
from rollbench.bench.launch.notices import pending_preparations
from rollbench.bench.planning import published
from rollbench.bench.planning.grid import Grid
from rollbench.bench.runs.keys import without_recipe
from rollbench.bench.runs.orders import Order, TrainingJob
from rollbench.bench.runs.shelf import contents_of
from rollbench.bench.sources.collection import Places
from rollbench.bench.sources.jobs import Preparation
from rollbench.bench.sources.registry import collections

#: What a training job takes to start, and how much slower a user's loss is, which is called run by run.
_START_SECONDS, _UNSTACKED = 4, 3
#: As measured on one core: the images that a backbone embeds in a second, at the size that config.yaml gives
#: it, and the seconds that the texts of one source take. Any other backbone counts as DINOv2-small.
_IMAGES_A_SECOND, _OTHER_IMAGES_A_SECOND = {"resnet18": 250, "densenet121": 9}, 42
_TEXT_SOURCE_SECONDS = 75


def _likenesses(protocol: str, dataset: str, family: str, loss: str, is_network: bool) -> list[tuple]:
    """What a published run may share with another, from the most telling to the least."""
    return [
        (protocol, dataset, loss),
        (dataset, loss),
        (protocol, dataset, is_network),
        (protocol, family, is_network),
        (protocol, dataset),
        (dataset,),
    ]


@cache
def _seconds() -> dict[tuple, float]:
    """Of one setting of one run on a processor, by likeness."""
    keys = ["part", "protocol", "dataset", "loss", "device"]
    means = read_table(PUBLISHED, [*keys, "seconds"])[0].group_by(keys).aggregate([("seconds", "mean")])
    plans = {name: part.plan for name, part in published.parts().items()}
    learners = {(name, one.name): one for name, plan in plans.items() for one in plan.losses}
    datasets = {(name, one.name): one for name, plan in plans.items() for one in plan.datasets}
    found: dict[tuple, list[float]] = defaultdict(list)
    for part, protocol, dataset, loss, device, seconds in zip(
        *means.select([*keys, "seconds_mean"]).to_pydict().values(), strict=True
    ):
        learner = learners[part, loss]
        data = datasets[part, dataset]
        # A learner's own count is its largest, and a part may also have a protocol that tunes nothing.
        settings = grid_size(data.switches[protocol].grid) if learner.is_network else learner.settings
        for likeness in _likenesses(protocol, dataset, data.family, loss, learner.is_network):
            found[likeness] += [seconds / settings] if device == "cpu" else []
    return {likeness: median(values) for likeness, values in found.items() if values}


@cache
def _left_out() -> set[tuple[str, str]]:
    datasets = (one for part in published.parts().values() for one in part.plan.datasets if one.left_out)
    return {(protocol, one.name) for one in datasets for protocol in one.switches}


@cache
def _published_images(name: str) -> int:
    """They may be a sample of the collection's."""
    datasets = (one for part in published.parts().values() for one in part.plan.datasets)
    rows = [about.rows for one in datasets if one.collection == name for about in one.about.values()]
    return max(rows, default=0) or collections()[name].full_size


def _images(preparation: Preparation) -> int:
    """A copy with fewer archives than the whole is taken to be the sample that was published."""
    collection = collections()[preparation.data.collection]
    is_whole = len(preparation.parts) >= len(collection.image_parts(Places()))
    return collection.full_size if is_whole else _published_images(collection.name)


def _seconds_a_run(grid: Grid, job: TrainingJob, order: Order) -> float:
    catalogue, entry = grid.catalogue, grid.catalogue.entry(order.loss)
    family, loss = catalogue.family(job.dataset), without_recipe(order.loss)
    likenesses = _likenesses(job.protocol, job.dataset, family, loss, entry.is_network)
    seconds = next((_seconds()[likeness] for likeness in likenesses if likeness in _seconds()), 0.0)
    if catalogue.loader(job.dataset).images and not order.training.batch.per_epoch:
        images = _images(preparation_of(catalogue, job.protocol, job.dataset))
        seconds *= images / _published_images(job.collection)
    return seconds * grid_size(order.training.grid) * (_UNSTACKED if entry.import_path else 1)


def _besides_members(orders: Sequence[Order]) -> list[Order]:
    """A blend's time includes that of its members, which then need not train by themselves."""
    blends = [order.training.params.get("members") for order in orders if order.training.method == "blend"]
    members = [member for blend in blends if isinstance(blend, dict) for member in blend.items()]
    return [order for order in orders if (order.training.method, order.training.grid) not in members]


def minutes_of(grid: Grid, jobs: Sequence[TrainingJob]) -> float:
    """Of training, in processor time. Runs that lie on the shelf, or that another job trains, take none."""
    seconds, counted = 0.0, set()
    for job in (job for job in jobs if (job.protocol, job.dataset) not in _left_out()):
        splits = grid.split_job(job.protocol, job.dataset, job.sampling, job.block)
        runs = len(splits.seeds) * len(splits.conditions)
        drawn = splits.model_dump_json()
        seconds += _START_SECONDS
        for order in _besides_members(job.orders):
            contents = contents_of(job.folder(order))
            shelved = len(contents.runs) if contents and contents.code == order.code else 0
            if (work := (drawn, order.identity("", ""))) not in counted:
                seconds += max(runs - shelved, 0) * _seconds_a_run(grid, job, order)
            counted.add(work)
    return seconds / 60


def minutes_of_embedding(grid: Grid, jobs: Sequence[TrainingJob]) -> float:
    seconds = {}
    for one in pending_preparations(grid.catalogue, jobs):
        speed = _IMAGES_A_SECOND.get(one.data.backbone or "", _OTHER_IMAGES_A_SECOND)
        for file in (file for file in one.embeddings if not Path(file).exists()):
            seconds[file] = _images(one) / len(one.parts) / speed if one.parts else _TEXT_SOURCE_SECONDS
    return sum(seconds.values()) / 60


def against_the_published(grid: Grid, jobs: Sequence[TrainingJob]) -> Iterator[str]:
    if jobs:
        minutes = max(1, float(f"{minutes_of(grid, jobs):.1g}"))
        yield (
            f"Going by the published learners' times, training takes roughly {minutes:,g} min of "
            "processor time, shared among the cores. Downloads and embeddings come on top."
        )


def of_the_parts(grid: Grid, waiting: Mapping[str, Sequence[TrainingJob]]) -> Iterator[str]:
    """`waiting` has the jobs that each part still lacks."""
    if not (every := [job for jobs in waiting.values() for job in jobs]):
        return
    minutes = {name: minutes_of(grid, jobs) for name, jobs in waiting.items() if jobs}
    embedding = minutes_of_embedding(grid, every)
    each = listed([f"{name} {value:,.0f}" for name, value in minutes.items()])
    hours = (sum(minutes.values()) + embedding) / 60
    yield (
        f"Going by the published runs' times, this takes about {hours:.1f} hours of processor time, shared "
        f"among the cores. In minutes, that is {embedding:,.0f} for embedding, and for training: {each}. "
        "Downloads come on top."
    )
