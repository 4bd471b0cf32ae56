"""Other models' predicted classes, where there are more than two."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.wording import quoted
from rollbench.model.audit.scored import refuse_as_models
from rollbench.model.review.sampling.claims import Claims
from rollbench.model.review.sampling.question import Question
from rollbench.tables.columns import targets
from rollbench.tables.reading.cells import Column, fold_value, matching

#: So many rows show what kind of column it is.
FIRST_ROWS = 200
#: A column with more ways of writing its cells holds no classes, and is not read any further.
_MOST_SPELLINGS = 1000
#: A model's classes go against the labels if they agree so many standard errors less often than by chance.
_CLEARLY = 3
_IF_SCORES = "If it holds scores, say from which --threshold it flags a row, and which class is --positive."


@dataclass(frozen=True)
class Classed:
    names: list[str]
    #: Int8 places among the classes: (models, rows), and the labels, with -1 for a row that has none.
    predicted: np.ndarray
    labels: np.ndarray

    @classmethod
    def read(cls, columns: Sequence[Column], target: Column | None) -> tuple["Classed", list[str]]:
        """With the classes: all that the labels or any model name."""
        refuse_as_models(len(columns))
        everything = [target, *columns] if target else list(columns)
        spellings: dict[str, str] = {}
        for column in everything:
            if len(column.distinct) > _MOST_SPELLINGS or len(column.levels[1]) > targets.MOST_CLASSES:
                raise UserError(
                    f"{column.name!r} has {len(column.distinct):,} values, and an audit takes at most "
                    f"{targets.MOST_CLASSES} classes. {_IF_SCORES}"
                )
            _refuse_other_names(column, everything[0])
            spellings = {fold_value(level): level for level in column.levels[1]} | spellings
        written = list(spellings.values())
        if len(written) > targets.MOST_CLASSES:
            raise UserError(
                f"Together, {quoted(column.name for column in everything)} name {len(written)} classes, and "
                f"an audit takes at most {targets.MOST_CLASSES}. Merge the rare ones."
            )
        classes = [written[place] for place in targets.in_order(written)]
        predicted = np.array([places_among(classes, column) for column in columns])
        for column, own in zip(columns, predicted, strict=True):
            if (own < 0).any():
                column.refuse(own < 0, "is no class, and every row needs one. Mend or delete the row.")
        labels = places_among(classes, target) if target else np.full_like(predicted[0], -1)
        classed = cls([column.name for column in columns], predicted, labels)
        classed._refuse_other_numbering()
        return classed, classes

    @property
    def claims(self) -> Claims:
        count = max(self.predicted.max(), self.labels.max()) + 1
        return Claims(self.labels, np.full_like(self.labels, -1), self.predicted, int(count))

    def as_one(self) -> Question:
        return self.claims.question(np.arange(len(self.labels)))

    def _refuse_other_numbering(self) -> None:
        if not len(rows := np.flatnonzero(self.labels >= 0)):
            return
        labels = self.labels[rows]
        for name, own in zip(self.names, self.predicted[:, rows], strict=True):
            shares = (np.bincount(each, minlength=targets.MOST_CLASSES) / len(rows) for each in (labels, own))
            by_chance, agreement = np.vdot(*shares), np.mean(own == labels)
            if agreement < by_chance - _CLEARLY * np.sqrt(by_chance * (1 - by_chance) / len(rows)):
                raise UserError(
                    f"{name!r} agrees with {agreement:.0%} of the labels, where guessing would agree with "
                    f"{by_chance:.0%}. Does it number or name the classes otherwise?"
                )


def has_many_classes(columns: Sequence[Column], target: Column | None) -> bool:
    """For a table of which no positive class and no threshold is given. Its labels decide, if it has any."""
    if target:
        return len(target.distinct) > _MOST_SPELLINGS or len(target.levels[1]) > 2
    starts = (replace(column, cells=column.cells[:FIRST_ROWS]) for column in columns)
    if any(matching(start.folded, r"^[-+]?\d*[.,]\d*[1-9]").any() for start in starts):
        return False
    if any(len(column.distinct) > _MOST_SPELLINGS for column in columns):
        return False
    return any(len(column.levels[1]) > 2 for column in columns)


def places_among(classes: Sequence[str], column: Column) -> np.ndarray:
    """-1 for an empty cell."""
    places, (codes, levels) = {fold_value(name): place for place, name in enumerate(classes)}, column.levels
    return np.array([*(places[fold_value(level)] for level in levels), -1], np.int8)[codes]


def _refuse_other_names(column: Column, first: Column) -> None:
    (codes, levels), known = column.levels, set(map(fold_value, first.levels[1]))
    is_known = np.array([*(fold_value(level) in known for level in levels), True])
    if known and is_known[codes].mean() < 0.5:
        raise UserError(
            f"{column.name!r} holds {quoted(levels, limit=3)}, but the classes of {first.name!r} are "
            f"{quoted(first.levels[1], limit=3)}. Both must name the classes alike. {_IF_SCORES}"
        )
