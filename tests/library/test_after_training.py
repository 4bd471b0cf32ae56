"""The calibrator, and the loss of an epoch."""

import numpy as np
import pandas as pd
import pytest
import torch
from library.support import assert_same, batch
from sklearn.metrics import roc_auc_score, roc_curve

import roll


def with_known_probabilities(rows, seed=0):
    generator = torch.Generator().manual_seed(seed)
    logits = 2 * torch.randn(rows, generator=generator) - 4
    return logits, (torch.rand(rows, generator=generator) < logits.sigmoid()).float()


@pytest.mark.parametrize(
    "distort",
    [lambda z: z, lambda z: 3000 * z + 2e4, lambda z: 1e-4 * z, lambda z: (z + 4).sinh()],
    ids=["logits", "huge", "tiny", "heavy tails"],
)
def test_the_true_probabilities_are_recovered(distort):
    (logits, labels), (fresh, fresh_labels) = (
        with_known_probabilities(20_000),
        with_known_probabilities(2000, 1),
    )
    probabilities = roll.Calibrator().fit(distort(logits), labels)(distort(fresh))
    assert (probabilities - fresh.sigmoid()).abs().mean() < 0.005
    assert roc_auc_score(fresh_labels, probabilities) == pytest.approx(
        roc_auc_score(fresh_labels, fresh), abs=1e-5
    )


@pytest.mark.parametrize("rate", [0, 0.05, 0.5, 0.9, 1])
def test_thresholds_are_points_of_scikit_learns_curve(rate):
    scores, labels = batch(0, 200)
    scores, weight = scores.round(decimals=1).float(), torch.arange(200) % 3
    fpr, tpr, thresholds = roc_curve(labels, scores, sample_weight=weight, drop_intermediate=False)
    by_fpr = roll.Calibrator(fpr=rate).fit(scores, labels, weight)
    by_recall = roll.Calibrator(recall=rate).fit(scores.numpy(), labels.numpy(), weight.numpy())
    assert by_fpr.threshold == thresholds[fpr <= rate][-1]
    assert by_recall.threshold == thresholds[1:][tpr[1:] >= rate][0]
    assert np.average(by_fpr.predict(scores), weights=weight * (1 - labels)) <= rate
    assert np.average(by_recall.predict(scores), weights=weight * labels) >= rate


def test_without_a_target_the_threshold_is_at_even_odds():
    calibrator = roll.Calibrator().fit(*batch(0))
    assert calibrator(calibrator.threshold).item() == pytest.approx(0.5)


def test_awkward_scores_give_probabilities_inside_the_unit_interval():
    scores, labels = batch(0, 200)
    far = scores.where(torch.arange(200) > 1, torch.finfo().min)
    for given in (scores + 1e3 * labels, labels, 0 * scores, -scores, far, scores.clamp(min=2)):
        probabilities = roll.Calibrator().fit(given, labels)(given)
        assert 0 < probabilities.min() <= probabilities.max() < 1
        assert probabilities.mean().item() == pytest.approx(0.25, abs=0.01)
        assert (probabilities[given.argsort()].diff() >= -1e-15).all()


def held_out(rows=4000):
    generator = np.random.default_rng(0)
    labels = (generator.random(rows) < 0.05).astype(int)
    return generator.normal(size=rows) + 1.5 * labels, labels


@pytest.mark.parametrize(
    ("far_scores", "far_labels"),
    [
        ([20], [0]),
        ([100], [0]),
        ([1e6], [0]),
        ([np.finfo(float).max], [0]),
        ([-100], [1]),
        ([1e30], [1]),
        ([30, 1e3, 1e9, -50], [0, 0, 0, 1]),
        ([100] * 20, [0] * 20),
        ([1e6] * 4, [0, 1, 1, 1]),
        ([-1e38] * 100, [0] * 95 + [1] * 5),
    ],
)
def test_far_scores_leave_the_other_rows_probabilities_alone(far_scores, far_labels):
    (scores, labels), new = held_out(), torch.linspace(-3, 5, 81)
    without = roll.Calibrator().fit(scores, labels)
    calibrator = roll.Calibrator().fit(np.append(scores, far_scores), np.append(labels, far_labels))
    assert_same(calibrator(new), without(new), 0.01)
    assert calibrator.threshold.item() == pytest.approx(without.threshold.item(), abs=0.02)


@pytest.mark.parametrize(
    ("rows", "distort"), [(200, np.asarray), (4000, lambda s: s.clip(min=1))], ids=["few rows", "most tied"]
)
def test_a_far_wrong_label_is_passed_over_among_awkward_scores(rows, distort):
    scores, labels = held_out(rows)
    scores = distort(scores)
    calibrator = roll.Calibrator().fit(np.append(scores, 100), np.append(labels, 0))
    assert_same(calibrator(scores), roll.Calibrator().fit(scores, labels)(scores))


def test_far_scores_with_right_labels_still_count():
    scores, labels = held_out()
    # Only the far rows show that a higher score means anything.
    scores = np.append(-scores, [50] * 40)
    calibrator = roll.Calibrator().fit(scores, np.append(labels, [1] * 40))
    assert calibrator.predict(scores).nonzero()[:, 0].tolist() == list(range(4000, 4040))


def test_a_far_negative_counts_towards_the_false_positive_rate():
    scores, labels = held_out(200)
    assert roll.Calibrator(fpr=0).fit(np.append(scores, 100), np.append(labels, 0)).threshold > 100


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "container",
    [
        lambda values: pd.Series(values, index=range(200, 400)),
        lambda values: pd.Series(values, index=range(199, -1, -1)),
        lambda values: pd.Series(values).convert_dtypes(),
        lambda values: pd.Series(values, dtype="category"),
        lambda values: pd.Series(values, dtype=object),
        lambda values: pd.DataFrame({"column": values}),
        lambda values: values[::-1].copy()[::-1],
        lambda values: np.broadcast_to(values, values.shape),
        lambda values: values.astype(values.dtype.newbyteorder()),
    ],
    ids=["index", "reordered", "nullable", "category", "object", "table", "reversed", "read-only", "swapped"],
)
def test_any_array_counts_by_position(container):
    (scores, labels), weight = held_out(200), np.arange(200) % 3
    expected = roll.Calibrator(fpr=0.05).fit(scores, labels, weight)
    calibrator = roll.Calibrator(fpr=0.05).fit(container(scores), container(labels), container(weight))
    assert calibrator.threshold == expected.threshold
    assert torch.equal(calibrator(container(scores)).flatten(), expected(scores))
    assert torch.equal(calibrator.predict(container(scores)).flatten(), expected.predict(scores))
    assert roll.bandwidth(container(scores)) == roll.bandwidth(scores)


@pytest.mark.parametrize("labels", [pd.Series(["no", "yes"]), pd.Series([True, None], dtype="boolean")])
def test_a_column_of_words_or_with_gaps_is_refused(labels):
    with pytest.raises(ValueError, match="`labels`"):
        roll.Calibrator().fit(np.array([0.0, 1.0]), labels)


def test_columns_are_calibrated_apart_and_travel_in_the_state():
    scores, labels = batch(0, 100, 3)
    together, loaded = roll.Calibrator(fpr=0.1).fit(scores, labels), roll.Calibrator()
    loaded.half().load_state_dict(together.state_dict())
    alone = roll.Calibrator(fpr=0.1).fit(scores[:, 1:2], labels[:, 1])
    assert_same(loaded(scores)[:, 1], alone(scores[:, 1]))
    assert torch.equal(loaded.predict(scores)[:, 1:2], alone.predict(scores[:, 1:2]))


@pytest.mark.parametrize(
    ("misuse", "named"),
    [
        (lambda s, y: roll.Calibrator(fpr=0.1, recall=0.9), "`fpr`.*`recall`"),
        (lambda s, y: roll.Calibrator(fpr=5), "`fpr`.*5"),
        (lambda s, y: roll.Calibrator()(s), "`fit"),
        (lambda s, y: roll.Calibrator().fit(s, y * torch.tensor([1, 0])), r"`labels`.*\b1\b"),
        (lambda s, y: roll.Calibrator().fit(s / 0, y), "`scores`"),
        (lambda s, y: roll.Calibrator().fit(s, y)(s[:, 0]), r"\b2\b.*\(60,\)"),
        (lambda s, y: roll.EpochLoss(torch.nn.BCELoss()), "`loss`.*BCELoss"),
        (lambda s, y: roll.EpochLoss(roll.AOCLoss()).compute(), "`update"),
    ],
)
def test_misuse_is_named(misuse, named):
    with pytest.raises(ValueError, match=named):
        misuse(*batch(0, columns=2))


def test_an_epoch_of_random_scores_is_at_chance_though_most_batches_lack_positives():
    generator = torch.Generator().manual_seed(1)
    scores, labels = torch.randn(20_000, generator=generator), torch.arange(20_000) % 200 == 0
    loss = roll.AOCLoss(schedule=10, memory=8)
    epoch = roll.EpochLoss(loss)
    epoch.update(*batch(0))
    epoch.reset()
    for part in zip(scores.split(64), labels.split(64), strict=True):
        epoch.update(*part)
    assert epoch.compute().item() == pytest.approx(1 - roc_auc_score(labels, scores), abs=0.01)
    assert loss.training
    assert_same(loss.state_dict(), roll.AOCLoss(schedule=10, memory=8).state_dict())


def test_an_epoch_takes_columns_and_weights():
    (scores, labels), weight = batch(0, columns=3), (torch.arange(60) >= 20) * torch.arange(60) % 4 + 1
    loss = roll.AOCLoss(reduction="none")
    epoch = roll.EpochLoss(loss)
    epoch.update(scores[:20], labels[:20])
    epoch.update(scores[20:], labels[20:], weight[20:])
    assert_same(epoch.compute(), loss.eval()(scores, labels, weight))
    with pytest.raises(ValueError, match=r"\b3\b.*\b1\b"):
        epoch.update(*batch(0))
