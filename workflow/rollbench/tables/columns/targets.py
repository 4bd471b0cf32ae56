"""A target of more than two values: whether they are classes, and which have the rows to be learnt."""

import re
import shlex
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.wording import counted, quoted
from rollbench.tables.columns.joined_labels import labels_within
from rollbench.tables.reading.cells import fold_value

#: Training, validation and test each need a row of each class.
SPLITS = 3
MOST_CLASSES = 100
#: So many numbers may be the steps of a scale, such as half stars.
_FEW_NUMBERS = 11
#: Whole numbers that lie close together, and do not count from 0 or 1, are ages or the like from so many on.
_LONG_RUN = 20
#: A measurement has a thin tail: more than this share of its values are too rare to learn.
_THIN = 0.2
_AMOUNT = re.compile(r"[$€£]? ?([-+]?\d+(?:[.,]\d+)?(?:e[-+]?\d+)?) ?(?:%|[^\W\d]{1,3}|[$€£])?")


def are_learnable(sizes: np.ndarray) -> np.ndarray:
    """Which classes have enough rows. The two largest are always tried."""
    return sizes >= min(SPLITS, np.sort(sizes)[-2])


def in_order(levels: Sequence[str]) -> list[int]:
    """Their places, by the alphabet, with numbers by their size."""
    amounts = _amounts(levels)
    padded = [re.sub(r"\d+", lambda digits: digits[0].zfill(20), fold_value(level)) for level in levels]
    return np.lexsort((np.array(padded), np.zeros(len(levels)) if amounts is None else amounts)).tolist()


def _amounts(levels: Sequence[str]) -> np.ndarray | None:
    found = [_AMOUNT.fullmatch(fold_value(level)) for level in levels]
    return np.array([float(each[1].replace(",", ".")) for each in found if each]) if all(found) else None


def is_measurement(levels: Sequence[str], sizes: np.ndarray) -> bool:
    if len(levels) <= _FEW_NUMBERS or (amounts := _amounts(levels)) is None:
        return False
    span, is_from_start = np.ptp(amounts) + 1, amounts.min() in (0, 1)
    if (amounts % 1).any():
        return True
    if is_from_start and span == len(levels):  # Classes are often numbered so.
        return False
    is_run = not is_from_start and _LONG_RUN < len(levels) > span / 2
    return bool(is_run or (sizes < SPLITS).mean() > _THIN)


def joined_among(levels: Sequence[str]) -> list[str]:
    """The values that join labels which all occur elsewhere too. Any other is the name of one class."""
    within = labels_within(levels)
    uses = Counter(label for labels in within for label in labels)
    pairs = zip(levels, within, strict=True)
    return [level for level, labels in pairs if len(labels) > 1 and all(uses[each] > 1 for each in labels)]


def refuse_unless_classes(name: str, levels: Sequence[str], sizes: np.ndarray) -> None:
    """For values that nobody has said to be classes."""
    insist = f"If each value is a class, say so with --kind {shlex.quote(f'{name}=category')}."
    if is_measurement(levels, sizes):
        order = in_order(levels)
        raise UserError(
            f"The target {name!r} looks like a measurement: it has {len(levels):,} numbers, from "
            f"{levels[order[0]]} to {levels[order[-1]]}. roll-bench predicts classes, so cut it into a few "
            f"ranges first. {insist if len(levels) <= MOST_CLASSES else ''}".rstrip()
        )
    if joined := joined_among(levels):
        raise UserError(
            f"The target {name!r} has several labels in one cell, as in {quoted(joined, limit=3)}. Pick one "
            f"label with --positive, or fit them all as docs/many-classes.md shows. {insist}"
        )


def check_sizes(subject: str, names: Sequence[str], sizes: np.ndarray) -> None:
    if len(names) > MOST_CLASSES:
        commonest = quoted((names[place] for place in np.argsort(-sizes, kind="stable")), limit=3)
        raise UserError(
            f"{subject} has {len(names):,} values, such as {commonest}, and at most {MOST_CLASSES} classes "
            "can be learnt. Merge the rare ones, or pick one against the rest with --positive."
        )
    if sizes[sizes >= SPLITS].sum() < sizes.sum() / 2:
        raise UserError(
            f"{subject} has {len(names):,} values in {counted(sizes.sum(), 'row')}. Most rows are of a class "
            f"that has fewer than the {SPLITS} rows that training, validation and test need between them."
        )


def on_small_classes(names: Sequence[str], sizes: np.ndarray, few: int) -> list[str]:
    """Warnings that name the classes of too few rows, and say what is done about them."""

    def named(are_meant: np.ndarray) -> str:
        places = np.flatnonzero(are_meant).tolist()
        return ", ".join(f"{quoted([names[place]])} ({counted(sizes[place], 'row')})" for place in places)

    warnings = []
    if tiny := named(sizes < SPLITS):
        warnings.append(
            f"Too few rows to learn from: {tiny}. Such a class is never predicted, and macro F1 leaves it "
            "out. Its rows come first among the suspects, in case the label is misspelt."
        )
    if small := named((sizes >= SPLITS) & (sizes < few)):
        warnings.append(f"These classes are learnt, but their own figures say little: {small}.")
    return warnings
