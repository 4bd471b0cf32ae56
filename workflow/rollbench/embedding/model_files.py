"""The files of a model that embeds a user's text or images: from the Hugging Face hub, or from a folder."""

from pathlib import Path
from typing import Literal

from rollbench.base.errors import UserError, innermost_reason
from rollbench.base.files import checksum, fingerprint
from rollbench.tables.columns.parsing import Stored

#: Weights in any other form are pickles.
_WEIGHTS = "*.safetensors"
_WANTED = ["*.json", "*.txt", "*.model", _WEIGHTS]
_UNWANTED = ["onnx/*", "openvino/*"]


class ModelFiles(Stored):
    """A saved model holds this, and not the weights."""

    library: Literal["hf", "timm"]
    #: A repository of the hub, or a folder's absolute path.
    name: str
    #: The repository's commit, or a checksum of the folder's weights.
    revision: str

    @classmethod
    def named(cls, given: str) -> "ModelFiles":
        """`given` is [hf:]NAME or timm:NAME, with @REVISION or without. A folder may stand for NAME."""
        library: Literal["hf", "timm"] = "timm" if given.startswith("timm:") else "hf"
        name = given.removeprefix(f"{library}:")
        if (folder := Path(name).expanduser().absolute()).is_dir():
            return cls(library=library, name=str(folder), revision=_checksum_of_weights(folder))
        name, _, revision = name.partition("@")
        if "/" not in name:
            name = _timms_repository(name) if library == "timm" else f"sentence-transformers/{name}"
        # The hub's cache names a snapshot after its commit.
        return cls(library=library, name=name, revision=_snapshot(name, revision or None).name)

    def folder(self) -> Path:
        if not (folder := Path(self.name)).is_absolute():
            return _snapshot(self.name, self.revision)
        if _checksum_of_weights(folder) != self.revision:
            raise UserError(f"The weights in {folder} are not those that the model was trained with.")
        return folder


def _checksum_of_weights(folder: Path) -> str:
    if not (weights := sorted(folder.glob(_WEIGHTS))):
        raise UserError(f"There are no weights ({_WEIGHTS}) in {folder}, the embedding model's folder.")
    return fingerprint([checksum(file) for file in weights])


def _timms_repository(name: str) -> str:
    import timm

    if "." in name or not timm.is_model_pretrained(name):
        return f"timm/{name}"
    return f"timm/{name}.{getattr(timm.models.get_pretrained_cfg(name), 'tag', '')}"


def _snapshot(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download

    try:
        found = snapshot_download(name, revision=revision, allow_patterns=_WANTED, ignore_patterns=_UNWANTED)
    except Exception as error:  # The client's errors share no base class across its versions.
        reason = str(innermost_reason(error)).strip().partition("\n")[0]
        raise UserError(
            f"Cannot get the model {name} from the Hugging Face hub ({reason}). Check its name and the "
            "connection, or give --embed a folder of its files."
        ) from None
    if not any(Path(found).glob(_WEIGHTS)):
        raise UserError(f"The model {name} has no weights in the form {_WEIGHTS}. Give --embed another.")
    return Path(found)
