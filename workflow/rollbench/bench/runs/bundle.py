"""A training job's own files: the runs of all its learners, which are what the later rules read.

Light enough to import while the Snakefile is parsed.
"""

import glob
from pathlib import Path
from typing import NamedTuple

from pydantic import ValidationError

from rollbench.base.files import checksum
from rollbench.base.settings import Settings
from rollbench.bench.runs.shelf import TABLES, contents_of, damaged_files

MANIFEST = "json"
#: Each file of a bundle is its stem, a dot and one of these.
ENDINGS = (MANIFEST, *TABLES)


class Manifest(Settings):
    #: The sha256 of each table.
    files: dict[str, str]
    #: The names of the runs that each learner has.
    runs: list[str]
    #: For each learner's folder on the shelf, which trainings of those runs these are.
    trainings: dict[str, str]
    #: Why there are no runs, if there are none.
    left_out: str = ""


class Bundle(NamedTuple):
    stem: str

    def file(self, ending: str) -> Path:
        return Path(f"{self.stem}.{ending}")

    @property
    def files(self) -> list[str]:
        return [f"{self.stem}.{ending}" for ending in ENDINGS]

    def manifest(self) -> Manifest:
        return Manifest.model_validate_json(self.file(MANIFEST).read_bytes())

    def damaged_files(self) -> list[Path]:
        try:
            expected = {self.file(name): stated for name, stated in self.manifest().files.items()}
        except (FileNotFoundError, ValidationError):
            return [self.file(MANIFEST)]
        return [path for path, stated in expected.items() if not path.is_file() or checksum(path) != stated]

    def is_current(self) -> bool:
        """Whether it is whole, and holds the very runs that are whole on the shelf."""
        if self.damaged_files():
            return False
        manifest = self.manifest()
        for folder, trainings in manifest.trainings.items():
            contents = contents_of(Path(folder))
            if not contents or contents.trainings_of(manifest.runs) != trainings:
                return False
        return not any(damaged_files(Path(folder)) for folder in manifest.trainings)


def last_edition(prefix: str) -> int:
    """The highest N for which there is a file PREFIX-N.json, or 0."""
    files = glob.glob(f"{glob.escape(prefix)}-*.json")  # noqa: PTH207
    endings = (name.removeprefix(f"{prefix}-").removesuffix(".json") for name in files)
    return max((int(ending) for ending in endings if ending.isdecimal()), default=0)


def wanted_bundle(prefix: str) -> Bundle:
    """The last edition of a job's files or, if that is out of date, the next, which Snakemake will miss.

    Snakemake reruns no job for an output that is damaged, or that another target has since trained again.
    """
    last = last_edition(prefix)
    if last and (bundle := Bundle(f"{prefix}-{last}")).is_current():
        return bundle
    return Bundle(f"{prefix}-{last + 1}")
