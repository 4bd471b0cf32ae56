"""The splits of a user's table with trusted labels, or with times."""

from dataclasses import replace

import numpy as np
import pytest

from rollbench.base.errors import UserError
from rollbench.bench.about import About
from rollbench.bench.conditions.drawing import Drawing
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.prepared import Prepared
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION

ROWS = 600
PARTS = (TRAIN, VALIDATION, TEST)


def table(checked=None, times=None, groups=None):
    generator = np.random.default_rng(0)
    truth = (np.arange(ROWS) % 5 == 0).astype(np.int8)
    given = truth ^ (generator.random(ROWS) < 0.2)
    trusted = (
        None if checked is None else np.where(generator.random(ROWS) < checked, truth, -1).astype(np.int8)
    )
    return Prepared(
        np.zeros((ROWS, 1)),
        given,
        groups=groups,
        expert_labels=trusted,
        times=times,
        about=About(own_labels=True),
    )


def runs_of(data, noise=("clean", 0), **split):
    return draw_runs(data, Drawing(split=split), range(5), [noise])


@pytest.mark.parametrize("noise", [("clean", 0), ("swap", 0.3), ("symmetric", 0.3)])
@pytest.mark.parametrize("times", [None, np.arange(ROWS, dtype=float)])
@pytest.mark.parametrize("checked", [0.005, 0.2, 1])
def test_trusted_labels_correct_their_rows_and_choose_no_split(noise, times, checked):
    data = table(checked, times)
    corrected = np.where(data.expert_labels < 0, data.labels, data.expert_labels)
    plain = replace(data, labels=corrected, expert_labels=None)
    assert [run.checksum() for run in runs_of(data, noise)] == [
        run.checksum() for run in runs_of(plain, noise)
    ]


def test_a_benchmarks_expert_labels_choose_nothing():
    expert = replace(table(checked=0.2), about=About())
    assert [run.checksum() for run in runs_of(expert)] == [run.checksum() for run in runs_of(table())]


@pytest.mark.parametrize("distinct", [3, 4, 12, 10_000])
def test_every_seed_trains_on_the_past_and_tests_on_the_future(distinct):
    times = np.random.default_rng(1).integers(distinct, size=ROWS).astype(float)
    runs = runs_of(table(times=times))
    for run in runs:
        train, validation, test = (times[run.rows(part)] for part in PARTS)
        assert train.max() < validation.min() <= validation.max() < test.min()
        assert (times[run.parts == UNUSED] >= test.min()).all()
    assert (runs[0].parts != UNUSED).all()
    if distinct > 100:
        assert [len(runs[0].rows(part)) for part in PARTS] == pytest.approx([300, 120, 180], abs=2)
    assert len({run.checksum() for run in runs}) >= (3 if distinct < 100 else 5)


@pytest.mark.parametrize("how", [{"checked": 0.3}, {"times": np.arange(ROWS, dtype=float)}])
def test_no_group_is_in_two_parts(how):
    groups = (np.arange(ROWS) + np.random.default_rng(0).integers(30, size=ROWS)) // 4
    for run in runs_of(table(groups=groups, **how)):
        in_part = [set(groups[run.rows(part)]) for part in PARTS]
        assert all(in_part)
        assert sum(map(len, in_part)) == len(set.union(*in_part))


def test_the_cap_on_rows_still_holds():
    for run in runs_of(table(times=np.arange(ROWS, dtype=float)), max_rows=200):
        assert (run.parts != UNUSED).sum() == 200


def test_a_table_that_cannot_be_split_names_the_option():
    data = table()
    with pytest.raises(UserError, match="--time"):
        runs_of(replace(data, times=np.arange(ROWS) + 1e6 * data.labels))
    with pytest.raises(UserError, match=r"group.*--time"):
        runs_of(table(times=np.arange(ROWS, dtype=float), groups=np.arange(ROWS) % 7))
