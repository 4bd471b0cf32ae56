"""The tables and texts of `real` as a user would bring them, with the truth kept aside.

Each is read as `compare` reads it by default, so a text becomes its TF-IDF terms. The folder of data holds
jira/ and texts/, as for `sources`.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd

from rollbench.base.mixed import Inputs
from rollbench.bench.sources.readers.text_sets.sets import SETS
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import refit
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.predicting.saved import Model
from rollbench.model.review import design
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.question import first_guess
from rollbench.tables.own_table import from_sheet
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.options import TableOptions
from rollbench.tables.table import Table

CHECKS = 200
#: So much of a task is the user's table, and the rest plays the new rows.
SHARE, MOST_ROWS, MOST_NEW_ROWS = 0.7, 2500, 4000
#: The rule by which `real` chooses its tasks.
MOST_POSITIVES, FEWEST_POSITIVES, MOST_TASKS = 0.3, 10, 3

Record = dict[str, Any]


class Labelled(NamedTuple):
    """The rows that have both a real label and a reference."""

    source: str
    name: str
    labelled_by: str
    frame: pd.DataFrame
    given: np.ndarray
    truth: np.ndarray

    def cut(self) -> tuple[np.ndarray, np.ndarray]:
        rows, count = np.random.default_rng(0).permutation(len(self.truth)), int(SHARE * len(self.truth))
        return rows[: min(count, MOST_ROWS)], rows[min(count, MOST_ROWS) :][:MOST_NEW_ROWS]

    @property
    def names(self) -> dict[str, str]:
        return {"labelled by": self.labelled_by, "source": self.source, "task": self.name}

    def has_enough(self) -> bool:
        own, new = self.cut()
        return min(self.given[own].sum(), self.truth[own].sum(), self.truth[new].sum()) >= FEWEST_POSITIVES


@dataclass(frozen=True)
class Task:
    names: dict[str, str]
    #: With the labels that people or rules really gave.
    table: Table
    truth: np.ndarray
    new_inputs: Inputs
    new_truth: np.ndarray
    #: What `compare` leaves: the held-out scores, and the scores and alarms on the new rows.
    first: HeldOut
    new_scores: np.ndarray
    new_flagged: np.ndarray

    def reviewed(self, seed: int) -> Ledger:
        """After one round, in which the reference labels were the checker."""
        ledger, generator = Ledger.begin(self.first), np.random.default_rng([seed, int(self.truth.sum())])
        picked = design.pick(ledger.strata, first_guess(self.first), ledger.checked, CHECKS, generator)
        return Ledger(ledger.strata, only(self.truth, picked) >= 0, only(self.truth, picked))


def only(truth: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return np.where(np.isin(np.arange(len(truth)), rows), truth, -1).astype(np.int8)


def _sources(data: Path) -> Iterator[list[Labelled]]:
    for path in sorted((data / "jira").glob("*.csv")):
        raw = pd.read_csv(path)
        frame = raw.drop(columns=["File", "RealBug", "RealBugCount", "HeuBug", "HeuBugCount"])
        given, truth = (raw[name].to_numpy(np.int8) for name in ("HeuBug", "RealBug"))
        yield [Labelled(path.stem, path.stem, "keywords", frame, given, truth)]
    for source, own in SETS.items():
        read, tasks = own.read({Path(file).name: data / file for file in own.downloads}), []
        for name in own.tasks:
            given, truth = read.tasks[name]
            rows, frame = (given >= 0) & (truth >= 0), pd.DataFrame({"text": read.texts})
            tasks.append(
                Labelled(source, f"{source}-{name}", own.labeller, frame[rows], given[rows], truth[rows])
            )
        yield tasks


def _chosen(data: Path, spare: bool) -> list[Labelled]:
    chosen = []
    for tasks in _sources(data):
        usable = sorted(filter(Labelled.has_enough, tasks), key=lambda task: task.truth.mean())
        count = sum(task.truth.mean() <= MOST_POSITIVES for task in usable[:MOST_TASKS])
        chosen += usable[count:] if spare else usable[:count]
    return chosen


def fitted(table: Table, learner: str, lesson: Any = None) -> tuple[Model, HeldOut]:
    return refit(table, Choices(), learner, 1, lambda done, total: None, lesson)


def prepared(labelled: Labelled, learner: str) -> Task:
    (own, new), frame = labelled.cut(), labelled.frame
    options = TableOptions(path=labelled.name, target="label", positive="1")
    table = from_sheet(read_frame(frame.iloc[own].assign(label=labelled.given[own])), options, [])
    model, first = fitted(table, learner)
    inputs = table.encoder.transform(frame.iloc[new])
    scores = model.scores(inputs)
    names = {"labelled by": labelled.labelled_by, "source": labelled.source, "task": labelled.name}
    flagged = model.calibration(scores) >= model.threshold
    return Task(names, table, labelled.truth[own], inputs, labelled.truth[new], first, scores, flagged)


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds jira/ and texts/")
    parser.add_argument("--spare", action="store_true", help="the tasks that `real` leaves out, to tune on")
    parser.add_argument("--only", default="", help="the tasks whose names match this")
    parser.add_argument("--learner", default="logistic")
    parser.add_argument("--cache", help="a folder that keeps the tasks and their first fits")
    return parser


def cached(options: argparse.Namespace, function: Callable[..., Any]) -> Callable[..., Any]:
    return joblib.Memory(options.cache, verbose=0).cache(function)


def labelled_of(options: argparse.Namespace) -> list[Labelled]:
    chosen = cached(options, _chosen)(options.data, options.spare)
    return [labelled for labelled in chosen if re.search(options.only, labelled.name)]


def tasks_of(options: argparse.Namespace) -> Iterator[Task]:
    for labelled in labelled_of(options):
        yield cached(options, prepared)(labelled, options.learner)


def by_source(records: list[Record]) -> pd.DataFrame:
    """Means for each method and source, so that a source counts once however many tasks it has."""
    by_task = pd.DataFrame(records).groupby(["method", "labelled by", "source", "task"]).mean()
    return by_task.groupby(["method", "labelled by", "source"]).mean()


def show(title: str, table: pd.DataFrame | pd.Series) -> None:
    print(f"\n{title}\n{table.round(3).to_string(na_rep='')}")
