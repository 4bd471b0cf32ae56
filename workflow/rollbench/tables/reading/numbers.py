"""Numbers as people and spreadsheets write them. NaN stands for any other cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.tables.reading.cells import NO_VALUE, among, is_numeric, matching

#: Its mark may be a decimal one, or separate thousands.
AMBIGUOUS = r"^[-+]?[1-9]\d{0,2}[.,]\d{3}$"
_CURRENCY = "[$€£¥₹₽₩₪₺]"
_TO_PLAIN = [
    ("[\u2212\u2013]", "-"),
    (rf"^([-+(]?) ?{_CURRENCY} ?| ?{_CURRENCY}(\)?)$| ?%(\)?)$", r"\1\2\3"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,][^-]*)-$", r"-\1"),
]
_NO_VALUE = pa.array([*NO_VALUE, *map(str.upper, NO_VALUE), *map(str.title, NO_VALUE)])
_TRUE = ["true", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "истина"]
_FALSE = ["false", "no", "falsch", "faux", "falso", "onwaar", "ложь"]


def read_plain(cells: pa.ChunkedArray) -> tuple[np.ndarray, str | None] | None:
    """The short cut for numbers just as programs write them: their values, and their decimal mark."""
    mark = None
    try:
        if pa.types.is_decimal(cells.type):
            cells = cells.cast(pa.string())
        elif not is_numeric(cells.type):
            cells = pc.ascii_trim_whitespace(cells.cast(pa.string()))
            cells = pc.if_else(pc.is_in(cells, _NO_VALUE), None, cells)
            pc.replace_substring(cells[:20], ",", ".").cast(pa.float64())  # Failing on every cell is slow.
            for name, sign in (("point", "."), ("comma", ",")):
                if len(marked := cells.filter(pc.match_substring(cells, sign))[:100]):
                    if mark or matching(marked, AMBIGUOUS).all():
                        return None
                    mark = name
            cells = pc.replace_substring(cells, ",", ".") if mark == "comma" else cells
        values = cells.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowInvalid:
        return None
    return np.where(np.isinf(values), np.nan, values), mark


def read_signs(cells: pa.Array) -> np.ndarray:
    found = pc.struct_field(pc.extract_regex(cells, f"(?P<sign>%|{_CURRENCY})"), "sign")
    return found.fill_null("").to_numpy(zero_copy_only=False).astype("U1")


def read_numbers(cells: pa.Array) -> dict[str, np.ndarray]:
    """The folded cells' values under each decimal mark. Signs of currency and per cent are passed over."""
    if matching(cells, r"[^-\d.,e]|-$").any():
        for pattern, replacement in _TO_PLAIN:
            cells = pc.replace_substring_regex(cells, pattern, replacement)
    return {"point": _read(cells, ".", ","), "comma": _read(cells, ",", ".")}


def _read(cells: pa.Array, decimal: str, thousands: str) -> np.ndarray:
    mark = f"[{thousands} '\u2019]"
    # The second form of grouping is India's: 12,34,567.
    whole = rf"\d+|[1-9]\d{{0,2}}({mark}\d{{3}})+|[1-9]\d?([{thousands}]\d\d)+[{thousands}]\d{{3}}"
    # Before an exponent, nobody groups thousands.
    valid = matching(
        cells, rf"^[-+]?(({whole})([{decimal}]\d*)?|(\d+[{decimal}]?\d*|[{decimal}]\d+)(e[-+]?\d+)?)$"
    )
    numbers = cells.filter(valid)
    if matching(numbers, mark).any():
        numbers = pc.replace_substring_regex(numbers, mark, "")
    values = np.full(len(cells), np.nan)
    values[valid] = pc.replace_substring(numbers, ",", ".").cast(pa.float64())
    # 1e999 is more likely a code than a number.
    return np.where(np.isinf(values), np.nan, values)


def read_truths(cells: pa.Array) -> np.ndarray:
    return np.select([among(cells, [*_TRUE, "1"]), among(cells, [*_FALSE, "0"])], [1.0, 0.0], np.nan)
