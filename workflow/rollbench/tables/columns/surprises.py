"""What new rows have that training had not, where that may spoil their scores."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rollbench.base.wording import quoted
from rollbench.tables.columns.column_features import Categories, Feature, Quantity
from rollbench.tables.reading.cells import Column, fold
from rollbench.tables.reading.sheet import Notify

#: Categories to us, and missing values to pandas' readers.
_LOST_BY_PANDAS = {"none", "#na", "-nan"}
#: A column that training never lacked may still be empty this often.
_LEAST_EMPTY_SHARE = 0.1
#: An empty column is told of if it would come about by chance less often than this.
_UNLIKELY = 0.005


@dataclass
class Surprises:
    """For one table, which may come in chunks. Each column is told of once."""

    notify: Notify
    told: set[str] = field(default_factory=set)
    filled: set[str] = field(default_factory=set)

    def _tell(self, feature: Feature, sentence: str) -> None:
        if feature.name not in self.told:
            self.notify(sentence)
            self.told.add(feature.name)

    def see_values(self, feature: Feature, values: np.ndarray) -> None:
        if not np.isnan(values).all():
            self.filled.add(feature.name)
        if isinstance(feature, Quantity) and feature.is_strange(values):
            self._tell(
                feature,
                f"Has the unit of {feature.name!r} changed? In training it held {feature.span()}.",
            )

    def see_cells(self, feature: Feature, column: Column) -> None:
        if column.levels[1]:
            self.filled.add(feature.name)

    def see_categories(self, feature: Categories, column: Column, unseen: list[str]) -> None:
        self.see_cells(feature, column)
        if unseen:
            self._tell(
                feature,
                f"{feature.name!r} has categories that training had not, such as {quoted(unseen[:3])}.",
            )
        lost = [level for level in feature.known if fold(level) in _LOST_BY_PANDAS]
        if lost and column.cells.null_count and lost[0] not in column.levels[1]:
            self._tell(
                feature,
                f"{feature.name!r} has missing values, and in training had the category {lost[0]!r}, which "
                'pandas reads as missing. To keep it, read with keep_default_na=False, na_values=[""].',
            )

    def tell_of_empty(self, features: Sequence[Feature], rows: int) -> None:
        """After the last chunk."""
        empty = [
            feature.name
            for feature in features
            if feature.name not in self.filled
            and max(feature.empty_share, _LEAST_EMPTY_SHARE) ** rows < _UNLIKELY
        ]
        if empty:
            self.notify(f"Empty in every row, unlike in training: {quoted(empty)}. The scores may be poor.")
