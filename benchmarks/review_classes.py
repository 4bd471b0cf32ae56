"""With more than two classes, how near the truth do `review` and an audit come, and do their intervals hold?

`logistic` trains on each table's wrong labels, and the reference labels play the checker. Many draws of 200
checks give estimates, which are set against the truth, and against 200 random checks that are simply counted.
The audits are of that model's classes and of a ridge classifier's. Each draw also goes to the slip guards.

    python benchmarks/review_classes.py DATA FEATURES LABELS --draws 100
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from review_class_tasks import CHECKS, Task, parser_for, tasks_of
from review_slips import Sheets, refusal, reordered
from review_tasks import Record, show
from scipy import sparse
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import precision_recall_fscore_support
from sklearn.model_selection import KFold, cross_val_predict

from rollbench.base.mixed import dense_of, sparse_of
from rollbench.model.audit.class_verdict import ClassVerdict
from rollbench.model.audit.classed import Classed
from rollbench.model.review.estimating import classing
from rollbench.model.review.estimating.class_findings import ClassMeasures
from rollbench.model.review.estimating.findings import Interval
from rollbench.model.review.ledger import Ledger

Figures = dict[str, np.ndarray]
#: A class is rare if it truly has less than this share of an even part of the rows.
RARE = 0.5


def counted(task: Task, predicted: np.ndarray, rows: np.ndarray | slice, checked: np.ndarray) -> Figures:
    """By scikit-learn. Macro F1 leaves out the classes that hardly any label, prediction or check has."""
    count, truth, labels = task.table.class_count, task.truth[rows], task.table.labels
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, predicted[rows], labels=range(count), zero_division=0
    )
    sizes = np.max(
        [np.bincount(each[each >= 0], minlength=count) for each in (labels, predicted, checked)], 0
    )
    return {
        "wrong labels": np.mean(labels[rows] != truth),
        "accuracy": np.mean(predicted[rows] == truth),
        "macro F1": f1[(sizes >= 3) & np.isin(range(count), task.truth)].mean(),
        # A class that is never predicted has no precision to get right.
        "precision": np.where(np.isin(range(count), predicted), precision, np.nan),
        "recall": recall,
    }


def intervals_of(measures: ClassMeasures, wrong_labels: Interval | None = None) -> dict[str, list[Interval]]:
    return ({"wrong labels": [wrong_labels]} if wrong_labels else {}) | {
        "accuracy": [measures.accuracy],
        "macro F1": [measures.macro_f1],
        "precision": [own.precision for own in measures.classes.values()],
        "recall": [own.recall for own in measures.classes.values()],
    }


def judged(task: Task, method: str, found: dict[str, list[Interval]], real: Figures) -> Iterator[Record]:
    shares = np.bincount(task.truth) * task.table.class_count / len(task.truth)
    for figure, intervals in found.items():
        for place, (own, value) in enumerate(zip(intervals, np.atleast_1d(real[figure]), strict=True)):
            record = {"table": task.name, "method": method, "figure": figure, "class": place}
            if not np.isnan(value):
                yield record | {
                    "is rare": len(intervals) > 1 and shares[place] < RARE,
                    "error": abs(own.estimate - value),
                    "holds": float(own.low - 1e-9 <= value <= own.high + 1e-9),
                    "margin": own.margin,
                }


def reviews(task: Task, draws: int) -> Iterator[Record]:
    begun, predicted, generator = Ledger.begin(task.first), task.first.predicted, np.random.default_rng(0)
    for seed in range(draws):
        ledger = task.answered(begun, seed)
        found = classing.findings(task.first, ledger, task.table.about.label_names)
        real = counted(task, predicted, slice(None), ledger.checked)
        yield from judged(task, "review", intervals_of(found, found.wrong_labels), real)
        sample = counted(task, predicted, generator.permutation(len(predicted))[:CHECKS], ledger.checked)
        points = {
            figure: [
                Interval(estimate=each, low=each, high=each) for each in np.nan_to_num(np.atleast_1d(own))
            ]
            for figure, own in sample.items()
        }
        yield from judged(task, "random checks", points, real)


def audits(task: Task, draws: int) -> Iterator[Record]:
    inputs, labels = task.table.inputs, task.table.labels
    features = (
        sparse.hstack([dense_of(inputs), terms]).tocsr()
        if (terms := sparse_of(inputs)).nnz
        else dense_of(inputs)
    )
    ridge = cross_val_predict(RidgeClassifier(), features, labels, cv=KFold(3, shuffle=True, random_state=0))
    both = np.array([task.first.predicted, ridge], np.int8)
    for method, given in {"audit": labels, "audit, no labels": np.full_like(labels, -1)}.items():
        classed = Classed(["a", "b"], both, given)
        begun = Ledger.begin(classed.as_one())
        for seed in range(draws):
            checked = task.answered(begun, seed).checked
            found = ClassVerdict.of(classed, begun.strata, checked, task.table.about.label_names)
            first, second = (counted(task, own, slice(None), checked) for own in both)
            yield from judged(task, method, intervals_of(found.models["a"], found.wrong_labels), first)
            gains = {figure: first[figure] - second[figure] for figure in first}
            yield from judged(task, f"{method}: a - b", intervals_of(found.differences["a - b"]), gains)


def sheets(rows: np.ndarray, labels: np.ndarray) -> Sheets:
    second, first = np.bincount(labels, minlength=2).argsort()[-2:]
    swapped = np.select([labels == first, labels == second], (second, first), labels)
    return reordered(rows, labels) | {
        "slip: a tick": (rows, np.full_like(labels, first)),
        "slip: the commonest class left empty": (rows, np.where(labels == first, -1, labels)),
        "slip: the two commonest swapped": (rows, swapped),
    }


def slips(task: Task, draws: int) -> Iterator[Record]:
    begun = Ledger.begin(task.first)
    for seed in range(draws):
        ledger = begun.with_draw(drawn := np.array(task.answered(begun, seed).order))
        for length in (20, 50, CHECKS):
            for name, (rows, labels) in sheets(drawn[:length], task.truth[drawn[:length]]).items():
                if length == CHECKS or name.startswith("honest"):
                    refused = bool(refusal(rows, labels, ledger, task.table.about.label_names))
                    yield {"table": task.name, "sheet": name, "refused": float(refused)}


def main() -> None:
    parser = parser_for(__doc__, draws=100)
    parser.add_argument("--audits", type=int, default=30, help="the draws of each kind of audit")
    options, records, guarded = parser.parse_args(), list[Record](), list[Record]()
    for task in tasks_of(options):
        records += [*reviews(task, options.draws), *audits(task, options.audits)]
        guarded += slips(task, options.audits)
    found = pd.DataFrame(records)
    rare = found[found["is rare"]].assign(figure=lambda own: own["figure"] + ", rare")
    figures = pd.concat([found, rare])
    titles = {
        "error": "Mean absolute errors",
        "margin": "Half the intervals' width",
        "holds": "How often they hold",
    }
    for column, title in titles.items():
        own = figures if column == "error" else figures[figures["method"] != "random checks"]
        by_table = own.pivot_table(column, ["method", "figure"], "table", sort=False)
        show(title, by_table.assign(mean=by_table.mean(axis=1)).sort_index(level=0, sort_remaining=False))
    by_class = found[found["method"] == "review"].groupby(["table", "figure", "class"])["holds"].mean()
    show(f"The worst of review's {len(by_class)} intervals", by_class.nsmallest(8))
    show(
        "The share of sheets that is refused", pd.DataFrame(guarded).pivot_table("refused", "sheet", "table")
    )


if __name__ == "__main__":
    main()
