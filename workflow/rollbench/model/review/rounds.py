"""What a round is, for our model and for another's: rows go out, and answers come in."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.terminal import tell
from rollbench.base.wording import counted, quoted
from rollbench.model.folder.names import CHANGES, PAGE, SHEET
from rollbench.model.folder.subject import Subject
from rollbench.model.report.commands import command
from rollbench.model.review.checking import answers
from rollbench.model.review.checking.sheet import Drawn
from rollbench.model.review.checking.slips import refuse_slips
from rollbench.model.review.estimating.class_findings import AnyFindings
from rollbench.model.review.ledger import Ledger
from rollbench.tables.reading.options import FileOptions

if TYPE_CHECKING:
    from rollbench.model.audit.class_verdict import ClassVerdict
    from rollbench.model.audit.findings import Verdict
    from rollbench.model.predicting.saved import Model

#: The page holds every drawn row, with its image.
MOST_ROWS = 5000


@dataclass(frozen=True)
class Review:
    #: The text that the command prints.
    summary: str = field(repr=False)
    #: After a draw: the rows to check, the file that holds them, and the page to check them on.
    rows: pd.DataFrame | None = field(default=None, repr=False)
    sheet: Path | None = None
    page: Path | None = None
    #: After `done`: what review.json holds, the model that is now saved, and how many answers were new.
    findings: "AnyFindings | Verdict | ClassVerdict | None" = None
    model: "Model | None" = None
    new_answers: int = 0

    def with_draw(self, drawn: pd.DataFrame, folder: Path, names: Sequence[str]) -> "Review":
        page, sheet = folder.absolute() / PAGE, folder.absolute() / SHEET
        classes = f"The classes are {quoted(names, limit=len(names))}.\n" if len(names) > 2 else ""
        words = (
            f"Drew {counted(len(drawn), 'row')}. Check them on this page, or in the sheet's column "
            f"`checked`:\n  {page}\n  {sheet}\n{classes}Then hand in the file that holds your answers:\n"
            f"  {command('review', folder, '--done', folder / SHEET)}"
        )
        return replace(
            self, summary=f"{self.summary}\n\n{words}".lstrip(), rows=drawn, sheet=sheet, page=page
        )


@dataclass(frozen=True)
class Round:
    """What the user asks for."""

    rows: int | None
    done: Path | pd.DataFrame | None
    #: How the file of answers is written.
    options: FileOptions
    seed: int


@dataclass(frozen=True)
class HandedIn:
    ledger: Ledger
    new: int
    changed: int
    #: The same in words.
    opening: str


def hand_in(folder: Path, subject: Subject, before: Ledger | None, asked: Round) -> HandedIn:
    assert asked.done is not None
    if not before:
        raise UserError(f"No rows have been drawn in {folder}. Is the file from another folder?")
    given = answers.read(asked.done, asked.options, subject, before.drawn, folder, before.added)
    refuse_slips(
        given, before, Drawn.of(subject, given.places, folder).cells, [*subject.label_names, *given.added]
    )
    ledger = before.with_answers(given)
    if empty := int((ledger.checked[given.places] < 0).sum()):
        tell(
            f"Left empty: {counted(empty, 'row')}. The estimates take it that these are no different from "
            "the rows that you checked."
        )
    new = int(((before.checked < 0) & (ledger.checked >= 0)).sum())
    opening = f"{given.sheet.origin} has {counted(new, 'new answer')}."
    if changed := len(ledger.changes) - len(before.changes):
        opening += f" It changes {counted(changed, 'earlier answer')}, which {folder / CHANGES} records."
    if added := ledger.added[len(before.added) :]:
        opening += f" It adds to the classes: {quoted(added)}."
    return HandedIn(ledger, new, changed, opening)
