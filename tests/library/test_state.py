"""The score memory, the scheduler, and resuming both."""

import copy
import io

import pytest
import torch
from library.support import aoc, assert_same, batch, densities, evaluate
from torch.utils.checkpoint import checkpoint

import roll


@densities("kde-silverman", "kde-fixed", "kde-adaptive-torch")
def test_the_last_scores_of_each_class_give_a_one_class_batch_a_value_but_no_gradient(density):
    loss = aoc(density, memory=20)
    earlier = [batch(seed, 32) for seed in (0, 1)]
    assert_same(loss(*earlier[0]), aoc(density)(*earlier[0]))
    loss(*earlier[1])
    old_scores, old_labels = map(torch.cat, zip(*earlier, strict=True))
    kept = torch.cat([(old_labels == label).nonzero()[-20:, 0] for label in (0, 1)])
    scores, labels = batch(2, 10)[0], torch.zeros(10)
    value = aoc(density)(torch.cat([scores, old_scores[kept]]), torch.cat([labels, old_labels[kept]]))
    assert_same(evaluate(loss, scores, labels), (value, 0 * scores))


@pytest.mark.parametrize("reduction", ["mean", "sum", "none"])
def test_a_memory_never_changes_the_gradient(reduction):
    remembering, plain = (
        roll.FPRAtTPRLoss(memory=16, reduction=reduction),
        roll.FPRAtTPRLoss(reduction=reduction),
    )
    for seed in range(4):
        scores, labels = (part.float() for part in batch(seed, 20, 3))
        labels[:, :seed] = 0
        assert torch.equal(evaluate(remembering, scores, labels)[1], evaluate(plain, scores, labels)[1])


@pytest.mark.parametrize("reentrant", [False, True])
def test_activation_checkpointing_leaves_no_trace(reentrant):
    plain, inner = (roll.AOCLoss(memory=50, schedule=3) for _ in range(2))
    for step in range(3):
        repeated = evaluate(lambda *given: checkpoint(inner, *given, use_reentrant=reentrant), *batch(step))
        assert_same(repeated, evaluate(plain, *batch(step)), 0)
    assert_same(inner.state_dict(), plain.state_dict(), 0)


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
        labels[:, 1] *= seed < 2
        assert 0 < together(scores, labels)[1] == alone(scores[:, 1], labels[:, 1])
    with pytest.raises(ValueError, match=r"\b3\b.*\b1\b"):
        together(*batch(0))
    with pytest.raises(ValueError, match="memory=8"):
        roll.AOCLoss(memory=9).load_state_dict(alone.state_dict())


def test_the_thesis_schedule_halves_every_twenty_steps():
    loss = roll.AOCLoss(roll.KDE())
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
    ("loss", "options", "named"),
    [
        (roll.AOCLoss(roll.Gaussian()), {"bandwidth": (2, 1)}, "Gaussian.*`bandwidth`"),
        (roll.AOCLoss(), {"spread": (1, 0)}, "AOCLoss.*`spread`"),
        (roll.TPRAtFPRLoss(), {"thresholds": (1, 9)}, "TPRAtFPRLoss.*`thresholds`"),
        (roll.AOCLoss(), {"bandwidth": (32, 0)}, "`bandwidth`.*0"),
        (roll.AOCLoss(), {"bandwidth": 32}, "`bandwidth`.*32"),
        (roll.AOCLoss(), {"every": 0}, "`every`"),
        (roll.AOCLoss(schedule=9), {"bandwidth": (2, 1)}, "`schedule`.*`bandwidth`"),
        (torch.nn.BCELoss(), {}, "`loss`.*BCELoss"),
    ],
)
def test_bad_schedules_are_named(loss, options, named):
    with pytest.raises(ValueError, match=named):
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


def test_a_schedule_inside_the_loss_equals_a_scheduler_stepped_after_each_call():
    inside, outside = roll.AOCLoss(schedule=5), roll.AOCLoss(roll.KDE())
    scheduler = roll.Scheduler(outside, 5, bandwidth=(32, 1))
    for step in range(8):
        assert_same(evaluate(inside, *batch(step)), evaluate(outside, *batch(step)), 1e-12)
        assert inside.schedule.multiplier == pytest.approx(outside.density.multiplier)
        scheduler.step()
    with pytest.raises(ValueError, match=r"Gaussian.*`schedule`"):
        roll.AOCLoss(roll.Gaussian(), schedule=5)


def test_evaluation_takes_the_final_bandwidth_and_is_not_counted():
    loss = roll.AOCLoss(schedule=5)
    assert loss.eval()(*batch(0)) == roll.AOCLoss(roll.KDE())(*batch(0))
    with torch.inference_mode():
        loss.train()(*batch(0))
    assert_same(evaluate(loss, *batch(1)), evaluate(roll.AOCLoss(roll.KDE(scale=32)), *batch(1)))


def test_the_state_of_a_model_carries_both_kinds_of_schedule():
    def start():
        model = torch.nn.ModuleDict({"loss": roll.AOCLoss(schedule=9)})
        return model, roll.Scheduler(model.loss, 9, thresholds=(5, 50))

    (original, scheduler), (resumed, its_scheduler) = start(), start()
    for step in range(3):
        original.loss(*batch(step))
        scheduler.step()
    resumed.half().load_state_dict(original.state_dict())
    assert its_scheduler.last_step == 3
    assert_same(evaluate(resumed.loss, *batch(3)), evaluate(original.loss, *batch(3)), 0)


def test_a_state_loads_whether_or_not_either_side_has_a_scheduler():
    scheduled, plain = roll.AOCLoss(memory=2), roll.AOCLoss(memory=2)
    scheduler = roll.Scheduler(scheduled, 4, bandwidth=(16, 1))
    # As version 0.1 saved them: the scores (-1, 0) of two negatives and (1, 2) of two positives.
    kept = torch.tensor([[[[-1.0, 0.0]], [[1.0, 2.0]]], [[[1.0, 1.0]], [[1.0, 1.0]]]], dtype=torch.float64)
    scheduler.load_state_dict({"last_step": 2})
    scheduled.load_state_dict({"memory._extra_state": kept})
    assert scheduled.density.multiplier == 4
    plain.load_state_dict(scheduled.state_dict())
    assert_same(plain.state_dict(), {"memory._extra_state": kept}, 0)


def test_a_loss_with_a_lambda_can_be_saved_whole_and_copied():
    loss, file = roll.AOCLoss(weight=lambda fpr: (1 - fpr) ** 2), io.BytesIO()
    torch.save(loss, file)
    file.seek(0)
    loaded, copied = torch.load(file, weights_only=False), copy.deepcopy(loss)
    for thresholds, tolerance in ((99, 0), (7, 1e-6)):
        loss.thresholds = loaded.thresholds = copied.thresholds = thresholds
        assert_same(evaluate(loaded, *batch(0)), evaluate(loss, *batch(0)), tolerance)
        assert_same(evaluate(copied, *batch(0)), evaluate(loss, *batch(0)), 0)
