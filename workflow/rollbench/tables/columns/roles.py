"""The columns that are no features: the target, trusted labels, groups, times and names of rows."""

import re
from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd

from rollbench.base.errors import UserError
from rollbench.base.wording import counted, quoted
from rollbench.tables.columns import targets
from rollbench.tables.columns.column_features import Quantity
from rollbench.tables.columns.joined_labels import holding
from rollbench.tables.columns.kinds import guess
from rollbench.tables.columns.styles import Styles
from rollbench.tables.columns.targets import SPLITS
from rollbench.tables.reading.cells import MISSING, Column, fold, fold_value, is_numeric, tidy
from rollbench.tables.reading.options import Kind, LabelType, TableOptions
from rollbench.tables.reading.sheet import Notify

_LONGEST_ID = 256
_AFFIRMATIVE = {"1", "true", "yes", "y", "positive", "pos"}
# YAML turns yes into true, and an export may turn true into 1.
_SYNONYMS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
_PLAIN_NUMBER = re.compile(r"[-+]?[0-9]{1,18}(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?")


def read_labels(
    column: Column, positive: str | None, notify: Notify, is_category: bool = False
) -> tuple[np.ndarray, list[str]]:
    """Each row's place among the classes, or -1 if it has no label; and the classes as they are written.

    Of two classes, the negative one comes first. `is_category` says that every value is one class.
    """
    codes, levels = column.levels
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    subject = f"The target {column.name!r}"
    if len(levels) < 2:
        holds = f"has only one value, {levels[0]!r}" if levels else "is empty"
        blanks = " Empty cells count as unlabelled, not as negatives." if levels and (codes < 0).any() else ""
        raise UserError(f"{subject} {holds}. It needs two values.{blanks}")
    _tell_of_merged_spellings(column, notify)
    if len(levels) > 2 and positive is None:
        if not is_category:
            targets.refuse_unless_classes(column.name, levels, counts)
        return _read_classes(column, subject, counts, notify)

    chosen, reason = _choose_positive(subject, levels, counts, positive)
    is_positive = _positives_among(levels, chosen)
    others = list(compress(levels, ~is_positive))
    joined = [level for level in compress(levels, is_positive) if level != chosen]
    names = [others[0] if len(others) == 1 else f"not {chosen}", chosen]
    sizes = (counts[~is_positive].sum(), counts[is_positive].sum())
    check_sizes(subject, names, np.array(sizes))
    notify(
        f"The positive value of {column.name!r} is {chosen!r}{reason}: "
        f"{sizes[1]:,} of {counts.sum():,} rows ({sizes[1] / counts.sum():.1%})."
        + (f" That includes the rows that have it beside others: {quoted(joined)}." if joined else "")
        + (f" All others count as negative: {quoted(others, limit=8)}." if len(others) > 1 else "")
    )
    return np.where(codes < 0, -1, is_positive[codes]).astype(np.int8), names


def _read_classes(
    column: Column, subject: str, counts: np.ndarray, notify: Notify
) -> tuple[np.ndarray, list[str]]:
    codes, levels = column.levels
    if (counts >= SPLITS).sum() == 2:  # The others are most likely slips in a column of two classes.
        ranked = np.argsort(-counts, kind="stable")
        raise UserError(
            f"{subject} has {len(levels):,} values: "
            f"{quoted((levels[code] for code in ranked), limit=5)}. Only two have enough rows to learn from. "
            f"The rarest is {quoted([levels[ranked[-1]]])} "
            f"({column.where(int((codes == ranked[-1]).argmax()))}). "
            "Pick one against the rest with --positive, or correct the labels."
        )
    check_sizes(subject, levels, counts)
    order = targets.in_order(levels)
    names = [levels[code] for code in order]
    notify(
        f"{column.name!r} has {len(names)} classes, of {counts.min():,} to {counts.max():,} rows: "
        f"{quoted(names, limit=10)}. To find one against the rest, name it with --positive."
    )
    return np.append(np.argsort(order), -1)[codes].astype(np.int8), names


def _tell_of_merged_spellings(column: Column, notify: Notify) -> None:
    """They may be slips, or classes such as the letters a and A, or the codes 01 and 1."""
    spellings: dict[str, dict[str, None]] = {}
    for cell in map(tidy, column.distinct.to_pylist()):
        if (value := fold_value(cell)) not in MISSING:
            spellings.setdefault(value, {})[cell] = None
    if merged := [list(own) for own in spellings.values() if len(own) > 1]:
        notify(
            f"These spellings count as one class: {'; '.join(map(quoted, merged[:3]))}"
            f"{' and so on' if merged[3:] else ''}. To keep such classes apart, give them other names."
        )


def check_sizes(subject: str, names: Sequence[str], sizes: np.ndarray) -> None:
    if len(names) > 2:
        targets.check_sizes(subject, names, sizes)
    elif sizes[label := int(sizes[1] < SPLITS)] < SPLITS:
        raise UserError(
            f"{subject} has too few {('negative', 'positive')[label]}s to split: "
            f"{counted(sizes[label], 'row')} of {names[label]!r}. "
            f"Training, validation and test need at least {SPLITS} between them."
        )


def _positives_among(levels: Sequence[str], positive: str) -> np.ndarray:
    """Two values are two classes, even where one is "fraud" and the other "fraud, cleared"."""
    if positive in levels and len(levels) == 2:
        return np.array([level == positive for level in levels])
    return np.array(holding(positive, levels), dtype=bool)


def type_of_labels(column: Column, names: Sequence[str], typed: bool) -> LabelType:
    """What pandas would make of the target. In a `typed` file, a text of digits stays a text."""
    if set(map(fold, names)) == {"true", "false"}:
        return "boolean"
    if typed and not is_numeric(column.cells.type):
        return "text"
    if not all(map(_PLAIN_NUMBER.fullmatch, names)):
        return "text"
    # As numbers, the sections 1.1 and 1.10 would be one class.
    return "number" if len(set(typed_labels(names, "number"))) == len(names) else "text"


def typed_labels(names: Sequence[str], label_type: LabelType) -> np.ndarray:
    if label_type == "boolean":
        return np.array([fold(name) == "true" for name in names])
    written = np.array(names, dtype=object)
    return pd.to_numeric(written) if label_type == "number" else written


def find_label(wanted: str, levels: list[str]) -> int | None:
    """The very spelling comes first, since a `Classifier` may have both "a" and "A" as classes."""
    if wanted in levels:
        return levels.index(wanted)
    for synonyms in ({}, _SYNONYMS):
        key, *keys = (synonyms.get(text, text) for text in map(fold_value, (wanted, *levels)))
        if key in keys:
            return keys.index(key)
    return None


def is_affirmative(label: str) -> bool:
    return fold_value(label) in _AFFIRMATIVE


def _choose_positive(
    subject: str, levels: list[str], counts: np.ndarray, given: str | None
) -> tuple[str, str]:
    if given is not None:
        if (code := find_label(given, levels)) is not None:
            return levels[code], ""
        if any(holding(given, levels)):
            return given, ""
        raise UserError(
            f"{subject} has no value {given!r}. Its values are {quoted(levels, limit=8)}. "
            "Give one of them as --positive."
        )
    if counts[0] != counts[1]:
        return levels[counts.argmin()], ", the rarer one"
    affirmative = [code for code, level in enumerate(levels) if is_affirmative(level)]
    if len(affirmative) == 1:
        return levels[affirmative[0]], ", as neither is rarer"
    raise UserError(
        f"{subject} has as many rows of {levels[0]!r} as of {levels[1]!r}. "
        "Say which is the positive value with --positive."
    )


def read_trusted(
    column: Column,
    names: list[str],
    classes: list[str],
    notify: Notify,
    advice: str = "Leave the cell empty where a label is not checked.",
) -> np.ndarray:
    """Each row's place among `names`, or -1 for an unchecked row. `classes` are the target's values."""
    codes, levels = column.levels
    spellings, places = list(names), list(range(len(names)))
    if len(names) == 2:
        spellings, places = spellings + classes, places + _positives_among(classes, names[1]).tolist()
    found = [find_label(level, spellings) for level in levels]
    if None in found:
        is_none = f"neither {names[0]!r} nor {names[1]!r}" if len(names) == 2 else f"none of {quoted(names)}"
        column.refuse(codes == found.index(None), f"is {is_none}. {advice}")
    trusted = np.array([*(places[place or 0] for place in found), -1], dtype=np.int8)[codes]
    positives = f", of which {(trusted == 1).sum():,} positive" if len(names) == 2 else ""
    notify(f"Trusted in {column.name!r}: {(codes >= 0).sum():,}{positives}.")
    return trusted


def read_ids(column: Column) -> np.ndarray:
    """The cells as they are written, so that 007 stays 007."""
    written = column.distinct.to_pylist()
    if (too_long := np.array([len(cell) > _LONGEST_ID for cell in written])).any():
        column.refuse(too_long[column.codes], f"is too long for --id, which takes {_LONGEST_ID} characters.")
    return np.array(written, dtype=str)[column.codes]


def read_times(column: Column, options: TableOptions, kind: Kind | None, notify: Notify) -> np.ndarray:
    if not (parsed := guess(column, options, kind)):
        holds = quoted(column.levels[1], limit=3) or "nothing"
        raise UserError(f"--time needs dates, times or numbers, but {column.name!r} holds {holds}.")
    if not parsed.present.all():
        column.refuse(~parsed.present, "is no time, which --time needs for every labelled row.")
    ((reading, times),) = Styles(options, notify).settle([parsed])
    if times.min() == times.max():
        raise UserError(f"--time cannot order the rows, as {column.name!r} is the same in all of them.")
    span = Quantity(name=column.name, reading=reading, low=times.min(), high=times.max()).span()
    notify(f"The rows are ordered by {column.name!r}: {span}.")
    return times


def read_groups(column: Column, labels: np.ndarray, notify: Notify) -> np.ndarray:
    """A number for each row's group."""
    groups, levels = column.levels[0].copy(), column.levels[1]
    alone = groups < 0
    groups[alone] = len(levels) + np.arange(alone.sum())
    # One class of many may lie in few groups. Its own figures then show what that costs.
    parts = (
        {"positives": labels == 1, "negatives": labels == 0} if labels.max() < 2 else {"rows": labels >= 0}
    )
    for role, are_meant in parts.items():
        if (count := len(np.unique(groups[are_meant]))) < SPLITS:
            raise UserError(
                f"The {role} lie in {counted(count, 'group')} of {column.name!r}, too few to split. "
                f"Training, validation and test need at least {SPLITS} between them."
            )
    notify(f"No split cuts any of the {counted(len(levels), 'group')} of {column.name!r}.")
    if alone.any():
        notify(f"Without a group, and so each on its own: {counted(alone.sum(), 'row')}.")
    return groups.astype(np.int64)
