"""The one trainer: a stack of runs with the same loss and the same settings. It never sees a test row."""

import math
import time
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rollbench.conditions.splits import TRAIN, VALIDATION
from rollbench.learners.neural.losses.base import Context, Objective
from rollbench.learners.neural.batches import Batch, Part
from rollbench.learners.neural.draws import Draws
from rollbench.learners.neural.models import Model, build_model
from rollbench.learners.neural.features import Data, Run
from rollbench.learners.neural.selection import BestEpoch, stack_auc

HISTORY = ("validation_auc", "validation_loss", "flipped_gradient_share")

#: Validation loss is a mean over batches of at most this size, as some losses cost rows squared.
_VALIDATION_BATCH = 1024


def score(model: Model, part: Part, draws: Draws | None) -> Tensor:
    with torch.no_grad():
        return torch.cat([model.scores(inputs, draws, training=False) for inputs in part.slices()], dim=1)


class Fit:
    """Call `advance` until `finished`. A run leaves the stack when it diverges or runs out of patience."""

    def __init__(
        self, data: Data, runs: Sequence[Run], method: type[Objective], settings: Mapping[str, Any]
    ) -> None:
        self.settings = settings
        seeds = [run.seed for run in runs]
        self.train, self.validation = Part(data, runs, TRAIN), Part(data, runs, VALIDATION)
        self.model = build_model(settings["model"], data.features.shape[1], seeds, data.like)
        weights = data.like.new_tensor([[data.positive_weight(run)] for run in runs])
        self.objective = method(Context(settings, seeds, weights))
        self.optimiser = self.objective.optimiser(self.model.parameters())
        self.draws = {
            "batches": Draws(seeds, "batches"),
            "dropout": Draws(seeds, "dropout"),
            "validation": Draws(seeds, "validation"),
        }
        # Both criteria are followed, so that the report can say what choosing by the loss would cost.
        self.best = {name: BestEpoch(self.model.snapshot(), name == "auc") for name in ("auc", "loss")}
        self.epoch = 0
        self.active = np.arange(len(runs))
        self.loss_sums = data.like.new_zeros(len(runs))
        self.diverged = np.zeros(len(runs), dtype=bool)
        self.epochs_trained = np.zeros(len(runs), dtype=np.int64)
        self.history = np.full(
            (len(runs), settings["epochs"] // settings["record_every"], len(HISTORY)), np.nan
        )
        self.step_seconds, self.run_steps = 0.0, 0

    @property
    def finished(self) -> bool:
        return len(self.active) == 0

    def advance(self) -> None:
        """Train for one epoch, and validate if that is due."""
        settings = self.settings
        self.epoch += 1
        is_last = self.epoch == settings["epochs"]
        recording = self.epoch % settings["record_every"] == 0
        if self.epoch == 2:
            # The first epoch paid for loading or compiling kernels, which is no cost of a step.
            self.step_seconds, self.run_steps = 0.0, 0
        started = self._clock()
        for batch in self.train.batches(settings["batch"], self.draws["batches"]):
            scores = self._step(batch, recording)
        self.step_seconds += self._clock() - started
        self.objective.end_epoch()
        self.optimiser.end_epoch(self.epoch)

        eligible = is_last or self.epoch >= settings["first_epoch"]
        choosing = eligible and (is_last or self.epoch % settings["validate_every"] == 0)
        if not (choosing or recording):
            return
        merits = self._validate(list(self.best) if recording or is_last else [settings["choose_by"]])
        for name, merit in merits.items():
            if choosing or (eligible and name != settings["choose_by"]):
                self.best[name].offer(self.active, merit, self.epoch, self.model.snapshot())
        if recording:
            record = (merits["auc"], -merits["loss"], self._flipped_share(batch, scores))
            self.history[self.active, self.epoch // settings["record_every"] - 1] = np.column_stack(record)
        self._retire(is_last)

    def _clock(self) -> float:
        if self.loss_sums.is_cpu:
            return time.thread_time()
        torch.cuda.synchronize(self.loss_sums.device)
        return time.perf_counter()

    def _step(self, batch: Batch, keep_gradient: bool) -> Tensor:
        scores = self.model.scores(batch.inputs, self.draws["dropout"], training=True)
        if keep_gradient:
            scores.retain_grad()
        losses = self.objective.losses(scores, batch.labels)
        losses.sum().backward()
        self.optimiser.step()
        self.loss_sums += losses.detach()
        self.run_steps += len(self.active)
        return scores

    def _validate(self, criteria: list[str]) -> dict[str, np.ndarray]:
        part = self.validation
        scores = score(
            self.model, part, self.draws["validation"] if self.settings["dropout_when_scoring"] else None
        )
        host_scores = scores.cpu().numpy()
        self.diverged[self.active] |= ~(
            np.isfinite(host_scores).all(1) & self.loss_sums.isfinite().cpu().numpy()
        )
        merits = {}
        if "auc" in criteria:
            merits["auc"] = stack_auc(host_scores, part.host_labels)
        if "loss" in criteria:
            count = math.ceil(part.size / _VALIDATION_BATCH)
            with torch.no_grad():
                batches = [
                    (scores[:, k::count].contiguous(), part.labels[:, k::count].contiguous())
                    for k in range(count)
                ]
                losses = torch.stack([self.objective.validation_losses(*batch) for batch in batches])
            merits["loss"] = -losses.mean(0).cpu().numpy()
        return merits

    def _flipped_share(self, batch: Batch, scores: Tensor) -> np.ndarray:
        if scores.grad is None:
            return np.full(len(scores), np.nan)
        pull, flipped = scores.grad.abs().cpu().numpy(), self.train.flipped
        if batch.positions is not None:
            flipped = np.take_along_axis(flipped, batch.positions, 1)
        with np.errstate(invalid="ignore"):
            return np.asarray((pull * flipped).sum(1) / pull.sum(1))

    def _retire(self, is_last: bool) -> None:
        chosen = self.best[self.settings["choose_by"]].epoch[self.active]
        waited = self.epoch - np.maximum(chosen, self.settings["first_epoch"])
        stopping = is_last | self.diverged[self.active] | (waited >= (self.settings["patience"] or math.inf))
        if stopping.any():
            self.epochs_trained[self.active[stopping]] = self.epoch
            self.diverged[self.active[stopping & (chosen == 0)]] = True
            self._keep(np.flatnonzero(~stopping))

    def _keep(self, positions: np.ndarray) -> None:
        unchanged = len(positions) == len(self.active)
        self.active = self.active[positions]
        if unchanged or self.finished:
            return
        holders: list[Part | Draws] = [self.train, self.validation, *self.draws.values()]
        for holder in holders:
            holder.keep(positions)
        index = torch.from_numpy(positions).to(self.loss_sums.device)
        self.loss_sums = self.loss_sums[index]
        self.objective.keep(index)
        self.optimiser.keep(index)

    def _stateful(self) -> list[Any]:
        return [self.objective, self.optimiser, *self.draws.values(), *self.best.values()]

    def state_dict(self) -> dict[str, Any]:
        return {
            "counters": [self.epoch, self.step_seconds, self.run_steps],
            "arrays": [
                torch.from_numpy(a) for a in (self.active, self.diverged, self.epochs_trained, self.history)
            ],
            "loss_sums": self.loss_sums,
            "model": self.model.snapshot(),
            "parts": [part.state_dict() for part in self._stateful()],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Continue a fit that has only just been built."""
        active, self.diverged, self.epochs_trained, self.history = (a.cpu().numpy() for a in state["arrays"])
        self._keep(active)
        self.epoch, self.step_seconds, self.run_steps = state["counters"]
        self.loss_sums = state["loss_sums"]
        self.model.restore(state["model"])
        for part, saved in zip(self._stateful(), state["parts"], strict=True):
            part.load_state_dict(saved)
