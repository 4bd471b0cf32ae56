"""A cell may hold several labels, as in cold#late. It then counts for each of them."""

import re
from collections.abc import Sequence

from rollbench.tables.reading.cells import fold_value

_JOINER = re.compile(r"[#|;,]")
#: These also stand inside one label's name, as in N/A or "not late".
_POSSIBLE_JOINER = re.compile(r"[/+&\s]+")
_NUMBER = re.compile(r"[-+]?\d+([.,]\d+)?")
#: As pandas writes a list into a CSV file.
_LIST = re.compile(r"\[(.*)\]|\{(.*)\}")


def labels_within(values: Sequence[str]) -> list[frozenset[str]]:
    """For each of a column's values, the labels in it, folded."""
    folded = [fold_value(value) for value in values]
    if all(map(_NUMBER.fullmatch, folded)):  # Among numbers, a comma is a decimal mark.
        return [frozenset([value]) for value in folded]
    split = [_split(value) for value in folded]
    alone = {label for labels in split if len(labels) == 1 for label in labels}

    def further(label: str) -> set[str]:
        parts = set(_POSSIBLE_JOINER.split(label))
        return parts if parts <= alone else {label}

    return [frozenset().union(*map(further, labels)) for labels in split]


def _split(value: str) -> set[str]:
    inner = (listed[1] or listed[2] or "") if (listed := _LIST.fullmatch(value)) else value
    return {fold_value(part.strip(' "')) for part in _JOINER.split(inner)} - {""} or {value}


def holding(label: str, values: Sequence[str]) -> list[bool]:
    """Which of a column's values are this label, or have it beside others."""
    wanted, *held = labels_within([label, *values])
    return [wanted <= labels for labels in held]
