"""One column's cells, and what counts as the same text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.base.errors import UserError

_SPREADSHEET_ERRORS = ["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"]
MISSING = ["", "?", "na", "n/a", "nan", "null", "<null>", "<na>", "\\n", *_SPREADSHEET_ERRORS]
#: Among numbers these mean "no value". Among words they may be categories.
NO_VALUE = [*MISSING, "none", "nat", "missing", "unknown", "-", "--", "\u2013", "\u2014", ".", "inf", "-inf"]
NO_VALUE += ["+inf", "infinity", "-infinity", "∞", "-∞"]
#: Stands in a workbook's cell for a formula that has never been calculated.
UNSAVED = "<formula without a result>"
#: Stands between the items of a list that has become one cell, such as a row's several labels.
JOINER = "; "

_INVISIBLE = dict.fromkeys([0, 0x1A, 0x200B, 0x200E, 0x200F, 0xFEFF])
_QUOTED = re.compile(r"""'(.*)'|="(.*)["]""")
_WHOLE = re.compile(r"\+?(-?)0*(\d+)([.,]0+)?")


def tidy(text: str) -> str:
    """Without padding, or the quotation marks that some exports put around a cell."""
    text = " ".join(text.translate(_INVISIBLE).split())
    return (quoted[1] or quoted[2] or "").strip() if (quoted := _QUOTED.fullmatch(text)) else text


def fold(text: str) -> str:
    """The spelling that all paddings, cases and Unicode forms of a text share."""
    return tidy(unicodedata.normalize("NFKC", text)).casefold()


def fold_value(text: str) -> str:
    """As `fold`, and 1.0, 01 and 1.00e+00 are 1, since other programs turn one into another."""
    text = fold(text)
    if re.fullmatch(r"[-+]?\d(\.\d+)?e[-+]\d\d", text) and float(text).is_integer():
        text = f"{float(text):.0f}"
    return whole[1] + whole[2] if (whole := _WHOLE.fullmatch(text)) else text


def as_text(value: object) -> str:
    """A cell of a format that knows numbers from text. A fourth decimal shows that 1.234 is not 1234."""
    if isinstance(value, float | np.floating):
        return re.sub(r"(\.\d{3})$", r"\g<1>0", str(value).removesuffix(".0"))
    return "" if value is None else str(value)


def among(cells: pa.Array, words: Sequence[str]) -> np.ndarray:
    return pc.is_in(cells, pa.array(words, pa.string())).to_numpy(zero_copy_only=False)


def matching(cells: pa.Array, pattern: str) -> np.ndarray:
    return pc.match_substring_regex(cells, pattern).to_numpy(zero_copy_only=False)


def is_numeric(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind)


def is_vector(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.ListType | pa.LargeListType | pa.FixedSizeListType) and is_numeric(
        kind.value_type
    )


@dataclass(frozen=True)
class Column:
    name: str
    #: Text, or in a parquet file or a DataFrame also numbers or lists.
    cells: pa.ChunkedArray
    #: Says where a row is in its file.
    where: Callable[[int], str]
    #: What separates the cells of a text file. The other formats know a number from a text.
    separator: str | None = None

    @property
    def holds_lists(self) -> bool:
        return pa.types.is_nested(self.cells.type)

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        if self.holds_lists:
            raise UserError(f"The column {self.name!r} holds lists, where single values are needed.")
        encoded = self.cells.cast(pa.string()).fill_null("").combine_chunks().dictionary_encode()
        if (unsaved := among(encoded.dictionary, [UNSAVED])).any():
            raise UserError(
                f"{self.where(unsaved[encoded.indices].argmax())}: the column {self.name!r} holds formulas "
                "without saved results. Open the workbook in a spreadsheet program and save it, or leave "
                "the column out with --ignore."
            )
        return encoded

    @property
    def distinct(self) -> pa.Array:
        """The distinct cells as they are written, in order of first appearance."""
        return self._encoded.dictionary

    @cached_property
    def codes(self) -> np.ndarray:
        """For each row, its cell's place in `distinct` and in `folded`."""
        return self._encoded.indices.to_numpy()

    @cached_property
    def folded(self) -> pa.Array:
        if matching(self.distinct, r"[^!-~]|^['=]").any():
            return pa.array([fold(cell) for cell in self.distinct.to_pylist()], pa.string())
        return pc.ascii_lower(self.distinct)

    @cached_property
    def levels(self) -> tuple[np.ndarray, list[str]]:
        """A number for each row's value (-1 if missing), and each value's first spelling."""
        numbers: dict[str, int] = {}
        spellings = []
        renumbered = np.full(len(self.distinct), -1)
        for index, cell in enumerate(self.distinct.to_pylist()):
            if (key := fold_value(cell)) not in MISSING:
                if key not in numbers:
                    numbers[key] = len(numbers)
                    spellings.append(tidy(cell))
                renumbered[index] = numbers[key]
        return renumbered[self.codes], spellings

    def point_at(self, rows: np.ndarray) -> str:
        """Where the first of the marked rows is, and its cell."""
        row = int(rows.argmax())
        return f"{self.where(row)}: {str(self.cells[row].as_py())[:60]!r} in column {self.name!r}"

    def refuse(self, rows: np.ndarray, problem: str) -> NoReturn:
        raise UserError(f"{self.point_at(rows)} {problem}")
