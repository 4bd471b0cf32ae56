"""Tables of more than two classes whose labels are really wrong, with the truth kept aside.

The folder of data holds texts/, as for `sources`. CIFAR-10N needs its file of labels, and the file of
ResNet-18's features that the workflow makes under results/embeddings/cifar10n. The spare tables are among
those that chose the constants.
"""

import argparse
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import joblib
import numpy as np
import pandas as pd

from rollbench.base.mixed import Inputs
from rollbench.base.stamped import read_arrays
from rollbench.bench.sources.collections.cifar10n import read_label_sets
from rollbench.bench.sources.readers.text_sets.sets import SETS
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.columns import predicted
from rollbench.model.fitting.fit import refit
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.predicting.saved import Model
from rollbench.model.review.estimating.truth import next_rows
from rollbench.model.review.ledger import Ledger
from rollbench.tables.own_table import from_sheet
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.options import TableOptions
from rollbench.tables.table import Table

CHECKS = 200
#: So much of a set is the user's table, and the rest plays the new rows.
SHARE, MOST_ROWS = 0.7, 6000
JUDGED = ("trec", "noisyag", "hausa", "yoruba", "cifar-worst")
SPARE = ("davidson", "cifar-random1", "cifar-rule", "made-up-100")


class Classified(NamedTuple):
    frame: pd.DataFrame
    given: np.ndarray
    truth: np.ndarray


@dataclass(frozen=True)
class Task:
    name: str
    table: Table
    truth: np.ndarray
    #: The held-out scores that `compare` leaves, and its model's classes for the new rows.
    first: HeldOut
    new_predicted: np.ndarray
    new_inputs: Inputs
    new_truth: np.ndarray

    def answered(self, ledger: Ledger, seed: int) -> Ledger:
        """After one round, in which the reference labels were the checker."""
        ledger = ledger.with_draw(next_rows(ledger.strata, ledger.checked, CHECKS, seed))
        return replace(ledger, checked=np.where(ledger.drawn, self.truth, -1).astype(np.int8))


def _texts(data: Path, name: str) -> Classified:
    """The rows to which the labels and the reference each give one class."""
    read = SETS[name].read({Path(file).name: data / file for file in SETS[name].downloads})
    given, truth = np.array(list(read.tasks.values())).swapaxes(0, 1) == 1
    rows = (given.sum(0) == 1) & (truth.sum(0) == 1)
    return Classified(pd.DataFrame({"text": read.texts})[rows], given.argmax(0)[rows], truth.argmax(0)[rows])


def _cifar(features_file: Path, labels_file: Path, label_set: str) -> Classified:
    """The spare sets take other images. `rule` goes by a few features, and favours one class."""
    rows = slice(0, MOST_ROWS) if label_set == "worst" else slice(30_000, 30_000 + MOST_ROWS)
    features, labels = read_arrays(features_file)[0]["features"][rows], read_label_sets(labels_file)
    truth, few = labels["clean"][rows], features[:, :100] - features[:, :100].mean(0)
    if label_set == "rule":
        votes = few @ np.linalg.lstsq(few[:600], np.eye(10)[truth[:600]])[0]
        labels["rule"] = np.pad((votes + 0.2 * np.eye(10)[0]).argmax(1), (rows.start, 0))
    return Classified(pd.DataFrame({"image": list(features)}), labels[label_set][rows], truth)


def _made_up(count: int) -> Classified:
    """Ever rarer classes, each mislabelled at a rate of its own, and half the time as its neighbour."""
    generator, shares = np.random.default_rng(0), 0.98 ** np.arange(count)
    truth, centres = (
        generator.choice(count, MOST_ROWS, p=shares / shares.sum()),
        generator.normal(size=(count, 16)),
    )
    neighbours = np.linalg.norm(centres[:, None] - centres, axis=-1).argsort(1)[:, 1]
    wrong = np.where(generator.random(MOST_ROWS) < 0.5, neighbours[truth], generator.permutation(truth))
    given = np.where(generator.random(MOST_ROWS) < generator.beta(1.5, 5, count)[truth], wrong, truth)
    features = centres[truth] + generator.normal(0, 0.9, (MOST_ROWS, 16))
    return Classified(pd.DataFrame(features).add_prefix("x"), given, truth)


def classes_by(model: Model, inputs: Inputs) -> np.ndarray:
    return predicted(model.flags(model.scores(inputs)))


def prepared(name: str, data: Path, features: Path, labels: Path) -> Task:
    if name in SETS:
        frame, given, truth = _texts(data, name)
    else:
        kind = name.rpartition("-")[2]
        frame, given, truth = _cifar(features, labels, kind) if "cifar" in name else _made_up(int(kind))
    rows = np.random.default_rng(0).permutation(len(truth))[:MOST_ROWS]
    # A class of one row stays in the table, so that every class has its number.
    rows = rows[np.argsort(np.bincount(given)[given[rows]] > 2, kind="stable")]
    own, new = np.split(rows, [int(SHARE * len(rows))])
    options = TableOptions(path=name, target="label", kinds={"label": "category"})
    table = from_sheet(read_frame(frame.iloc[own].assign(label=given[own])), options, [])
    assert np.array_equal(table.labels, given[own])
    model, first = refit(table, Choices(), "logistic", 1, lambda done, total: None)
    inputs = table.encoder.transform(frame.iloc[new])
    return Task(name, table, truth[own].astype(np.int8), first, classes_by(model, inputs), inputs, truth[new])


def parser_for(description: str | None, draws: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds texts/")
    parser.add_argument("features", type=Path, help="of CIFAR-10's images, as the workflow stores them")
    parser.add_argument("labels", type=Path, help="CIFAR-10_human.pt")
    parser.add_argument("--draws", type=int, default=draws)
    parser.add_argument("--spare", action="store_true", help="the tables to choose constants on")
    parser.add_argument("--only", default="", help="the tables whose names match this")
    parser.add_argument("--cache", help="a folder that keeps the tables and their first fits")
    return parser


def tasks_of(options: argparse.Namespace) -> Iterator[Task]:
    cached = joblib.Memory(options.cache, verbose=0).cache(prepared)
    for name in SPARE if options.spare else JUDGED:
        if re.search(options.only, name):
            yield cached(name, options.data, options.features, options.labels)
