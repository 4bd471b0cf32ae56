"""Time the losses on a CUDA card beside cross-entropy and LibAUC, alone and in a ResNet-18 step."""

import math
import statistics
import time
from collections.abc import Callable
from functools import partial

import torch
import torchvision
from libauc.losses import AUCMLoss
from torch import Tensor

import roll

# Rows, or (runs, rows) for a stack that is scored as a multilabel problem.
SHAPES = ((256,), (4096,), (65_536,), (1_000_000,), (150, 750), (2000, 1024))
IMAGE_SIZES, IMAGES = (32, 224), 256
LOSS_ROUNDS, NETWORK_ROUNDS, ROUND_SECONDS = 15, 100, 0.008
# LibAUC's loss builds a matrix of rows by rows.
MOST_LIBAUC_ROWS = 4096

Loss = Callable[[Tensor, Tensor], Tensor]
Step = Callable[[], object]


def seconds_a_call(step: Step, calls: int) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        step()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def microseconds(steps: dict[str, Step], rounds: int = LOSS_ROUNDS) -> dict[str, float]:
    """The median of many short rounds. The steps take turns, to meet the same conditions."""
    for step in steps.values():
        step()
    calls = {name: math.ceil(ROUND_SECONDS / seconds_a_call(step, 1)) for name, step in steps.items()}
    times = [{name: seconds_a_call(step, calls[name]) for name, step in steps.items()} for _ in range(rounds)]
    return {name: 1e6 * statistics.median(one[name] for one in times) for name in steps}


def captured(step: Step) -> Step:
    side = torch.cuda.Stream()
    side.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(side):
        for _ in range(2):
            step()
    torch.cuda.current_stream().wait_stream(side)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        step()
    return graph.replay


def make_batch(*shape: int) -> tuple[Tensor, Tensor]:
    generator = torch.Generator("cuda").manual_seed(0)
    labels = (torch.rand(shape, generator=generator, device="cuda") < 0.2).float()
    return (torch.randn(shape, generator=generator, device="cuda") + labels).requires_grad_(), labels


def loss_step(loss: Loss, scores: Tensor, labels: Tensor) -> tuple[Tensor, ...]:
    value = loss(scores, labels) if scores.ndim == 1 else loss(scores.T, labels.T).sum()
    return torch.autograd.grad(value, scores)


def print_table(corner: str, columns: dict[str, dict[str, str]]) -> None:
    print(f"\n| {corner} |", " | ".join(columns), "|")
    print("|---" * (len(columns) + 1) + "|")
    for name in next(iter(columns.values())):
        print(f"| {name} |", " | ".join(column.get(name, "") for column in columns.values()), "|", flush=True)


def print_losses() -> None:
    aucm = AUCMLoss(version="v1", device="cuda")
    capturable: dict[str, Loss] = {
        "BCEWithLogitsLoss": torch.nn.BCEWithLogitsLoss(),
        "AOCLoss()": roll.AOCLoss(reduction="none"),
        "AOCLoss, KDE": roll.AOCLoss(roll.KDE(), reduction="none"),
        "AOCLoss(schedule=)": roll.AOCLoss(schedule=10**6, reduction="none"),
        "FPRAtTPRLoss, KDE": roll.FPRAtTPRLoss(density=roll.KDE(), reduction="none"),
        "AOCLoss, Gaussian": roll.AOCLoss(roll.Gaussian(), reduction="none"),
    }
    columns = {}
    for shape in SHAPES:
        losses = dict(capturable)
        if len(shape) == 1 and shape[0] <= MOST_LIBAUC_ROWS:
            losses["AOCLoss, Beta"] = roll.AOCLoss(roll.Beta())
            losses["LibAUC AUCM"] = lambda scores, labels: aucm(scores.sigmoid(), labels)
        steps: dict[str, Step] = {
            name: partial(loss_step, loss, *make_batch(*shape)) for name, loss in losses.items()
        }
        cells = {name: f"{t:,.0f}" for name, t in microseconds(steps).items()}
        for name, t in microseconds({name: captured(steps[name]) for name in capturable}).items():
            cells[name] += f" / {t:,.0f}"
        columns[" x ".join(f"{size:,}" for size in reversed(shape))] = cells
    print_table("Microseconds, eager / replayed, by rows (x columns)", columns)


def print_resnet(sizes: tuple[int, ...] = IMAGE_SIZES) -> None:
    network = torchvision.models.resnet18(num_classes=1).cuda().to(memory_format=torch.channels_last)
    # At a rate of 0 every step does the same work, whichever loss came before it.
    optimiser = torch.optim.Adam(network.parameters(), lr=0.0, fused=True, capturable=True)
    _, labels = make_batch(IMAGES)

    def step(loss: Loss, images: Tensor) -> None:
        optimiser.zero_grad()
        with torch.autocast("cuda", torch.bfloat16, cache_enabled=False):
            scores = network(images)[:, 0]
        loss(scores.float(), labels).backward()
        optimiser.step()

    losses: dict[str, Loss] = {
        "BCEWithLogitsLoss": torch.nn.BCEWithLogitsLoss(),
        "AOCLoss()": roll.AOCLoss(),
        "AOCLoss, KDE": roll.AOCLoss(roll.KDE()),
        "AOCLoss(schedule=)": roll.AOCLoss(schedule=10**6),
    }
    columns = {}
    for size in sizes:
        images = torch.randn(IMAGES, 3, size, size, device="cuda").contiguous(
            memory_format=torch.channels_last
        )
        eager: dict[str, Step] = {name: partial(step, loss, images) for name, loss in losses.items()}
        for mode, steps in (
            ("eager", eager),
            ("replayed", {name: captured(one) for name, one in eager.items()}),
        ):
            times = microseconds(steps, NETWORK_ROUNDS)
            columns[f"{size} px, {mode}"] = {
                name: f"{t / 1000:.2f} ({t / times['BCEWithLogitsLoss'] - 1:+.1%})"
                for name, t in times.items()
            }
    print_table(f"Milliseconds a ResNet-18 step, at batch {IMAGES}", columns)


def main() -> None:
    if not torch.cuda.is_available():
        raise SystemExit("This benchmark needs a CUDA card.")
    print(f"{torch.cuda.get_device_name()}, torch {torch.__version__}")
    print_losses()
    print_resnet()


if __name__ == "__main__":
    main()
