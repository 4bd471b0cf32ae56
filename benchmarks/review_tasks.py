"""For review_quality.py: the tasks of `real` as a user would bring them, with the truth kept aside."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from rollbench.bench.conditions.condition import Condition
from rollbench.bench.conditions.drawing import SplitJob
from rollbench.bench.conditions.split_job import runs_if_chosen
from rollbench.bench.conditions.splits import TooFewError
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.preparations import form_of
from rollbench.bench.prepared import Prepared
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import refit
from rollbench.tables.columns.column_features import Vector
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.reading.options import TableOptions
from rollbench.tables.table import Description, Table

#: So much of a task is the user's table, and the rest plays the new rows.
SHARE, MOST_ROWS = 0.75, 6000


@dataclass(frozen=True)
class Task:
    name: str
    kind: str
    source: str
    #: With the labels that people or rules really gave.
    table: Table
    truth: np.ndarray
    new_features: np.ndarray
    new_truth: np.ndarray


def tasks_of_real(catalogue: Catalogue, results: Path) -> Iterator[Task]:
    """Those that `real` has prepared in this folder, and that its rule of counts lets in."""
    real = catalogue.config.real
    protocol = real.protocols[0]
    for name, collection in catalogue.members(real.datasets).items():
        source, task = catalogue.source(name), catalogue.task(name)
        if not (
            files := list((results / "prepared" / source / form_of(catalogue, protocol, name)).glob("*.npz"))
        ):
            continue
        file = max(files, key=lambda path: path.stat().st_mtime)
        conditions = [Condition(str(labels)) for labels in {collection.as_given, collection.real_labels}]
        drawing, seeds = catalogue.drawing(protocol, name), list(range(real.seeds))
        job = SplitJob(prepared=str(file), task=task, drawing=drawing, seeds=seeds, conditions=conditions)
        try:
            runs_if_chosen(Prepared.load(file, task, with_features=False), job)
        except TooFewError:
            continue
        data = Prepared.load(file, task).for_seed(0)
        given = data.label_sets.get(str(collection.real_labels), data.labels)
        truth = data.labels if data.expert_labels is None else data.expert_labels
        own, new = _cut(data, truth)
        table = as_table(data.features[own], given[own], None if data.groups is None else data.groups[own])
        yield Task(name, collection.name, source, table, truth[own], data.features[new], truth[new])


def as_table(features: np.ndarray, labels: np.ndarray, groups: np.ndarray | None) -> Table:
    options = TableOptions(path="task", target="y")
    about = Description(title="task", options=options, label_names=("0", "1"), label_type="number")
    encoder = Encoder(columns=[Vector(name="x", size=features.shape[1])], header=["x"], label_columns=["y"])
    return Table(about, encoder, features, labels, np.arange(len(labels)), groups=groups)


def _cut(data: Prepared, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the rows that have both a real label and a reference. Groups stay whole."""
    has_both = truth >= 0
    if data.cuts is not None:
        has_both &= data.cuts[0] >= 0
    if data.official_test is not None and data.expert_labels is None:
        has_both &= ~data.official_test
    groups = np.arange(len(truth)) if data.groups is None else np.unique(data.groups, return_inverse=True)[1]
    turn = np.random.default_rng(0).permutation(groups.max() + 1)[groups]
    rows = np.flatnonzero(has_both)[np.argsort(turn[has_both], kind="stable")]
    is_own = turn[rows] < turn[rows[min(int(SHARE * len(rows)), MOST_ROWS)]]
    return rows[is_own], rows[~is_own][:MOST_ROWS]


def scores_of(learner: str, table: Table, new_features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Out of fold, and on the new rows."""
    model, held_out = refit(table, Choices(), learner, 1, lambda done, total: None)
    return held_out.scores, model.scores(new_features)
