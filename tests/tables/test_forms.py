"""Every form of a table gives the very same features and labels, and so the same AUCs."""

import csv
import io
import json
import random
import re
import unicodedata
import zipfile
from datetime import date, timedelta

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rollbench.base.errors import UserError
from rollbench.tables import own_table
from rollbench.tables.reading.keel_format import read_dat
from rollbench.tables.reading.options import TableOptions

NAMES = ["ref", "age", "income", "city", "joined", "member", "Défaut"]
CITIES = ["Köln", "São Paulo", 'Paris; "rive gauche", nord']
_random = random.Random(0)
ROWS = [
    [
        f"C{7 * row}",
        None if row % 11 == 3 else _random.randint(18, 80),
        round(_random.uniform(-500, 90_000), 2),
        CITIES[(0, 0, 0, 1, 1, 2)[row % 6]],
        date(2023, 1, 1) + timedelta(_random.randint(0, 600)),
        _random.random() < 0.5,
        "échec" if row % 5 == 0 else "fine",
    ]
    for row in range(30)
]


def text(separator=",", rows=ROWS, names=NAMES, quoting=csv.QUOTE_MINIMAL, **by_type):
    """The table as text. A keyword such as `float=...` rewrites the cells of that type."""
    out = io.StringIO()
    cells = [[by_type.get(type(cell).__name__, lambda cell: cell)(cell) for cell in row] for row in rows]
    csv.writer(out, delimiter=separator, lineterminator="\n", quoting=quoting).writerows([names, *cells])
    return out.getvalue()


def workbook(*sheets, hide_first=False):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    if hide_first:
        book.worksheets[0].sheet_state, book.active = "hidden", 1
    book.save(out := io.BytesIO())
    return out.getvalue()


def parquet(**more):
    pq.write_table(
        pa.table(dict(zip(NAMES, zip(*ROWS, strict=True), strict=True)) | more), out := io.BytesIO()
    )
    return out.getvalue()


def keel():
    rows = [["?" if cell is None else str(cell).replace(",", "") for cell in row] for row in ROWS]
    kinds = ["{" + ", ".join(dict.fromkeys(column)) + "}" for column in zip(*rows, strict=True)]
    kinds[1:3] = ["integer [18, 80]", "real"]
    header = [f"@attribute {name} {kind}" for name, kind in zip(NAMES, kinds, strict=True)]
    return "\n".join(["@relation loans", *header, "@outputs Défaut", "@data", *map(", ".join, rows)])


def german(number):
    return f"{number:,.2f}".translate(str.maketrans(",.", ".,"))


def restyled(*styles):
    return text(rows=[[*row[:-1], styles[i % len(styles)](row[-1])] for i, row in enumerate(ROWS)])


FORMS = {
    "clean": text(),
    "tabs": text("\t"),
    "semicolons": text(";"),
    "bars": text("|"),
    "spaces": text(" ", NoneType=lambda _: "NA"),
    "separator hint": "sep=;\n" + text(";"),
    "all quoted": text(quoting=csv.QUOTE_ALL),
    "crlf": text().replace("\n", "\r\n"),
    "cr": text().replace("\n", "\r"),
    "decimal commas": text(";", float=lambda x: str(x).replace(".", ",")),
    "quoted decimal commas": text(float=lambda x: str(x).replace(".", ",")),
    "thousands commas": text(float="{:,.2f}".format),
    "thousands points": text(";", float=german),
    "thousands spaces": text(";", float=lambda x: german(x).replace(".", "\u202f")),
    "accounting": text(float=lambda x: f"${x:,.2f}" if x > 0 else f"(${-x:,.2f})"),
    "scientific": text(float="{:.8E}".format),
    "whole numbers as floats": text(int=float),
    "day first": text(date="{:%d/%m/%Y}".format),
    "month first": text(date="{:%m/%d/%y}".format),
    "named months": text(date="{:%d-%b-%Y}".format),
    "midnights": text(date="{}T00:00:00Z".format),
    "truths as digits": text(bool=int),
    "truths in German": text(bool=lambda truth: "WAHR" if truth else "FALSCH"),
    **{f"missing as {word}": text(NoneType=lambda _, word=word: word) for word in ("NA", "#N/A", "-", "?")},
    **{code: text().encode(code) for code in ("utf-8-sig", "cp1252", "utf-16", "utf-32")},
    "utf-16-be": f"\ufeff{text()}".encode("utf-16-be"),
    "mac roman": text().encode("mac_roman"),
    "decomposed accents": unicodedata.normalize("NFD", text()),
    "title": "Loans, by branch; 2024\nExported by Défaut Ltd\n\n" + text(),
    "padded title": "Loans;;;;;;\n;;;;;;\n" + text(";"),
    "empty rows": text().replace("fine\n", "fine\n\n,,,,,,\n", 3) + "\n \n",
    "empty columns": text(rows=[[None, *row, None] for row in ROWS], names=["", *NAMES, ""]),
    "separator ends each row": text(rows=[[*row, None] for row in ROWS]),
    "saved index": text(rows=[[i, *row] for i, row in enumerate(ROWS)], names=["", *NAMES]),
    "padded cells": text(names=[f" {name}  " for name in NAMES], str=" {} ".format, int="{} ".format),
    "upper-case names": text(names=[name.upper() for name in NAMES]),
    "labels in all cases": restyled(str.upper, str.title, "\xa0{} ".format),
    "line break in a name": text(names=["customer\nref", *NAMES[1:]]),
    "unlabelled total": text(rows=[*ROWS, ["Total", "sum", 1.5, None, None, None, None]]),
    "xlsx": workbook([NAMES, *ROWS]),
    "xlsx with a title": workbook([["Loans"], [], *([None, *row] for row in [NAMES, *ROWS])]),
    "xlsx with notes first": workbook([["About", "these loans"]], [NAMES, *ROWS]),
    "xlsx with a hidden draft": workbook([NAMES, *ROWS[:9]], [NAMES, *ROWS], hide_first=True),
    "parquet": parquet(),
    "parquet with lists and an index": parquet(tags=[[1]] * 30, __index_level_0__=range(30)),
    "keel": keel(),
    "unquoted tabs": "\n".join(
        "\t".join("" if cell is None else str(cell) for cell in row) for row in [NAMES, *ROWS]
    ),
    "json lines": "\n".join(json.dumps(dict(zip(NAMES, row, strict=True)), default=str) for row in ROWS),
}


@pytest.mark.parametrize("form", FORMS)
def test_form_gives_the_values_that_were_written(read, form):
    prepared = read(FORMS[form], "Défaut", name="table")
    expected = [
        [
            age or np.nan,
            income,
            *(city == each for each in CITIES),
            (joined - date(1899, 12, 30)).days,
            member,
        ]
        for _, age, income, city, joined, member, _ in ROWS
    ]
    is_value = [" in its " not in name for name in prepared.about.feature_names]  # and no date's cycle
    np.testing.assert_array_equal(prepared.features[:, is_value], np.array(expected, dtype=np.float32))
    assert prepared.labels.tolist() == [row[-1] == "échec" for row in ROWS]


@pytest.mark.parametrize(
    ("encoding", "target", "rare", "common"),
    [
        ("cp1251", "Исход", "отказ", "норма"),
        ("cp1250", "Výsledek měření", "špatně", "dobře"),
        ("cp1253", "Έκβαση", "αποτυχία", "εντάξει"),
        ("cp932", "結果", "故障", "正常"),
        ("gb18030", "结果", "故障", "正常"),
    ],
)
def test_windows_encodings_of_other_scripts(read, encoding, target, rare, common):
    rows = [[row % 7, rare if row % 4 == 0 else common] for row in range(12)]
    prepared = read(text(";", rows, ["x", target]).encode(encoding), target)
    assert prepared.about.label_names == [common, rare]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf_16_without_its_mark_is_read_right_or_asks_for_the_encoding(read, encoding):
    content, clean = text().encode(encoding), read(text(), "Défaut").features
    np.testing.assert_array_equal(read(content, "Défaut", encoding=encoding).features, clean)
    try:
        np.testing.assert_array_equal(read(content, "Défaut").features, clean)
    except UserError as error:
        assert "--encoding" in str(error)


def test_what_is_skipped_is_told(read):
    notes = " ".join(read(FORMS["title"].encode("cp1252"), "Défaut").about.notes)
    assert "cp1252" in notes
    assert "line 4" in notes


def test_two_sheets_with_the_target_are_ambiguous(read):
    with pytest.raises(UserError, match=r"'Sheet', 'Sheet1'.*--sheet"):
        read(workbook([NAMES, *ROWS], [NAMES, *ROWS]), "Défaut")


def test_text_that_looks_like_a_formula_stays_text(read):
    rows = [["=x", "=y"], *([row % 5, "=bad" if row % 4 == 0 else "=good"] for row in range(12))]
    for content in (workbook(rows), text(rows=rows[1:], names=rows[0])):
        prepared = read(content, "=y", positive="=bad")
        assert prepared.about.feature_names == ["=x"]
        assert prepared.labels.sum() == 3


def test_formulas_give_their_saved_results(read):
    rows = [["x", "y"], *([f"={row % 5}", int(row % 4 == 0)] for row in range(12))]
    with (
        zipfile.ZipFile(io.BytesIO(workbook(rows))) as source,
        zipfile.ZipFile(out := io.BytesIO(), "w") as saved,
    ):
        for name in source.namelist():
            saved.writestr(
                name, re.sub(rb"<f>(\d)</f><v ?(/>|></v>)", rb"<f>\1</f><v>\1</v>", source.read(name))
            )
    assert read(out.getvalue()).features[:, 0].tolist() == [row % 5 for row in range(12)]


def test_real_keel_files_match_the_benchmarks_reader(reference_material):
    paths = sorted((reference_material / "data/keel").rglob("pima*.dat"))[:2]
    assert paths
    for path in paths:
        table = read_dat(path.read_text(), path.name)
        expected = np.array([row[:-1] for row in table.rows], dtype=float).astype(np.float32)
        np.testing.assert_array_equal(
            own_table.read(TableOptions(path=str(path), target=table.output)).inputs, expected
        )
