"""The job that fetches a model from the Hugging Face hub, and the check that one can be had."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from huggingface_hub import hf_hub_download, snapshot_download

from rollbench.base.errors import UserError, innermost_reason, suggest
from rollbench.bench.jobs.job import Job
from rollbench.bench.sources.backbones import BACKBONES, REVISION_FILE, HubModel, hub_model
from rollbench.bench.sources.jobs import Fetching


def _repository(model: HubModel) -> str:
    if model.library == "hf" or "/" in model.name:
        return model.name
    import timm

    known = timm.list_pretrained()
    if model.name not in known and model.name not in {name.partition(".")[0] for name in known}:
        raise UserError(f"timm has no pretrained model {model.name!r}. {suggest(model.name, known)}")
    own = timm.models.get_pretrained_cfg(model.name)
    assert own
    return own.hf_hub_id or f"timm/{own.architecture}.{own.tag}"


@contextmanager
def _asking_the_hub(backbone: str) -> Iterator[None]:
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # The client's errors share no base class across its versions.
        status = getattr(getattr(error, "response", None), "status_code", None)
        cause = (
            f"the hub has no such model or revision, or withholds it (HTTP {status}). Check the name"
            if status in (401, 403, 404)
            else f"the hub cannot be reached ({innermost_reason(error)}). Connect to it"
        )
        raise UserError(
            f"Cannot get the backbone {backbone}: {cause}, or give a local copy in `sources.{backbone}`."
        ) from None


def check_available(backbone: str, of_images: bool = True) -> None:
    """Fetch one small file of it, or find that in the hub's cache."""
    with _asking_the_hub(backbone):
        if model := hub_model(backbone):
            file = "preprocessor_config.json" if model.library == "hf" and of_images else "config.json"
            hf_hub_download(_repository(model), file, revision=model.revision)
        else:
            owner, repository, file = str(BACKBONES[backbone].url).removeprefix("hf://").split("/", 2)
            hf_hub_download(f"{owner}/{repository}", file)


def run(settings: Fetching, job: Job) -> None:
    model = hub_model(settings.backbone)
    assert model
    with _asking_the_hub(settings.backbone):
        for weights in ("*.safetensors", "pytorch_model*.bin"):
            cached = snapshot_download(
                _repository(model),
                revision=model.revision,
                allow_patterns=["*.json", "vocab.txt", "merges.txt", weights],
                ignore_patterns="[!1]*/*",  # but for 1_Pooling, which says how a sentence model ends
            )
            snapshot = Path(cached)
            if any(snapshot.glob(weights)):
                break
    job.output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=job.output.parent) as scratch:
        copy = shutil.copytree(snapshot, Path(scratch, "model"))
        # The hub's cache names a snapshot after its commit.
        (copy / REVISION_FILE).write_text(snapshot.name)
        copy.replace(job.output)
