"""Draw the next round's rows, and write its sheet and its page."""

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.files import write_text
from rollbench.base.randomness import stream
from rollbench.base.safe_csv import write_csv
from rollbench.base.terminal import tell
from rollbench.base.wording import counted
from rollbench.model.folder.names import IMAGES, OF_A_REVIEW, PAGE, SHEET
from rollbench.model.folder.subject import Subject
from rollbench.model.folder.switch import Switch
from rollbench.model.report.commands import command
from rollbench.model.review.checking import answers, checking_page
from rollbench.model.review.checking.sheet import Drawn
from rollbench.model.review.estimating.truth import next_rows
from rollbench.model.review.ledger import FOR_SPREADSHEETS, Ledger
from rollbench.tables.reading.options import FileOptions


def draw(
    switch: Switch, subject: Subject, ledger: Ledger | None, count: int, seed: int
) -> tuple[Ledger, pd.DataFrame]:
    folder = switch.folder
    if ledger:
        _refuse_to_bury_answers(switch, subject, ledger)
    elif in_the_way := [name for name in OF_A_REVIEW if (folder / name).exists()]:
        raise UserError(f"A review would replace {folder / in_the_way[0]}, of unknown origin. Move it first.")
    ledger = ledger or Ledger.begin(subject.first)
    if ((ledger.checked >= 0) | (subject.first.trusted >= 0)).all():
        raise UserError(f"Every row in {folder} has been checked.")
    picked = next_rows(ledger.strata, ledger.checked, count, seed)
    if again := int(ledger.drawn[picked].sum()):
        which = "All of these rows" if again == len(picked) else f"{again:,} of these rows"
        tell(f"{which} had been drawn before, without an answer so far. Another --seed draws other rows.")
    ledger = ledger.with_draw(picked)
    return ledger, _write_round(switch, subject, ledger, picked)


def rewrite_round(switch: Switch, subject: Subject, ledger: Ledger) -> None:
    """For rows that have got other numbers. The page's answers stay, since they hang on the rows' content."""
    for name in (SHEET, PAGE, IMAGES):
        switch.remove(name)
    if len(waiting := np.flatnonzero(ledger.drawn & (ledger.checked < 0))):
        _write_round(switch, subject, ledger, stream(0, "review").permutation(waiting))


def _write_round(switch: Switch, subject: Subject, ledger: Ledger, places: np.ndarray) -> pd.DataFrame:
    drawn = Drawn.of(subject, places, switch.folder)
    drawn.copy_images(switch)
    write_csv(switch.path(SHEET), [drawn.as_sheet()], FOR_SPREADSHEETS)
    write_text(switch.path(PAGE), checking_page.render(subject, ledger, places, switch.folder))
    return drawn.as_sheet()


def _refuse_to_bury_answers(switch: Switch, subject: Subject, ledger: Ledger) -> None:
    """The sheet would be kept, but its answers would count for nothing."""
    if not (last := switch.folder / SHEET).exists():
        return
    try:
        given = answers.read(last, FileOptions(), subject, ledger.drawn, switch.folder, ledger.added)
    except UserError as error:
        raise UserError(f"{error} A new draw would replace that file, so mend it or move it.") from None
    if new := int(((given.labels >= 0) & (ledger.checked[given.places] < 0)).sum()):
        raise UserError(
            f"{last} holds {counted(new, 'checked label')} that a new draw would replace. Hand it in "
            f"first: {command('review', switch.folder, '--done', last)}"
        )
