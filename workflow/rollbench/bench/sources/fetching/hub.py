"""The job that fetches a model from the Hugging Face hub, and the check that one can be had."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.bench.jobs.job import Job
from rollbench.bench.sources.embedding.backbones import BACKBONES, REVISION_FILE, hub_model
from rollbench.bench.sources.jobs import Fetching
from rollbench.embedding.hub import HubError, fetch_file, fetch_model, repository_of


@contextmanager
def _getting(backbone: str) -> Iterator[None]:
    try:
        yield
    except HubError as error:
        raise UserError(
            f"Cannot get the backbone {backbone}: {error}, or give a local copy in `sources.{backbone}`."
        ) from None


def check_available(backbone: str, of_images: bool = True) -> None:
    """Fetch one small file of it, or find that in the hub's cache."""
    with _getting(backbone):
        if model := hub_model(backbone):
            file = "preprocessor_config.json" if model.library == "hf" and of_images else "config.json"
            fetch_file(repository_of(model.library, model.name), file, model.revision)
        else:
            owner, repository, file = str(BACKBONES[backbone].url).removeprefix("hf://").split("/", 2)
            fetch_file(f"{owner}/{repository}", file)


def run(settings: Fetching, job: Job) -> None:
    model = hub_model(settings.backbone)
    assert model
    with _getting(settings.backbone):
        snapshot = fetch_model(repository_of(model.library, model.name), model.revision)
    job.output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=job.output.parent) as scratch:
        copy = shutil.copytree(snapshot, Path(scratch, "model"))
        (copy / REVISION_FILE).write_text(snapshot.name)
        copy.replace(job.output)
