"""Scoring the trained networks, and keeping the point of the grid with the best validation AUC."""

from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from rollbench.learners.data import TEST, TRAIN, VALIDATION, Run
from rollbench.learners.interface import Fitted, Scorer
from rollbench.learners.neural.batches import Part
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.fit import HISTORY, Fit
from rollbench.learners.neural.models import image_models, layer_widths
from rollbench.learners.neural.networks import Networks
from rollbench.learners.neural.stacks import Candidate
from rollbench.stats.auc import auc

#: What `assess` found for the networks of one run at one point, with networks first.
Trial = Mapping[str, np.ndarray]


def assess(fit: Fit, data: Data) -> dict[str, Tensor]:
    """Score the chosen models, with runs first. This is the first that is seen of the test rows."""
    stack = fit.stack
    train, validation, test = (Part(data, stack.runs, p, stack.sharing) for p in (TRAIN, VALIDATION, TEST))
    values = {
        "diverged": torch.from_numpy(fit.diverged),
        "epochs_trained": torch.from_numpy(fit.epochs_trained),
        "history": torch.from_numpy(fit.history),
        "step_microseconds": torch.full((len(stack.members),), 1e6 * fit.step_seconds / fit.run_steps),
    }
    for criterion, best in fit.best.items():
        fit.model.restore(best.snapshot)
        values[f"test_by_{criterion}"] = fit.score(test, fit.masks("test"))
        values[f"epoch_by_{criterion}"] = torch.from_numpy(best.epoch)
        if criterion == fit.training.choose_by:
            values["train"] = fit.score(train, fit.masks("test"))
            values["validation"] = fit.score(validation, fit.masks("test"))
            values["weights"] = torch.cat([v.reshape(len(v), -1).to(fit.like) for v in best.snapshot], dim=1)
    return {name: value.cpu() for name, value in values.items()}


def choose(data: Data, run: Run, trials: Mapping[Candidate, Trial]) -> Fitted:
    """Ties go to the point that the grid lists first."""
    merits = {
        candidate: _auc(_averaged(trial, "validation"), run, VALIDATION)
        for candidate, trial in trials.items()
        if not trial["diverged"].any()
    }
    seconds = float(sum(trial["seconds"].sum() for trial in trials.values()))
    if not merits:
        return Fitted(None, None, next(iter(trials)).point, np.nan, seconds, len(trials))
    winner = max(merits, key=merits.__getitem__)
    trial, training = trials[winner], data.training
    measured = {
        "epoch": int(np.median(trial[f"epoch_by_{training.choose_by}"])),
        "epochs_trained": int(trial["epochs_trained"].max()),
        "train_fpr_at_tpr90": _fpr_at_tpr90(_averaged(trial, "train"), run.labels[run.parts == TRAIN]),
        "step_microseconds": float(trial["step_microseconds"].sum()),
    }
    for criterion in ("auc", "loss"):
        scores, chose = _averaged(trial, f"test_by_{criterion}"), trial[f"epoch_by_{criterion}"].all()
        measured[f"test_auc_by_{criterion}"] = _auc(scores, run, TEST) if chose else np.nan
    records = trial["history"].mean(0)[: trial["epochs_trained"].min() // training.record_every]
    epochs = training.record_every * np.arange(1, len(records) + 1)
    return Fitted(
        scorer=_scorer(data, run, trial),
        test_scores=_averaged(trial, f"test_by_{training.choose_by}"),
        point=winner.point,
        validation_auc=merits[winner],
        seconds=seconds,
        diverged_settings=len(trials) - len(merits),
        measured=measured,
        history={"epoch": epochs, **dict(zip(HISTORY, records.T, strict=True))},
    )


def _centres_and_spreads(trial: Trial) -> Sequence[np.ndarray]:
    """Networks stop at different epochs and scales, so several are standardised on the training rows."""
    train = trial["train"]
    if len(train) == 1:
        return np.zeros(1, train.dtype), np.ones(1, train.dtype)
    spreads = train.std(1)
    return train.mean(1), np.where(spreads > 0, spreads, 1)


def _averaged(trial: Trial, name: str) -> np.ndarray:
    centres, spreads = _centres_and_spreads(trial)
    return np.asarray(((trial[name] - centres[:, None]) / spreads[:, None]).mean(0))


def _scorer(data: Data, run: Run, trial: Trial) -> Scorer:
    model, scaling, weights = data.training.model, data.scaling(run), trial["weights"]
    if model.kind != "mlp":
        scorer: Scorer = image_models().ImageScorer(model, scaling, weights[0])
        return scorer
    mean, scale = scaling.mean.astype(weights.dtype), scaling.scale.astype(weights.dtype)
    widths = np.array(layer_widths(model, data.features.shape[1]))
    return Networks(scaling.knots, scaling.ranks, mean, scale, widths, weights, *_centres_and_spreads(trial))


def _auc(scores: np.ndarray, run: Run, part: int) -> float:
    labels = run.labels[run.parts == part]
    return float(auc(scores, labels)) if 0 < labels.sum() < len(labels) else np.nan


def _fpr_at_tpr90(scores: np.ndarray, labels: np.ndarray) -> float:
    positives = np.sort(scores[labels == 1])
    return float((scores[labels == 0] >= positives[len(positives) // 10]).mean())
