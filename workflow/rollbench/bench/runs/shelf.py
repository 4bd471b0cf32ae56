"""The shelf: each learner's finished runs. What is whole is never deleted, but moved to results/superseded.

Light enough to import while the Snakefile is parsed.
"""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import Field, ValidationError

from rollbench.base.files import checksum, fingerprint
from rollbench.base.settings import Settings

TABLES = ("runs.parquet", "scores.parquet", "history.parquet")
_CONTENTS = "contents.json"


class Contents(Settings):
    #: That of the `Order` which trained these runs. Its stored key is part of format 2, and names no recipe.
    identity: str = Field(validation_alias="recipe", serialization_alias="recipe")
    code: str
    #: For each run, by name, the checksum of its rows and labels.
    runs: dict[str, str]
    #: The sha256 of each table.
    files: dict[str, str] = {}
    #: For each run, a random name of the training that gave it.
    trainings: dict[str, str] = {}

    def trainings_of(self, names: Iterable[str]) -> str:
        """Changes when one of these runs is replaced, and not when others are added."""
        return fingerprint(
            [self.identity, [[self.runs.get(n), self.trainings.get(n)] for n in sorted(names)]]
        )

    def holds(self, identity: str, runs: dict[str, str]) -> set[str]:
        """Those of `runs` that need no training."""
        return {name for name, _ in runs.items() & self.runs.items()} if identity == self.identity else set()


def contents_of(folder: Path) -> Contents | None:
    """None for a folder that is missing or of format version 1, or whose list of contents is damaged."""
    try:
        return Contents.model_validate_json((folder / _CONTENTS).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def damaged_files(folder: Path) -> list[Path]:
    if not (contents := contents_of(folder)):
        return [folder / _CONTENTS] if (folder / _CONTENTS).exists() else []
    paths = {folder / name: expected for name, expected in contents.files.items()}
    return [path for path, expected in paths.items() if not path.is_file() or checksum(path) != expected]


def _attic(folder: Path) -> Path:
    results, _, *names = folder.parts
    return Path(results, "superseded", *names)


def versions_of(folder: Path) -> Iterator[tuple[Path, Contents]]:
    """The folder and what it has superseded, as far as they are whole."""
    for version in (folder, *sorted(_attic(folder).glob("*"))):
        if (contents := contents_of(version)) and not damaged_files(version):
            yield version, contents


def under_other_protocols(folder: Path, identity: str) -> list[Path]:
    """The same learner's folders, on the same data, that were trained in the same way."""
    results, runs, _, *names = folder.parts
    others = (protocol.joinpath(*names) for protocol in sorted(Path(results, runs).glob("*/")))
    alike = (other for other in others if (contents := contents_of(other)) and contents.identity == identity)
    return [other for other in alike if other != folder]


@contextmanager
def replacing(folder: Path, contents: Contents) -> Iterator[Path]:
    """Yield an empty folder for the tables, which takes the place of `folder` if the block succeeds."""
    scratch = Path(folder.parts[0], "checkpoints", f".partial-{fingerprint(str(folder))}")
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    yield scratch
    files = {name: checksum(scratch / name) for name in TABLES}
    (scratch / _CONTENTS).write_text(contents.model_copy(update={"files": files}).model_dump_json())

    old, retired = contents_of(folder), None
    if folder.exists():
        retired = _attic(folder) / fingerprint(sorted(map(checksum, folder.glob("*.parquet"))))
        shutil.rmtree(retired, ignore_errors=True)
        retired.parent.mkdir(parents=True, exist_ok=True)
        folder.rename(retired)
    folder.parent.mkdir(parents=True, exist_ok=True)
    scratch.rename(folder)
    if retired and old and contents.holds(old.identity, old.runs) == set(old.runs):
        shutil.rmtree(retired)
