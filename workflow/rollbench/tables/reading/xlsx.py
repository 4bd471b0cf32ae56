"""What calamine does not tell of an xlsx file: its size in memory, and formulas without a result."""

import posixpath
import re
import zipfile
from collections.abc import Iterator
from typing import IO
from xml.etree import ElementTree

from rollbench.tables.reading import limits
from rollbench.tables.reading.cells import UNSAVED
from rollbench.tables.reading.workbook_xml import StandIns, check_extent, check_row_bytes, elements

_BLOCK = 1 << 20
# Patterns, since an XML parser would take far longer than calamine does. A tag may have a prefix.
_FILLED_ROW = re.compile(rb"c>\s*</(?:\w+:)?row>")
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d+)"[^<>]*(?<!/)>')
_SHARED_TEXT = re.compile(rb' t="s"[^<>]*>\s*<(?:\w+:)?v>(\d+)')
_FORMULA = re.compile(rb"<(?:\w+:)?f[ >/]")
# A script that writes a text such as "=high" leaves a formula too, but one that calculates nothing.
_CALCULATES = re.compile(r"[A-Z]\$?\d|[(\[]|\d ?[-+*/^] ?\d")


class Xlsx:
    def __init__(self, archive: zipfile.ZipFile, origin: str) -> None:
        self.archive, self.origin = archive, origin
        (book_part,) = (part for kind, part in self._links("").values() if kind == "officeDocument")
        self.links = self._links(book_part)
        self.book = ElementTree.fromstring(archive.read(book_part))
        # At once, as calamine reads all shared texts when it opens the file.
        self._text_sizes = self._measure_texts()

    def check_size(self, title: str, whole: bool) -> None:
        """calamine copies a shared text for each cell that has it."""
        rows = last_row = last_column = text_bytes = 0
        for block in self._blocks(title):
            rows += len(_FILLED_ROW.findall(block))
            if cells := _FILLED_CELL.findall(block):
                letters, numbers = map(set, zip(*cells, strict=True))
                last_row = max(last_row, *map(int, numbers))
                last_column = max(last_column, *(_column_number(each.decode()) for each in letters))
            text_bytes += sum(self._text_sizes[int(index)] for index in _SHARED_TEXT.findall(block))
        limits.check_size(self.origin, rows - 1 if whole else 0)
        limits.check_bytes(f"{self.origin}, once unpacked,", text_bytes)
        check_extent(self.origin, last_row, last_column)

    def stand_ins(self, title: str) -> StandIns:
        """For the formulas that have no result. calamine takes them for empty cells, or for 0."""
        if not any(map(_FORMULA.search, self._blocks(title))):
            return {}
        # Programs that cannot calculate set this, and may give every formula the result 0.
        is_stale = self.book.find("{*}calcPr[@fullCalcOnLoad='1']") is not None
        found: StandIns = {}
        with self._open(title) as xml:
            for row, column, cell in _cells(xml, self.origin):
                if (formula := cell.findtext("{*}f")) is None:
                    continue
                result = cell.findtext("{*}v")
                is_unsaved = not result and cell.get("t", "n") == "n"
                # A formula that is shared with an earlier cell has no text of its own.
                calculates = not formula or _CALCULATES.search(formula)
                if calculates and (is_unsaved or (is_stale and result == "0")):
                    found.setdefault(row, {})[column] = UNSAVED
                elif is_unsaved:
                    found.setdefault(row, {})[column] = f"={formula}"
        return found

    def _links(self, part: str) -> dict[str, tuple[str, str]]:
        """The kind and the name of each part that this one refers to, by the reference's id."""
        folder, name = posixpath.split(part)
        links = {}
        for link in ElementTree.fromstring(self.archive.read(posixpath.join(folder, f"_rels/{name}.rels"))):
            target = posixpath.normpath(posixpath.join(folder, link.attrib["Target"]))
            links[link.attrib["Id"]] = posixpath.basename(link.attrib["Type"]), target.lstrip("/")
        return links

    def _open(self, title: str) -> IO[bytes]:
        sheets = {sheet.get("name"): sheet.attrib for sheet in self.book.iterfind("{*}sheets/*")}
        (reference,) = (value for name, value in sheets[title].items() if name.endswith("}id"))
        return self.archive.open(self.links[reference][1])

    def _blocks(self, title: str) -> Iterator[bytes]:
        """The sheet's XML, cut between rows."""
        with self._open(title) as xml:
            rest = b""
            while block := xml.read(_BLOCK):
                rows, end, rest = (rest + block).rpartition(b"row>")
                check_row_bytes(self.origin, len(rest))
                yield rows + end
            yield rest

    def _measure_texts(self) -> list[int]:
        sizes: list[int] = []
        for kind, part in self.links.values():
            if kind == "sharedStrings" and part in self.archive.namelist():
                with self.archive.open(part) as xml:
                    sizes += (sum(map(len, text.itertext())) for _, text in elements(xml, self.origin, "si"))
        return sizes


def _cells(xml: IO[bytes], origin: str) -> Iterator[tuple[int, int, ElementTree.Element]]:
    """A row or a cell that does not state its place follows the one before it."""
    number = 0
    for _, row in elements(xml, origin, "row"):
        number = int(row.get("r", number + 1))
        column = 0
        for cell in row:
            column = _column_number(cell.get("r", "").rstrip("0123456789")) or column + 1
            yield number, column - 1, cell


def _column_number(letters: str) -> int:
    """A is 1, and AA is 27."""
    number = 0
    for letter in letters:
        number = 26 * number + ord(letter) - ord("A") + 1
    return number
