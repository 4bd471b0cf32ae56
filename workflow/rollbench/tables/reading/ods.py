"""What calamine does not tell of an ods file: its size in memory, and formulas without a result."""

import zipfile
from xml.etree import ElementTree

from rollbench.tables.reading import limits
from rollbench.tables.reading.cells import UNSAVED
from rollbench.tables.reading.workbook_xml import StandIns, check_extent, elements

CONTENT = "content.xml"
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def survey(archive: zipfile.ZipFile, origin: str) -> dict[str, StandIns]:
    """Check the sheets' size with every repeated cell written out, and return each sheet's stand-ins."""
    by_title: dict[str, StandIns] = {}
    stand_ins: StandIns = {}
    rows = width = text_bytes = 0
    with archive.open(CONTENT) as xml:
        for tag, element in elements(xml, origin, "table", "table-row"):
            if tag == "table":
                by_title[element.get(f"{_TABLE}name", "")] = stand_ins
                stand_ins, rows, width = {}, 0, 0
                continue
            height = int(element.get(f"{_TABLE}number-rows-repeated", 1))
            columns = 0
            for cell in element:
                breadth = int(cell.get(f"{_TABLE}number-columns-repeated", 1))
                is_empty = _VALUE_TYPE not in cell.attrib and not len(cell)
                is_formula = f"{_TABLE}formula" in cell.attrib
                if is_empty and is_formula:
                    stand_ins.setdefault(rows + 1, {})[columns] = UNSAVED
                columns += breadth
                if is_formula or not is_empty:
                    width = max(width, columns)
                    check_extent(origin, rows + height, width)
                    if (length := _length(cell)) > limits.LONGEST_ROW:
                        raise limits.too_long(f"{origin}, row {rows + 1},")
                    text_bytes += height * breadth * length
            rows += height
            limits.check_bytes(f"{origin}, once unpacked,", text_bytes)
    return by_title


def _length(cell: ElementTree.Element) -> int:
    """A run of spaces is stored as their number."""
    return sum(map(len, cell.itertext())) + sum(
        int(run.get(f"{_TEXT}c", 1)) for run in cell.iter(f"{_TEXT}s")
    )
