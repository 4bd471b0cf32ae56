"""What do 200 checks buy for the model, and is the promise for the refitted one kept?

The reference labels play the checker, and judge each model on rows that it never saw. `review` weighs each
row by how likely its label is to be right, relabels rows if the mistakes have a pattern, and keeps the first
model if the checks show the refit to be worse. It is set against only replacing the checked labels, against a
model of the checks alone, and against correcting every label.

    python benchmarks/review_refit.py DATA --draws 3 --embeddings FOLDER
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
from review_tasks import CHECKS, Record, Task, by_source, cached, fitted, parser_for, show, tasks_of
from scipy import stats
from sklearn.metrics import f1_score, roc_auc_score

from rollbench.base.errors import UserError
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.fitting.suspects import suspects
from rollbench.model.predicting.saved import Model
from rollbench.model.review.learning import truth_of
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.refit.refitting import is_worse, set_for_the_truth
from rollbench.model.review.refit.teaching import Likeness, Teacher


class Refit(NamedTuple):
    rows: HeldOut
    new_scores: np.ndarray
    new_flagged: np.ndarray

    @classmethod
    def of(cls, task: Task, model: Model, rows: HeldOut) -> "Refit":
        scores = model.scores(task.new_inputs)
        return cls(rows, scores, model.calibration(scores) >= model.threshold)


def gains(task: Task, refit: Refit) -> Record:
    truth = task.new_truth
    return {
        "AUC gain": roc_auc_score(truth, refit.new_scores) - roc_auc_score(truth, task.new_scores),
        "F1 gain": f1_score(truth, refit.new_flagged) - f1_score(truth, task.new_flagged),
    }


def promise_kept(task: Task, refit: Refit, ledger: Ledger) -> Record:
    """On the table's rows while they were held out, and on the new rows. Those are few, so their own figure
    is only known within an interval."""
    (rows, _, new_flagged), record = refit, {}
    outcomes = {
        "precision": (task.truth[rows.flagged], task.new_truth[new_flagged]),
        "recall": (rows.flagged[task.truth == 1], new_flagged[task.new_truth == 1]),
    }
    for (name, (own, new)), promised in zip(
        outcomes.items(), truth_of(rows, ledger).on_new_rows(), strict=True
    ):
        if len(own) and len(new):
            low, high = stats.binomtest(int(new.sum()), len(new)).proportion_ci(method="wilson")
            record[f"kept: {name}, held out"] = float(promised.low <= own.mean() <= promised.high)
            record[f"kept: {name}, new rows"] = float(promised.low <= high and low <= promised.high)
    return record


def judged(task: Task, refit: Refit, ledger: Ledger) -> Record:
    record, is_refused = gains(task, refit), is_worse(refit.rows, task.first, ledger)
    table = replace(task.table, trusted=ledger.checked)
    order = suspects(table, task.first if is_refused else refit.rows).index.to_numpy()
    first_suspects = order[ledger.checked[order] < 0][:CHECKS]
    about = {
        "turned down": float(is_refused),
        "wrong among suspects": (task.truth != table.labels)[first_suspects].mean(),
        **{f"{name} if taken": value for name, value in record.items()},
    }
    return about | (dict.fromkeys(record, 0.0) if is_refused else record | promise_kept(task, refit, ledger))


def refits(task: Task, learner: str, seed: int) -> tuple[dict[str, Refit], bool]:
    """With whether the mistakes had a pattern."""
    ledger = task.reviewed(seed)
    table, found = replace(task.table, trusted=ledger.checked), {}
    teacher = Teacher(Likeness(table.inputs), task.first, ledger.checked)
    for method, lesson in {"replacing": None, "review": teacher.lesson}.items():
        model, rows = fitted(table, learner, lesson)
        rows = replace(rows, trusted=task.first.trusted)
        found[method] = Refit.of(task, *set_for_the_truth(model, rows, table.counts, ledger))
    if task.names["labelled by"] == "rules":
        alone = replace(table, weights=(ledger.checked >= 0).astype(float))
        with suppress(UserError):  # Too few of the checks are positive.
            found["the checks alone"] = Refit.of(task, *fitted(alone, learner))
    return found, teacher.saw_a_pattern


def one_draw(task: Task, found: dict[str, Refit], pattern: bool, ledger: Ledger) -> Iterator[Record]:
    yield judged(task, found["replacing"], ledger) | {"method": "replacing"}
    yield judged(task, found["review"], ledger) | {"method": "review", "pattern": float(pattern)}
    if alone := found.get("the checks alone"):
        yield gains(task, alone) | {"method": "the checks alone"}


def every_label(task: Task, learner: str) -> Record:
    refit = Refit.of(task, *fitted(replace(task.table, labels=task.truth), learner))
    return gains(task, refit) | {"method": "every label"}


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--draws", type=int, default=3)
    options = parser.parse_args()
    records = []
    for task in tasks_of(options):
        own = [cached(options, every_label)(task, options.learner)]
        for seed in range(options.draws):
            own += one_draw(task, *cached(options, refits)(task, options.learner, seed), task.reviewed(seed))
        records += [task.names | record for record in own]
    sources, draws = by_source(records), pd.DataFrame(records).query("method == 'review'")
    auc = sources["AUC gain"].unstack("method").assign(pattern=sources.loc["review", "pattern"])
    show(f"Gain in AUC, on {draws.task.nunique()} tasks", auc)
    show("By who labelled", auc.groupby("labelled by").mean())
    show("The share that is won back", auc[["replacing", "review"]].mean() / auc["every label"].mean())
    show("All sources", sources.groupby("method").mean().T)
    show("Promises, by pattern", draws.groupby("pattern").mean(numeric_only=True).filter(like="kept").T)
    harm = draws[["AUC gain if taken", "F1 gain if taken"]]
    harms = (harm < -0.005).any(axis=1).rename("worse on the new rows")
    show(f"Of {len(draws)} refits", pd.crosstab(draws["turned down"] > 0, harms))
    telling = draws[(draws["turned down"] > 0) | (harm < [-0.02, -0.05]).any(axis=1)]
    show("Turned down, or much worse", telling.set_index("task")[["turned down", "pattern", *harm]])


if __name__ == "__main__":
    main()
