"""Weka's ARFF and KEEL's variant of it: text that declares its attributes above the data."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import takewhile
from typing import TextIO

import arff

from rollbench.base.errors import UserError
from rollbench.base.wording import quoted
from rollbench.tables.reading import limits
from rollbench.tables.reading.cells import as_text
from rollbench.tables.reading.decoding import lines_of
from rollbench.tables.reading.header import Record, count_names
from rollbench.tables.reading.keel_format import read_lines
from rollbench.tables.reading.sheet import Request, Sheet, gather

_KEEL_ONLY = re.compile(r"^[ \t]*@((in|out)puts?\s|attribute.*\][ \t]*$)", re.IGNORECASE | re.MULTILINE)
_ARFF_ONLY = re.compile(
    r"^[ \t]*(\{|@attribute.*\s(string|date)\b)"  # a sparse row, or a type that KEEL lacks
    r"|^[^%\n]*[^%\s][ \t]*%"  # a comment after a line
    r"|,[ \t]*\{|['\"]",  # a weight, or a quotation mark
    re.IGNORECASE | re.MULTILINE,
)
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*["]"""
_WEIGHT = re.compile(r"(\s*,|(?<=\}))\s*\{\s*[-+.\deE]+\s*\}$")
_DECLARATION = rf"(?i)^(@attribute (?:{_QUOTED}|\S+) )"


def read_attributes(text: TextIO, beginning: str, request: Request) -> Iterator[Sheet]:
    _check_size(lines_of(text, request.origin), request)
    is_arff = _ARFF_ONLY.search(beginning) and not _KEEL_ONLY.search(beginning)
    names, nominal, records = (_read_arff if is_arff else _read_keel)(lines_of(text, request.origin), request)
    for sheet in gather(request, names, records):
        yield replace(sheet, nominal=nominal)


def _check_size(lines: Iterator[str], request: Request) -> None:
    filled = (start for line in lines if (start := line.lstrip()[:10].lower()) and not start.startswith("%"))
    width = 0
    for start in takewhile(lambda start: not start.startswith("@data"), filled):
        width += start == "@attribute"
        limits.check_size(request.origin, 0, width)
    if request.whole:
        limits.check_count(request.origin, filled, width)


def _read_keel(lines: Iterable[str], request: Request) -> tuple[list[str], list[str], Iterator[Record]]:
    table, records = read_lines(lines, request.origin)
    declared = [*table.inputs, table.output, *request.names]
    used = [index for index, name in enumerate(table.names) if count_names([name], declared)]
    if unused := [name for index, name in enumerate(table.names) if index not in used]:
        request.notify(f"Set aside, as @inputs does not list them: {quoted(unused)}.")
    rows = ((line, [cells[index] or "?" for index in used]) for line, cells in records)
    return [table.names[index] for index in used], list(table.nominal), rows


def _read_arff(lines: Iterable[str], request: Request) -> tuple[list[str], list[str], Iterator[Record]]:
    number, has_weights = 0, False

    def plain_lines() -> Iterator[str]:
        """liac-arff knows no comment after a line, and no weights."""
        nonlocal number, has_weights
        for line in lines:
            number += 1
            if "%" in line:
                line = re.sub(rf"({_QUOTED})|%.*", r"\1", line)
            line = line.strip()
            if line.startswith("@"):
                line = _plain_declaration(line)
            elif line.endswith("}") and (weight := _WEIGHT.search(line)):
                line, has_weights = line[: weight.start()], True
            yield line

    def refusal(error: Exception) -> UserError:
        # Its own __str__ takes a % in the user's text for a placeholder.
        problem = re.sub(r",? (at|in) line (%d|\d+)", "", getattr(error, "message", None) or str(error))
        if isinstance(error, arff.BadDataFormat):
            problem = f"the row does not have one value for each of the {len(kinds)} attributes."
        return UserError(f"{request.origin}, line {number}, is no valid ARFF: {problem.replace('%%', '%')}")

    def records() -> Iterator[Record]:
        try:
            for row in loaded["data"]:
                yield number, [as_text(value) or "?" for value in row]
        except (arff.ArffException, ValueError) as error:
            raise refusal(error) from None
        if has_weights:
            request.notify("The rows' weights are left out: every row counts the same.")

    try:
        loaded = arff.load(plain_lines(), return_type=arff.DENSE_GEN)
    except (arff.ArffException, ValueError) as error:
        raise refusal(error) from None
    kinds = dict(loaded["attributes"])
    return list(kinds), [name for name, kind in kinds.items() if isinstance(kind, list)], records()


def _plain_declaration(line: str) -> str:
    """liac-arff wants single spaces, knows no dates, and rounds what is declared as integer."""
    line = re.sub(rf"({_QUOTED})|\s+", lambda found: found[1] or " ", line)
    line = re.sub(rf"{_DECLARATION}date\b.*", r"\1string", line)
    return re.sub(rf"{_DECLARATION}integer$", r"\1real", line)
