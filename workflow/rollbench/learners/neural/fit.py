"""The one trainer: a stack of runs with the same loss. It never sees a test row."""

import math
import time
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from rollbench.base.randomness import Purpose
from rollbench.learners.data import TRAIN, VALIDATION
from rollbench.learners.neural.batches import Part
from rollbench.learners.neural.draws import Draws, ResidentDraws
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.models import Model, build_model
from rollbench.learners.neural.objective import Context, Objective
from rollbench.learners.neural.replay import Replayer
from rollbench.learners.neural.selection import BestEpoch, device_auc
from rollbench.learners.neural.stacks import Stack
from rollbench.stats.auc import auc

HISTORY = ("validation_auc", "validation_loss", "flipped_gradient_share")

#: Validation loss is a mean over batches of at most this size, as some losses cost rows squared.
_VALIDATION_BATCH = 1024


class _Step(NamedTuple):
    """What a step leaves, each shaped (runs, rows)."""

    scores: Tensor
    labels: Tensor
    indices: Tensor
    gradient: Tensor | None


class Fit:
    """Call `advance` until `finished`. A run stops when it diverges or runs out of patience."""

    def __init__(self, data: Data, stack: Stack, method: type[Objective]) -> None:
        self.stack, self.training, self.like = stack, data.training, data.like
        training, members, runs = data.training, stack.members, stack.runs
        self.train, self.validation = (Part(data, runs, part, stack.sharing) for part in (TRAIN, VALIDATION))
        self.features = data.features.shape[1]
        self.model = self._untrained_model()
        self.objective = method(
            Context(
                training,
                members[0].candidate.params,
                seeds=[run.seed for run in runs],
                learning_rates=[member.candidate.learning_rate for member in members],
                positive_weight=data.like.new_tensor([[data.positive_weight(run)] for run in runs]),
                training_rows=self.train.size,
            )
        )
        self.first_epoch = max(training.first_epoch, self.objective.trial_epochs + 1)
        self.optimiser = self.objective.optimiser(self.model.parameters())
        self.replayer = Replayer[_Step](self.objective.why_eager) if data.like.is_cuda else None
        self.batch_draws = Draws([run.seed for run in runs[:: stack.sharing]], "batches")
        self.step_masks, self.validation_masks = self.masks("dropout"), self.masks("validation")
        # Both criteria are followed, so that the report can say what choosing by the loss would cost.
        self.best = {name: BestEpoch(self.model.snapshot(), name == "auc") for name in ("auc", "loss")}
        self.epoch = 0
        #: The runs that the tensors hold. A resident stack holds the stopped ones too.
        self.held = np.arange(len(runs))
        self.loss_sums = data.like.new_zeros(len(runs))
        self.diverged = np.zeros(len(runs), dtype=bool)
        #: 0 until a run stops.
        self.epochs_trained = np.zeros(len(runs), dtype=np.int64)
        self.history = np.full((len(runs), training.epochs // training.record_every, len(HISTORY)), np.nan)
        self.step_seconds, self.run_steps = 0.0, 0

    def _untrained_model(self) -> Model:
        starts = [(member.run.seed, member.network) for member in self.stack.members]
        return build_model(self.training.model, self.features, starts, self.like, self.stack.resident)

    @property
    def finished(self) -> bool:
        return bool(self.epochs_trained.all())

    def masks(self, purpose: Purpose) -> Draws:
        seeds = [run.seed for run in self.stack.runs[:: self.stack.sharing]]
        return (
            ResidentDraws(seeds, purpose, self.like.device) if self.stack.resident else Draws(seeds, purpose)
        )

    def score(self, part: Part, masks: Draws) -> Tensor:
        draws = masks if self.training.dropout_when_scoring else None
        with torch.no_grad():
            scores = [self.model.scores(inputs, draws, training=False) for inputs in part.slices()]
        return torch.cat(scores, dim=1) if scores else part.labels

    def advance(self) -> None:
        """Train for one epoch, and validate if that is due."""
        training = self.training
        if self.epoch and self.epoch == self.objective.trial_epochs:
            self._start_again()
        self.epoch += 1
        last_step = self._train()
        is_last = self.epoch == training.epochs
        recording = self.epoch % training.record_every == 0
        eligible = is_last or self.epoch >= self.first_epoch
        choosing = eligible and (is_last or self.epoch % training.validate_every == 0)
        if not (choosing or recording):
            return
        going = self.epochs_trained[self.held] == 0
        merits = self._validate(list(self.best) if recording or is_last else [training.choose_by], going)
        for name, merit in merits.items():
            if choosing or (eligible and name != training.choose_by):
                self.best[name].offer(self.held, merit, self.epoch, self.model.snapshot())
        if recording:
            record = np.column_stack((merits["auc"], -merits["loss"], self._flipped_share(last_step)))
            self.history[self.held[going], self.epoch // training.record_every - 1] = record[going]
        self._stop(self.held[going], is_last)

    def _start_again(self) -> None:
        """In place, since a recorded step holds these tensors."""
        for tensor, initial in zip(self.model.snapshot(), self._untrained_model().snapshot(), strict=True):
            tensor.copy_(initial[self.held])
        self.optimiser.forget()

    def _train(self) -> _Step:
        if self.epoch == 2:
            # The first epoch paid for loading or compiling kernels, which is no cost of a step.
            self.step_seconds, self.run_steps = 0.0, 0
        started, replayer = self._clock(), self.replayer
        for positions in self.train.epoch(self.training.batch, self.batch_draws):
            step = replayer.run(self._step, positions) if replayer else self._step(positions)
            self.run_steps += len(self.held)
        self.step_seconds += self._clock() - started
        self.objective.end_epoch(self.epoch, step.scores, step.labels)
        if self.epoch > self.objective.trial_epochs:
            self.optimiser.end_epoch(self.epoch - self.objective.trial_epochs)
        return step

    def _clock(self) -> float:
        if self.like.is_cpu:
            return time.thread_time()
        torch.cuda.synchronize(self.like.device)
        return time.perf_counter()

    def _step(self, positions: Tensor) -> _Step:
        self.optimiser.clear()
        batch = self.train.batch(positions)
        scores = self.model.scores(batch.inputs, self.step_masks, training=True)
        if self.replayer or self.epoch % self.training.record_every == 0:
            scores.retain_grad()
        losses = self.objective.step_losses(scores, batch.labels, batch.indices)
        losses.sum().backward()
        self.optimiser.step()
        self.objective.end_step()
        self.loss_sums += losses.detach()
        return _Step(
            scores.detach(), batch.labels, batch.indices, scores.grad if scores.retains_grad else None
        )

    def _validate(self, criteria: list[str], going: np.ndarray) -> dict[str, np.ndarray]:
        """The merit of each held run by each criterion, which is NaN for one that has stopped."""
        part = self.validation
        scores = self.score(part, self.validation_masks)
        finite = scores.isfinite().all(1) & self.loss_sums.isfinite()
        merits = {}
        if "auc" in criteria and self.like.is_cpu:
            merits["auc"] = torch.from_numpy(auc(scores.numpy(), part.host_labels))
        elif "auc" in criteria:
            merits["auc"] = device_auc(scores, part.labels)
        if "loss" in criteria:
            count = math.ceil(part.size / _VALIDATION_BATCH)
            with torch.no_grad():
                batches = [[x[:, k::count].contiguous() for x in (scores, part.labels)] for k in range(count)]
                merits["loss"] = -torch.stack([self.objective.validation_losses(*b) for b in batches]).mean(0)
        self.diverged[self.held] |= going & ~finite.cpu().numpy()
        return {name: np.where(going, merit.cpu().numpy(), np.nan) for name, merit in merits.items()}

    def _flipped_share(self, step: _Step) -> np.ndarray:
        if step.gradient is None:
            return np.full(len(step.scores), np.nan)
        pull, flipped = np.abs(step.gradient.cpu().numpy()), self.train.flipped
        if pull.shape != flipped.shape:
            flipped = np.take_along_axis(flipped, step.indices.cpu().numpy(), 1)
        with np.errstate(invalid="ignore"):
            return np.asarray((pull * flipped).sum(1) / pull.sum(1))

    def _stop(self, going: np.ndarray, is_last: bool) -> None:
        chosen = self.best[self.training.choose_by].epoch[going]
        waited = self.epoch - np.maximum(chosen, self.first_epoch)
        stopping = is_last | self.diverged[going] | (waited >= (self.training.patience or math.inf))
        self.epochs_trained[going[stopping]] = self.epoch
        self.diverged[going[stopping & (chosen == 0)]] = True
        if stopping.any():
            self._drop_stopped()

    def _drop_stopped(self) -> None:
        positions = np.flatnonzero(self.epochs_trained[self.held] == 0)
        if self.stack.resident or len(positions) in (0, len(self.held)):
            return
        self.held, index = self.held[positions], torch.from_numpy(positions)
        for holder in (self.train, self.validation, self.batch_draws, self.step_masks, self.validation_masks):
            holder.keep(positions)
        self.loss_sums = self.loss_sums[index]
        self.objective.keep(index)
        self.optimiser.keep(index)

    def _stateful(self) -> list[Any]:
        draws = (self.batch_draws, self.step_masks, self.validation_masks)
        return [self.objective, self.optimiser, *draws, *self.best.values()]

    def state_dict(self) -> dict[str, Any]:
        return {
            "counters": [self.epoch, self.step_seconds, self.run_steps],
            "arrays": [torch.from_numpy(a) for a in (self.diverged, self.epochs_trained, self.history)],
            "loss_sums": self.loss_sums,
            "model": self.model.snapshot(),
            "parts": [part.state_dict() for part in self._stateful()],
        }

    def load_state_dict(self, state: dict[str, Any]) -> None:
        """Continue a fit that has only just been built."""
        self.diverged, self.epochs_trained, self.history = (a.cpu().numpy() for a in state["arrays"])
        self._drop_stopped()
        self.epoch, self.step_seconds, self.run_steps = state["counters"]
        self.loss_sums = state["loss_sums"]
        self.model.restore(state["model"])
        for part, saved in zip(self._stateful(), state["parts"], strict=True):
            part.load_state_dict(saved)
