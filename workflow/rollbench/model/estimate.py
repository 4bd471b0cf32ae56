"""How well the chosen learner will do on new rows, without the luck that got it chosen.

The best of many learners looks better on the test rows than it is. So the test rows are halved at random,
many times: one half picks a winner and the other scores it. If such winners score less than the chosen
learner does, its figure is lowered by the difference.
"""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy import stats

from rollbench.base.randomness import stream
from rollbench.bench.analysis.model_card import Expectation
from rollbench.stats.roc import RocCurves

#: Halvings, and the scores that they may sort in all. A large table has little luck to take away.
_MOST, _FEWEST, _SCORES = 200, 12, 20_000_000
#: A row of the rarer class tells as much of the AUC as this many trials do of a share: 3 at 0.5, more above.
_AUC_TRIALS_A_ROW = 4


def _metric(scores: np.ndarray, labels: np.ndarray, metric: str) -> np.ndarray:
    """For each row of `labels`, in which -1 passes a row over."""
    curves = RocCurves(np.broadcast_to(scores, labels.shape), labels)
    return curves.auc() if metric == "auc" else curves.average_precision()


def _halvings(units: np.ndarray, labels: np.ndarray, count: int) -> Iterator[np.ndarray]:
    """Which units are in the first half. Those with a positive are shared out evenly."""
    has_positive, generator = np.bincount(units, weights=labels) > 0, stream(0, "folds")
    for _ in range(count):
        order = np.lexsort((generator.random(len(has_positive)), has_positive))
        yield np.argsort(order) % 2 == 0


def honest_estimate(
    scores: pd.DataFrame, learner: str, metric: str, groups: np.ndarray | None
) -> Expectation:
    """`scores` has the `loss`, `seed`, `row`, `label` and `score` of every test row of every candidate."""
    rows = scores["row"].to_numpy()
    # A row that several seeds test on must be on the same side in all of them, and so must a group.
    scores = scores.assign(unit=np.unique(rows if groups is None else groups[rows], return_inverse=True)[1])
    count = int(np.clip(_SCORES // len(scores), _FEWEST, _MOST))
    first = np.array(list(_halvings(scores["unit"].to_numpy(), scores["label"].to_numpy(), count)))
    sides = np.concatenate([first, ~first, np.ones_like(first[:1])])

    means = {}
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a half may lack a class
        for name, of_learner in scores.groupby("loss", observed=True):
            by_seed = [
                _metric(run["score"].to_numpy(), np.where(sides[:, run["unit"]], run["label"], -1), metric)
                for _, run in of_learner.groupby("seed")
            ]
            means[name] = np.nanmean(by_seed, axis=0)
    whole, own = float(means[learner][-1]), means[learner][:-1]
    choosing = np.nan_to_num(np.array(list(means.values()))[:, :-1], nan=-1)
    scoring, own_other = np.roll(choosing, count, axis=1), np.roll(own, count)
    usable = np.isfinite(own + own_other)
    if not usable.any():
        return Expectation(metric=metric, value=whole, interval=None)

    winners = scoring[choosing.argmax(0), np.arange(2 * count)]
    shortfall = float((own_other - winners)[usable & (winners >= 0)].mean())
    value = max(whole - max(shortfall, 0), 0)
    # Half the gap between two halves varies as the metric of all the rows does.
    variance = float(np.mean((own - own_other)[usable] ** 2)) / 4
    rarer = int(scores.groupby("label")["unit"].nunique().min())
    return Expectation(metric=metric, value=value, interval=_interval(value, variance, rarer, metric))


def _interval(value: float, variance: float, rarer: int, metric: str) -> tuple[float, float]:
    """Wilson's interval, for a share of as many trials as would vary so much.

    A few positives that all happen to be easy give a high score and hardly any variance. So the trials are
    capped by the rarer class's rows, and the interval reaches further towards the middle than away from it.
    """
    trials = float(rarer * (_AUC_TRIALS_A_ROW if metric == "auc" else 1))
    if variance and 0 < value < 1:
        trials = min(trials, value * (1 - value) / variance)
    pull = stats.t.ppf(0.975, max(rarer - 1, 1)) ** 2 / trials
    centre = (value + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return max(float(centre - reach), 0), min(float(centre + reach), 1)
