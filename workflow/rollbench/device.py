"""Choosing a device, and giving each job a card to itself."""

import getpass
import logging
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import torch

from rollbench.errors import UserError

_POLL_SECONDS = 0.5
log = logging.getLogger(__name__)


@contextmanager
def claim_slot(cards: list[str], folder: Path) -> Iterator[int]:
    """Wait for a card that no other job holds, and yield its position. A killed job frees its card."""
    from filelock import FileLock, Timeout

    folder.mkdir(parents=True, exist_ok=True)
    locks = [FileLock(folder / f"{card.replace('/', '_')}.lock") for card in cards]
    while True:
        for position, lock in enumerate(locks):
            try:
                lock.acquire(timeout=0)
            except Timeout:
                continue
            try:
                yield position
            finally:
                lock.release()
            return
        time.sleep(_POLL_SECONDS)


@contextmanager
def claim_device(wanted: str) -> Iterator[torch.device]:
    """The device for `wanted`: auto, cpu, cuda or cuda:N."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    log.info("device=%s CUDA_VISIBLE_DEVICES=%s", wanted, visible)
    allocation = os.environ.get("SLURM_JOB_ID", "")
    # A Slurm job that was granted no card must not take one that it happens to see.
    count = 0 if wanted == "cpu" or (allocation and not visible) else torch.cuda.device_count()
    if wanted in ("cpu", "auto") and count == 0:
        yield torch.device("cpu")
        return
    indices = [index for index in range(count) if wanted in ("auto", "cuda", f"cuda:{index}")]
    if not indices:
        raise UserError(f"The config asks for device {wanted!r}, but this job has {count} CUDA devices.")
    names = visible.split(",") if visible else [str(index) for index in range(count)]
    # Slurm may call every allocation's first card number 0, so each has locks of its own.
    folder = Path(tempfile.gettempdir(), f"roll-bench-gpus-{getpass.getuser()}", allocation)
    with claim_slot([names[index] for index in indices], folder) as position:
        torch.cuda.set_device(indices[position])
        yield torch.device("cuda", indices[position])


def describe(device: torch.device) -> str:
    return torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
