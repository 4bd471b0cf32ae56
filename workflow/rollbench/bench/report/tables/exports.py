"""A table as CSV, as LaTeX and as plain text."""

import io
import textwrap
from collections.abc import Iterator

import pandas as pd
import rich.box
import rich.console
import rich.table
import rich.text

from rollbench.base.safe_csv import frame_as_csv
from rollbench.bench.report.text import Cell, Row, Table

LATEX_HEADER = "% Needs \\usepackage{booktabs,graphicx,longtable}.\n"
#: The most characters on a line of a column of prose, and of a heading.
_PROSE, _HEADING = 30, 16
_ROWS_ON_A_PAGE, _MOST_UPRIGHT = 50, 12
_SMALL = r"\scriptsize\setlength{\tabcolsep}{3pt}"
_SHRUNK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"
# pandas' own escaping leaves <, > and |, which LaTeX's default font prints as other signs.
_ESCAPES = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "}
)


def _short(value: float) -> float:
    """Six decimals, or for a small number such as a p-value, three digits."""
    return float(f"{value:.3g}") if 0 < abs(value) < 1e-4 else round(value, 6)


def _fields(row: Row) -> Iterator[tuple[str, object]]:
    for heading, cell in row.items():
        yield heading, cell.text if cell.value is None else _short(cell.value)
        yield from ((f"{heading} ({name})", _short(value)) for name, value in cell.details.items())
        if cell.mark:
            yield f"{heading} (mark)", cell.mark
        if cell.note and not cell.details:
            yield f"{heading} (note)", cell.note


def as_csv(table: Table) -> str:
    rows = [dict(_fields(row)) for row in table.rows]
    # Column by column, so that an interval's ends stay beside their value.
    fields = (_fields({heading: row[heading]}) for heading in table.rows[0] for row in table.rows)
    headings = dict.fromkeys(name for own in fields for name, _ in own)
    return frame_as_csv(pd.DataFrame(rows, columns=list(headings), dtype=object))


def _latex_cell(cell: Cell) -> str:
    """Braces keep a [ or * at the start of a line from being read as part of the line break before it."""
    words = str(cell).translate(_ESCAPES)
    return "\\textbf" * cell.is_best + f"{{{words if cell.value is None else words.replace('-', '$-$')}}}"


def _latex_heading(heading: str, is_turned: bool) -> str:
    lines = textwrap.wrap(heading, _HEADING, break_long_words=False, break_on_hyphens=False)
    if is_turned:
        return f"\\rotatebox{{90}}{_latex_cell(Cell(heading))}"
    broken = "\\\\".join(_latex_cell(Cell(line)) for line in lines)
    return f"\\shortstack[l]{{{broken}}}" if len(lines) > 1 else broken


def as_latex(table: Table) -> str:
    """One table in one piece, with a row to a line, which the page's script relies on to sort them."""
    headings = list(table.rows[0])
    longest = [max(len(str(row[heading])) for row in table.rows) for heading in headings]
    is_long = len(table.rows) > _ROWS_ON_A_PAGE
    prose = f"p{{{_PROSE // (3 if is_long else 2)}em}}"
    columns = "".join("l" if width <= _PROSE else prose for width in longest)
    is_turned = len(headings) > _MOST_UPRIGHT
    head = [_latex_heading(name, is_turned and place > 0) for place, name in enumerate(headings)]
    top = f"\\toprule\n{' & '.join(head)} \\\\\n\\midrule"
    rows = "".join(" & ".join(map(_latex_cell, row.values())) + " \\\\\n" for row in table.rows)
    caption = f"\\caption[{{{table.name.translate(_ESCAPES)}}}]{{{table.caption.translate(_ESCAPES)}}}"
    if is_long:
        body = f"\\begin{{longtable}}{{{columns}}}\n{caption} \\\\\n{top}\\endfirsthead\n{top}\\endhead\n"
        return f"{{{_SMALL}\n{body}{rows}\\bottomrule\n\\end{{longtable}}}}\n"
    body = f"\\begin{{tabular}}{{{columns}}}\n{top}\n{rows}\\bottomrule\n\\end{{tabular}}"
    fitted = f"\\centering{_SMALL}\n{_SHRUNK_TO_FIT}{{{body}}}"
    return f"\\begin{{table}}[!htp]\n{caption}\n{fitted}\n\\end{{table}}\n"


def as_plain(table: Table) -> str:
    shown = rich.table.Table(box=rich.box.SIMPLE_HEAD, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for heading in table.rows[0]:
        shown.add_column(rich.text.Text(heading), overflow="fold")
    for row in table.rows:
        shown.add_row(*(rich.text.Text(str(cell)) for cell in row.values()))
    buffer = io.StringIO()
    rich.console.Console(file=buffer, width=110, color_system=None, force_jupyter=False).print(shown)
    return "\n".join(line.rstrip() for line in buffer.getvalue().splitlines())
