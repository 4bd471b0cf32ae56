"""From a table of other models' scores to what an audit keeps of it."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.files import fingerprint
from rollbench.base.settings import Text
from rollbench.base.wording import quoted
from rollbench.model.audit.classed import FIRST_ROWS, Classed, has_many_classes
from rollbench.model.audit.scored import Scored
from rollbench.model.audit.stored import About, Audited
from rollbench.tables.columns.image_column import finds_images, names_images
from rollbench.tables.columns.parsing import Reading, parse
from rollbench.tables.columns.roles import read_labels, read_trusted
from rollbench.tables.columns.styles import Styles
from rollbench.tables.columns.targets import MOST_CLASSES
from rollbench.tables.reading.cells import Column, fold_value
from rollbench.tables.reading.formats import read_whole
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Notify, Request, Sheet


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
    target = sheet.column(roles[len(columns)]) if options.target else None
    scored: Scored | Classed
    if not (options.positive or options.threshold) and has_many_classes(columns, target):
        scored, names = Classed.read(columns, target)
        classes, digest = names, hashlib.sha256(scored.predicted.data).hexdigest()
    else:
        scored, names, classes = _scored(columns, target, options, notify)
        digest = hashlib.sha256(scored.scores.data).hexdigest()

    id_index = roles.pop() if options.id else None
    hidden = {*roles, *(index for name in options.ignore for index in sheet.find(name) if index != id_index)}
    shown = [index for index in range(len(sheet.names)) if index not in hidden]
    cells = Sheet(
        sheet.origin,
        [sheet.names[index] for index in shown],
        [sheet.cells[index] for index in shown],
        np.arange(len(sheet.places)),
        folder=sheet.folder.absolute(),
    )
    about = About(
        title=sheet.origin,
        label_names=tuple(names),
        classes=classes,
        question=fingerprint([digest, *names]),
        id_column=None if id_index is None else sheet.names[id_index],
        images=[name for index, name in enumerate(cells.names) if _holds_images(cells, index)],
        mode=mode,
    )
    return Audited(about, cells, scored, scored.as_one())


def _scored(
    columns: list[Column], target: Column | None, options: AuditOptions, notify: Notify
) -> tuple[Scored, list[str], list[str]]:
    """With the names of the negative and the positive label, and all the classes."""
    may_be_scores = [
        column for column in columns if options.threshold or not _numbers_classes(column, target)
    ]
    numbers = _numbers(may_be_scores, options, notify)
    in_words = [column for column in columns if column.name not in numbers]
    none = np.full(len(columns[0].cells), -1, np.int8)
    if named_by := target or next(iter(in_words), None):
        if not options.positive and len(named_by.levels[1]) > 2:
            raise UserError(
                f"{named_by.name!r} has {len(named_by.levels[1]):,} values. Say with --positive which one "
                "a high score stands for. Or give only columns of predicted classes, and no --threshold."
            )
        (labels, names), classes = read_labels(named_by, options.positive, notify), named_by.levels[1]
    elif options.positive:
        negative = "0" if fold_value(options.positive) == "1" else f"not {options.positive}"
        labels, names, classes = none, [negative, options.positive], []
    else:
        labels, names, classes = none, ["no", "yes"], []
    scores = {
        column.name: numbers[column.name] if column.name in numbers else _decisions(column, names, classes)
        for column in columns
    }
    thresholds = _thresholds(options.threshold, columns, in_words)
    return Scored.checked(scores, thresholds, labels if target else none), names, classes


def _numbers_classes(column: Column, target: Column | None) -> bool:
    """Whether it holds the target's own classes, of which there are more than two."""
    if not (target and 2 < len(target.levels[1]) <= MOST_CLASSES):
        return False
    classes = set(map(fold_value, target.levels[1]))
    own = (set(map(fold_value, part.levels[1])) for part in (_start(column), column))
    return all(values <= classes for values in own) and len(column.levels[1]) > 2


def _start(column: Column) -> Column:
    return replace(column, cells=column.cells[:FIRST_ROWS])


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
