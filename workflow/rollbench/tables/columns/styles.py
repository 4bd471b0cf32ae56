"""Settle what 1,234 and 01/02/2024 mean in one file, or else ask."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.wording import quoted
from rollbench.tables.columns.parsing import Parsed, Reading
from rollbench.tables.reading.cells import matching
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Notify

IN_WORDS = {
    "point": "a decimal point",
    "comma": "a decimal comma",
    "day-first": "the day first",
    "month-first": "the month first",
    "year-first": "the year first",
}
_FLAGS = {"number": "--decimal", "percent": "--decimal", "date": "--date-order"}


@dataclass
class Styles:
    """A style is a decimal mark or an order of dates. The file's rows may come in several chunks."""

    options: FileOptions
    notify: Notify
    #: The style by which each column has been read so far, once that made a difference.
    used: dict[int, str] = field(default_factory=dict)

    def settle(self, columns: Sequence[Parsed]) -> list[tuple[Reading, np.ndarray]]:
        """Each column's reading, now with its style, and its values. Each must fit some style."""
        # By flag: the style that a column had in training, and the only one that it fits here.
        proofs: dict[str | None, set[tuple[str | None, str]]] = defaultdict(set)
        for parsed in columns:
            # The cells of a workbook that are numbers say nothing of those that were typed as text.
            if len(parsed.fitting) == 1 and (parsed.column.separator or parsed.reading.kind == "date"):
                proofs[_FLAGS.get(parsed.reading.kind)].add((parsed.reading.style, parsed.fitting[0]))
        told, settled = defaultdict(list), []
        for index, parsed in enumerate(columns):
            flag, is_new = _FLAGS.get(parsed.reading.kind), index not in self.used
            style, reason = self._style(index, parsed, proofs[flag]) if flag else (None, "")
            if style and reason and is_new:
                told[f"Read with {IN_WORDS[style]}, {reason}"].append(parsed.column.name)
            values = parsed.by_style[style if style in parsed.fitting else parsed.fitting[0]]
            shown = {"style": style, "may_group": style in parsed.grouping}
            settled.append((parsed.reading.model_copy(update=shown), values))
        for what, names in told.items():
            self.notify(f"{what}: {quoted(names)}.")
        return settled

    def _style(
        self, index: int, parsed: Parsed, proofs: set[tuple[str | None, str]]
    ) -> tuple[str | None, str]:
        """The style, and a reason if the user should hear of it."""
        trained, flag = parsed.reading.style, _FLAGS[parsed.reading.kind]
        given = self.options.date_order if parsed.reading.kind == "date" else self.options.decimal
        shown = {style for _, style in proofs}
        if len(parsed.fitting) == 1:
            style = parsed.fitting[0]
            reason = "unlike in training" if trained not in (None, style) and style != given else ""
        elif not parsed.ambiguous.any():  # It makes no difference here, but it may in a later file.
            return trained or given or (shown.pop() if len(shown) == 1 else None), ""
        else:
            is_as_trained = all(then in (None, now) for then, now in proofs)
            if trained in parsed.grouping and not parsed.reading.may_group:
                is_as_trained = False  # 1,234 after 1.234 is as likely another program's decimal mark.
            kept = given or self.used.get(index) or (trained if is_as_trained else None)
            style, reason = (kept, "") if kept and kept in parsed.fitting else _guess(parsed, shown)
            reason = reason and f"{reason} ({flag} says otherwise)"
        if (earlier := self.used.setdefault(index, style)) != style:
            rows = parsed.present & np.isnan(parsed.by_style.get(earlier, np.nan))
            problem = f"does not have {IN_WORDS[earlier]}, by which the rows above it were read"
            parsed.column.refuse(rows, f"{problem}. Correct it, or give {flag} {style}.")
        return style, reason


def _guess(parsed: Parsed, shown: set[str]) -> tuple[str, str]:
    """The style of cells that fit several, and why. `shown` are the styles that other columns prove."""
    column, fitting, is_date = parsed.column, parsed.fitting, parsed.reading.kind == "date"
    dotted = matching(column.folded, r"^[^:]*\.")[column.codes][parsed.ambiguous].all()
    if dotted and fitting == ["day-first", "month-first"]:
        return "day-first", "as is usual with dots"
    if len(shown) == 1 and shown <= set(fitting):
        return next(iter(shown)), "like other columns"
    if not is_date and not shown and (column.separator == "," or (column.separator is None and dotted)):
        return "point", "as is usual in such a file"
    if is_date:
        first = "the day or the year" if "year-first" in fitting else "the day or the month"
        problem = f"could have {first} first, and no other date tells which"
    else:
        problem = "could have a decimal mark or a thousands separator, and no other number tells which"
    flag = _FLAGS[parsed.reading.kind]
    raise UserError(f"{column.point_at(parsed.ambiguous)} {problem}. Give {flag} {' or '.join(fitting)}.")
