"""The score memory, the scheduler, and resuming both."""

import copy
import io

import pytest
import torch
from library.support import aoc, assert_same, batch, densities, evaluate

import roll


@densities("kde-silverman", "kde-fixed", "kde-adaptive-torch")
def test_the_last_scores_of_each_class_join_the_fit(density):
    loss = aoc(density, memory=20)
    earlier = [batch(seed, 32) for seed in (0, 1)]
    assert_same(loss(*earlier[0]), aoc(density)(*earlier[0]))
    loss(*earlier[1])
    old_scores, old_labels = map(torch.cat, zip(*earlier, strict=True))
    kept = torch.cat([(old_labels == label).nonzero()[-20:, 0] for label in (0, 1)])
    scores, labels = batch(2, 10)[0], torch.zeros(10)
    value, gradient = evaluate(
        aoc(density), torch.cat([scores, old_scores[kept]]), torch.cat([labels, old_labels[kept]])
    )
    assert_same(evaluate(loss, scores, labels), (value, gradient[:10]))


def test_the_memory_skips_evaluation_bad_scores_and_dropped_rows():
    loss = roll.AOCLoss(memory=8)
    loss(*batch(0))
    before = copy.deepcopy(loss.state_dict())
    scores, labels = batch(1)
    assert loss(scores * torch.nan, labels).isnan()
    loss(scores, labels, torch.zeros(60))
    loss.eval()(scores, labels)
    assert_same(loss.state_dict(), before, 0)


def test_each_column_has_its_own_memory():
    together, alone = roll.AOCLoss(memory=8, reduction="none"), roll.AOCLoss(memory=8)
    for seed in range(3):
        scores, labels = batch(seed, 12, 3)
        assert together(scores, labels)[1] == alone(scores[:, 1], labels[:, 1])
    with pytest.raises(ValueError, match="holds 3 columns"):
        together(*batch(0))
    with pytest.raises(ValueError, match="memory=8"):
        roll.AOCLoss(memory=9).load_state_dict(alone.state_dict())


def test_the_thesis_schedule_halves_every_twenty_steps():
    loss = roll.AOCLoss()
    scheduler = roll.Scheduler(loss, 100, bandwidth=(32, 1), every=20)
    for step in range(130):
        assert loss.density.multiplier == pytest.approx(max(32 / 2 ** (step // 20), 1))
        scheduler.step()


def test_thresholds_and_spread_move_linearly_and_reach_the_loss():
    scores, labels = batch(0)
    growing, narrowing = roll.AOCLoss(fpr_range=(0, 0.5)), roll.FPRAtTPRLoss()
    schedulers = roll.Scheduler(growing, 4, thresholds=(1, 9)), roll.Scheduler(narrowing, 4, spread=(0.5, 0))
    for count, spread in ((1, 0.5), (3, 0.375), (5, 0.25), (7, 0.125), (9, 0), (9, 0)):
        assert growing(scores, labels) == roll.AOCLoss(None, count, (0, 0.5))(scores, labels)
        assert narrowing(scores, labels) == roll.FPRAtTPRLoss(spread=spread)(scores, labels)
        for scheduler in schedulers:
            scheduler.step()


@pytest.mark.parametrize(
    ("loss", "options", "message"),
    [
        (roll.AOCLoss(roll.Gaussian()), {"bandwidth": (2, 1)}, "Gaussian has no `bandwidth`"),
        (roll.AOCLoss(), {"spread": (1, 0)}, "AOCLoss has no `spread`"),
        (roll.TPRAtFPRLoss(), {"thresholds": (1, 9)}, "has no `thresholds`"),
        (roll.AOCLoss(), {"bandwidth": (32, 0)}, "above 0"),
        (roll.AOCLoss(), {"bandwidth": 32}, "pair"),
        (roll.AOCLoss(), {"every": 0}, "`every`"),
        (torch.nn.BCELoss(), {}, "found BCELoss"),
    ],
)
def test_bad_schedules_are_named(loss, options, message):
    with pytest.raises(ValueError, match=message):
        roll.Scheduler(loss, 10, **options)


def test_saving_and_loading_equals_not_stopping():
    def start():
        loss = roll.AOCLoss(memory=16)
        return loss, roll.Scheduler(loss, 6, bandwidth=(8, 1), thresholds=(5, 50))

    def run(loss, scheduler, steps):
        results = []
        for step in steps:
            results.append(evaluate(loss, *batch(step, 20)))
            scheduler.step()
        return results

    original, resumed, file = start(), start(), io.BytesIO()
    run(*original, range(3))
    torch.save([part.state_dict() for part in original], file)
    file.seek(0)
    for part, state in zip(resumed, torch.load(file, weights_only=True), strict=True):
        part.load_state_dict(state)
    assert_same(run(*resumed, range(3, 8)), run(*original, range(3, 8)), 0)
