"""Where a user's texts and images are embedded."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import torch

_wanted = ContextVar("device", default="auto")


@contextmanager
def embedding_on(device: str) -> Iterator[None]:
    """Every table that is read within it is embedded on the config's `device`: auto, cpu, cuda or cuda:N."""
    before = _wanted.set(device)
    try:
        yield
    finally:
        _wanted.reset(before)


def claim_embedding_device() -> "AbstractContextManager[torch.device]":
    from rollbench.base.device import claim_device

    return claim_device(_wanted.get())
