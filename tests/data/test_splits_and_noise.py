import hashlib
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from rollbench.base.errors import UserError
from rollbench.bench.conditions import split_job
from rollbench.bench.conditions.drawing import Drawing, Split, SplitJob
from rollbench.bench.conditions.noise import inject, noisy_labels
from rollbench.bench.conditions.runs import draw_runs, read_runs
from rollbench.bench.conditions.splits import split_rows
from rollbench.bench.jobs.job import Job
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collections.keel import _packaged, read_keel
from rollbench.learners.data import TEST, TRAIN, UNUSED, VALIDATION

CONTROLLED, CAPPED = Split(), Split(max_rows=12_000)
THESIS = Split(shares=[0.33, 0.33, 0.34], shuffle=False, official_test="drop")
KINDS = ["symmetric", "asymmetric", "false-positive"]


def problem(rows, features=5, every=4):
    labels = (np.arange(rows) % every == 0).astype(np.int8)
    values = np.random.default_rng(0).normal(size=(rows, features)) + labels[:, None]
    return Prepared(values.astype(np.float32), labels)


def counts(data, parts):
    """Negatives and positives, by part."""
    return [[int(((parts == part) & (data.labels == label)).sum()) for part in range(3)] for label in (0, 1)]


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
    with pytest.raises(UserError, match="2 positives"):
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
@pytest.mark.parametrize("kind", [*KINDS, "swap", "region"])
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


def test_parts_and_labels_are_those_of_the_first_release():
    data, digest = read_keel(_packaged()["pima"]), hashlib.sha256()
    conditions = [("clean", 0), ("symmetric", 0.2), ("asymmetric", 0.2), ("false-positive", 0.1)]
    for split in (CONTROLLED, THESIS):
        for run in draw_runs(data, Drawing(split=split), range(3), conditions):
            digest.update(run.parts.tobytes() + run.labels.tobytes())
    assert digest.hexdigest()[:12] == "4120a66c79a4"


@pytest.mark.parametrize("kind", ["swap", "region"])
@pytest.mark.parametrize("seed", range(4))
def test_swaps_are_exact_and_nested(kind, seed):
    data = problem(300 + 171 * seed, every=3 + 4 * seed)
    data.features[::5, 0], data.features[:, 1], data.features[:, 2] = np.nan, np.nan, 7
    parts, earlier = split_rows(data, Split(max_rows=500), seed), np.zeros(len(data.labels), dtype=bool)
    train, validation, _ = counts(data, parts)[1]
    for rate in (0, 0.1, 0.3, 0.5, 1):
        flipped = noisy_labels(data, parts, kind, rate, seed) != data.labels
        expected = [round(rate * train), round(rate * validation), 0]
        assert counts(data, np.where(flipped, parts, UNUSED)) == [expected, expected]
        assert flipped.sum() == 2 * sum(expected) and flipped[earlier].all()
        earlier = flipped


def test_swaps_stop_when_the_negatives_run_out():
    data = problem(400)
    data = replace(data, labels=1 - data.labels)
    assert noisy_labels(data, split_rows(data, CONTROLLED, 0), "swap", 0.9, 0).sum() == 300


@pytest.mark.parametrize(("kind", "low", "high"), [("swap", 0.4, 0.6), ("region", 0.8, 0.97)])
@pytest.mark.parametrize("label", [0, 1])
def test_region_flips_cluster_in_both_parts_alike_and_swaps_do_not(kind, low, high, label):
    data = problem(8000)
    parts = split_rows(data, CONTROLLED, 0)
    flipped = noisy_labels(data, parts, kind, 0.3, 0) != data.labels
    train, validation = ((parts == part) & (data.labels == label) for part in (TRAIN, VALIDATION))
    model = LogisticRegression().fit(data.features[train], flipped[train])
    assert low < roc_auc_score(flipped[validation], model.decision_function(data.features[validation])) < high


def test_region_noise_sees_only_ranks_and_no_test_row():
    data = problem(400)
    parts = split_rows(data, CONTROLLED, 0)
    other = replace(data, features=np.where((parts == TEST)[:, None], 0, np.exp(data.features)))
    assert np.array_equal(*(noisy_labels(each, parts, "region", 0.3, 0) for each in (data, other)))


@pytest.mark.parametrize("kind", ["symmetric", "swap", "worst"])
def test_clean_validation_labels_leave_the_training_labels_as_they_were(kind):
    data = problem(400)
    data = replace(data, label_sets={"worst": 1 - data.labels})
    noisy, clean = (
        draw_runs(data, Drawing(validation_labels=v), [0], [(kind, 0.3)])[0] for v in ("noisy", "clean")
    )
    assert set(clean.parts[clean.labels != data.labels]) == {TRAIN}
    assert set(clean.parts[clean.labels != noisy.labels]) == {VALIDATION}


@pytest.mark.parametrize(("every", "positives"), [(10, 1200), (100, 300), (400, 100)])
def test_the_cap_is_stratified_but_keeps_up_to_300_positives(every, positives):
    data = problem(40_000, 1, every)
    parts = split_rows(data, CAPPED, 0)
    expected = np.outer([12_000 - positives, positives], [0.5, 0.2, 0.3])
    assert counts(data, parts) == expected.round().tolist()
    assert ((parts == UNUSED) != (split_rows(data, CAPPED, 1) == UNUSED)).any()


def test_the_cap_leaves_a_small_table_alone_and_refuses_to_empty_a_part():
    data = problem(400)
    assert np.array_equal(split_rows(data, Split(max_rows=400), 0), split_rows(data, CONTROLLED, 0))
    with pytest.raises(UserError, match=r"`split\.max_rows`.*5"):
        split_rows(data, Split(max_rows=5), 0)


@pytest.mark.parametrize("seed", range(3))
def test_neither_the_cap_nor_thinning_puts_a_group_in_two_parts(seed):
    data = replace(problem(4000, every=20), groups=np.random.default_rng(seed).integers(0, 300, 4000))
    assert (split_rows(data, Split(max_rows=300), seed) != UNUSED).sum() == 300
    parts = split_rows(data, Split(max_rows=300), seed, positive_share=0.1)
    assert all(len(set(parts[data.groups == group]) - {UNUSED}) <= 1 for group in range(300))


def test_every_share_is_reached_under_the_cap_with_the_same_negatives_and_test_rows():
    data = problem(50_000, 1, every=33)
    whole, rarer = split_rows(data, CAPPED, 0), np.zeros(50_000, dtype=bool)
    for share in (0.003, 0.01, 0.03, 0.1):
        parts = split_rows(data, CAPPED, 0, share)
        for part in (TRAIN, VALIDATION):
            assert data.labels[parts == part].mean() == pytest.approx(share, abs=0.5 / (parts == part).sum())
        assert np.array_equal(parts == TEST, whole == TEST)
        assert np.array_equal(parts[data.labels == 0], whole[data.labels == 0])
        assert (parts != UNUSED)[rarer].all()
        rarer = parts != UNUSED


@pytest.mark.parametrize(("share", "part"), [(0.3, "training"), (0.01, "validation")])
def test_a_share_that_cannot_be_reached_is_refused(share, part):
    with pytest.raises(UserError, match=f"{share}.*{part}.*0.25"):
        split_rows(problem(400), CONTROLLED, 0, share)


def test_the_job_stores_the_runs_that_are_drawn(tmp_path):
    data = problem(400)
    data = replace(data, label_sets={"heuristic": np.zeros(400, dtype=np.int8)})
    data.save(tmp_path / "data.npz")
    drawing, conditions = Drawing(positive_share=0.1), [("clean", 0), ("heuristic", 0), ("region", 0.3)]
    settings = SplitJob(
        prepared=str(tmp_path / "data.npz"), drawing=drawing, seeds=[3, 4], conditions=conditions
    )
    split_job.run(settings, Job(tmp_path / "splits.npz"))
    stored = read_runs(tmp_path / "splits.npz")
    assert [run.checksum() for run in stored] == [
        r.checksum() for r in draw_runs(data, drawing, [3, 4], conditions)
    ]
    assert [(run.seed, run.noise_rate) for run in stored] == [(s, r) for s in (3, 4) for r in (0, 0.25, 0.3)]
