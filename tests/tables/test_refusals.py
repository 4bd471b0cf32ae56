"""Bad input gets one message that names the cause."""

import gzip
import io
import random
import zipfile

import pytest

from rollbench.base.errors import UserError
from rollbench.tables import own_table
from rollbench.tables.reading import limits
from rollbench.tables.reading.options import TableOptions

GOOD = "age,label\n" + "".join(f"{row % 7},{int(row % 4 == 0)}\n" for row in range(12))


def archive():
    with zipfile.ZipFile(out := io.BytesIO(), "w") as file:
        file.writestr("table.csv", GOOD)
        file.writestr("notes.txt", "")
    return out.getvalue()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (GOOD, {"target": "lable"}, "'lable'.*'label'"),
        (GOOD, {"ignore": ["aeg"]}, "'aeg'.*'age'"),
        (GOOD, {"group": "ages"}, "'ages'.*'age'"),
        (GOOD, {"group": "label"}, "'label'.*target.*group"),
        (GOOD, {"positive": "2"}, "'2'.*'1'.*'0'.*--positive"),
        (GOOD, {"ignore": ["age"]}, "no column to learn from"),
        (GOOD, {"target": "age"}, "'age'.* 7 "),
        (GOOD + "1,O\n", {}, "'O'.*line 14"),
        (GOOD.replace(",1", ",0"), {}, "'label'.*'0'"),
        (GOOD.replace(",0", ","), {}, "Empty cells count as unlabelled"),
        (GOOD.replace(",1", ",0", 1), {}, " 2 rows of '1'"),
        ("age,label\n" + "1,a\n2,b\n" * 3, {}, "--positive"),
        ("x,g,label\n" + "1,a,1\n2,b,0\n3,c,0\n" * 3, {"group": "g"}, " 1 group of 'g'"),
        ("label,label\n1,0\n", {}, "2 columns named 'label'"),
        ("", {}, "table.csv is empty"),
        ("\ufeff\n \n", {}, "table.csv is empty"),
        ("age,label\n", {}, "no rows below its header"),
        ("label\n1\n0\n", {}, "--separator"),
        (GOOD + "1,5,0\n", {}, "line 14: .* 3 .* 2"),
        (GOOD + "\n1\n2,0\n", {}, "line 15: .* 1 .* 2"),
        (GOOD + '"1,0\n2,0\n', {}, "line 14: .*quotation"),
        (GOOD.encode("utf-16")[:-1], {}, "--encoding"),
        (gzip.compress(GOOD.encode(), mtime=0)[:-12], {}, "it is damaged"),
        (archive(), {}, "'table.csv', 'notes.txt'"),
        (b"\xd0\xcf\x11\xe0", {}, "table.csv is damaged"),
        (b"PAR1\x15 and no more", {"name": "table.parquet"}, "damaged parquet"),
        (random.Random(0).randbytes(4000), {}, "table.csv .*--encoding"),
        ("@relation r\n@attribute age real\n@attribute label {a, b}\n@data\n1, c\n", {}, "line 5: label"),
    ],
    ids=lambda value: "" if isinstance(value, bytes | dict) else value[-30:],
)
def test_message(read, content, options, message):
    with pytest.raises(UserError, match=message):
        read(content, **{"target": "label", **options})


@pytest.mark.parametrize(
    ("name", "message"), [("absent.csv", "No such file"), (".", "folder without images")]
)
def test_a_path_that_is_no_file(tmp_path, name, message):
    with pytest.raises(UserError, match=message):
        own_table.read(TableOptions(path=str(tmp_path / name), target="label"))


@pytest.mark.parametrize("limit", ["MAX_ROWS", "MAX_COLUMNS", "MAX_CELLS", "MAX_BYTES"])
def test_limits(read, monkeypatch, limit):
    size = {"MAX_ROWS": 12, "MAX_COLUMNS": 2, "MAX_CELLS": 24, "MAX_BYTES": len(GOOD)}[limit]
    monkeypatch.setattr(limits, limit, size)
    assert len(read(GOOD, "label").labels) == 12
    monkeypatch.setattr(limits, limit, size - 1)
    with pytest.raises(UserError, match=r"table.csv .*limit"):
        read(GOOD, "label")


def test_a_damaged_file_never_gives_a_traceback(read):
    generator = random.Random(0)
    pieces = [*',;\t"\n\r .-%(:/', "\0", "é", "1e999", "label"]
    outcomes = set()
    for _ in range(300):
        characters = list(GOOD[: generator.choice([12, 30, 100])])
        for _ in range(generator.randint(1, 4)):
            characters.insert(generator.randrange(len(characters)), generator.choice(pieces))
        try:
            outcomes.add(type(read("".join(characters), "label")).__name__)
        except UserError:
            outcomes.add("refused")
    assert outcomes == {"Prepared", "refused"}
