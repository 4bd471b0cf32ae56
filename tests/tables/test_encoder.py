"""Later rows become the features that the same rows would have been in training."""

import io
import json
import re
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from rollbench.base.errors import UserError
from rollbench.bench.sources.collections.user_tables import as_prepared
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.reading import sheet

COLUMNS = {
    "pay": ["1.200,5", "2.500", "", "700"] * 10,
    "rate": ["12,5%", "50%", "0%", "75%"] * 10,
    "joined": ["31/01/2024", "01/02/2024", "15/06/2023", "02/01/2024"] * 10,
    "city": ["Oslo", "Oslo", "Bern", "Riga"] * 10,
    "store_id": ["007", "12", "12", "30"] * 10,
    "member": ["yes", "no", "no", "yes"] * 10,
    "sex": ["f", "m", "m", "f"] * 10,
}
FRAME = pd.DataFrame(
    {
        "pay": [1200.5, 2500, None, 700],
        "rate": [0.125, 0.5, 0, 0.75],
        "joined": pd.to_datetime(["2024-01-31", "2024-02-01", "2023-06-15", "2024-01-02"]),
        "city": pd.Categorical(["Oslo", "Oslo", "Bern", "Riga"]),
        "store_id": [7.0, 12, 12, 30],
        "member": [True, False, False, True],
        "sex": ["F", "M", "M", "F"],
    }
)


@pytest.fixture
def table(fit):
    return fit(COLUMNS)


def saved(frame, method):
    getattr(frame, method)(out := io.BytesIO(), index=False)
    return out.getvalue()


def test_it_survives_plain_json(table, transform):
    loaded = Encoder.model_validate(json.loads(json.dumps(as_prepared(table).about.encoder, allow_nan=False)))
    assert loaded == table.encoder
    assert_array_equal(transform(replace(table, encoder=loaded), COLUMNS), as_prepared(table).features)


def test_the_form_that_saved_models_hold_still_opens():
    encoder = Encoder.model_validate_json("""{
        "header": ["d", "c", "v", "y"], "label_columns": ["y"], "no_header": false, "columns": [
        {"form": "quantity", "name": "d", "namesake": 0, "low": 20000.0, "high": 20010.0, "reading": {
            "kind": "date", "stated": false, "style": "month-first", "unit": "", "truths": false,
            "first_year": 1905, "short_years": true}},
        {"form": "categories", "name": "c", "namesake": 0, "levels": ["a", ""], "pooled": true,
            "baseline": null},
        {"form": "vector", "name": "v", "namesake": 0, "size": 2}]}""")
    frame = pd.DataFrame({"d": ["10/05/54"], "c": ["z"], "v": [[7, 8]]})
    assert encoder.transform(frame).tolist() == [[2, 0, 0, 1, 7, 8]]


def test_each_row_alone_is_read_as_it_was_among_the_others(table, transform, notices):
    for row in range(4):
        alone = {
            name.upper().replace("_", " "): cells[row : row + 1] for name, cells in reversed(COLUMNS.items())
        }
        assert_array_equal(transform(table, {"extra": ["?!"], **alone})[0], as_prepared(table).features[row])
    assert notices == []


@pytest.mark.parametrize("method", ["to_parquet", "to_excel"])
def test_formats_that_know_numbers(table, transform, method):
    assert_array_equal(transform(table, saved(FRAME, method)), as_prepared(table).features[:4])


def test_data_frames(table):
    odd = FRAME.assign(mixed=[1, "a", None, 2j], record=[{"a": 1}] * 4, gap=None)
    for frame in (
        FRAME,
        odd,
        FRAME.astype(object),
        FRAME.convert_dtypes(),
        FRAME.set_index("city"),
        pd.DataFrame(COLUMNS)[:4],
    ):
        assert_array_equal(table.encoder.transform(frame), as_prepared(table).features[:4])
    assert table.encoder.transform(FRAME[:0]).shape == (0, len(table.encoder.feature_names))
    assert np.isnan(
        table.encoder.transform(pd.DataFrame(None, index=[0], columns=FRAME.columns))[0, :3]
    ).all()


def test_a_real_number_is_not_read_by_the_texts_decimal_mark(table, transform):
    for cells, expected in (([1.234, 7, None, 2], 1.234), (["1.234", "7", None, 2], 1234)):
        frame = FRAME.assign(pay=pd.Series(cells, dtype=object))
        for features in (table.encoder.transform(frame), transform(table, saved(frame, "to_excel"))):
            assert features[0, 0] == np.float32(expected)
    with pytest.raises(UserError, match=r"'2\.500' in column 'pay'"):
        table.encoder.transform(FRAME.assign(pay=[1.5, "2.500", None, 700]))


def test_a_file_that_proves_other_styles_is_read_by_them(fit, transform, notices):
    table = fit(
        {"a": ["1.5", "2.25"] * 6, "b": ["1.234", "2000.5"] * 6, "d": ["01/31/2024", "02/01/2024"] * 6}
    )
    features = transform(table, {"a": ["1,5", "2"], "b": ["1.234", "2"], "d": ["31/01/2024", "01/02/2024"]})
    assert features[:, :2].tolist() == [[1.5, 1234], [2, 2]]
    assert_array_equal(features[:, 2], as_prepared(table).features[:2, 2])
    assert any("day first" in notice and "'d'" in notice for notice in notices)


def test_what_training_never_showed_is_asked_for(fit, transform):
    table = fit({"n": [1000, 3000] * 6, "d": ["2024-01-31", "1961-05-05"] * 6})
    new = {"n": ["1,500"], "d": ["02/03/61"]}
    for options, flag in (({}, "--decimal"), ({"decimal": "point"}, "--date-order")):
        with pytest.raises(UserError, match=flag):
            transform(table, new, **options)
    features = transform(table, new, decimal="point", date_order="day-first")
    assert features[:, :2].tolist() == [[1500, (date(1961, 3, 2) - date(1899, 12, 30)).days]]


def test_unseen_and_missing_categories(table, transform, notices):
    features = transform(table, {**COLUMNS, "city": ["Lima", ""] * 20, "sex": ["x", ""] * 20})
    named = dict(zip(table.encoder.feature_names, features.T, strict=True))
    assert not any(named[f"city={city}"].any() for city in ("Oslo", "Bern", "Riga"))
    assert np.isnan(named["sex=m"]).all()
    assert any("'city'" in notice and "'Lima'" in notice for notice in notices)


def test_an_unseen_category_sets_no_feature_and_is_no_tick(fit):
    table = fit(
        {"c": [f"v{row % 50}" for row in range(200)], "tick": ["yes", ""] * 100, "mark": ["x", ""] * 100}
    )
    new = pd.DataFrame({"c": ["new", "V7"], "tick": ["no", "yes"], "mark": ["-", "x"]})
    rows = table.encoder.transform(new, notify=lambda note: None)
    assert rows.dense.tolist() == [[0, 0], [1, 1]]
    assert rows.sparse.sum(1).tolist() == [0, 1]


def test_an_unseen_category_joins_those_that_an_earlier_version_pooled():
    pooled = {"form": "categories", "name": "c", "levels": ["a", "b"], "pooled": True}
    encoder = Encoder.model_validate({"columns": [pooled], "header": ["c"], "label_columns": []})
    assert encoder.transform(pd.DataFrame({"c": ["b", "new"]})).tolist() == [[0, 1, 0], [0, 0, 1]]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"pay": None, "city": None, "town": ["Oslo"]}, "'pay', 'city'.*'town'"),
        ({"pay": ["lots"]}, "line 2: 'lots' in column 'pay'"),
        ({"joined": ["45000"]}, "'45000' in column 'joined'"),
        ({"rate": ["50"]}, "'50' in column 'rate' .*unit"),
        ({"pay": ["50%"]}, "'50%' in column 'pay' .*unit"),
        ({"pay ": ["1"]}, "'pay' 2 "),
    ],
)
def test_message(table, transform, changes, message):
    new = {name: cells[:1] for name, cells in (COLUMNS | changes).items() if cells}
    with pytest.raises(UserError, match=message):
        transform(table, new)


def test_values_far_from_those_of_training_are_warned_of(table):
    with pytest.warns(UserWarning, match="'rate'"):
        table.encoder.transform(FRAME.assign(rate=100 * FRAME["rate"]))


def test_columns_of_one_name(fit, transform):
    table = fit(
        "x,x,X,y\n" + "".join(f"{row % 3},{row % 5},{row % 7},{int(row % 4 == 0)}\n" for row in range(12))
    )
    assert transform(table, "X,x,x\n3,1,2\n").tolist() == [[1, 2, 3]]
    with pytest.raises(UserError, match="no column 'X'"):
        transform(table, "x,x\n1,2\n")


def test_without_a_header_columns_go_by_their_place(fit, transform):
    table = fit(
        "".join(f"{row % 3},{int(row % 4 == 0)},{row % 5}\n" for row in range(12)), "2", no_header=True
    )
    assert transform(table, "2,0,4\n").tolist() == transform(table, "2,4\n").tolist() == [[2, 4]]
    assert table.encoder.transform(pd.DataFrame([[2, 4]])).tolist() == [[2, 4]]
    with pytest.raises(UserError, match=r" 4 .* 3 .* 2 "):
        transform(table, "1,2,3,4\n")


def test_a_model_of_one_column(fit, transform):
    assert transform(fit({"x": ["0,5", "2,5"] * 6}), "x\n1,5\nNA\n2\n")[[0, 2], 0].tolist() == [1.5, 2]


def test_chunks_come_in_order_and_keep_one_style(fit, transform, tmp_path, monkeypatch, notices):
    table = fit({"a": [0.5, 99] * 6, "b": [1.5, 2000] * 6})
    monkeypatch.setattr(sheet, "CHUNK_CELLS", 6)
    (tmp_path / "long.csv").write_text("a,b\n" + "".join(f"{row},1\n" for row in range(10)))
    chunks = list(table.encoder.transform_file(tmp_path / "long.csv"))
    assert [chunk[:, 0].tolist() for chunk in chunks] == [[0, 1, 2], [3, 4, 5], [6, 7, 8], [9]]
    assert transform(table, {"a": [1] * 4, "b": ["2,5", 1, 1, "1.234"]})[3, 1] == 1234
    with pytest.raises(UserError, match=r"line 5: '2,5' .*--decimal"):
        transform(table, {"a": [1] * 4, "b": ["1.234", 1, 1, "2,5"]})


@pytest.mark.parametrize(("trained", "mark", "cell"), [(",", ".", "1,234"), (";", ",", "1.234")])
def test_thousands_are_not_presumed_where_training_had_none(fit, transform, trained, mark, cell):
    table = fit({"a": [f"7{mark}5", f"2{mark}25"] * 6}, between=trained)
    with pytest.raises(UserError, match="--decimal"):
        transform(table, {"a": [cell], "b": [1]}, between=";")
    assert transform(table, "a,b\n1.234,1\n").item() == np.float32(1.234)
    assert transform(table, "a;b\n1,234;1\n", decimal="comma").item() == np.float32(1.234)


def test_a_category_that_pandas_takes_for_missing_is_warned_of(fit, notices):
    encoder = fit({"cover": ["None", "Basic", "Full"] * 4}).encoder
    text = "cover,x\nNone,1\nFull,1\n,1\n"
    encoder.transform(
        pd.read_csv(io.StringIO(text), keep_default_na=False, na_values=[""]), notify=notices.append
    )
    assert notices == []
    with pytest.warns(UserWarning, match=r"'cover'.*keep_default_na"):
        encoder.transform(pd.read_csv(io.StringIO(text)))


def test_a_column_that_is_empty_in_every_row_is_warned_of(fit, transform, notices, monkeypatch):
    table = fit({"n": [1, 2] * 10, "c": [*"ab"] * 10, "rare": [5, 6] + [""] * 18, "late": [3, 4] * 10})
    monkeypatch.setattr(sheet, "CHUNK_CELLS", 16)
    transform(table, {"n": [""] * 9, "c": [""] * 9, "rare": [""] * 9, "late": [""] * 8 + [3]})
    (notice,) = notices
    assert re.findall(r"'(\w+)'", notice) == ["n", "c"]


def test_any_number_fills_a_column_that_had_one(fit, transform):
    table = fit({"claims": [1, ""] * 6, "fee": [25, ""] * 6})
    new = {"claims": [2, 1, 0, ""], "fee": [-3, 25, 0, ""]}
    assert transform(table, new).T.tolist() == [[1, 1, 0, 0]] * 2


def test_an_encoder_without_the_later_fields_reads_as_it_did():
    def quantity(name, low, high):
        reading = {"kind": "number", "style": "point"}
        return {"form": "quantity", "name": name, "low": low, "high": high, "reading": reading}

    columns = [quantity("a", 1, 1), quantity("b", 1e-9, 9e-9), quantity("c", 0, 1e37), quantity("d", 1, 9)]
    encoder = Encoder.model_validate({"header": [*"abcd"], "label_columns": [], "columns": columns})
    frame = pd.DataFrame({"a": [2], "b": [5e-9], "c": [1e36], "d": ["1,234"]})
    assert_array_equal(encoder.transform(frame, notify=print), np.float32([[0, 5e-9, 0.1, 1234]]))


def test_vectors(fit, transform):
    vectors = np.random.default_rng(0).normal(size=(12, 3)).astype(np.float32)
    frame = pd.DataFrame(
        {"v": [None, *vectors[1:]], "ragged": [[1] * row for row in range(12)], "words": [["a"]] * 12}
    )
    table = fit(saved(frame.assign(y=[1, 0, 0] * 4), "to_parquet"))
    vectors[0] = np.nan
    assert table.encoder.feature_names == ["v[0]", "v[1]", "v[2]"]
    for features in (
        as_prepared(table).features,
        table.encoder.transform(frame),
        transform(table, saved(frame, "to_parquet")),
    ):
        assert_array_equal(features, vectors)
    for wrong in ([1.0, 2.0], "1 2 3"):
        with pytest.raises(UserError, match=r"'v' .* 3 "):
            table.encoder.transform(pd.DataFrame({"v": [wrong]}))
