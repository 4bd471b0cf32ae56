"""Trusted labels, times, and each row's place in its file."""

import io

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from rollbench.base.errors import UserError
from rollbench.bench.sources.collections.user_tables import as_prepared
from rollbench.tables.columns.roles import read_labels, typed_labels
from rollbench.tables.reading import limits
from rollbench.tables.reading.cells import Column

X = [(row * 7) % 10 + 0.5 for row in range(40)]


def test_rows_keep_their_number_among_the_files_data_rows(read):
    rows = "".join(f"{x},{['1', '0', '', '0'][row % 4]}\n\n" for row, x in enumerate(X))
    prepared = read(f"A title\nx,y\n{rows}")
    assert prepared.file_rows.tolist() == [row for row in range(40) if row % 4 != 2]
    assert prepared.features[:, 0].tolist() == [X[row] for row in prepared.file_rows]


def test_trusted_labels_are_read_like_the_targets_and_are_no_feature(read):
    columns = {"x": X, "checked": ["NO", "", "true", "", "1.0"] * 8, "y": ["yes", "no", "no", "", ""] * 8}
    prepared = read(columns, trusted="Checked")
    assert prepared.about.feature_names == ["x"]
    assert prepared.about.corrected == "checked"
    assert prepared.file_rows[:4].tolist() == [0, 1, 2, 4]
    assert prepared.expert_labels.tolist() == [0, -1, 1, 1] * 8
    assert prepared.labels.tolist() == [1, 0, 0, 1] * 8


@pytest.mark.parametrize(
    "cells", [["31/12/2023", "01/02/2024", "02/01/2024"], [5, 900, 70], ["9:00", "1:00 pm", "11:30"]]
)
def test_times_order_the_rows_and_are_no_feature(read, cells):
    prepared = read({"x": X[:12], "when": cells * 4}, time="when")
    assert prepared.about.feature_names == ["x"]
    assert np.argsort(prepared.times[:3]).tolist() == [0, 2, 1]


def test_one_class_stands_against_the_rest(read):
    columns = {"x": X, "checked": ["", "Dog", "cat", "not cat"] * 10, "y": ["cat", "dog", "eel", "eel"] * 10}
    prepared = read(columns, positive="CAT", trusted="checked")
    assert prepared.about.label_names == ["not cat", "cat"]
    assert prepared.labels.tolist() == [1, 0, 0, 0] * 10
    assert prepared.expert_labels.tolist() == [-1, 0, 1, 0] * 10
    with pytest.raises(UserError, match="positive"):
        read(columns)


@pytest.mark.parametrize(("odd", "is_told"), [("B", True), (" b ", False), ("N/A", False)])
def test_classes_that_differ_only_in_case_are_merged_with_a_note(odd, is_told):
    cells, notes = pa.chunked_array([["a", "b", "c", odd, "n/a"] * 8]), []
    assert read_labels(Column("y", cells, str), None, notes.append)[1] == ["a", "b", "c"]
    assert any("'b', 'B'" in note for note in notes) == is_told == (len(notes) == 2)


@pytest.mark.parametrize("cells", [["01", "1", "2", "3"], ["a", "A", "b"]])
def test_merged_spellings_are_told_for_codes_and_for_two_classes_too(cells):
    notes = []
    read_labels(Column("y", pa.chunked_array([cells * 8]), str), None, notes.append)
    assert any(f"{cells[0]!r}, {cells[1]!r}" in note for note in notes)


def test_a_word_that_is_taken_for_no_label_is_named(read):
    about = read({"x": X, "y": ["EU", "EU", "NA", "AS", ""] * 8}).about
    assert any("no label: 'NA'." in remark for remark in about.notes)


def test_times_keep_their_seconds(read):
    times = read({"x": X, "t": [f"2024-05-01 10:00:{row:02}" for row in range(40)]}, time="t").times
    np.testing.assert_allclose(np.diff(times) * 86_400, 1, rtol=1e-4)


@pytest.mark.parametrize(
    ("cells", "role", "message"),
    [
        ([1, 0, "maybe", ""], "trusted", "line 4: 'maybe' in column 'c'"),
        ([1, 2, "", 4], "time", "line 4: '' in column 'c'"),
        (["early", "late"] * 2, "time", "--time .*'c' .*'early'"),
        ([7] * 4, "time", "--time .*'c'"),
        (["01/02/2024", "03/04/2024"] * 2, "time", "--date-order"),
    ],
)
def test_message(read, cells, role, message):
    with pytest.raises(UserError, match=message):
        read({"x": X, "c": cells * 10}, **{role: "c"})


def test_the_target_is_not_its_own_check(read):
    with pytest.raises(UserError, match=r"'y'.*trusted"):
        read({"x": X}, trusted="y")


@pytest.mark.parametrize(("separator", "empty"), [(",", ","), (",", '""'), (",", ",,,"), ("\t", "\t")])
def test_a_row_of_empty_cells_counts_and_a_blank_line_does_not(fit, transform, separator, empty):
    rows = [f"{x}{separator}{int(row % 4 == 0)}" for row, x in enumerate(X)]
    text = "\n".join([f"x{separator}y", empty, *rows[:9], "", empty, "  ", *rows[9:], empty, ""])
    table = fit(text)
    assert as_prepared(table).file_rows.tolist() == [*range(1, 10), *range(11, 42)]
    np.testing.assert_array_equal(transform(table, text)[:, 0], [np.nan, *X[:9], np.nan, *X[9:], np.nan])


def test_empty_rows_at_the_end_do_not_reach_the_limit(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 50)
    assert len(read("x,y\n" + "".join(f"{x},{int(x < 3)}\n" for x in X) + ",\n" * 100).labels) == 40


@pytest.mark.parametrize(
    ("labels", "method"),
    [
        ([1, 0], "to_csv"),
        ([1.0, -1.0], "to_csv"),
        ([True, False], "to_csv"),
        (["yes", "no"], "to_csv"),
        ([1, 0], "to_excel"),
        ([1, 0], "to_parquet"),
        (["1", "0"], "to_parquet"),
        ([True, False], "to_parquet"),
    ],
)
def test_labels_have_the_targets_type(read, labels, method):
    frame = pd.DataFrame({"x": X, "y": [labels[row % 4 > 0] for row in range(40)]})
    getattr(frame, method)(out := io.BytesIO(), index=False)
    about = read(out.getvalue()).about
    found = typed_labels(about.label_names, about.label_type).tolist()
    assert [(label, type(label)) for label in found] == [(label, type(label)) for label in labels[::-1]]
