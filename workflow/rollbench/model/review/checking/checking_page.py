"""review.html: one offline page on which the drawn rows are checked by keyboard."""

import re
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np
import pandas as pd

from rollbench.base.safe_csv import frame_as_csv
from rollbench.model.folder.subject import Subject
from rollbench.model.report.commands import command
from rollbench.model.report.row_views import views_of
from rollbench.model.review.checking.sheet import Drawn
from rollbench.model.review.ledger import Ledger
from rollbench.pages import templates_in

_LONGEST_SIDE = 640
_DIGITS = "1234567890"


def render(subject: Subject, ledger: Ledger, picked: np.ndarray, folder: Path) -> str:
    # The browser may hold answers to earlier rounds that were never handed in.
    earlier = np.setdiff1d(np.flatnonzero(ledger.drawn & (ledger.checked < 0)), picked)
    places, names = np.concatenate([picked, earlier]), ledger.names(subject.label_names)
    header, *lines = _lines_of(Drawn.of(subject, places, folder).as_sheet())
    rows = [{"key": key, "line": line} for key, line in zip(_keys(subject, places), lines, strict=True)]
    views = views_of(subject, picked, _LONGEST_SIDE)
    file = f"review-round-{ledger.rounds}.csv"
    data = {
        "file": file,
        "header": header,
        "labels": _lines_of(pd.DataFrame({"label": subject.label_names}))[1:],
        "names": names,
        "own": len(subject.label_names),
        "keys": _shortcuts(subject.label_names),
        "rows": [row | asdict(view) for row, view in zip(rows, views, strict=False)],
        "earlier": rows[len(picked) :],
    }
    page = templates_in(Path(__file__).parent).get_template("review.html")
    return page.render(data=data, command=command("review", folder.absolute(), "--done", file))


def _shortcuts(names: Sequence[str]) -> dict[str, str]:
    """Each key that answers at once, with its class's number. None is the first letter of a longer name."""
    keys: Sequence[str] = ()
    if len(names) == 2:
        keys = "ny"
    elif all(len(name) == 1 for name in names) and len({name.lower() for name in names}) == len(names):
        keys = [name.lower() for name in names]
    elif len(names) <= len(_DIGITS) and not any(name[0] in _DIGITS for name in names):
        keys = _DIGITS[: len(names)]
    return {key: str(label) for label, key in enumerate(keys)}


def _keys(subject: Subject, places: np.ndarray) -> list[str]:
    """What the browser stores each answer under: the question, and the row's content.

    Equal rows are told apart by their numbers."""
    contents, numbers = subject.rows.keys(places=places), subject.first.rows[places]
    repeats = pd.Series(contents).duplicated(keep=False)
    return [
        f"{subject.question} {content:x}" + (f" {number}" if is_repeated else "")
        for content, number, is_repeated in zip(contents.tolist(), numbers, repeats, strict=True)
    ]


def _lines_of(frame: pd.DataFrame) -> list[str]:
    """The header and each row as CSV. The page adds a label to each, and so needs no rules of its own."""
    # Quotation marks come in pairs, and a line break between a pair belongs to its cell.
    return re.findall(r'((?:"[^"]*"|[^"\n]+)*+)\n', frame_as_csv(frame))
