"""A record that a results folder keeps as one JSON file."""

from pathlib import Path
from typing import ClassVar, Self

from pydantic import ValidationError

from rollbench.base.errors import DamagedError
from rollbench.base.files import write_text
from rollbench.base.settings import Settings


class FolderRecord(Settings):
    FILE: ClassVar[str]

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        try:
            return cls.model_validate_json((folder / cls.FILE).read_bytes())
        except FileNotFoundError:
            return None
        except ValidationError:
            raise DamagedError(folder / cls.FILE) from None

    def write(self, folder: Path) -> None:
        write_text(folder / self.FILE, self.model_dump_json(indent=2) + "\n")
