"""What a file shows is used and told. What it cannot show is asked for, by an option that then settles it."""

from datetime import date, timedelta

import numpy as np
import pytest

from rollbench.base.errors import UserError
from rollbench.bench.sources.collections.user_tables import as_prepared

X = [(row * 7) % 10 + 0.5 for row in range(40)]
ROWS = "".join(f"{x},{row % 3}.25,{int(row % 4 == 0)}\n" for row, x in enumerate(X))


def days(*dates):
    return [(date(*each) - date(1899, 12, 30)).days for each in dates]


def values(table, count):
    """The first column's first values, without the shift that keeps them exact in float32."""
    features = as_prepared(table).features[:, 0].astype(float)
    return (features - features.min() + getattr(table.encoder.columns[0], "low", 0))[:count].tolist()


def first(prepared, count):
    return prepared.features[:count, 0].tolist()


@pytest.mark.parametrize("cells", [X, [f"kind {row % 3}" for row in range(40)]])
@pytest.mark.parametrize("index", ["", "row "])
def test_a_label_like_the_targets_name_is_not_the_header(read, cells, index):
    rows = (
        f"{index}{row},{cell},{'spam' if row in (17, 38, 39) else 'ham'}\n" for row, cell in enumerate(cells)
    )
    assert np.flatnonzero(read(",x,spam\n" + "".join(rows), "spam").labels).tolist() == [17, 38, 39]


def test_a_label_is_not_taken_for_a_missing_target(read):
    with pytest.raises(UserError, match=r"'spam'.*--no-header"):
        read("x,z,class\n9.5,1,ham\n" + ROWS.replace(",1\n", ",spam\n").replace(",0\n", ",ham\n"), "spam")


def test_export_details_may_name_the_target(read):
    assert len(read("Target,y\nRows,40\nx,z,y\n" + ROWS).labels) == 40


def test_numbered_columns_are_a_header(read):
    assert len(read("0,1,2\n" + ROWS.replace(",1\n", ",2\n"), "2").labels) == 40


@pytest.mark.parametrize("target", ["y", "1"])
def test_no_header(read, target):
    with pytest.raises(UserError, match="--no-header"):
        read(ROWS, target)
    assert first(read(ROWS, "3", no_header=True), 40) == X


def test_the_headers_line(read):
    text = 'a,b,y\n"Draft, not final\nx,z,y\n' + ROWS
    with pytest.raises(UserError):
        read(text)
    assert read(text, header_line=3).about.feature_names == ["x", "z"]
    with pytest.raises(UserError, match="line 99"):
        read(text, header_line=99)


def test_a_repeated_header_is_named(read):
    for again in ("x,z,y\n", "\ufeffz,x,y\n"):
        with pytest.raises(UserError, match=r"line 42, .*header"):
            read("x,z,y\n" + ROWS + again + ROWS)


@pytest.mark.parametrize("name", ['"{}"', "car{}"])
def test_row_names_as_r_writes_them(read, name):
    rows = (f"{name.format(row + 1)} {x} {int(row % 4 == 0)}\n" for row, x in enumerate(X))
    assert read('"x" "y"\n' + "".join(rows)).features.T.tolist() == [X]


def test_decimal_commas_without_quotes_are_no_row_names(read):
    with pytest.raises(UserError, match=r"line 2: .* 3 "):
        read("x,y\n" + "".join(f"{row * 37 % 101},5,{row % 2}\n" for row in range(40)))


def test_another_separator(read):
    text = ("x,z,y\n" + ROWS).replace(",", "~")
    with pytest.raises(UserError, match="--separator"):
        read(text)
    assert first(read(text, separator="~"), 40) == X


def test_an_encoding_that_is_named(read):
    text = "x,y\n" + "".join(f"{x},{'брак' if row % 4 == 0 else 'ок'}\n" for row, x in enumerate(X))
    assert read(text.encode("koi8-r"), encoding="koi8-r").about.label_names == ["ок", "брак"]
    with pytest.raises(UserError, match="--encoding"):
        read(text.encode("koi8-r"), encoding="utf-8")
    with pytest.raises(UserError, match="klingon"):
        read(text, encoding="klingon")


@pytest.mark.parametrize("name", ["BMI", "PAR1", "BZh", "ID3"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_name_like_a_formats_signature(read, name, encoding):
    assert read(f"{name},Größe,y\n{ROWS}".encode(encoding)).about.feature_names == [name, "Größe"]


def test_an_accent_far_down_the_file(read):
    rows = "".join(
        f"{'São Paulo' if row > 9990 else 'Lima'},{row % 2}.125,{int(row % 4 == 0)}\n"
        for row in range(10_000)
    )
    assert read(f"city,x,y\n{rows}".encode("cp1252")).about.feature_names[0] == "city=São Paulo"


def test_quotation_marks_around_cells_are_no_part_of_them(fit):
    table = fit({"'x'": [f'="{x}"' for x in X], "y": ["'1'", "'-1'", "'-1'", "'-1'"] * 10}, positive="1")
    assert (*as_prepared(table).about.label_names, table.encoder.feature_names) == ("-1", "1", ["x"])
    assert first(as_prepared(table), 40) == X


@pytest.mark.parametrize(
    ("cells", "options", "expected"),
    [
        (
            ["07-Apr-58", "30-Jun-68", "01-Jul-69", "09-Jan-03"],
            {},
            days((1958, 4, 7), (1968, 6, 30), (1969, 7, 1), (2003, 1, 9)),
        ),
        (["25/12/23", "01/02/24"], {}, days((2023, 12, 25), (2024, 2, 1))),
        (["25/12/1931", "01/02/35"], {}, days((1931, 12, 25), (1935, 2, 1))),
        (["01.02.2024", "03.04.2024"], {}, days((2024, 2, 1), (2024, 4, 3))),
        (["2024-02-01", "03/04/2024"], {"date_order": "day-first"}, days((2024, 2, 1), (2024, 4, 3))),
        (
            ["March 5, 2024", "5 September 2024", "2024-11"],
            {},
            days((2024, 3, 5), (2024, 9, 5), (2024, 11, 1)),
        ),
        (
            ["2024-03-05T07:00+01:00", "2024-03-05 12:00:00"],
            {},
            [days((2024, 3, 5))[0] + part for part in (0.25, 0.5)],
        ),
        (["48:15", "59:59", "1:00:07"], {}, [2895, 3599, 3607]),
        (["18:00", "09:00:00"], {}, [0.75, 0.375]),
        (["0 days 06:00:00", "1 day, 12:00:00"], {}, [0.25, 1.5]),
        (['"1,200"', '"37,050"'], {"between": ","}, [1200, 37050]),
        (["12 kg", "7.5kg"], {}, [12, 7.5]),
        (["25%", "0", "50%"], {}, [0.25, 0, 0.5]),
        (["$5", "7"], {}, [5, 7]),
    ],
)
def test_values(fit, cells, options, expected):
    assert values(fit({"x": cells * 12}, **options), len(cells)) == expected


YEAR_FIRST = [(2023, 1, 1 + row % 28) if row % 2 else (2024, 2, 1 + row % 28) for row in range(30)]


@pytest.mark.parametrize(
    ("cells", "flag", "options", "expected"),
    [
        (["1,250", "2,500"], "--decimal point or comma", {"decimal": "comma"}, [1.25, 2.5]),
        (["1,250", "2,500"], "--decimal point or comma", {"decimal": "point"}, [1250, 2500]),
        (
            ["01/02/2024", "03/04/2024"],
            "--date-order day-first or month-first",
            {"date_order": "month-first"},
            days((2024, 1, 2), (2024, 3, 4)),
        ),
        (
            [f"{date(*each):%y/%m/%d}" for each in YEAR_FIRST],
            "--date-order day-first or year-first",
            {"date_order": "year-first"},
            days(*YEAR_FIRST),
        ),
        (
            ["20-May-25", "20-May-75"],
            "--first-year",
            {"first_year": 1900},
            days((1925, 5, 20), (1975, 5, 20)),
        ),
        (["25%", "50"], "--kind x=percent", {"kinds": {"x": "percent"}}, [0.25, 0.5]),
        (["25%", "0.5"], "--kind x=number", {"kinds": {"x": "number"}}, [0.25, 0.5]),
        (["$5", "€7"], "--kind x=number", {"kinds": {"x": "number"}}, [5, 7]),
        (["18:00", "1:30:00"], "--kind x=duration", {"kinds": {"x": "duration"}}, [1080, 5400]),
        (["18:00", "1:30:00"], "--kind x=time", {"kinds": {"x": "time"}}, [0.75, 0.0625]),
        (["1.5", "2,5"], "--kind x=category", {"kinds": {"x": "category"}}, [0, 1]),
    ],
)
def test_a_refusal_names_the_option_that_settles_it(fit, cells, flag, options, expected):
    with pytest.raises(UserError, match=rf"line \d.* in column 'x' .*{flag}"):
        fit({"x": cells * 12})
    assert values(fit({"x": cells * 12}, **options), len(cells)) == expected


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("steroid", [row**3 for row in range(40)]),
        ("weight", [50 + row * 17 % 53 for row in range(40)]),
        ("year", range(1980, 2020)),
        ("opened", [date(2024, 1, 1) + timedelta(row) for row in range(40)]),
    ],
)
def test_measurements_are_no_identifiers(read, name, cells):
    assert read({name: list(cells)}).about.feature_names[0] == name


def test_a_kind_that_is_stated(read):
    columns = {"n": list(range(40)), "plant": [30, 10, 20, 10] * 10}
    names = read(columns, kinds={"N": "number", "plant": "category"}).about.feature_names
    assert names == ["n", "plant=10", "plant=20", "plant=30"]
    with pytest.raises(UserError, match="line 2: '0' in column 'n'"):
        read(columns, kinds={"n": "date"})
    with pytest.raises(UserError, match="'plant'"):
        read(columns, kinds={"plants": "category"})


def test_the_explanation_has_every_column_and_every_guess(fit):
    columns = {"id": list(range(40)), "pay": ["1.200", "2.500"] * 20, "rate": ["0,5", "1,5"] * 20}
    columns |= {"born": ["03-Feb-61", "14-Oct-88"] * 20, "city": [*"abcc"] * 10, "note": X}
    lines = [" ".join(line.split()) for line in fit(columns, ignore=["note"]).explain().splitlines()]
    assert lines[0] == "table.csv gives 40 rows of 10 features."
    assert lines[2:9] == [
        "id set aside, as identifiers",
        "pay numbers with a decimal comma, from 1200 to 2500",
        "rate numbers with a decimal comma, from 0.5 to 1.5",
        "born dates, from 1961-02-03 to 1988-10-14, with their place in the month and year",
        "city categories: 'c', 'a', 'b'",
        "note ignored",
        "y given as --target",
    ]
    assert "Read with a decimal comma, like other columns (--decimal says otherwise): 'pay'." in lines
    assert any(line.startswith("Years of two digits are taken as 1925 to 2024") for line in lines)
