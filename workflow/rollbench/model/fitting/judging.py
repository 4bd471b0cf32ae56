"""Which learner to save, and how well it will do on new rows.

The held-out rows are halved at random, many times. The gap between two halves shows how sure a figure is.
And the best of many learners looks better than it is: where one half picks a winner and the other scores it
lower, the promise is lowered by as much.
"""

from collections.abc import Callable, Container, Mapping, Sequence

import numpy as np
from scipy.special import ndtri, stdtrit

from rollbench.base.randomness import stream
from rollbench.learners.data import TEST, Run
from rollbench.model.fitting import columns
from rollbench.model.fitting.calibration import calibrated
from rollbench.model.fitting.card import Expectation, Measure
from rollbench.model.fitting.futures import Future, futures
from rollbench.stats.ranking import Ranking
from rollbench.tables.table import Table
from rollbench.tables.ties.groups import renumbered

#: Halvings, and the rows that they may count in all. A large table has little luck to take away.
_MOST, _FEWEST, _ROWS = 200, 20, 2_000_000
#: A row of the rarer class tells as much of the AUC as this many trials do of a share: 3 at 0.5, more above.
_AUC_TRIALS_A_ROW = 4
_STRETCHES = 16
#: The halves show a row's luck as a test. But it has also trained the fits that test the others.
_ALSO_TRAINING = 2
#: A smaller lead is not worth leaving the favourite for, however sure it is.
_LEAD_THAT_MATTERS = 0.005


class Contest:
    def __init__(
        self,
        table: Table,
        scores: Mapping[str, Sequence[np.ndarray]],
        metric: Measure,
        future: Future | None = None,
        balanced: Container[str] = (),
    ) -> None:
        """For each learner and repeat, `scores` has every row's held-out score. NaN marks untested rows.

        The scores of the `balanced` learners treat the classes as about equally common.
        """
        future = future or futures(table)[0]
        self.metric, self._on = metric, future.on
        is_tested = [
            np.isfinite(columns.as_columns(each)).all(axis=1) for each in next(iter(scores.values()))
        ]
        rows = np.flatnonzero(np.all(is_tested, axis=0) & table.is_used)
        labels, counts = table.best_labels[rows], table.counts[rows]
        measures = {
            name: [
                _measure(metric, each[rows], labels, counts, table.class_count, name in balanced)
                for each in repeats
            ]
            for name, repeats in scores.items()
        }

        def measured(name: str, weights: np.ndarray) -> float:
            return float(np.mean([measure(weights) for measure in measures[name]]))

        def halves_of(name: str, units: np.ndarray) -> np.ndarray:
            halvings = _halvings(units, labels, int(np.clip(_ROWS // len(rows), _FEWEST, _MOST)))
            return np.array(
                [[measured(name, counts * side) for side in (first, ~first)] for first in halvings]
            )

        # Where ties cross, the one along which the figure varies most says how sure it is.
        split = future.split[rows]
        units = split.groups
        if split.across:
            ties = (units, *split.across)
            units = max(ties, key=lambda tie: np.nansum(np.diff(halves_of(next(iter(scores)), tie)) ** 2))
        self._rarer = _telling_units(units, labels, table.class_count)
        if future.times is not None:
            units = _stretches(units, future.times[rows])
        self._free = max(min(_telling_units(units, labels, table.class_count), units.max() + 1) - 1, 1)

        #: Each learner's metric on all rows, and on both sides of each halving.
        self.values = {name: measured(name, counts) for name in scores}
        halves = {name: halves_of(name, units) for name in scores}
        usable = np.isfinite(list(halves.values())).all(axis=(0, 2))  # A half may lack a class.
        self._halves = {name: own[usable] for name, own in halves.items()}

    def error_of_gain(self, learner: str, over: str) -> float | None:
        variance = _variance(self._halves[learner] - self._halves[over])
        return None if variance is None else variance**0.5

    def clearly_ahead_of(self, favourite: str) -> list[str]:
        """With more rivals one is more often ahead by chance, so each needs a surer lead."""
        errors = ndtri(1 - 0.025 / max(len(self.values) - 1, 1))
        return [
            name
            for name, value in self.values.items()
            if (error := self.error_of_gain(name, favourite)) is not None
            and value - self.values[favourite] > max(errors * error, _LEAD_THAT_MATTERS)
        ]

    def expectation(self, learner: str, picked_from: Sequence[str] = ()) -> Expectation:
        """`picked_from` are the learners among which its score got it chosen."""
        value, own = self.values[learner], self._halves[learner]
        if (variance := _variance(own)) is None:
            return Expectation(metric=self.metric, value=value, interval=None, on=self._on)
        if picked_from:
            halves = np.array([self._halves[name] for name in picked_from])
            winners = np.take_along_axis(halves[..., ::-1], halves.argmax(0)[None], axis=0)
            value = max(value - max(float(own.mean() - winners.mean()), 0), 0)
        interval = _interval(value, variance, self._rarer, self._free, self.metric)
        return Expectation(metric=self.metric, value=value, interval=interval, on=self._on)


def _measure(
    metric: Measure,
    scores: np.ndarray,
    labels: np.ndarray,
    counts: np.ndarray,
    class_count: int,
    balanced: bool,
) -> Callable[[np.ndarray], float]:
    """From the rows' weights to the metric's mean over the columns, of those that have any rows."""
    targets = columns.indicators(labels, class_count)
    if metric == "macro_f1":
        calibration, threshold = calibrated(scores, targets, counts, balanced)
        predicted = columns.predicted(columns.decided(scores, calibration(scores), threshold))
        return lambda weights: _mean(
            columns.f1_of_classes(columns.confusion(labels, predicted, class_count, weights))
        )
    rankings = list(map(Ranking, columns.as_columns(scores).T, columns.as_columns(targets).T))
    return lambda weights: _mean(np.array([ranking.measure(metric, weights) for ranking in rankings]))


def _mean(values: np.ndarray) -> float:
    return np.nan if np.isnan(values).all() else float(np.nanmean(values))


def within_periods(scores: np.ndarray, runs: Sequence[Run]) -> np.ndarray:
    """Each score as the share of its run's negatives that lie below it.

    A fit that ends in a bad week scores all later rows high. That ranks none of them above another.
    """
    shares = np.full(columns.as_columns(scores).shape, np.nan)
    for run in runs:
        rows = run.rows(TEST)
        for column, label in enumerate(columns.classes_scored(columns.by_class(scores[:0]).shape[1])):
            own = columns.as_columns(scores)[rows, column]
            if len(negatives := np.sort(own[run.labels[rows] != label])):
                below = sum(negatives.searchsorted(own, side) for side in ("left", "right"))
                shares[rows, column] = below / 2 / len(negatives)
    return columns.from_columns(shares)


def _telling_units(units: np.ndarray, labels: np.ndarray, class_count: int) -> int:
    """For one column, the units of the rarer class. The mean of several columns is as sure as this many."""
    sizes = [
        min(len(np.unique(units[side])) for side in (labels == label, labels != label))
        for label in columns.classes_scored(class_count)
    ]
    inverses = [1 / size for size in sizes if size]
    return round(len(inverses) ** 2 / sum(inverses)) if inverses else 0


def _stretches(groups: np.ndarray, times: np.ndarray) -> np.ndarray:
    """Rows that are close in time are lucky or unlucky together, so a stretch of them counts as one unit."""
    middles = (np.bincount(groups, weights=times) / np.bincount(groups))[groups]
    return renumbered(np.sort(middles).searchsorted(middles) * _STRETCHES // len(times))


def _halvings(units: np.ndarray, labels: np.ndarray, count: int) -> list[np.ndarray]:
    """Which rows are in the first half. Units stay whole, and those of each class are shared out evenly."""
    classes, generator = np.zeros(units.max() + 1, dtype=labels.dtype), stream(0, "folds")
    np.maximum.at(classes, units, labels)
    strata = [np.flatnonzero(classes == label) for label in np.unique(classes)[::-1]]
    halvings = []
    for _ in range(count):
        is_first = np.zeros(len(classes), dtype=bool)
        is_first[np.concatenate([generator.permutation(stratum) for stratum in strata])[::2]] = True
        halvings.append(is_first[units])
    return halvings


def _variance(halves: np.ndarray) -> float | None:
    """Half the gap between two halves varies as the figure of all the rows does."""
    return _ALSO_TRAINING * float(np.mean(np.diff(halves) ** 2)) / 4 if len(halves) else None


def _interval(value: float, variance: float, rarer: int, free: int, metric: str) -> tuple[float, float]:
    """Wilson's interval, for a share of as many trials as would vary so much.

    A few positives that all happen to be easy give a high score and hardly any variance. So the trials are
    capped by the rarer class's rows, and the interval reaches further towards the middle than away from it.
    """
    trials = float(rarer * (_AUC_TRIALS_A_ROW if metric == "auc" else 1))
    if variance and 0 < value < 1:
        trials = min(trials, value * (1 - value) / variance)
    pull = stdtrit(free, 0.975) ** 2 / trials
    centre = (value + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * max(value * (1 - value), 0) + pull**2 / 4) / (1 + pull)
    return max(float(centre - reach), 0), min(float(centre + reach), 1)
