"""From a table of other models' scores to what an audit keeps of it."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.files import fingerprint
from rollbench.base.settings import Text
from rollbench.base.wording import quoted
from rollbench.model.audit.scored import Scored
from rollbench.model.audit.stored import About, Audited
from rollbench.tables.columns.image_column import finds_images, names_images
from rollbench.tables.columns.parsing import Reading, parse
from rollbench.tables.columns.roles import read_labels, read_trusted
from rollbench.tables.columns.styles import Styles
from rollbench.tables.reading.cells import Column, fold_value
from rollbench.tables.reading.formats import read_whole
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Notify, Request, Sheet

#: So many rows show what kind of column it is.
_FIRST_ROWS = 200


class AuditOptions(FileOptions):
    score: list[Text] = []
    threshold: list[float] = []
    target: Text | None = None
    positive: Text | None = None
    id: Text | None = None
    ignore: list[Text] = []


def read_cells(path: Path, options: AuditOptions, notify: Notify) -> Sheet:
    if not path.exists():
        raise UserError(f"There is no file {path}.")
    if path.is_dir():
        raise UserError(f"--score names a column of a table, and {path} is a folder.")
    return read_whole(path, Request(path.name, options, options.score, notify, whole=True))


def audited(sheet: Sheet, options: AuditOptions, mode: int, notify: Notify) -> Audited:
    if not len(sheet.places):
        raise UserError(f"{sheet.origin} has no rows below its header.")
    named = [*options.score, *filter(None, (options.target, options.id))]
    roles = [sheet.find_one(name) for name in named]
    if repeated := [name for name, index in zip(named, roles, strict=True) if roles.count(index) > 1]:
        raise UserError(f"The column {repeated[0]!r} is named twice among --score, --target and --id.")
    columns = [sheet.column(index) for index in roles[: len(options.score)]]
    numbers = _numbers(columns, options, notify)
    in_words = [column for column in columns if column.name not in numbers]
    labels, names, classes = _labels(sheet, options, in_words, notify)
    scores = {
        column.name: numbers[column.name] if column.name in numbers else _decisions(column, names, classes)
        for column in columns
    }
    scored = Scored.checked(scores, _thresholds(options.threshold, columns, in_words), labels)

    id_index = roles.pop() if options.id else None
    hidden = {*roles, *(index for name in options.ignore for index in sheet.find(name) if index != id_index)}
    shown = [index for index in range(len(sheet.names)) if index not in hidden]
    cells = Sheet(
        sheet.origin,
        [sheet.names[index] for index in shown],
        [sheet.cells[index] for index in shown],
        np.arange(len(labels)),
        folder=sheet.folder.absolute(),
    )
    digest = hashlib.sha256(scored.scores.data).hexdigest()
    about = About(
        title=sheet.origin,
        label_names=(names[0], names[1]),
        classes=classes,
        question=fingerprint([digest, *names]),
        id_column=None if id_index is None else sheet.names[id_index],
        images=[name for index, name in enumerate(cells.names) if _holds_images(cells, index)],
        mode=mode,
    )
    return Audited(about, cells, scored, scored.as_one())


def _start(column: Column) -> Column:
    return replace(column, cells=column.cells[:_FIRST_ROWS])


def _numbers(columns: list[Column], options: AuditOptions, notify: Notify) -> dict[str, np.ndarray]:
    """Of the columns that have more numbers than words."""
    numeric = []
    for column in columns:
        start = parse(_start(column), Reading(kind="number"), options)
        if 2 * start.understood.sum() >= start.present.sum():
            parsed = parse(column, Reading(kind="number"), options)
            if not (is_score := parsed.present & parsed.understood).all():
                column.refuse(~is_score, "is no number, and every row needs a score. Mend or delete the row.")
            parsed.refuse_misfits("")
            numeric.append(parsed)
    settled = Styles(options, notify).settle(numeric)
    return {parsed.column.name: values for parsed, (_, values) in zip(numeric, settled, strict=True)}


def _labels(
    sheet: Sheet, options: AuditOptions, in_words: list[Column], notify: Notify
) -> tuple[np.ndarray, list[str], list[str]]:
    """With the names of the negative and the positive label, and all the classes."""
    if options.target:
        target = sheet.column(sheet.find_one(options.target))
        return *read_labels(target, options.positive, notify), target.levels[1]
    none = np.full(len(sheet.places), -1, np.int8)
    if in_words:
        return none, read_labels(in_words[0], options.positive, notify)[1], in_words[0].levels[1]
    if not options.positive:
        return none, ["no", "yes"], []
    return (
        none,
        ["0" if fold_value(options.positive) == "1" else f"not {options.positive}", options.positive],
        [],
    )


def _decisions(column: Column, names: list[str], classes: list[str]) -> np.ndarray:
    advice = "A column of words must name a class in every row."
    decisions = read_trusted(column, names, classes, lambda note: None, advice)
    if (decisions < 0).any():
        column.refuse(decisions < 0, f"is no decision. {advice}")
    return decisions.astype(float)


def _thresholds(given: list[float], columns: list[Column], in_words: list[Column]) -> list[float]:
    """A column of words needs none."""
    numeric = len(columns) - len(in_words)
    if not (given and in_words):
        return given
    if len(given) not in (min(numeric, 1), numeric):
        words = quoted(column.name for column in in_words)
        raise UserError(f"Give --threshold only for the columns of numbers, and none for {words}.")
    own = iter(given * numeric)
    return [0.5 if any(column is other for other in in_words) else next(own) for column in columns]


def _holds_images(sheet: Sheet, index: int) -> bool:
    start = _start(sheet.column(index))
    return not start.holds_lists and names_images(start) and finds_images(start, sheet.folder)
