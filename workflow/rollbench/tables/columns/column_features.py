"""What a column becomes: a quantity, an indicator for each category, or the numbers of a vector."""

from typing import TYPE_CHECKING, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.mixed import Inputs, Mixed
from rollbench.base.wording import listed, quoted
from rollbench.tables.columns.cycles import Cycle, cycles_of, names_of, waves
from rollbench.tables.columns.parsing import Parsed, Reading, Stored
from rollbench.tables.columns.scale import SAFE_MAGNITUDE, drawn_in, small_unit, usual_range
from rollbench.tables.columns.styles import IN_WORDS
from rollbench.tables.reading.cells import Column, fold_value, is_numeric, is_vector, matching
from rollbench.tables.reading.header import is_number
from rollbench.tables.reading.numbers import AMBIGUOUS

if TYPE_CHECKING:
    from scipy.sparse import csr_array

#: Float32 keeps seven digits. A column that would spend three of them on its offset is shifted.
_OFFSET_RATIO = 1000
_FEW_LEVELS = 10


class Feature(Stored):
    name: str
    #: Which of the columns of that name it is.
    namesake: int = 0
    #: The share of the training rows in which it had no value.
    empty_share: float = 0.5

    @property
    def sparse_width(self) -> int:
        return 0


def _one_hot(places: np.ndarray, width: int) -> "csr_array":
    """A row whose place is -1 stays empty."""
    from scipy.sparse import csr_array

    known = places >= 0
    starts = np.append(0, known.cumsum()).astype(np.int32)
    ones = np.ones(starts[-1], dtype=np.float32)
    return csr_array((ones, places[known].astype(np.int32), starts), shape=(len(places), width))


class Quantity(Feature):
    form: Literal["quantity"] = "quantity"
    reading: Reading
    low: float
    high: float
    #: The range without the few values that lie far from all others, if some do. Those are drawn in.
    usual: tuple[float, float] | None = None
    #: What counts as 1, if the values lie too close together.
    divisor: float | None = None
    #: Where training had one number and blanks: whether another number counts as filled in too.
    any_number: bool = False
    cycles: list[Cycle] = []
    #: If the numbers may be codes: all of them, in order. Each is then a category too.
    codes: list[float] = []

    @classmethod
    def fit(cls, column: Column, reading: Reading, present: np.ndarray, as_codes: bool) -> "Quantity":
        distinct = np.unique(present)
        usual = usual_range(distinct)
        # A "no" beside a "yes" and blanks is the opposite of filled in.
        is_word = len(distinct) == 1 and reading.truths and not any(map(is_number, column.levels[1]))
        return cls(
            name=column.name,
            reading=reading,
            low=distinct[0],
            high=distinct[-1],
            usual=usual,
            divisor=small_unit(drawn_in(distinct, *usual) if usual else distinct),
            any_number=not is_word,
            cycles=cycles_of(present, reading.kind) if len(distinct) > 1 else [],
            codes=distinct.tolist() if as_codes else [],
        )

    @property
    def names(self) -> list[str]:
        own = self.name if self.low < self.high else f"{self.name} is filled in"
        return [own, *names_of(self.name, self.cycles)]

    @property
    def sparse_width(self) -> int:
        return len(self.codes)

    def describe(self) -> str:
        if self.codes:
            return f"{self.span()}, and as {len(self.codes):,} categories too, as they look like codes"
        if self.cycles:
            return f"{self.span()}, with their place in the {listed(self.cycles)}"
        return self.span()

    def span(self) -> str:
        reading = self.reading
        words = ["yes or no" if reading.truths else f"{reading.kind}s".replace("percents", "per cent")]
        words += [f"in {reading.unit}"] if reading.unit else []
        words += [f"with {IN_WORDS[reading.style]}"] if reading.style and not reading.truths else []
        if reading.kind == "date":
            first, last = (np.datetime64("1899-12-30") + int(days // 1) for days in (self.low, self.high))
            return f"{' '.join(words)}, from {first} to {last}"
        unit = {"time": " days", "duration": " seconds"}.get(reading.kind, "")
        return " ".join(words) + ("" if reading.truths else f", from {self.low:.8g} to {self.high:.8g}{unit}")

    def check_units(self, parsed: Parsed) -> None:
        """45% means 0.45, which a format that knows numbers holds without the sign."""
        if self.reading.stated:
            return
        unit, column = self.reading.unit, parsed.column
        alike = parsed.signs == unit
        if unit != "%" or column.separator is None:
            alike |= parsed.signs == ""
        if not unit:
            alike |= (parsed.signs != "%") | (max(-self.low, self.high) <= 1)
        if (foreign := parsed.nonzero & ~alike).any():
            was = f"in {unit}" if unit else "without a % sign"
            column.refuse(
                foreign, f"may be in another unit: in training the column was written {was}. Write it so."
            )

    def check_grouping(self, column: Column) -> None:
        """In a workbook, the number 1.5 does not show that the text 2.500 beside it is no longer 2500."""
        if self.reading.style == "comma" and column.separator is None and not is_numeric(column.cells.type):
            grouped = matching(column.folded, AMBIGUOUS) & matching(column.folded, r"\.")
            if grouped.any() and (matching(column.folded, r"^-?\d+\.\d+$") & ~grouped).any():
                column.refuse(
                    grouped[column.codes], "is text among numbers, and ambiguous. Store it as a number."
                )

    def is_strange(self, values: np.ndarray) -> bool:
        """Whether most values lie far from those of training, as when the unit has changed."""
        margin = self.high - self.low
        if self.reading.kind == "date":
            margin = max(margin, 20 * 365)
        far = (values < self.low - margin) | (values > self.high + margin)
        return bool(margin and far.sum() > np.isfinite(values).sum() / 2)

    def encode(self, values: np.ndarray) -> Inputs:
        dense = np.column_stack([self._scaled(values), *waves(values, self.cycles)]).astype(np.float32)
        if not self.codes:
            return dense
        codes = np.array(self.codes)
        places = np.minimum(codes.searchsorted(values), len(codes) - 1)
        return Mixed(dense, _one_hot(np.where(codes[places] == values, places, -1), len(codes)))

    def _scaled(self, values: np.ndarray) -> np.ndarray:
        """Shifted or scaled only if float32 or trees would lose the values. Standardising undoes both."""
        if self.low == self.high:
            return self._is_filled(values)[:, None]
        low, high = self.usual or (self.low, self.high)
        if self.usual:
            values = drawn_in(values, low, high)
        offset = low if max(abs(low), abs(high)) / _OFFSET_RATIO > high / 2 - low / 2 else 0
        largest = max(abs(low - offset), abs(high - offset))
        divisor = self.divisor or (1 if 1 / SAFE_MAGNITUDE < largest < SAFE_MAGNITUDE else largest)
        with np.errstate(over="ignore"):
            scaled = (values - offset) / divisor
        return np.clip(scaled, -1000 * SAFE_MAGNITUDE, 1000 * SAFE_MAGNITUDE)[:, None]

    def _is_filled(self, values: np.ndarray) -> np.ndarray:
        """Where training had 1 or a blank, a 0 means the blank."""
        as_trained = values == self.low
        return as_trained | (np.abs(values) > 0) if self.any_number else as_trained


class Categories(Feature):
    form: Literal["categories"] = "categories"
    #: Each has an indicator. The empty one stands for a missing value.
    levels: list[str]
    #: In models of version 1: whether one more indicator stands for all the others.
    pooled: bool = False
    #: Whether they are so many that the indicators are sparse features.
    many: bool = False
    #: Of two categories, the one that needs no indicator. Any third value then counts as missing.
    baseline: str | None = None

    @classmethod
    def fit(cls, column: Column, most: int) -> "Categories":
        """Commonest first. Ties go by value or else by first appearance, which no encoding or case alters."""
        name, (codes, levels) = column.name, column.levels
        order = list(range(len(levels)))
        if all(level.isdecimal() for level in map(fold_value, levels)):
            order.sort(key=lambda code: int(fold_value(levels[code])))
        if len(levels) == 1:
            return cls(name=name, levels=levels)
        if len(levels) == 2:
            return cls(name=name, levels=[levels[order[1]]], baseline=levels[order[0]])
        # A missing value has the code -1, which picks the last of these.
        levels = [*levels, ""]
        counts = np.bincount(codes % len(levels), minlength=len(levels))
        commonest_first = sorted([*order, -1], key=lambda code: -counts[code])
        ranked = [levels[code] for code in commonest_first if counts[code]]
        return cls(name=name, levels=ranked, many=len(ranked) > most)

    @property
    def names(self) -> list[str]:
        if self.many:
            return []
        return [f"{self.name}={level or '(missing)'}" for level in self.levels + ["(other)"] * self.pooled]

    @property
    def known(self) -> list[str]:
        return [level for level in (self.baseline, *self.levels) if level]

    @property
    def sparse_width(self) -> int:
        return len(self.levels) if self.many else 0

    def describe(self) -> str:
        return f"categories: {quoted(self.known, limit=4)}"

    def encode(self, column: Column) -> tuple[Inputs, list[str]]:
        """The indicators, and the levels that training did not have."""
        codes, levels = column.levels
        known = {fold_value(level): place for place, level in enumerate([*self.levels, self.baseline or "?"])}
        places = np.array([known.get(fold_value(level), -1) for level in [*levels, ""]])
        unseen = [level for level, place in zip(levels, places[:-1], strict=True) if place < 0]
        if self.baseline is not None:
            return np.array([1, 0, np.nan])[places][codes, None], unseen
        if self.many:  # New ones are to be expected, unless all are.
            own = np.where(places < len(self.levels), places, -1)[codes]
            is_all_new = len(unseen) == len(levels) > _FEW_LEVELS
            return Mixed(np.empty((len(codes), 0)), _one_hot(own, len(self.levels))), unseen * is_all_new
        indicated = list(range(len(self.levels)))
        if self.pooled:
            return places[codes, None] == [*indicated, -1], []
        return places[codes, None] == indicated, unseen


class Vector(Feature):
    form: Literal["vector"] = "vector"
    size: int

    @property
    def names(self) -> list[str]:
        return [f"{self.name}[{index}]" for index in range(self.size)]

    def describe(self) -> str:
        return f"vectors of {self.size:,} numbers"

    def encode(self, column: Column) -> np.ndarray:
        matrix = np.full((len(column.cells), self.size), np.nan, dtype=np.float32)
        is_list = is_vector(column.cells.type)
        lengths = vector_lengths(column) if is_list else -(column.levels[0] >= 0).astype(int)
        if (wrong := (lengths != self.size) & (lengths != 0)).any():
            column.refuse(wrong, f"is not a list of {self.size:,} numbers, as it was in training.")
        if is_list:
            numbers = pc.list_flatten(column.cells).cast(pa.float32(), safe=False).to_numpy()
            matrix[lengths > 0] = np.where(np.isinf(numbers), np.nan, numbers).reshape(-1, self.size)
        return matrix


class Sparse(Feature):
    """Rows of a sparse matrix, each written as its places and values: `3:0.5 17:1`."""

    form: Literal["sparse"] = "sparse"
    size: int
    #: It gives the rows the squared length that a text's terms have, which is 2.
    scale: float

    @classmethod
    def fit(cls, column: Column) -> "Sparse":
        _, places, values = _entries(column)
        scale = np.sqrt(2 * len(column.cells) / (values @ values or 1))
        return cls(name=column.name, size=int(places.max(initial=0)) + 1, scale=scale)

    @staticmethod
    def written(rows: "csr_array") -> pa.Array:
        places, values = (pa.array(part).cast(pa.string()) for part in (rows.indices, rows.data))
        entries = pc.binary_join_element_wise(places, values, ":")
        return pc.binary_join(pa.LargeListArray.from_arrays(rows.indptr, entries), " ")

    @property
    def names(self) -> list[str]:
        return []

    @property
    def sparse_width(self) -> int:
        return self.size

    def describe(self) -> str:
        return f"sparse rows of {self.size:,} numbers"

    def encode(self, column: Column) -> Mixed:
        from scipy.sparse import csr_array

        rows, places, values = _entries(column)
        known, count = places < self.size, len(column.cells)
        at = rows[known].astype(np.int32), places[known].astype(np.int32)
        scaled = (self.scale * values[known]).astype(np.float32)
        return Mixed(np.empty((count, 0)), csr_array((scaled, at), shape=(count, self.size)))


def _entries(column: Column) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, the place and the value of each entry of a `Sparse` column."""
    cells = column.distinct.take(column.codes)
    entry = r"\d{1,7}:(-?\d+(\.\d+)?(e[-+]?\d+)?|nan)"
    if not (is_sound := matching(cells, f"^({entry}( {entry})*)?$")).all():
        column.refuse(~is_sound, "is no list of places and values, such as 3:0.5 17:1.")
    entries = pc.split_pattern(pc.if_else(pc.equal(cells, ""), None, cells), " ")
    pairs = pc.split_pattern(pc.list_flatten(entries), ":")
    places, values = pc.list_flatten(pairs).cast(pa.float64()).to_numpy().reshape(-1, 2).T
    return pc.list_parent_indices(entries).to_numpy(), places, np.nan_to_num(values)


def vector_lengths(column: Column) -> np.ndarray:
    return pc.list_value_length(column.cells).fill_null(0).to_numpy()
