"""From the checks to each model's true measures, their differences, and its other thresholds."""

from collections.abc import Sequence
from decimal import ROUND_FLOOR, Decimal
from itertools import combinations

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.randomness import stream
from rollbench.model.audit.findings import MEASURES, Measures, Performance, Point, Verdict, Wish
from rollbench.model.audit.labellings import Labellings
from rollbench.model.audit.scored import Scored
from rollbench.model.review.estimating.findings import Interval
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.strata import Strata

#: Thresholds are given for these precisions, and for the one that the user wants.
_USUAL = (0.5, 0.7, 0.8, 0.9, 0.95)
_POINTS, _FEWEST_ALARMS = 120, 10


def refuse_as_precision(wanted: float | None, class_count: int) -> None:
    if wanted is not None and class_count > 2:
        raise UserError("--precision finds a threshold for a score, and predicted classes have none.")
    if wanted is not None and not (isinstance(wanted, int | float | np.number) and 0 < wanted <= 1):
        raise UserError(
            f"--precision cannot be {wanted!r}. It is a share above 0 and at most 1, such as 0.9."
        )


def measures(truth: Labellings, scored: Scored) -> list[dict[str, np.ndarray]]:
    """For each model, the draws of each measure."""
    rows = len(scored.labels)
    positives, draws = truth.total(np.ones(rows)), []
    for flagged, ranks in zip(scored.flagged, scored.ranks, strict=True):
        found, alarms = truth.total(flagged), flagged.sum()
        # Mann and Whitney's count of the pairs that are in the right order, less half of all pairs.
        surplus = rows * (truth.total(ranks) - positives / 2)
        draws.append(
            {
                "precision": found / max(alarms, 1),
                "recall": found / np.maximum(positives, 1),
                "f1": 2 * found / np.maximum(alarms + positives, 1),
                "auc": np.clip(0.5 + surplus / np.maximum(positives * (rows - positives), 1), 0, 1),
            }
        )
    return draws


def verdict(scored: Scored, strata: Strata, checked: np.ndarray, wanted: float | None = None) -> Verdict:
    truth = Labellings(scored, strata, checked, design.weights(strata, checked), stream(0, "review"))
    draws = dict(zip(scored.names, measures(truth, scored), strict=True))
    wishes, models = sorted({*_USUAL, wanted or _USUAL[0]}), {}
    for model, name in enumerate(scored.names):
        curve = _curve(truth, scored.scores[model], alarms := int(scored.flagged[model].sum()))
        models[name] = Performance(
            **{measure: Interval.of(own) for measure, own in draws[name].items()},
            threshold=scored.thresholds[model],
            alarms=alarms,
            for_precision=[_wish(curve, precision) for precision in wishes],
            curve=curve,
        )
    wrong_labels, labels = None, scored.labels
    if (labels >= 0).any():
        wrong = truth.total(labels == 0) + (labels == 1).sum() - truth.total(labels == 1)
        wrong_labels = Interval.of(wrong / (labels >= 0).sum())
    return Verdict(
        rows=len(checked),
        checked=int((checked >= 0).sum()),
        positives=Interval.of(truth.total(np.ones(len(checked)))),
        wrong_labels=wrong_labels,
        models=models,
        differences={
            f"{first} - {second}": _difference(draws[first], draws[second])
            for first, second in combinations(draws, 2)
        },
    )


def _difference(first: dict[str, np.ndarray], second: dict[str, np.ndarray]) -> Measures:
    return Measures(**{name: Interval.of(first[name] - second[name]) for name in MEASURES})


def _curve(truth: Labellings, scores: np.ndarray, own_alarms: int) -> list[Point]:
    falling = np.sort(scores)[::-1]
    spaced = np.geomspace(min(_FEWEST_ALARMS, own_alarms), len(scores), _POINTS).round().astype(int)
    lowest = np.unique(falling[np.append(spaced, own_alarms) - 1])[::-1]
    point_of_row = np.searchsorted(-lowest, -scores)
    alarms, found = np.bincount(point_of_row).cumsum(), truth.counts(point_of_row).cumsum(1)
    precisions, recalls = (
        Interval.of_each(found / alarms),
        Interval.of_each(found / np.maximum(found[:, -1:], 1)),
    )
    next_lower = np.append(falling, np.nextafter(falling[-1], -np.inf))[alarms]
    return [
        Point(threshold=_shortest(below, score), alarms=count, precision=precision, recall=recall)
        for below, score, count, precision, recall in zip(
            next_lower.tolist(), lowest.tolist(), alarms.tolist(), precisions, recalls, strict=True
        )
    ]


def _shortest(below: float, score: float) -> float:
    """The score, with as few digits as flag the same rows. Three at least, for the sake of new rows."""
    exact = Decimal(repr(score))
    cut = (
        exact.quantize(Decimal(1).scaleb(exact.adjusted() - digits), ROUND_FLOOR) for digits in range(2, 17)
    )
    return next((value for value in map(float, cut) if value > below), score)


def _wish(curve: Sequence[Point], precision: float) -> Wish:
    likely = next((point for point in reversed(curve) if point.precision.estimate >= precision), None)
    safe = next((point for point in reversed(curve) if point.precision.low >= precision), None)
    return Wish(precision=precision, likely=likely, safe=safe)
