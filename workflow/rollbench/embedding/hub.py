"""The one way to the Hugging Face hub. Its client knows the user's cache, endpoint and token."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from rollbench.base.errors import UserError, innermost_reason, suggest

#: Weights come in the first form if the repository has it. PyTorch reads the second through an allow-list.
SAFE_WEIGHTS, PICKLED_WEIGHTS = "*.safetensors", "pytorch_model*.bin"
SETTINGS = ["*.json", "*.txt", "*.model", "*.jinja"]
_OTHER_RUNTIMES = ["onnx/*", "openvino/*"]


class HubError(UserError):
    """Its message completes "Cannot get the model: ...". The caller knows how to give a local copy."""


def repository_of(library: str, name: str) -> str:
    if library != "timm" or "/" in name:
        return name
    import timm

    known = timm.list_pretrained()
    if name not in known and name not in {each.partition(".")[0] for each in known}:
        raise UserError(f"timm has no pretrained model {name!r}. {suggest(name, known)}")
    if not (repository := timm.models.get_pretrained_cfg(name).hf_hub_id):
        raise UserError(f"timm's weights for {name} are not on the Hugging Face hub. Name another model.")
    return repository


@contextmanager
def _asking() -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The client's errors share no base class across its versions.
        status = getattr(getattr(error, "response", None), "status_code", None)
        raise HubError(
            f"the hub has no such model or revision, or withholds it (HTTP {status}). Check the name"
            if status in (401, 403, 404)
            else f"the hub cannot be reached ({innermost_reason(error)}). Check the name and the connection"
        ) from None


def fetch_file(repository: str, file: str, revision: str | None = None) -> Path:
    from huggingface_hub import hf_hub_download

    with _asking():
        return Path(hf_hub_download(repository, file, revision=revision))


def fetch_model(repository: str, revision: str | None) -> Path:
    """Its folder in the hub's cache, which is named after its commit."""
    from huggingface_hub import snapshot_download

    def fetch(revision: str | None, patterns: list[str]) -> Path:
        with _asking():
            return Path(
                snapshot_download(
                    repository, revision=revision, allow_patterns=patterns, ignore_patterns=_OTHER_RUNTIMES
                )
            )

    folder = fetch(revision, [*SETTINGS, SAFE_WEIGHTS])
    if lacking := [
        part for part in _parts_with_weights(folder) if not any((folder / part).glob(SAFE_WEIGHTS))
    ]:
        fetch(folder.name, [Path(part, PICKLED_WEIGHTS).as_posix() for part in lacking])
    return folder


def _parts_with_weights(folder: Path) -> list[str]:
    """A sentence model lists its layers, each of which has a subfolder."""
    if not (listing := folder / "modules.json").is_file():
        return [""]
    layers = json.loads(listing.read_bytes())
    return [layer["path"] for layer in layers if not layer["type"].endswith((".Pooling", ".Normalize"))]
