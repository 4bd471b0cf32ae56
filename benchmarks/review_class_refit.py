"""With more than two classes, what do 200 checks buy for the model, and is the promise for it kept?

The reference labels play the checker, and judge each model by its macro F1 on rows that it never saw.
`review` is set against only replacing the checked labels, against also setting the probabilities for the
truth, and against correcting every label.

    python benchmarks/review_class_refit.py DATA FEATURES LABELS --draws 4
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from review_class_tasks import Task, classes_by, parser_for, tasks_of
from review_tasks import Record, show
from sklearn.metrics import f1_score

from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import refit
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.predicting.saved import Model
from rollbench.model.review.estimating import classing
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.refit.refitting import is_worse, set_for_the_truth, teacher_of
from rollbench.tables.table import Table


def fitted(table: Table, lesson: Any = None) -> tuple[Model, HeldOut]:
    return refit(table, Choices(), "logistic", 1, lambda done, total: None, lesson)


def gain(task: Task, model: Model) -> float:
    before, after = (
        f1_score(task.new_truth, own, labels=np.unique(task.new_truth), average="macro", zero_division=0)
        for own in (task.new_predicted, classes_by(model, task.new_inputs))
    )
    return float(after - before)


def refits(task: Task, draws: int) -> Iterator[Record]:
    every_label = gain(task, fitted(replace(task.table, labels=task.truth))[0])
    for seed in range(draws):
        ledger = task.answered(Ledger.begin(task.first), seed)
        table, teacher = ledger.trusted_in(task.table), teacher_of(task.table, task.first, ledger)
        replaced, taught = fitted(table), fitted(table, teacher.lesson)
        (untaught, _), (model, rows) = (
            set_for_the_truth(own, replace(held_out, trusted=task.first.trusted), table.counts, ledger)
            for own, held_out in (replaced, taught)
        )
        is_refused, promise = is_worse(rows, task.first, ledger), classing.promise(rows, ledger, model.labels)
        yield {
            "table": task.name,
            "replacing": gain(task, replaced[0]),
            "and setting": gain(task, untaught),
            "review": 0 if is_refused else gain(task, model),
            "every label": every_label,
            "pattern": float(teacher.saw_a_pattern),
            "turned down": float(is_refused),
            # The new rows are few, so the promise is judged on the table's, while they were held out.
            "accuracy kept": float(
                promise.accuracy.low <= np.mean(rows.predicted == task.truth) <= promise.accuracy.high
            ),
        }


def main() -> None:
    options = parser_for(__doc__, draws=4).parse_args()
    found = pd.DataFrame(record for task in tasks_of(options) for record in refits(task, options.draws))
    means = found.groupby("table", sort=False).mean()
    show("Gain in macro F1", pd.concat([means, means.mean().to_frame("mean").T]))
    show("The worst gains of review", found.set_index("table")["review"].nsmallest(3))


if __name__ == "__main__":
    main()
