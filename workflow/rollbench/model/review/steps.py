"""`review`: draw rows to check, take in the checks, and refit with them."""

import os
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.terminal import tell
from rollbench.base.wording import counted
from rollbench.bench.analysis.checked_labels import Findings
from rollbench.model import held_out, results_folder, saved
from rollbench.model.commands import command
from rollbench.model.review import ledger
from rollbench.model.review.folder import ReviewedFolder
from rollbench.model.review.ledger import PAGE, SHEET
from rollbench.model.review.truth import NEXT_ROUND
from rollbench.tables.reading.options import FileOptions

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
    #: After `done`: what review.json holds, and the refitted model.
    findings: Findings | None = None
    model: saved.Model | None = None


def review(
    folder: str | os.PathLike[str],
    rows: int | None = None,
    *,
    done: str | os.PathLike[str] | pd.DataFrame | None = None,
    seed: int = 0,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
) -> Review:
    """Draw `rows` rows to check (200 by default) from the results of `compare`, or hand in those `done`.

    `done` is a file or a DataFrame with the columns `row` and `checked`. It gives estimates of the wrong
    labels and of the true precision and recall, and the saved model is refitted. With both, the next round
    is then drawn. The other arguments are the options of `roll-bench review`. Bad input raises `UserError`.
    """
    options = FileOptions.checked(encoding=encoding, separator=separator, sheet=sheet)
    return run(Path(folder).expanduser(), rows, done, seed, options, show=lambda paragraph: None)


def run(
    folder: Path,
    rows: int | None,
    done: str | os.PathLike[str] | pd.DataFrame | None,
    seed: int,
    options: FileOptions,
    show: Callable[[str], None],
) -> Review:
    """`show` gets each part of the summary as soon as it is known, since a refit can take minutes."""
    if rows is not None and not (isinstance(rows, int | np.integer) and 1 <= rows <= MOST_ROWS):
        raise UserError(f"--rows cannot be {rows!r}. A round has from 1 to {MOST_ROWS:,} rows.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UserError(f"--seed cannot be {seed!r}. It must be a whole number, 0 or more.")
    if not isinstance(done, str | os.PathLike | pd.DataFrame | None):
        raise UserError(f"`done` takes a file's path or a DataFrame, not {type(done).__name__}.")
    if not (folder / results_folder.WORKFLOW / held_out.FILE).exists():
        raise UserError(
            f"{folder} holds no model to review. Run `roll-bench compare` with it as --out first."
        )
    paragraphs = []

    def say(paragraph: str) -> None:
        paragraphs.append(paragraph)
        show(paragraph)

    found = Review("")
    with results_folder.blamed_for_failed_writes(folder), results_folder.locked(folder):
        state = ReviewedFolder(folder)
        if done is not None:
            state.take_in(done if isinstance(done, pd.DataFrame) else Path(done).expanduser(), options)
            say((findings := state.estimate()).as_text())
            findings, model = state.refit(findings)
            assert findings.refitted
            say(textwrap.fill(findings.refitted.sentence(), 100))
            found = replace(found, findings=findings, model=model)
        if rows is not None or done is None:
            drawn = state.draw(rows or NEXT_ROUND, seed)
            page, sheet = folder.absolute() / PAGE, folder.absolute() / SHEET
            say(
                f"Drew {counted(len(drawn), 'row')}. Check them on this page, or in the sheet's column "
                f"`checked`:\n  {page}\n  {sheet}\nThen hand in the file that holds your answers:\n"
                f"  {command('review', folder, '--done', folder / SHEET)}"
            )
            found = replace(found, rows=drawn, sheet=sheet, page=page)
    return replace(found, summary="\n\n".join(paragraphs))


def carry_over(folder: Path) -> saved.Model | None:
    """For `compare`, which has saved a model that knows nothing of the folder's checked labels."""
    if not (folder / ledger.FOLDER).exists():
        return None
    state = ReviewedFolder(folder)
    if not state.ledger or (state.ledger.checked < 0).all():
        return None
    tell(f"Using the checked labels in {folder / ledger.LABELS}.")
    return state.refit(state.estimate())[1]
