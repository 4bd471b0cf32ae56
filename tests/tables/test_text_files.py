"""Files of texts as people have them: with stray quotation marks, as JSON Lines, with joined labels."""

import csv
import gzip
import io
import json
import random

import numpy as np
import pandas as pd
import pytest

from rollbench.base.errors import UserError
from rollbench.tables.columns.roles import read_labels, read_trusted
from rollbench.tables.reading import limits, sheet
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.formats import read_chunks
from rollbench.tables.reading.options import FileOptions

MESSAGES = [["junk" if row % 10 == 0 else "fine", f"see you at gate {row}"] for row in range(300)]


@pytest.fixture(params=[True, False], ids=["to learn from", "to score"])
def cells(request, tmp_path):
    """The names, and then each row."""

    def cells(content, **options):
        (path := tmp_path / "file").write_bytes(content if isinstance(content, bytes) else content.encode())
        asked = sheet.Request("file", FileOptions(**options), ["label"], lambda _: None, request.param)
        chunks = list(read_chunks(path, asked))
        rows = (zip(*(column.to_pylist() for column in each.cells), strict=True) for each in chunks)
        return [chunks[0].names, *(list(row) for some in rows for row in some)]

    return cells


def unquoted(rows, separator):
    return "".join(separator.join(row) + "\n" for row in rows)


def with_texts(texts, text_first=False):
    rows = [["label", "text"], *([label, texts.get(row, text)] for row, (label, text) in enumerate(MESSAGES))]
    return [row[::-1] for row in rows] if text_first else rows


@pytest.mark.parametrize("separator", "\t|")
@pytest.mark.parametrize("text_first", [False, True])
@pytest.mark.parametrize(
    "texts",
    [
        {21: '"Running late, she said', 141: 'the screen is 27"'},
        {7: '"Back soon" was all', 57: '"No" and "never"'},
        {0: '"never closed'},
        {250: '"one', 251: 'two"'},
    ],
)
def test_unquoted_text_keeps_its_rows_and_its_marks(cells, separator, text_first, texts):
    rows = with_texts(texts, text_first)
    assert cells(unquoted(rows, separator)) == rows


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("text_first", [False, True])
@pytest.mark.parametrize("closed", [22, 141])
def test_stray_marks_that_cannot_be_settled_are_named(cells, separator, text_first, closed):
    rows = with_texts({21: '"Running late', closed: 'the screen is 27"', 200: f'"a{separator}b"'}, text_first)
    with pytest.raises(UserError, match="line 23"):
        cells(unquoted(rows, separator))


@pytest.mark.parametrize("seed", range(24))
def test_what_a_csv_writer_wrote_comes_back(cells, seed):
    draw = random.Random(seed)
    pieces = ["Dear Sir", "late", '"no"', '27"', "it's", *draw.sample([", ", "; ", "\t", "|", "\n", "\n"], 3)]
    texts = {row: "a" + "".join(draw.choices(pieces, k=draw.randint(1, 9))) for row in range(300)}
    rows = with_texts(texts, text_first=seed % 2)
    if seed % 3 == 0:
        rows = [[f"n{number}", "x", *row] for number, row in enumerate(rows)]
    writer = csv.writer(out := io.StringIO(), delimiter=",;\t|"[seed // 6], lineterminator="\n")
    writer.writerows(rows)
    assert cells(out.getvalue()) == rows


def test_lines_within_cells_are_no_rows_to_the_limit(cells, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 20)
    rows = [["label", "text"], *[["fine", "Dear Sir,\nit came late, and cold.\nYours, Ann"]] * 20]
    csv.writer(out := io.StringIO(), lineterminator="\n").writerows(rows)
    assert cells(out.getvalue()) == rows


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def test_json_lines_may_differ_in_keys_and_types(cells, monkeypatch):
    monkeypatch.setattr(sheet, "CHUNK_CELLS", 1)
    records = [
        {"id": 2**70, "text": 'a "b"\nc', "label": [], "meta": {"day": "2024-01-31"}, "vector": None},
        {"id": "A7", "label": ["cold", "late"], "text": "cut \ud83d", "spans": [{"start": 1}]},
        {"id": 1.5, "text": None, "label": "late", "vector": [1, 0.5], "seen": True},
    ]
    expected = [
        ["id", "text", "label", "meta.day", "vector", "seen"],
        [str(2**70), 'a "b"\nc', "", "2024-01-31", None, ""],
        ["A7", "cut ?", "cold; late", "", None, ""],
        ["1.5", "", "late", "", [1, 0.5], "True"],
    ]
    assert cells(json_lines(records)) == expected
    assert cells(gzip.compress(json_lines(records).replace("\n", "\r\n\r\n").encode("utf-8-sig"))) == expected


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (json.dumps([{"label": 1}, {"label": 0}]), 1),
        (json.dumps([{"label": 1}], indent=1), 1),
        ('{"label": 1}\n\n{"label": ', 3),
        ('// An export\n{"label": 1}\n', 1),
        ('{"label": 1}\n{"label": ' + "[" * 100_000, 2),
    ],
    ids=["a list", "an indented list", "cut short", "a comment", "nested without end"],
)
def test_other_json_is_named_as_such(cells, content, line):
    with pytest.raises(UserError, match=f"line {line}, .*JSON"):
        cells(content)


@pytest.mark.parametrize("form", ["to_csv", "to_json", "to_parquet", "to_excel"])
def test_a_row_past_the_limit_is_refused_in_any_format(cells, monkeypatch, form):
    def written(length):
        rows = pd.DataFrame({"a": ["x", "é\n" * length], "b": ["y", "z\n" * length], "label": ["p", "q"]})
        options = {"orient": "records", "lines": True, "force_ascii": False} if form == "to_json" else {}
        getattr(rows, form)(out := io.BytesIO(), index=False, **options)
        return out.getvalue()

    monkeypatch.setattr(limits, "LONGEST_ROW", 10_000)
    assert cells(written(1500))[2][0].strip() == ("é\n" * 1500).strip()
    with pytest.raises(UserError, match=r"(line|row) [23]\b.*10,000 characters"):
        cells(written(2600))


def column_of(values):
    return read_frame(pd.DataFrame({"label": values})).column(0)


@pytest.mark.parametrize(
    ("positive", "positives", "negatives"),
    [
        *(
            (
                "late",
                ["late", f"cold{joiner}late", f"LATE{joiner}rude"],
                ["cold", "rude", "later", "not late"],
            )
            for joiner in ("#", "|", ";", ", ", "/", " + ", " ")
        ),
        ("late", ["cold#late", "late#rude"], ["cold", "fine"]),
        ("late", ["['late']", "['cold', 'late']", '["late", "rude"]'], ["[]", "['cold']"]),
        ("cold#late", ["cold#late", "late#cold", "cold#late#rude"], ["cold", "late"]),
        ("8", ["8", "8,20", "1,8,20"], ["20", "18"]),
        ("5", ["5"], ["1", "1,5", "4,5"]),
        ("ER", ["ER"], ["ER+", "ER/PR", "other"]),
        ("fraud", ["fraud"], ["fraud, cleared"]),
    ],
)
def test_a_row_is_positive_if_any_of_its_labels_is(positive, positives, negatives):
    column = column_of((positives + negatives) * 3)
    expected = ([1] * len(positives) + [0] * len(negatives)) * 3
    labels, names = read_labels(column, positive, lambda _: None)
    np.testing.assert_array_equal(labels, expected)
    np.testing.assert_array_equal(read_trusted(column, names, column.levels[1], lambda _: None), expected)


@pytest.mark.parametrize("form", ["to_csv", "to_json", "to_parquet"])
def test_a_list_of_labels_is_the_same_in_any_format(fit, form):
    rows = pd.DataFrame({"x": [1.5, 2, 4, 3] * 3, "y": [["late"], ["cold", "late"], ["cold"], ["rude"]] * 3})
    options = {"orient": "records", "lines": True} if form == "to_json" else {}
    getattr(rows, form)(out := io.BytesIO(), index=False, **options)
    assert fit(out.getvalue(), positive="late").labels.tolist() == [1, 1, 0, 0] * 3
