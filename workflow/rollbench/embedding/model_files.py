"""The files of a model that embeds a user's text or images: from the Hugging Face hub, or from a folder."""

from pathlib import Path
from typing import Literal

from rollbench.base.errors import UserError
from rollbench.base.files import checksum, fingerprint
from rollbench.base.settings import Settings
from rollbench.embedding import hub


class ModelFiles(Settings):
    """A saved model holds this, and not the weights."""

    library: Literal["hf", "timm"]
    #: A repository of the hub, or a folder's absolute path.
    name: str
    #: The repository's commit, or a checksum of the folder's files.
    revision: str

    @classmethod
    def named(cls, given: str) -> "ModelFiles":
        """`given` is [hf:]NAME or timm:NAME, with @REVISION or without. A folder may stand for NAME."""
        library: Literal["hf", "timm"] = "timm" if given.startswith("timm:") else "hf"
        name = given.removeprefix(f"{library}:")
        if (folder := Path(name).expanduser().absolute()).is_dir():
            return cls(library=library, name=str(folder), revision=_checksum_of_model(folder))
        name, _, revision = name.partition("@")
        if library == "hf" and "/" not in name:
            name = f"sentence-transformers/{name}"
        name = hub.repository_of(library, name)
        return cls(library=library, name=name, revision=_fetch(name, revision or None).name)

    def folder(self) -> Path:
        if not (folder := Path(self.name)).is_absolute():
            return _fetch(self.name, self.revision)
        if self.revision != _checksum_of_model(folder) and self.revision != _checksum_of_weights(folder):
            raise UserError(
                f"The weights or settings in {folder} are not those that the model was trained with."
            )
        return folder


def _checksum_of_model(folder: Path) -> str:
    """Of all that decides the features, in the folder and in those of a sentence model's layers."""

    def files(*patterns: str) -> list[Path]:
        places = [folder, *folder.glob("[0-9]*_*/")]
        return sorted(file for place in places for pattern in patterns for file in place.glob(pattern))

    if not (weights := files(hub.SAFE_WEIGHTS) or files(hub.PICKLED_WEIGHTS)):
        raise UserError(
            f"There are no weights ({hub.SAFE_WEIGHTS}) in {folder}, the embedding model's folder."
        )
    return fingerprint([checksum(file) for file in (*weights, *files(*hub.SETTINGS))])


def _checksum_of_weights(folder: Path) -> str:
    """What saved models of versions 1 and 2 know a folder by."""
    return fingerprint([checksum(file) for file in sorted(folder.glob(hub.SAFE_WEIGHTS))])


def _fetch(name: str, revision: str | None) -> Path:
    try:
        return hub.fetch_model(name, revision)
    except hub.HubError as error:
        raise UserError(
            f"Cannot get the model {name}: {error}, or give --embed a folder of its files."
        ) from None
