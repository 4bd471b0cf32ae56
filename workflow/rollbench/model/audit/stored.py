"""All that a later command needs of an audited table, even once the user's file is gone."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from rollbench.base.errors import DamagedError, UserError
from rollbench.base.settings import Settings
from rollbench.base.stamped import read_arrays, write_arrays
from rollbench.model.audit.classed import Classed
from rollbench.model.audit.scored import Scored
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder.names import AUDIT, AUDITED_CELLS
from rollbench.model.folder.rows import Rows
from rollbench.model.folder.study import read_cells, write_cells
from rollbench.model.folder.subject import Subject
from rollbench.model.folder.switch import Switch, current
from rollbench.tables.reading.sheet import Sheet


class About(Settings):
    title: str
    label_names: tuple[str, ...]
    classes: list[str]
    question: str
    id_column: str | None
    #: The columns that name images.
    images: list[str]
    #: The permissions that the folder's files may have at most.
    mode: int


@dataclass(frozen=True)
class Audited:
    about: About
    #: What the checker may see: no score, no label, and nothing that was ignored.
    cells: Sheet
    scored: Scored | Classed
    first: HeldOut

    @cached_property
    def subject(self) -> Subject:
        about = self.about
        return Subject(
            Rows(self.cells, [], {}),
            self.first,
            about.label_names,
            about.classes,
            about.question,
            about.id_column,
            texts=set(),
            images=dict.fromkeys(about.images),
            weights={},
            hides_paths=True,  # They may be filed by a model's decision.
        )

    def write(self, switch: Switch) -> None:
        scored = self.scored
        write_cells(switch.path(AUDITED_CELLS), self.cells)
        arrays = {
            field.name: getattr(scored, field.name) for field in fields(scored) if field.name != "names"
        }
        write_arrays(switch.path(AUDIT), arrays, {"names": scored.names, "about": self.about.model_dump()})

    @staticmethod
    def is_in(folder: Path) -> bool:
        return current(folder, AUDIT).exists()

    @classmethod
    def read(cls, folder: Path) -> "Audited":
        try:
            arrays, stamp = read_arrays(folder / AUDIT)
            about = About.model_validate(stamp["about"])
            scored = (Scored if len(about.label_names) == 2 else Classed)(stamp["names"], **arrays)
            return cls(about, read_cells(folder / AUDITED_CELLS, about.title), scored, scored.as_one())
        except FileNotFoundError:
            raise UserError(f"{folder / AUDITED_CELLS} is missing.") from None
        except (KeyError, TypeError, ValidationError):
            raise DamagedError(folder / AUDIT) from None
