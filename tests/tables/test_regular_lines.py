"""The short cut for regular lines changes no cell, no line's number and no refusal."""

import numpy as np
import pytest

from rollbench import UserError
from rollbench.tables.reading import regular_lines
from rollbench.tables.reading.formats import read_whole
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Request

CELLS = ["", "NA", "007", "заказ", '"a, b; c"', '"say ""no"""', "end ", '""']
ODD_LINES = [
    "",
    ",,",
    "id,text,y",
    "1,2",
    '1,"two\nlines",3',
    '1,"open,3',
    '1,5" disk,3',
    "1, padded,3",
    "1,2,3",
]


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("odd", ODD_LINES)
def test_both_ways_read_alike(tmp_path, monkeypatch, separator, odd):
    generator = np.random.default_rng(len(odd))
    lines = [separator.join([str(row), generator.choice(CELLS), str(row % 2)]) for row in range(600)]
    lines.insert(500, odd.replace(",", separator))
    (path := tmp_path / "table.csv").write_text(
        "\r\n".join([separator.join(["id", "text", "y"]), *lines, ""])
    )

    def read():
        try:
            sheet = read_whole(path, Request("table", FileOptions(), ["y"], print, whole=True))
        except UserError as error:
            return str(error), 0
        return (sheet.places.tolist(), [cells.to_pylist() for cells in sheet.cells]), sheet.cells[
            0
        ].num_chunks

    slowly, _ = read()
    monkeypatch.setattr(regular_lines, "_BLOCK", 200)
    quickly, chunks = read()
    assert quickly == slowly and chunks != 1
