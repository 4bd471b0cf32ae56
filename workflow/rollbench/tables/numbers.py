"""Numbers as people and spreadsheets write them. NaN stands for any other cell."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from rollbench.tables.cells import among, matching

_CURRENCY = "[$€£¥₹₽₩₪₺]"
_TO_PLAIN = [
    ("[\u2212\u2013]", "-"),
    (rf"^([-+(]?) ?{_CURRENCY} ?| ?{_CURRENCY}(\)?)$| ?%(\)?)$", r"\1\2\3"),
    (r"^\((.*)\)$", r"-\1"),
    (r"^([\d.,][^-]*)-$", r"-\1"),
]
_TRUE = ["true", "yes", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar", "истина"]
_FALSE = ["false", "no", "falsch", "faux", "falso", "onwaar", "ложь"]


def read_plain(cells: pa.ChunkedArray) -> tuple[np.ndarray, bool] | None:
    """The short cut for numbers just as programs write them: their values, and whether any has a point."""
    points = []
    try:
        if not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
            is_decimal, cells = pa.types.is_decimal(cells.type), cells.cast(pa.string())
            cells = pc.if_else(pc.is_in(cells, pa.array(["", "NA", "?"])), None, cells)
            cells[:20].cast(pa.float64())  # Failing on every cell is slow.
            points = cells.filter(pc.match_substring(cells, "."))[:100]
            if len(points) and not is_decimal and matching(points, r"^[-+]?[1-9]\d{0,2}\.\d{3}$").all():
                return None
        values = cells.cast(pa.float64(), safe=False).to_numpy()
    except pa.ArrowInvalid:
        return None
    return np.where(np.isinf(values), np.nan, values), len(points) > 0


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
