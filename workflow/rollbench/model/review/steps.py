"""`review`: draw rows to check, take in the checks, and refit with them. Or audit another model's scores."""

import os
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from rollbench.base.cores import usable_cores
from rollbench.base.errors import UserError
from rollbench.model.audit import steps as auditing
from rollbench.model.audit.reading import AuditOptions
from rollbench.model.audit.stored import Audited
from rollbench.model.folder.state import State, replace_model
from rollbench.model.folder.switch import Switch, switching
from rollbench.model.predicting.saved import load_model
from rollbench.model.report.writing import write_results
from rollbench.model.review import learning
from rollbench.model.review.checking.drawing import draw
from rollbench.model.review.estimating.truth import NEXT_ROUND
from rollbench.model.review.rounds import MOST_ROWS, Review, Round, hand_in
from rollbench.tables.reading.columnar import as_pandas
from rollbench.tables.reading.options import Decimal, FileOptions


def review(
    folder: Any,
    rows: int | None = None,
    *,
    done: str | os.PathLike[str] | pd.DataFrame | None = None,
    seed: int = 0,
    score: str | Sequence[str] = (),
    threshold: float | Sequence[float] = (),
    target: str | None = None,
    positive: str | float | None = None,
    id: str | None = None,
    ignore: Sequence[str] = (),
    out: str | os.PathLike[str] | None = None,
    precision: float | None = None,
    decimal: Decimal | None = None,
    no_header: bool = False,
    header_line: int | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    sheet: str | None = None,
    cores: int | None = None,
) -> Review:
    """Draw `rows` rows to check (200 by default) from the results of `compare`, or hand in those `done`.

    `done` is a file or a DataFrame with the columns `row` and `checked`. It gives estimates of the wrong
    labels and of the true precision and recall, and the saved model is refitted. With both, the next round
    is then drawn.

    To audit other models, give a file or a frame in place of the folder, and name its columns of scores or
    predicted classes as `score`. The rows are drawn into the folder `out`, which later calls take.

    The other arguments are the options of `roll-bench review`. Bad input raises `UserError`.
    """
    written = {"encoding": encoding, "separator": separator, "sheet": sheet}
    asked = _round(rows, done, FileOptions.checked(**written), seed)
    of_table = {"score": score, "threshold": threshold, "target": target, "positive": positive, "id": id}
    of_table |= {"ignore": ignore, "decimal": decimal, "no_header": no_header, "header_line": header_line}
    options = AuditOptions.checked(**of_table, **written)
    if options.score:
        return auditing.begin(folder, options, Path(out or auditing.FOLDER).expanduser(), asked, precision)
    if not isinstance(folder, str | os.PathLike) or Path(folder).expanduser().is_file():
        if done is not None:
            raise UserError(
                "To hand in answers, name the folder that the rows were drawn into, not the table."
            )
        raise UserError("To audit a table, name its column of scores or predicted classes with --score.")
    given = [name for name in of_table if getattr(options, name) != getattr(AuditOptions(), name)]
    if given or out:
        flag = [*given, "out"][0].replace("_", "-")
        raise UserError(f"--{flag} is for the first step of an audit, which takes a table and --score.")
    if Audited.is_in(folder := Path(folder).expanduser()):
        return auditing.go_on(folder, asked, precision)
    if not State.is_in(folder):
        raise UserError(
            f"{folder} holds no model to review. Run `roll-bench compare` with it as --out first."
        )
    if precision is not None:
        raise UserError("--precision is for an audit. For the saved model, give it to `roll-bench predict`.")
    return _of_our_model(folder, asked, usable_cores(cores))


def _round(rows: int | None, done: Any, options: FileOptions, seed: int) -> Round:
    if rows is not None and not (isinstance(rows, int | np.integer) and 1 <= rows <= MOST_ROWS):
        raise UserError(f"--rows cannot be {rows!r}. A round has from 1 to {MOST_ROWS:,} rows.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise UserError(f"--seed cannot be {seed!r}. It must be a whole number, 0 or more.")
    source = Path(done).expanduser() if isinstance(done, str | os.PathLike) else as_pandas(done)
    if done is not None and source is None:
        raise UserError(f"`done` takes a file's path or a DataFrame, not {type(done).__name__}.")
    return Round(rows, source, options, seed)


def _of_our_model(folder: Path, asked: Round, cores: int) -> Review:
    found, failure = Review(""), None
    with switching(folder) as switch:
        state = State.read(folder)
        state.bring_up_to_date(switch)
        if asked.done is not None:
            state, found, failure = _learn(switch, state, asked, cores)
        ledger = state.ledger
        if asked.rows is not None or asked.done is None:
            ledger, drawn = draw(switch, state.study.subject, ledger, asked.rows or NEXT_ROUND, asked.seed)
            found = found.with_draw(drawn, folder, ledger.names(state.study.subject.label_names))
        assert ledger
        ledger.write(switch, state.study.table.about.label_names)
        switch.commit(state.study.mode)
    if failure:
        raise UserError(f"Your checks and the estimates are kept, but the refit failed: {failure}")
    return found


def _learn(switch: Switch, state: State, asked: Round, cores: int) -> tuple[State, Review, UserError | None]:
    """If the refit fails, the checks are still worth storing."""
    given = hand_in(switch.folder, state.study.subject, state.ledger, asked)
    state, saved, opening = replace(state, ledger=given.ledger), load_model(switch.folder), given.opening
    findings, model, failure = learning.estimate(state.study, given.ledger), saved, None
    if given.new or given.changed or not findings.repeats(state.findings):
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
    found = Review("\n\n".join(paragraphs), findings=state.findings, model=model, new_answers=given.new)
    return state, found, failure
