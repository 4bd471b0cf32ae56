"""Numbers as people and spreadsheets write them. Cells come folded, and NaN stands for any other."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_EXPONENT = r"(e[-+]?\d+)?"
_CURRENCY = r"[$€£¥₹₽₩₪₺]"
_TO_PLAIN = [
    ("[\u2212\u2013]", "-"),
    (rf"^([-+(]?) ?{_CURRENCY} ?| ?{_CURRENCY}(\)?)$| ?%(\)?)$", r"\1\2\3"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,][^-]*)-$", r"-\1"),
]
_TRUE = ["true", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "истина"]
_FALSE = ["false", "no", "falsch", "faux", "falso", "onwaar", "ложь"]


@dataclass(frozen=True)
class Readings:
    """The value of each cell if the decimal mark is a point, and if it is a comma."""

    point: np.ndarray
    comma: np.ndarray


def among(cells: pa.Array, words: list[str]) -> np.ndarray:
    return pc.is_in(cells, pa.array(words)).to_numpy(zero_copy_only=False)


def read_numbers(cells: pa.Array) -> Readings:
    factor: np.ndarray | float = 1.0
    if pc.any(pc.match_substring_regex(cells, r"[^-\d.,e]|-$")).as_py():
        factor = np.where(pc.match_substring(cells, "%").to_numpy(zero_copy_only=False), 100.0, 1.0)
        for pattern, replacement in _TO_PLAIN:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return Readings(_read(cells, ".", ",") / factor, _read(cells, ",", ".") / factor)


def _read(cells: pa.Array, decimal: str, thousands: str) -> np.ndarray:
    mark = f"[{thousands} '\u2019]"
    # The second form of grouping is India's: 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}({mark}\d{{3}})+|[1-9]\d?([{thousands}]\d\d)+[{thousands}]\d{{3}}"
    valid = pc.match_substring_regex(cells, rf"^[-+]?(({whole})([{decimal}]\d*)?|[{decimal}]\d+){_EXPONENT}$")
    numbers = cells.filter(valid)
    if pc.any(pc.match_substring_regex(numbers, mark)).as_py():
        numbers = pc.replace_substring_regex(numbers, mark, "")
    values = np.full(len(cells), np.nan)
    values[valid.to_numpy(zero_copy_only=False)] = pc.replace_substring(numbers, ",", ".").cast(pa.float64())
    # 1e999 is more likely a code than a number.
    return np.where(np.isinf(values), np.nan, values)


def read_truths(cells: pa.Array) -> np.ndarray:
    return np.select([among(cells, [*_TRUE, "1"]), among(cells, [*_FALSE, "0"])], [1.0, 0.0], np.nan)
