"""Meta tensors, torch.compile and CUDA."""

import pytest
import torch
from library.support import CUDA, DENSITIES, aoc, assert_same, batch, densities, evaluate
from torch.utils._python_dispatch import TorchDispatchMode

import roll

SCHEDULES = {
    "whole curve": (roll.AOCLoss, {}),
    "thresholds": (roll.AOCLoss, {"thresholds": (5, 99)}),
    "spread": (roll.FPRAtTPRLoss, {"spread": (0.3, 0)}),
}


def scheduled(density, schedule):
    kind, moves = SCHEDULES[schedule]
    loss = kind(density=DENSITIES[density]())
    return loss, roll.Scheduler(loss, 3, **moves, bandwidth=None if density == "gaussian" else (32, 1))


class HostTensors(TorchDispatchMode):
    """Lists the operations that are given a tensor on the CPU."""

    def __init__(self):
        super().__init__()
        self.operations = []

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        if any(isinstance(value, torch.Tensor) and value.is_cpu for value in args):
            self.operations.append(operation)
        return operation(*args, **kwargs or {})


@densities("beta")
@pytest.mark.parametrize("kind", [roll.AOCLoss, roll.FPRAtTPRLoss])
def test_no_value_is_read_on_the_host(density, kind):
    scores, labels = (values.float().to("meta") for values in batch(0, columns=3))
    loss = kind(density=DENSITIES[density](), memory=4)
    value, gradient = evaluate(loss, scores, labels, sample_weight=torch.ones_like(scores))
    assert value.is_meta
    assert (value.shape, gradient.shape) == ((), scores.shape)


@pytest.mark.parametrize("density", ["pooled", "gaussian", "kde"])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_no_call_copies_from_the_host_and_a_schedule_changes_the_device_in_place(density, schedule):
    scores, labels = (values.to("meta") for values in batch(0))
    loss, scheduler = scheduled(density, schedule)
    table = loss.to("meta").points.table(scores.device)
    for _ in range(4):
        with HostTensors() as seen:
            evaluate(loss, scores, labels)
        assert seen.operations == []
        assert loss.points.table(scores.device) is table
        scheduler.step()


def test_a_schedule_may_move_before_the_backward_pass():
    scores, labels = batch(0)
    loss, scheduler = scheduled("gaussian", "spread")
    expected = evaluate(loss, scores, labels)[1]
    value = loss(scores.requires_grad_(), labels)
    scheduler.step()
    assert_same(torch.autograd.grad(value, scores)[0], expected, 0)


@pytest.mark.parametrize("density", ["pooled", "gaussian", "beta", "kde", "kde-torch"])
@pytest.mark.parametrize("backend", ["aot_eager", pytest.param("inductor", marks=pytest.mark.on_request)])
def test_a_model_and_its_loss_compile_as_one_graph(density, backend):
    torch.compiler.reset()
    loss = aoc(density)
    features, labels = batch(0, columns=2)

    def model(features, labels):
        return loss(features.tanh() @ torch.tensor([1.0, 0.5], dtype=torch.float64), labels[:, 0])

    compiled = torch.compile(model, fullgraph=True, backend=backend)
    assert_same(evaluate(compiled, features, labels), evaluate(model, features, labels))
    # A compiled graph cannot raise on a value, so bad labels must show in the result.
    assert evaluate(compiled, features, 2 * labels - 1)[0].isnan()


def test_a_compiled_loss_counts_its_own_schedule_without_compiling_again():
    torch.compiler.reset()
    eager, inner = roll.AOCLoss(schedule=3), roll.AOCLoss(schedule=3)
    compiled = torch.compile(inner, fullgraph=True, backend="aot_eager")
    for step in range(5):
        with torch.compiler.set_stance("fail_on_recompile" if step else "default"):
            assert_same(evaluate(compiled, *batch(step)), evaluate(eager, *batch(step)))


def test_a_compiled_loss_follows_its_schedule_and_memory():
    torch.compiler.reset()
    eager, inner = roll.AOCLoss(memory=8), roll.AOCLoss(memory=8)
    compiled = torch.compile(inner, fullgraph=True, backend="eager")
    schedulers = [roll.Scheduler(loss, 12, bandwidth=(32, 1), thresholds=(5, 99)) for loss in (eager, inner)]
    for step in range(12):
        assert_same(evaluate(compiled, *batch(step, 20 + step)), evaluate(eager, *batch(step, 20 + step)))
        for scheduler in schedulers:
            scheduler.step()


@pytest.mark.parametrize("density", ["pooled-torch", "gaussian", "kde-torch"])
def test_float32_suffices_on_devices_without_float64(density, monkeypatch):
    scores, labels = (values.float() for values in batch(0, 200))
    expected = evaluate(aoc(density), scores, labels)
    monkeypatch.setattr("roll.portable.classes.widest_float", lambda device: torch.float32)
    assert_same(evaluate(aoc(density), scores, labels), expected, 1e-4)


@CUDA
@densities()
def test_cuda_agrees_with_the_cpu(density):
    scores, labels = batch(0, columns=3)
    on_gpu = evaluate(aoc(density), scores.cuda(), labels.cuda())
    assert_same([part.cpu() for part in on_gpu], evaluate(aoc(density), scores, labels), 1e-6)


@CUDA
@densities("beta")
def test_cuda_never_waits_for_the_host(density):
    scores, labels = (values.half().cuda() for values in batch(0))
    torch.cuda.set_sync_debug_mode("error")
    try:
        value, _ = evaluate(aoc(density, memory=4), scores, labels)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert 0 < value < 1


@CUDA
def test_cuda_checks_labels_on_request():
    scores, labels = (values.cuda() for values in batch(0))
    assert roll.AOCLoss()(scores, labels - 1).isnan()
    with pytest.raises(ValueError, match=r"`labels`.*-1, 0"):
        roll.AOCLoss(validate=True)(scores, labels - 1)


@CUDA
@pytest.mark.parametrize("density", ["pooled", "pooled-torch", "gaussian", "kde", "kde-torch"])
@pytest.mark.parametrize("schedule", SCHEDULES)
def test_a_cuda_graph_follows_its_schedule(density, schedule):
    (loss, scheduler), (reference, its_scheduler) = scheduled(density, schedule), scheduled(density, schedule)
    scores, labels = (values.float().cuda() for values in batch(0, columns=3))
    with torch.inference_mode():
        loss(scores, labels)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        replayed = evaluate(loss, scores, labels)
    for step in range(4):
        fresh = [values.float() for values in batch(step, columns=3)]
        scores.copy_(fresh[0])
        labels.copy_(fresh[1])
        graph.replay()
        assert_same([part.cpu() for part in replayed], evaluate(reference, *fresh), 1e-5)
        scheduler.step()
        its_scheduler.step()


@CUDA
@pytest.mark.parametrize("mode", ["captured", "compiled"])
@pytest.mark.parametrize("memory", [0, 8])
def test_cuda_moves_the_schedule_and_memory_inside_a_loss(mode, memory):
    torch.compiler.reset()
    loss, reference = (roll.AOCLoss(schedule=4, memory=memory) for _ in range(2))
    scores, labels = (values.float().cuda() for values in batch(0))
    assert_same(loss(scores, labels).cpu(), reference(scores.cpu(), labels.cpu()), 1e-5)
    if mode == "captured":
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            found = evaluate(loss, scores, labels)
    else:
        compiled = torch.compile(loss, fullgraph=True, mode="reduce-overhead")
    for step in range(1, 6):
        fresh = batch(step)[0].float(), batch(step)[1].float() * (step != 4)
        scores.copy_(fresh[0])
        labels.copy_(fresh[1])
        if mode == "captured":
            graph.replay()
        else:
            found = evaluate(compiled, scores, labels)
        assert_same([part.cpu() for part in found], evaluate(reference, *fresh), 1e-5)
    assert loss.schedule.multiplier == 1


@CUDA
@pytest.mark.parametrize("density", ["pooled", "gaussian", "kde"])
def test_cuda_compiles_as_one_graph_that_follows_its_schedule(density):
    torch.compiler.reset()
    (loss, scheduler), (reference, its_scheduler) = scheduled(density, "spread"), scheduled(density, "spread")
    compiled = torch.compile(loss, fullgraph=True)
    for step in range(4):
        scores, labels = (values.float() for values in batch(step))
        found = evaluate(compiled, scores.cuda(), labels.cuda())
        assert_same([part.cpu() for part in found], evaluate(reference, scores, labels), 1e-5)
        scheduler.step()
        its_scheduler.step()
