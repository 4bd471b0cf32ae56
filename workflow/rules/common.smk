from functools import partial

from rollbench.bench.jobs import forcing
from rollbench.base.locations import PUBLISHED
from rollbench.bench.launch import interpreter
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import checked
from rollbench.bench.launch.for_rules import by_wildcards, plainly, run_module, unwatched, watched
from rollbench.bench.planning.grid import Grid
from rollbench.bench.launch.notices import check_backbones
from rollbench.bench.experiment.preparations import preparation, prepared_file
from rollbench.bench.launch.publishing import RECEIPTS, Publishing
from rollbench.bench.launch.reports import PLANS, Reports
from rollbench.bench.planning.reproduction import reproduction
from rollbench.bench.launch.for_rules import stop_idle_rounds
from rollbench.bench.planning.targets import GRADIENTS, folder_pattern
from rollbench.bench.runs.bundle import ENDINGS
from rollbench.bench.sources.embedding.backbones import MODELS, from_folder
from rollbench.bench.sources.jobs import (
    OWN_SIZE,
    Fetching,
    plan_download,
    plan_embedding,
    plan_text_embedding,
)

ENVIRONMENT = str(ROOT / "envs/roll-bench.yaml")
# Of the jobs that are ready, Snakemake starts those with the largest inputs, which leaves short ones for the end.
BEFORE_TRAINING = 1

catalogue = plainly(Catalogue, plainly(checked, config))  # what the config's names mean
grid = Grid(catalogue)  # the seeds, conditions and learners of each training job
# The jobs that each target wants. A dry run, like --dag or --summary, touches no network.
reports = Reports(
    grid,
    speak=workflow.is_main_process,
    will_run=lambda: bool(workflow.executor_plugin) and not workflow.dryrun,
)
publishing = Publishing(reports)

interpreter.set_job_variables()


# Each wildcard is one folder. `version` is a fingerprint of all that decides the file, its inputs included.
# So no date can make such a file stale, and the rules mark those inputs as `ancient`.
wildcard_constraints:
    backbone="[^/]+",
    block="[^/]+",
    collection="[^/]+",
    dataset="[^/]+",
    edition=r"\d+",
    folder=plainly(folder_pattern, catalogue.config),
    form="[^/]+",
    image_size=rf"\d+|{OWN_SIZE}",
    learners="[^/]+",
    loss="[^/]+",
    part=r"\d+",
    protocol="[^/]+",
    sampling="[^/]+",
    source="[^/]+",
    version="[0-9a-f]+",


def model_to_fetch(backbone):
    return Fetching(backbone=from_folder(backbone))


def embedding(collection, backbone, image_size, part):
    size = None if image_size == OWN_SIZE else int(image_size)
    return plan_embedding(collection, from_folder(backbone), size, int(part), catalogue.places)


def images_and_weights(collection, backbone, image_size, part):
    return embedding(collection, backbone, image_size, part).needs


def text_embedding(collection, backbone, source):
    return plan_text_embedding(collection, source, from_folder(backbone), catalogue.places)


def texts_and_weights(collection, backbone, source):
    return text_embedding(collection, backbone, source).needs


def downloads_and_embeddings(source, form):
    return preparation(catalogue, source, form).needs


def snakemakes_records(folder):
    """Without its records, Snakemake would miss that a plan is new. Their folder is then newer than the metrics."""
    return ancient(".snakemake") if Path(reports.plan_file(folder)).exists() else ".snakemake"


onstart:
    plainly(check_backbones, catalogue, reports.to_train)
    forcing.pass_on(workflow.dag_settings)
    interpreter.link_code()
    stop_idle_rounds(workflow)


onsuccess:
    for page in reports.pages:
        print(page)
