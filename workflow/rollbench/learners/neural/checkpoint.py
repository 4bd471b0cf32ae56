"""Saving a long job's progress, so that a killed job resumes to the same scores."""

import logging
import time
from pathlib import Path
from typing import Any

import torch

from rollbench.files import atomic
from rollbench.learners.neural.fit import Fit

log = logging.getLogger(__name__)


class Checkpoint:
    """The stacks that a job has finished, and the state of the one in training.

    The file's name must follow from the job's settings and code, so that no other job can take it up.
    """

    def __init__(self, path: Path, every_seconds: float, device: torch.device) -> None:
        self.path, self.every_seconds = path, every_seconds
        self.saved_at = time.monotonic()
        self.outcomes: list[dict[str, torch.Tensor]] = []
        self._interrupted: dict[str, Any] | None = None
        if path.exists():
            state = torch.load(path, map_location=device, weights_only=True)
            self.outcomes, self._interrupted = state["outcomes"], state["fit"]

    def resume(self, fit: Fit) -> None:
        if self._interrupted is not None:
            fit.load_state_dict(self._interrupted)
            self._interrupted = None
            log.info("Resumed after %d stacks and %d epochs.", len(self.outcomes), fit.epoch)

    def save_if_due(self, fit: Fit) -> None:
        if time.monotonic() - self.saved_at >= self.every_seconds:
            with atomic(self.path) as scratch:
                torch.save({"outcomes": self.outcomes, "fit": fit.state_dict()}, scratch)
            self.saved_at = time.monotonic()
            log.info("Saved after %d stacks and %d epochs.", len(self.outcomes), fit.epoch)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)
