"""Recording a training step as a CUDA graph, whose kernels then run with no Python between them."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, partial
from typing import Generic, TypeVar

import torch
from torch import Tensor

#: Steps that run as they are first: they compile kernels and make constants, which a recording must not.
_WARM_UP = 2
_Output = TypeVar("_Output")
log = logging.getLogger(__name__)


@cache
def _side_stream(device: torch.device) -> torch.cuda.Stream:
    return torch.cuda.Stream(device)


@contextmanager
def recordable(device: torch.device) -> Iterator[None]:
    """CUDA cannot record its default stream, so a stack is built and trained on another."""
    if device.type != "cuda":
        yield
        return
    torch.cuda.synchronize(device)
    with torch.cuda.stream(_side_stream(device)):
        yield
    torch.cuda.synchronize(device)


def record(step: Callable[[], _Output]) -> tuple[Callable[[], None], _Output]:
    """Record a step without running it. Each replay refills the tensors that the step returned."""
    graph = torch.cuda.CUDAGraph()
    graph.capture_begin()
    # Waiting for the device then raises an ordinary error, before CUDA itself spoils the recording.
    torch.cuda.set_sync_debug_mode("error")
    try:
        return graph.replay, step()
    finally:
        torch.cuda.set_sync_debug_mode("default")
        graph.capture_end()


class Replayer(Generic[_Output]):
    """Runs `step(positions)`, from a recording for each size of batch, or eagerly if recording fails."""

    def __init__(self, why_eager: str | None) -> None:
        self.why_eager, self.eager_steps = why_eager, Counter[int]()
        self.recordings: dict[int, tuple[Tensor, Callable[[], None], _Output]] = {}
        if why_eager:
            log.info("Steps run eagerly: %s.", why_eager)

    def run(self, step: Callable[[Tensor], _Output], positions: Tensor) -> _Output:
        size = positions.shape[1]
        if size not in self.recordings:
            self.eager_steps[size] += 1
            if self.why_eager or self.eager_steps[size] <= _WARM_UP or not self._record(step, positions):
                return step(positions)
        recorded_positions, replay, output = self.recordings[size]
        recorded_positions.copy_(positions)
        replay()
        return output

    def _record(self, step: Callable[[Tensor], _Output], positions: Tensor) -> bool:
        held = positions.clone(memory_format=torch.contiguous_format)
        try:
            self.recordings[positions.shape[1]] = (held, *record(partial(step, held)))
        except Exception as error:
            self.why_eager = f"recording one failed ({type(error).__name__}: {error})"
            log.info("Steps run eagerly: %s.", self.why_eager)
        return not self.why_eager
