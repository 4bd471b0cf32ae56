"""No unit, offset, single cell or copied row decides a result."""

import numpy as np
import pandas as pd
import pytest
from own_tables import cheap_learner
from sklearn.metrics import roc_auc_score

from rollbench.bench.conditions.drawing import Drawing
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.sources.collections.user_tables import as_prepared
from rollbench.learners.data import TEST
from rollbench.model.fitting.folds import folds

LABELS = (np.arange(200) % 4 == 0).astype(int)
SIGNAL, NOISE = np.random.default_rng(0).normal([3 * LABELS, 0 * LABELS])


def with_cells(values, *cells):
    return np.concatenate([cells, values[len(cells) :]])


def auc_of(name, data):
    (run,) = draw_runs(data, Drawing(), [0], [("clean", 0)])
    ((_, fitted),) = cheap_learner(name).fit(data.arrays, [run])
    return roc_auc_score(run.labels[run.rows(TEST)], fitted.test_scores)


COLUMNS = {
    "nano": SIGNAL * 1e-9,
    "nano on an offset": 1 + SIGNAL * 1e-9,
    "nano and a stand-in": with_cells(SIGNAL * 1e-9, *[-1] * 4),
    "fill value": with_cells(SIGNAL, *[9.96921e36] * 4),
    "stand-ins on both sides": with_cells(SIGNAL, -1e308, 9999, 9999, 1e308),
    "offset and a zero": with_cells(1.7e12 + SIGNAL, *[0] * 4),
}


@pytest.mark.parametrize("column", COLUMNS)
def test_the_signal_reaches_the_learners(fit, transform, column):
    columns = {"x": COLUMNS[column].tolist(), "z": NOISE.tolist()}
    table = fit(columns)
    assert auc_of("forest", as_prepared(table)) > 0.9
    assert auc_of("logistic", as_prepared(table)) > 0.85
    assert (np.diff(as_prepared(table).features[COLUMNS[column].argsort(), 0]) >= 0).all()
    np.testing.assert_array_equal(transform(table, columns), as_prepared(table).features)


@pytest.mark.parametrize("values", [SIGNAL, np.exp(SIGNAL), np.where(LABELS, 1e6, 0) + SIGNAL, LABELS * 1e9])
def test_other_columns_stay_as_they_are(read, values):
    np.testing.assert_array_equal(read({"x": values.tolist()}).features[:, 0], values.astype(np.float32))


@pytest.mark.parametrize(("columns", "times"), [(5, 5), (2, 2)])
def test_copies_are_counted_and_stay_together(fit, columns, times):
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200, columns))).add_prefix("x")
    table = table.assign(y=LABELS).iloc[np.repeat(np.arange(200), np.where(LABELS, times, 1))]
    data = as_prepared(own := fit(table.assign(id=range(len(table))).to_csv(index=False)))
    assert data.about.copies == 50 * (times - 1)
    runs = draw_runs(data, Drawing(), range(3), [("clean", 0)]) + folds(own, 0)
    for run in runs:
        assert (pd.Series(run.parts).groupby(table.index).nunique() == 1).all()
    assert auc_of("forest", data) < 0.7


def test_rows_that_are_equal_by_chance_are_no_copies(read):
    generator = np.random.default_rng(0)
    shops = [f"s{shop}" for shop in generator.integers(60, size=1000)]
    idle = generator.normal(size=(12, 1000)) * (generator.random(1000) < 0.7)
    for columns in (
        dict(zip("abc", generator.integers(3, size=(3, 1000)), strict=True)),
        {"shop": shops, "x": generator.normal(size=1000).round(1)},
        {f"x{number}": values for number, values in enumerate(idle)},
    ):
        data = read(columns)
        assert (data.groups, data.about.warnings) == (None, [])
