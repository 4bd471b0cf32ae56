"""Do an audit's intervals hold where several models are each mostly right, and seldom wrong on the same rows?

The truth is then close to the edge of what is possible, where a cautious estimate is most easily too low. The
tables are made up, with 3,000 rows and labels that are wrong in places. The figures are of the best model.

    python benchmarks/review_good_models.py --tables 100
"""

import argparse
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn import metrics

from rollbench import Audit
from rollbench.model.review.estimating.findings import Interval

ROWS, SHARES_OF_CLASSES = 3000, (0.4, 0.3, 0.15, 0.1, 0.05)
Figures = Iterator[tuple[str, Interval | None, float]]


def of_scores(models: int, generator: np.random.Generator) -> Figures:
    """The best model has an AUC of 0.98."""
    truth = generator.random(ROWS) < 0.12
    labels = truth ^ (generator.random(ROWS) < np.where(truth, 0.25, 0.02))
    gaps = np.linspace(3, 2, models)
    scores = pd.DataFrame(expit(np.outer(truth - 0.7, gaps) + generator.normal(size=(ROWS, models))))
    audit = Audit(scores, labels=labels)
    found = audit.estimate(pd.Series(truth)[audit.draw()])
    best, flagged = found.models["0"], scores[0] >= 0.5
    yield "precision", best.precision, metrics.precision_score(truth, flagged)
    yield "recall", best.recall, metrics.recall_score(truth, flagged)
    yield "AUC", best.auc, metrics.roc_auc_score(truth, scores[0])
    yield "wrong labels", found.wrong_labels, np.mean(labels != truth)


def of_classes(models: int, generator: np.random.Generator) -> Figures:
    """The best model has an accuracy of 0.89."""
    truth = generator.choice(len(SHARES_OF_CLASSES), ROWS, p=SHARES_OF_CLASSES)
    labels, *predicted = (
        np.where(generator.random(ROWS) < share, generator.permutation(truth), truth)
        for share in (0.1, *np.linspace(0.15, 0.3, models))
    )
    audit = Audit(dict(enumerate(predicted)), labels=labels)
    found = audit.estimate(pd.Series(truth)[audit.draw()])
    best = found.models["0"]
    yield "accuracy", best.accuracy, np.mean(predicted[0] == truth)
    yield "macro F1", best.macro_f1, metrics.f1_score(truth, predicted[0], average="macro")
    yield "wrong labels", found.wrong_labels, np.mean(labels != truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--seed", type=int, default=1000, help="of the first table")
    options = parser.parse_args()
    records = [
        {
            "kind": figures.__name__,
            "figure": figure,
            "models": models,
            "bias": interval.estimate - real,
            "holds": interval.low <= real <= interval.high,
            "outside by": max(interval.low - real, real - interval.high, 0),
        }
        for figures, models, table in product((of_scores, of_classes), (1, 2, 4), range(options.tables))
        for figure, interval, real in figures(models, np.random.default_rng(options.seed + table))
        if interval
    ]
    print(pd.DataFrame(records).groupby(["kind", "figure", "models"]).mean().round(4).to_string())


if __name__ == "__main__":
    main()
