"""Training every run at every point of the grid, and keeping the point with the best validation AUC."""

import itertools
import logging
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch

from rollbench.conditions.splits import TEST, TRAIN, VALIDATION
from rollbench.learners.neural.losses.base import Objective
from rollbench.learners.neural.batches import Part
from rollbench.learners.neural.checkpoint import Checkpoint
from rollbench.learners.neural.draws import Draws
from rollbench.learners.neural.fit import Fit, score
from rollbench.learners.neural.models import layer_widths
from rollbench.learners.neural.features import Data, Run
from rollbench.learners.neural.selection import stack_auc

#: Activations in one step of one stack. Fixed numbers, since a stack's size shows in the last bits.
_CPU_ACTIVATIONS, _GPU_ACTIVATIONS = 1 << 20, 1 << 26

log = logging.getLogger(__name__)

#: What became of a stack at one point of the grid: a tensor for each name, with runs first.
Outcome = dict[str, torch.Tensor]


@dataclass(frozen=True)
class Result:
    """One run, after tuning. Without `values`, it diverged at every point of the grid."""

    point: Mapping[str, Any]
    values: Mapping[str, np.ndarray] | None
    diverged_settings: int
    seconds: float


def grid_points(grid: Mapping[str, Sequence[Any]]) -> list[dict[str, Any]]:
    names = sorted(grid)
    return [dict(zip(names, values, strict=True)) for values in itertools.product(*(grid[n] for n in names))]


def at_point(settings: Mapping[str, Any], point: Mapping[str, Any]) -> dict[str, Any]:
    params = {name: value for name, value in point.items() if name != "learning_rate"}
    return {**settings, "learning_rate": point["learning_rate"], "params": {**settings["params"], **params}}


def stacks(data: Data, runs: Sequence[Run], settings: Mapping[str, Any]) -> Iterator[list[Run]]:
    """Group runs whose parts have equal sizes, in stacks whose activations stay in cache."""
    by_sizes: dict[tuple[int, ...], list[Run]] = {}
    for run in runs:
        by_sizes.setdefault(tuple(len(run.rows(part)) for part in (TRAIN, VALIDATION, TEST)), []).append(run)
    for (rows, *_), alike in by_sizes.items():
        count = len(alike)
        if settings["model"]["kind"] == "mlp":
            width = sum(layer_widths(settings["model"], data.features.shape[1]))
            budget = _CPU_ACTIVATIONS if data.like.is_cpu else _GPU_ACTIVATIONS
            count = min(count, math.ceil(count * min(rows, settings["batch"]["size"]) * width / budget))
        for positions in np.array_split(np.arange(len(alike)), count):
            yield [alike[position] for position in positions]


def tune(
    data: Data,
    runs: Sequence[Run],
    method: type[Objective],
    settings: Mapping[str, Any],
    checkpoint: Checkpoint,
) -> dict[Run, Result]:
    points = grid_points(settings["grid"])
    results = {}
    for number, stack in enumerate(stacks(data, runs, settings)):
        for position in range(number * len(points), (number + 1) * len(points)):
            if position == len(checkpoint.outcomes):
                point = points[position % len(points)]
                checkpoint.outcomes.append(_train(data, stack, method, at_point(settings, point), checkpoint))
                log.info("Trained %d runs at %s.", len(stack), point)
        outcomes = checkpoint.outcomes[number * len(points) : (number + 1) * len(points)]
        tried = {
            name: np.array([outcome[name].cpu().numpy() for outcome in outcomes]) for name in outcomes[0]
        }
        # Ties go to the point that the grid lists first.
        winners = np.where(tried["diverged"], -np.inf, tried["validation_auc"]).argmax(0)
        for column, (run, winner) in enumerate(zip(stack, winners, strict=True)):
            diverged = int(tried["diverged"][:, column].sum())
            values = {name: array[winner, column] for name, array in tried.items()}
            seconds = float(tried["seconds"][:, column].sum())
            results[run] = Result(
                points[winner], values if diverged < len(points) else None, diverged, seconds
            )
    return results


def _train(
    data: Data,
    runs: Sequence[Run],
    method: type[Objective],
    settings: Mapping[str, Any],
    checkpoint: Checkpoint,
) -> Outcome:
    started = time.perf_counter()
    fit = Fit(data, runs, method, settings)
    checkpoint.resume(fit)
    while not fit.finished:
        checkpoint.save_if_due(fit)
        fit.advance()
    values = _assess(fit, data, runs)
    values["seconds"] = np.full(len(runs), (time.perf_counter() - started) / len(runs))
    return {name: torch.from_numpy(array) for name, array in values.items()}


def _assess(fit: Fit, data: Data, runs: Sequence[Run]) -> dict[str, np.ndarray]:
    """Score the chosen models. This is the first that is seen of the test rows."""
    settings = fit.settings

    def scored(part: Part) -> np.ndarray:
        draws = Draws([run.seed for run in runs], "test") if settings["dropout_when_scoring"] else None
        return score(fit.model, part, draws).cpu().numpy()

    test = Part(data, runs, TEST)
    values = {
        "diverged": fit.diverged,
        "epochs_trained": fit.epochs_trained,
        "history": fit.history,
        "step_microseconds": np.full(len(runs), 1e6 * fit.step_seconds / fit.run_steps),
    }
    for criterion, best in fit.best.items():
        fit.model.restore(best.snapshot)
        scores = scored(test)
        values[f"test_auc_by_{criterion}"] = np.where(
            best.epoch > 0, stack_auc(scores, test.host_labels), np.nan
        )
        if criterion == settings["choose_by"]:
            train, validation = Part(data, runs, TRAIN), Part(data, runs, VALIDATION)
            values["scores"], values["epoch"] = scores, best.epoch
            values["validation_auc"] = stack_auc(scored(validation), validation.host_labels)
            values["train_fpr_at_tpr90"] = np.array(
                list(map(_fpr_at_tpr90, scored(train), train.host_labels))
            )
    return values


def _fpr_at_tpr90(scores: np.ndarray, labels: np.ndarray) -> float:
    positives = np.sort(scores[labels == 1])
    return float((scores[labels == 0] >= positives[len(positives) // 10]).mean())
