"""`review`: draw rows to check, take in the checks, and refit with them."""

import os
import textwrap
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.cores import usable_cores
from rollbench.base.errors import UserError
from rollbench.base.terminal import tell
from rollbench.base.wording import counted
from rollbench.model.folder.names import CHANGES, PAGE, SHEET
from rollbench.model.folder.state import State, replace_model
from rollbench.model.folder.switch import Switch, switching
from rollbench.model.predicting.saved import Model, load_model
from rollbench.model.report.commands import command
from rollbench.model.report.writing import write_results
from rollbench.model.review import answers, learning
from rollbench.model.review.drawing import draw
from rollbench.model.review.findings import Findings
from rollbench.model.review.sheet import Drawn
from rollbench.model.review.slips import refuse_slips
from rollbench.model.review.truth import NEXT_ROUND
from rollbench.tables.reading.columnar import as_pandas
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
    #: After `done`: what review.json holds, the model that is now saved, and how many answers were new.
    findings: Findings | None = None
    model: Model | None = None
    new_answers: int = 0


def review(
    folder: str | os.PathLike[str],
    rows: int | None = None,
    *,
    done: str | os.PathLike[str] | pd.DataFrame | None = None,
    seed: int = 0,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    cores: int | None = None,
) -> Review:
    """Draw `rows` rows to check (200 by default) from the results of `compare`, or hand in those `done`.

    `done` is a file or a DataFrame with the columns `row` and `checked`. It gives estimates of the wrong
    labels and of the true precision and recall, and the saved model is refitted. With both, the next round
    is then drawn. The other arguments are the options of `roll-bench review`. Bad input raises `UserError`.
    """
    options = FileOptions.checked(encoding=encoding, separator=separator, sheet=sheet)
    if rows is not None and not (isinstance(rows, int | np.integer) and 1 <= rows <= MOST_ROWS):
        raise UserError(f"--rows cannot be {rows!r}. A round has from 1 to {MOST_ROWS:,} rows.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UserError(f"--seed cannot be {seed!r}. It must be a whole number, 0 or more.")
    source = Path(done).expanduser() if isinstance(done, str | os.PathLike) else as_pandas(done)
    if done is not None and source is None:
        raise UserError(f"`done` takes a file's path or a DataFrame, not {type(done).__name__}.")
    if not State.is_in(folder := Path(folder).expanduser()):
        raise UserError(
            f"{folder} holds no model to review. Run `roll-bench compare` with it as --out first."
        )

    found, failure, cores = Review(""), None, usable_cores(cores)
    with switching(folder) as switch:
        state = State.read(folder)
        state.bring_up_to_date(switch)
        if source is not None:
            state, found, failure = _hand_in(switch, state, source, options, cores)
        if rows is not None or done is None:
            state, drawn = draw(switch, state, rows or NEXT_ROUND, seed)
            found = _with_draw(found, drawn, folder)
        assert state.ledger
        state.ledger.write(switch, state.study.table.about.label_names)
        switch.commit(state.study.mode)
    if failure:
        raise UserError(f"Your checks and the estimates are kept, but the refit failed: {failure}")
    return found


def _with_draw(found: Review, drawn: pd.DataFrame, folder: Path) -> Review:
    page, sheet = folder.absolute() / PAGE, folder.absolute() / SHEET
    words = (
        f"Drew {counted(len(drawn), 'row')}. Check them on this page, or in the sheet's column "
        f"`checked`:\n  {page}\n  {sheet}\nThen hand in the file that holds your answers:\n"
        f"  {command('review', folder, '--done', folder / SHEET)}"
    )
    return replace(found, summary=f"{found.summary}\n\n{words}".lstrip(), rows=drawn, sheet=sheet, page=page)


def _hand_in(
    switch: Switch, state: State, source: Path | pd.DataFrame, options: FileOptions, cores: int
) -> tuple[State, Review, UserError | None]:
    """If the refit fails, the checks are still worth storing."""
    folder, study, before = switch.folder, state.study, state.ledger
    if not before:
        raise UserError(f"No rows have been drawn in {folder}. Is the file from another folder?")
    given = answers.read(source, options, study, before.drawn, folder)
    refuse_slips(given, before, Drawn.of(study, given.places, folder).cells, study.table.about.label_names)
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

    state, saved = replace(state, ledger=ledger), load_model(folder)
    findings, model, failure = learning.estimate(study.first, ledger), saved, None
    if new or changed or not findings.repeats(state.findings):
        try:
            state, model = learning.learn(state, findings, saved, cores)
        except UserError as error:
            state, failure = learning.concluded(state, findings, saved, "refit failed"), error
        if model is not saved:
            replace_model(switch, model)
        write_results(switch, state, model)
    else:
        opening += " Nothing has changed."
    assert state.findings
    paragraphs = [opening, state.findings.as_text(), textwrap.fill(state.findings.on_the_model(), 100)]
    return (
        state,
        Review("\n\n".join(paragraphs), findings=state.findings, model=model, new_answers=new),
        failure,
    )
