"""The target column and the group column."""

import numpy as np

from rollbench.tables.sheet import Column, Sheet, counted, fold_value, listed
from rollbench.errors import UserError

#: Training, validation and test each need a row of each class.
_SPLITS = 3
_AFFIRMATIVE = {"1", "true", "yes", "y", "positive", "pos"}
# YAML turns yes into true, and an export may turn true into 1.
_SYNONYMS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def read_labels(sheet: Sheet, column: Column, positive: str | None) -> tuple[np.ndarray, list[str]]:
    """1, 0, or -1 for a row without a label; and notes."""
    codes, levels = column.levels()
    counts = np.bincount(codes[codes >= 0], minlength=len(levels))
    subject = f"The target {column.name!r}"
    if len(levels) < 2:
        holds = f"has only one value, {levels[0]!r}" if levels else "is empty"
        blanks = " Empty cells count as unlabelled, not as negatives." if levels and (codes < 0).any() else ""
        raise UserError(f"{subject} {holds}. It needs two values.{blanks}")
    if len(levels) > 2:
        ranked = np.argsort(-counts, kind="stable")
        raise UserError(
            f"{subject} has {len(levels):,} values, and needs exactly two: "
            f"{listed((levels[code] for code in ranked), limit=5)}. "
            f"The rarest is {listed([levels[ranked[-1]]])} "
            f"({sheet.where((codes == ranked[-1]).argmax())}). Correct the labels, or merge them into two."
        )

    chosen, reason = _choose_positive(subject, levels, counts, positive)
    for code, role in ((chosen, "positive"), (1 - chosen, "negative")):
        if counts[code] < _SPLITS:
            raise UserError(
                f"{subject} has too few {role}s to split: {counted(counts[code], 'row')} of "
                f"{levels[code]!r}. Training, validation and test need at least {_SPLITS} between them."
            )
    notes = [
        f"The positive value of {column.name!r} is {levels[chosen]!r}{reason}: "
        f"{counts[chosen]:,} of {counts.sum():,} rows ({counts[chosen] / counts.sum():.1%})."
    ]
    if (unlabelled := codes < 0).any():
        notes.append(
            f"Left out for want of a label: {counted(unlabelled.sum(), 'row')}, "
            f"from {sheet.place_word} {sheet.places[unlabelled.argmax()]}."
        )
    return np.where(unlabelled, -1, codes == chosen).astype(np.int8), notes


def _choose_positive(
    subject: str, levels: list[str], counts: np.ndarray, given: str | None
) -> tuple[int, str]:
    keys = [fold_value(level) for level in levels]
    if given is not None:
        wanted = fold_value(given)
        for synonyms in ({}, _SYNONYMS):
            for code, key in enumerate(keys):
                if synonyms.get(key, key) == synonyms.get(wanted, wanted):
                    return code, ""
        raise UserError(f"{subject} has no value {given!r}. Its values are {levels[0]!r} and {levels[1]!r}.")
    if counts[0] != counts[1]:
        return int(counts.argmin()), ", the rarer one"
    affirmative = [code for code, key in enumerate(keys) if key in _AFFIRMATIVE]
    if len(affirmative) == 1:
        return affirmative[0], ", as neither is rarer"
    raise UserError(
        f"{subject} has as many rows of {levels[0]!r} as of {levels[1]!r}. Say which is the positive value."
    )


def read_groups(column: Column, labels: np.ndarray) -> tuple[np.ndarray, list[str]]:
    """A number for each row's group, and notes."""
    groups, levels = column.levels()
    alone = groups < 0
    groups[alone] = len(levels) + np.arange(alone.sum())
    for label, role in ((1, "positive"), (0, "negative")):
        if (count := len(np.unique(groups[labels == label]))) < _SPLITS:
            raise UserError(
                f"The {role}s lie in {counted(count, 'group')} of {column.name!r}, too few to split. "
                f"Training, validation and test need at least {_SPLITS} between them."
            )
    notes = [f"No split cuts any of the {counted(len(levels), 'group')} of {column.name!r}."]
    if alone.any():
        notes.append(f"Without a group, and so each on its own: {counted(alone.sum(), 'row')}.")
    return groups.astype(np.int64), notes
