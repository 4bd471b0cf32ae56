"""What becomes of each kind of column."""

import numpy as np
import pytest

from rollbench.base.errors import UserError
from rollbench.bench.prepared import Prepared
from rollbench.tables.reading import limits

X = [(row * 7) % 10 + 0.5 for row in range(40)]


def told(prepared):
    return " ".join(prepared.about.notes)


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("n", range(1, 41)),
        ("n", range(1000, 1400, 10)),
        ("n", [f"note {row}" for row in range(40)]),
        ("PassengerId", [row**3 for row in range(40)]),
        ("account number", [row**3 for row in range(40)]),
        ("id", [*range(39), "A7"]),
        ("patient_id", [row**2 % 1000 for row in (*range(37), 0, 1, 2)]),
    ],
)
def test_identifiers_are_set_aside_and_named(read, name, cells):
    prepared = read({name: list(cells), "x": X})
    assert prepared.about.feature_names == ["x"]
    assert any("as identifiers" in note and repr(name) in note for note in prepared.about.notes)


@pytest.mark.parametrize("name", ["salary", "amount paid", "uric acid"])
def test_measurements_that_all_differ_are_kept(read, name):
    cells = [row**3 for row in range(40)]
    assert read({name: cells}).features[:, 0].tolist() == cells


def test_a_few_codes_are_categories(read):
    prepared = read({"store_id": [30, 10, 10, 20] * 10})
    assert prepared.about.feature_names == ["store_id=10", "store_id=20", "store_id=30"]
    assert prepared.features[:2].tolist() == [[0, 0, 1], [1, 0, 0]]


def test_a_missing_category_is_one_more_and_a_missing_number_is_nan(read):
    prepared = read({"c": ["a", "a", "b", "c", ""] * 8, "x": ["", *X[1:]]})
    assert prepared.about.feature_names == ["c=a", "c=b", "c=c", "c=(missing)", "x"]
    assert prepared.features[4].tolist() == [0, 0, 0, 1, X[4]]
    assert np.isnan(prepared.features).sum() == np.isnan(prepared.features[0, 4]) == 1
    assert " 9 cells of 'c', 'x'" in told(prepared)


def test_many_categories_have_a_sparse_feature_each(read):
    prepared = read({"c": [f"v{row % 50}" for row in range(200)]})
    assert prepared.features.shape == (200, 0)
    assert (prepared.sparse.sum(1) == 1).all()
    assert prepared.sparse.sum(0).tolist() == [4] * 50


def test_categories_go_sparse_sooner_to_stay_within_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_CELLS", 2000)
    prepared = read({"c": [f"v{row % 20}" for row in range(200)], "x": X * 5})
    assert (prepared.features.shape, prepared.sparse.shape) == ((200, 1), (200, 20))


def test_merging_cases_is_told(read):
    assert "case are taken as the same: 'gene'" in told(read({"gene": ["Aa", "AA", "bb", "cc"] * 5}))
    assert "case" not in told(read({"gene": ["Aa", "Aa ", "bb", "cc"] * 5}))


def test_a_tick_column_is_kept_and_a_constant_one_is_not(read):
    prepared = read({"tick": ["x", ""] * 10, "same": [3] * 20, "none": [""] * 20})
    assert prepared.features.T.tolist() == [[1, 0] * 10]
    assert "as the same in every row: 'same'" in told(prepared)
    assert "as empty: 'none'" in told(prepared)


@pytest.mark.parametrize(("offset", "scale"), [(1.7e9, 1), (0, 1e60), (0, 1e-60)])
def test_float32_loses_no_column(read, offset, scale):
    values = read({"x": [offset + scale * x for x in X]}).features[:, 0]
    assert np.corrcoef(values, X)[0, 1] == pytest.approx(1)


def test_percentages_and_times(read):
    prepared = read({"p": ["12,5 %", "50%", "0%"] * 4, "t": ["6:00 PM", "06:00", "12:00 am"] * 4})
    assert prepared.features[:3, :2].tolist() == [[0.125, 0.75], [0.5, 0.25], [0, 0]]


@pytest.mark.parametrize(("other", "expected"), [("0,5", 1234), ("0.5", 1.234)])
def test_other_columns_explain_three_decimals(read, other, expected):
    prepared = read({"x": ["1.234", "2.500"] * 6, "other": [other, "1", "2"] * 4})
    assert prepared.features[0, 0] == np.float32(expected)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["1.234", "2.500"] * 20, "line 2: '1.234' in column 'x' .*--decimal"),
        (["01/02/2024", "03/04/2024"] * 20, "line 2: '01/02/2024' .*--date-order"),
        ([*X[:39], "2,5"], "line 41: '2,5' in column 'x'"),
        ([*(row / 8 for row in range(39)), "1O.5"], "line 41: '1O.5' in column 'x'"),
    ],
)
def test_ambiguous_columns_are_refused_unless_ignored(read, cells, message):
    columns = {"x": cells, "other": [1, 2] * 20}
    with pytest.raises(UserError, match=message):
        read(columns)
    assert read(columns, ignore=["X"]).about.feature_names == ["other"]


def test_the_rarer_value_is_positive_unless_another_is_named(read):
    columns = {"x": X, "y": ["yes", "yes", "yes", "no"] * 10}
    assert read(columns).labels.tolist() == [0, 0, 0, 1] * 10
    for positive in ("yes", " YES", "true"):
        assert read(columns, positive=positive).labels.tolist() == [1, 1, 1, 0] * 10


def test_rows_without_a_label_are_counted_and_left_out(read):
    prepared = read({"x": X, "y": [1, 0, "", "0.0", "NA"] * 8})
    assert prepared.labels.tolist() == [1, 0, 0] * 8
    assert prepared.features[:3, 0].tolist() == [X[0], X[1], X[3]]
    assert "16 rows, from line 4" in told(prepared)


def test_a_group_is_no_feature_and_rows_without_one_stand_alone(read):
    prepared = read({"x": X[:12], "g": [*"aAbbccddee", "", ""]}, group="g")
    assert prepared.groups.tolist() == [0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 6]
    assert prepared.about.feature_names == ["x"]


@pytest.mark.parametrize(
    "cells",
    [
        [9, 0, 1, 2] * 30,
        [9, "", 1, 2] + [9, 0, 1, 2] * 29,
        ["", "", 1, 2] + [row if row % 4 == 0 else -row for row in range(4, 120)],
        [row + 0.5 if row % 4 == 0 else "" for row in range(120)],
        ["" if row % 4 == 0 else row + 0.5 for row in range(120)],
        ["lost", "paid", "open", "paid", "sold", "open", "paid", "open"] * 15,
        [2, 1, 3, 1] * 30,
        [0, 0, 1, 2] + [9, 0, 1, 2] * 29,
    ],
    ids=["above", "a blank", "two blanks", "filled", "empty", "categories", "between", "a wrong label"],
)
def test_a_column_that_gives_the_label_away_is_warned_of(read, cells):
    assert read({"x": X * 3}).about.warnings == []
    (warning,) = read({"x": X * 3, "refund": cells}).about.warnings
    assert "'refund'" in warning
    assert "'x'" not in warning


def test_a_handful_of_positives_is_warned_of(read):
    (warning,) = read({"x": X[:12]}).about.warnings
    assert "only 3 rows" in warning


def test_a_saved_table_keeps_its_notes(read, tmp_path):
    expected = read({"x": X, "z": X}, ignore=["z"])
    expected.save(tmp_path / "out.npz")
    saved = Prepared.load(tmp_path / "out.npz")
    np.testing.assert_array_equal(saved.features, expected.features)
    assert saved.about.own_labels
    assert saved.remarks() == expected.remarks() != []
