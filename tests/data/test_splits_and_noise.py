from dataclasses import replace

import numpy as np
import pytest
from small_runs import DEFAULTS, problem

from rollbench.conditions.noise import inject, noisy_labels
from rollbench.conditions.splits import TEST, TRAIN, UNUSED, VALIDATION, split_rows
from rollbench.errors import UserError

CONTROLLED, THESIS = (DEFAULTS["protocol_settings"][name]["split"] for name in ("controlled", "thesis"))
KINDS = ["symmetric", "asymmetric", "false-positive"]


def test_splits_are_stratified_and_drawn_anew_for_each_seed():
    data = problem(400)
    parts = split_rows(data, CONTROLLED, 0)
    assert np.bincount(parts[data.labels == 1]).tolist() == [50, 20, 30]
    assert np.bincount(parts[data.labels == 0]).tolist() == [150, 60, 90]
    assert (parts == split_rows(data, CONTROLLED, 0)).all()
    assert (parts != split_rows(data, CONTROLLED, 1)).any()


def test_the_thesis_cuts_each_class_in_row_order():
    data = problem(400)
    parts = split_rows(data, THESIS, 0)
    assert parts[data.labels == 1].tolist() == [TRAIN] * 33 + [VALIDATION] * 33 + [TEST] * 34
    assert (parts == split_rows(data, THESIS, 1)).all()


@pytest.mark.parametrize("seed", range(5))
def test_no_group_is_cut(seed):
    data = replace(problem(400), groups=np.random.default_rng(seed).integers(0, 60, 400))
    parts = split_rows(data, CONTROLLED, seed)
    assert all(len(set(parts[data.groups == group])) == 1 for group in set(data.groups))
    assert set(parts) == {TRAIN, VALIDATION, TEST}


def test_the_official_test_rows_are_used_or_dropped():
    data = replace(problem(400), official_test=np.arange(400) >= 300)
    assert ((split_rows(data, CONTROLLED, 0) == TEST) == data.official_test).all()
    assert ((split_rows(data, THESIS, 0) == UNUSED) == data.official_test).all()


def test_three_positives_are_enough_and_two_are_not():
    data = problem(12)
    assert sorted(split_rows(data, CONTROLLED, 0)[data.labels == 1]) == [TRAIN, VALIDATION, TEST]
    with pytest.raises(UserError, match="2 positives are too few"):
        split_rows(problem(8), CONTROLLED, 0)


@pytest.mark.parametrize(("kind", "rates"), list(zip(KINDS, [(0.2, 0.2), (0, 0.2), (0.2, 0)], strict=True)))
def test_each_kind_flips_its_classes_at_the_rate(kind, rates):
    labels = problem(40_000, 1).labels
    flipped = inject(labels, kind, 0.2, seed=0) != labels
    assert [flipped[labels == label].mean() for label in (0, 1)] == pytest.approx(rates, abs=0.01)


@pytest.mark.parametrize("kind", KINDS)
def test_flips_at_a_low_rate_are_among_those_at_a_higher_one(kind):
    labels = problem(1000).labels
    low, high = (inject(labels, kind, rate, seed=4) != labels for rate in (0.05, 0.1))
    assert 0 < low.sum() < high.sum() and high[low].all()


@pytest.mark.parametrize("test_labels", ["clean", "label-set"])
@pytest.mark.parametrize("kind", KINDS)
def test_injected_noise_never_reaches_the_test_labels(kind, test_labels):
    data = problem(400)
    parts = split_rows(data, CONTROLLED, 0)
    flipped = noisy_labels(data, parts, kind, 1.0, 0, test_labels) != data.labels
    assert set(parts[flipped]) == {TRAIN, VALIDATION}


def test_only_the_thesis_scores_against_a_label_set():
    data = problem(400)
    data = replace(data, label_sets={"worst": 1 - data.labels})
    parts = split_rows(data, CONTROLLED, 0)
    assert ((noisy_labels(data, parts, "worst", 0, 0) == data.labels) == (parts == TEST)).all()
    assert (noisy_labels(data, parts, "worst", 0, 0, "label-set") != data.labels).all()
