"""How near the truth does `roll-bench review` come, and what do its checks buy?

It plays the checker on the tasks of `real`, with their reference labels. Run `roll-bench run real` first, or
at least its preparation. A logistic regression trains on each task's real, wrong labels. Then:

1. Many draws of 200 checks give estimates. They are set against the truth, and against 200 random checks.
2. The model is refitted: after a few of those draws, with its first 200 suspects as `--trusted` rows, and
   with every label corrected. Rows that it never saw judge it, by their reference labels.

    python benchmarks/review_quality.py results --draws 100 --refits 3
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from review_tasks import Task, scores_of, tasks_of_real
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score

from rollbench.base.layers import read_layer
from rollbench.bench.analysis.checked_labels import Interval
from rollbench.bench.conditions.splits import TooFewError
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import load_config
from rollbench.model.fitting.calibration import calibrate, f1_threshold
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.fitting.suspects import suspects
from rollbench.model.review import design
from rollbench.model.review.recalibration import for_the_truth
from rollbench.model.review.strata import Strata, first_guess
from rollbench.model.review.truth import Truth
from rollbench.model.section import precision_bounds

CHECKS = 200
FIGURES = ["wrong_labels", "precision", "recall"]
Record = dict[str, object]
Fit = Callable[..., tuple[np.ndarray, np.ndarray]]


class Model:
    """As `compare` would leave it, with these rows' labels corrected."""

    def __init__(self, task: Task, fit: Fit, corrected: np.ndarray) -> None:
        given = task.table.labels
        table = replace(task.table, labels=only(task.truth, corrected, otherwise=given))
        scores, self.new_scores = fit(task.training, table, task.new_features)
        calibration = calibrate(scores, table.labels)
        probabilities = calibration(scores)
        threshold, none = f1_threshold(probabilities), np.full_like(given, -1)
        self.rows = HeldOut(
            np.arange(len(given)), given, none, scores, probabilities, probabilities >= threshold
        )
        self.new_flagged = calibration(self.new_scores) >= threshold
        self.stated_precision = table.labels[self.rows.flagged].mean()


def only(truth: np.ndarray, rows: np.ndarray, otherwise: np.ndarray | int = -1) -> np.ndarray:
    return np.where(np.isin(np.arange(len(truth)), rows), truth, otherwise).astype(np.int8)


def draw(strata: Strata, truth: np.ndarray, generator: np.random.Generator) -> np.ndarray:
    return design.pick(strata, first_guess(strata.rows), np.full_like(truth, -1), CHECKS, generator)


def counted_figures(labels: np.ndarray, flagged: np.ndarray, truth: np.ndarray) -> np.ndarray:
    found = (flagged & (truth == 1)).sum()
    with np.errstate(invalid="ignore"):  # a random sample may hold no alarm, and is then passed over
        return np.array([(labels != truth).mean(), found / flagged.sum(), found / truth.sum()])


def estimates(rows: HeldOut, truth: np.ndarray, draws: int, seed: int) -> Iterator[Record]:
    strata, generator = Strata.cut(rows), np.random.default_rng([seed, len(truth), int(truth.sum())])
    real = counted_figures(rows.labels, rows.flagged, truth)

    def errors(method: str, figures: np.ndarray) -> Record:
        return {"method": method, **dict(zip(FIGURES, np.abs(figures - real), strict=True))}

    def estimated(method: str, picked: np.ndarray) -> Record:
        checked = only(truth, picked)
        found = Truth(strata, checked, design.weights(strata, checked), generator).findings()
        intervals: list[Interval] = [getattr(found, name) for name in FIGURES]
        record = errors(method, np.array([interval.estimate for interval in intervals]))
        for name, interval, value in zip(FIGURES, intervals, real, strict=True):
            record[f"covers {name}"] = float(interval.low - 1e-9 <= value <= interval.high + 1e-9)
        return record | {"corrected": found.corrected}

    yield errors("no checks", counted_figures(rows.labels, rows.flagged, rows.labels))
    for _ in range(draws):
        sample = generator.permutation(len(truth))[:CHECKS]
        yield errors(
            "random, counted", counted_figures(rows.labels[sample], rows.flagged[sample], truth[sample])
        )
        yield estimated("random, our estimates", sample)
        yield estimated("review", draw(strata, truth, generator))


def refits(task: Task, fit: Fit, first: Model, count: int, seed: int) -> Iterator[Record]:
    def gains(method: str, model: Model, flagged: np.ndarray) -> Record:
        auc = [roc_auc_score(task.new_truth, one.new_scores) for one in (model, first)]
        f1 = [f1_score(task.new_truth, alarms) for alarms in (flagged, first.new_flagged)]
        chance = chance_in_f1(task.new_truth, flagged, first.new_flagged)
        return {
            "method": method,
            "AUC gain": auc[0] - auc[1],
            "F1 gain": f1[0] - f1[1],
            "F1 falls": float(f1[0] - f1[1] < -chance),
        }

    def promised(precision: Interval, flagged: np.ndarray, new_flagged: np.ndarray) -> Record:
        real = task.truth[flagged].mean()
        # The new rows are few, so their own precision is only known within an interval.
        right, alarms = int(task.new_truth[new_flagged].sum()), int(new_flagged.sum())
        low, high = stats.binomtest(right, alarms).proportion_ci(method="wilson") if alarms else (0, 1)
        return {
            "promise's error": abs(precision.estimate - real),
            "promise's width": precision.high - precision.low,
            "kept, held out": float(precision.low <= real <= precision.high),
            "kept, new rows": float(precision.low <= high and low <= precision.high),
        }

    model = Model(task, fit, np.arange(len(task.truth)))
    yield gains("every label", model, model.new_flagged)

    picked = suspects(task.table, first.rows.probabilities).index[:CHECKS].to_numpy()
    model = Model(task, fit, picked)
    low, high = precision_bounds(only(task.truth, picked), model.rows.flagged) or (0, 1)
    bounds = Interval(estimate=model.stated_precision, low=low, high=high)
    yield gains("first suspects", model, model.new_flagged) | promised(
        bounds, model.rows.flagged, model.new_flagged
    )

    strata, generator = Strata.cut(first.rows), np.random.default_rng([seed, len(task.truth)])
    for _ in range(count):
        picked = draw(strata, task.truth, generator)
        model, checked = Model(task, fit, picked), only(task.truth, picked)
        calibration, promise = for_the_truth(model.rows, checked, design.weights(strata, checked), generator)
        flagged, new_flagged = (
            calibration(s) >= promise.threshold for s in (model.rows.scores, model.new_scores)
        )
        yield gains("review", model, new_flagged) | promised(promise.precision, flagged, new_flagged)


def chance_in_f1(truth: np.ndarray, flagged: np.ndarray, other: np.ndarray) -> float:
    """Two standard errors of the difference, by resampling the rows."""
    counts = np.bincount(4 * truth + 2 * flagged + other, minlength=8)
    cells = np.random.default_rng(0).multinomial(len(truth), counts / len(truth), 1000).reshape(-1, 2, 2, 2)
    f1 = [
        2 * t[:, 1, 1] / np.maximum(t[:, 1].sum(1) + t[:, :, 1].sum(1), 1)
        for t in (cells.sum(3), cells.sum(2))
    ]
    return 2 * float(np.std(f1[0] - f1[1]))


def show(title: str, records: list[Record]) -> pd.DataFrame:
    """Every source counts once, however many tasks it has."""
    by_task = pd.DataFrame(records).groupby(["method", "kind", "source", "task"]).mean()
    by_source = by_task.groupby(["method", "kind", "source"]).mean()
    print(
        f"\n{title}: {len(by_task.index.unique('task'))} tasks, {len(by_task.index.unique('source'))} sources"
    )
    for table in (
        by_task.loc["review"],
        by_source.groupby(["method", "kind"]).mean(),
        by_source.groupby("method").mean(),
    ):
        print(f"\n{table.round(3).to_string(na_rep='')}")
    return by_task


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("results", type=Path, help="the folder that holds prepared/")
    parser.add_argument("--configfile", type=Path, help="the one that `real` was run with")
    parser.add_argument("--learner", default="logistic")
    parser.add_argument("--draws", type=int, default=100)
    parser.add_argument("--refits", type=int, default=3, help="how many draws are followed by a refit")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cache", help="a folder that keeps the fits for the next run")
    options = parser.parse_args()
    catalogue = Catalogue(load_config(read_layer(options.configfile) if options.configfile else {}))
    fit = joblib.Memory(options.cache, verbose=0).cache(scores_of)

    estimated, refitted = [], []
    for task in tasks_of_real(catalogue, options.results, options.learner):
        names = {"kind": task.kind, "source": task.source, "task": task.name}
        first = Model(task, fit, corrected=np.arange(0))
        estimated += [names | one for one in estimates(first.rows, task.truth, options.draws, options.seed)]
        if options.refits:
            try:
                refitted += [names | one for one in refits(task, fit, first, options.refits, options.seed)]
            except TooFewError as reason:
                print(f"{task.name} is left out of the refits: {reason}.")
    if not estimated:
        parser.error(f"{options.results} holds no prepared task of `real`.")
    by_task = show("Mean absolute errors, and how often the 95% intervals hold the truth", estimated)
    print(f"\nOn the worst task:\n{by_task.loc['review'].filter(like='covers').min().to_string()}")
    if refitted:
        by_task = show("After the refit", refitted)
        print(
            f"\nWhere F1 fell by more than chance:\n{by_task[by_task['F1 falls'] > 0].round(3).to_string()}"
        )


if __name__ == "__main__":
    main()
