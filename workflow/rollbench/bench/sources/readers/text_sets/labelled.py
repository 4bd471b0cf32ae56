"""What a reader of a text set gives, and the two ways in which its wrong labels come about."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

#: In place of a label: the rater gave none, or the row has no reference.
NONE = -1


class Labels(NamedTuple):
    """Of one task, as int8."""

    #: What the rules or the one rater said.
    given: np.ndarray
    reference: np.ndarray


class Labelled(NamedTuple):
    #: No two are equal.
    texts: list[str]
    tasks: dict[str, Labels]
    #: Where the set has any: the conversation of each text.
    conversations: list[str] | None = None


def first_of_each(texts: Iterable[Hashable]) -> list[int]:
    """The rows that repeat no earlier one."""
    firsts: dict[Hashable, int] = {}
    for row, text in enumerate(texts):
        firsts.setdefault(text, row)
    return list(firsts.values())


def by_class(
    texts: Sequence[str], given: Sequence[str], reference: Sequence[str], classes: Iterable[str]
) -> Labelled:
    """Each class against the rest."""
    rows = first_of_each(texts)
    said, true = np.array(given)[rows], np.array(reference)[rows]
    tasks = {name: Labels((said == name).astype(np.int8), (true == name).astype(np.int8)) for name in classes}
    return Labelled([texts[row] for row in rows], tasks)


def by_rules(text: str, rules: Sequence[tuple[str, re.Pattern[str]]]) -> str:
    """The class for which the most rules fire. It is empty if none does, or on a tie."""
    lowered = text.lower()
    leading = Counter(name for name, pattern in rules if pattern.search(lowered)).most_common(2)
    is_tie = len(leading) == 2 and leading[0][1] == leading[1][1]
    return leading[0][0] if leading and not is_tie else ""


def draw_raters(rated: np.ndarray) -> np.ndarray:
    """For each text, one of the raters that a mask of (texts, raters) allows. The draw is seeded."""
    return np.where(rated, np.random.default_rng(0).random(rated.shape), -1).argmax(1)


def by_rater(votes: np.ndarray, drawn: np.ndarray) -> Labels:
    """The drawn rater's vote, and the strict majority of at least two others. `votes` is (texts, raters)."""
    given = votes[np.arange(len(votes)), drawn]
    others = np.where(np.arange(votes.shape[1]) == drawn[:, None], NONE, votes)
    yes, no = (others == 1).sum(1), (others == 0).sum(1)
    has_reference = (yes != no) & (yes + no >= 2) & (given != NONE)
    return Labels((given == 1).astype(np.int8), np.where(has_reference, yes > no, NONE).astype(np.int8))


def by_raters(texts: list[str], votes: dict[str, np.ndarray]) -> Labelled:
    """One rater of each text answers all its tasks."""
    drawn = draw_raters(np.any([own != NONE for own in votes.values()], axis=0))
    return Labelled(texts, {task: by_rater(own, drawn) for task, own in votes.items()})
