"""The tasks of `real` as a user would bring them, with the truth kept aside.

Each is read as `compare` reads it by default, so a text becomes its TF-IDF terms. With --embeddings a text
has its sentence embedding too, as in `real`, and CIFAR-10N joins. The folder of data holds jira/ and texts/,
as for `sources`, and for the images cifar10/ (the six .bin files) and cifar10n/.
"""

import argparse
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import joblib
import numpy as np
import pandas as pd
import review_embeddings

from rollbench.base.mixed import Inputs, Mixed
from rollbench.bench.sources.collections.cifar10n import CLASSES, Cifar10N, read_cifar, read_label_sets
from rollbench.bench.sources.fetching.inputs import Input
from rollbench.bench.sources.readers.text_sets.cutting import rows_used
from rollbench.bench.sources.readers.text_sets.sets import SETS
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.fit import refit
from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.predicting.saved import Model
from rollbench.model.review.ledger import Ledger
from rollbench.model.review.sampling import design
from rollbench.model.review.sampling.question import first_guess
from rollbench.tables.columns.image_column import Images
from rollbench.tables.own_table import from_sheet
from rollbench.tables.reading.columnar import read_frame
from rollbench.tables.reading.options import TableOptions
from rollbench.tables.table import Table

CHECKS = 200
#: So much of a task is the user's table, and the rest plays the new rows.
SHARE, MOST_ROWS, MOST_NEW_ROWS = 0.7, 2500, 4000
MOST_IMAGES = 3500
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
    embedding: np.ndarray | None = None
    most_rows: int = MOST_ROWS

    def cut(self) -> tuple[np.ndarray, np.ndarray]:
        rows = np.random.default_rng(0).permutation(len(self.truth))
        count = min(int(SHARE * len(rows)), self.most_rows)
        return rows[:count], rows[count:][:MOST_NEW_ROWS]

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


def _sources(data: Path, embeddings: Path | None) -> Iterator[list[Labelled]]:
    for path in sorted((data / "jira").glob("*.csv")):
        raw = pd.read_csv(path)
        frame = raw.drop(columns=["File", "RealBug", "RealBugCount", "HeuBug", "HeuBugCount"])
        given, truth = (raw[name].to_numpy(np.int8) for name in ("HeuBug", "RealBug"))
        yield [Labelled(path.stem, path.stem, "keywords", frame, given, truth)]
    for source in SETS:
        yield list(_text_tasks(data, source, embeddings))
    if embeddings:
        yield list(_image_tasks(data, embeddings))


def _text_tasks(data: Path, source: str, embeddings: Path | None) -> Iterator[Labelled]:
    own = SETS[source]
    read = own.read({Path(file).name: data / file for file in own.downloads})
    used = rows_used(read.texts) if embeddings else np.arange(len(read.texts))
    texts, embedded = [read.texts[row] for row in used], None
    if embeddings:
        embedded = review_embeddings.of_texts(texts, own.english, embeddings / f"{source}.npz")
    for name in own.tasks:
        given, truth = (labels[used] for labels in read.tasks[name])
        rows = (given >= 0) & (truth >= 0)
        frame, embedding = pd.DataFrame({"text": texts})[rows], None if embedded is None else embedded[rows]
        yield Labelled(source, f"{source}-{name}", own.labeller, frame, given[rows], truth[rows], embedding)


def _image_tasks(data: Path, embeddings: Path) -> Iterator[Labelled]:
    cifar = read_cifar(Input(identity="", paths=[str(path) for path in (data / "cifar10").glob("*.bin")]))
    of_each = (MOST_IMAGES + MOST_NEW_ROWS) // len(CLASSES)
    rows = np.concatenate([np.flatnonzero(cifar.classes == own)[:of_each] for own in range(len(CLASSES))])
    said = read_label_sets(data / "cifar10n/CIFAR-10_human.pt")[Cifar10N.real_labels][rows]
    embedded = review_embeddings.of_images(cifar.images[rows], embeddings / "cifar10n.npz")
    frame = pd.DataFrame({"image": list(embedded)})
    for number, name in enumerate(CLASSES):
        given, truth = ((classes == number).astype(np.int8) for classes in (said, cifar.classes[rows]))
        yield Labelled("cifar10n", f"cifar10n-{name}", "raters", frame, given, truth, embedded, MOST_IMAGES)


def _chosen(data: Path, spare: bool, embeddings: Path | None) -> list[Labelled]:
    chosen = []
    for tasks in _sources(data, embeddings):
        usable = sorted(filter(Labelled.has_enough, tasks), key=lambda task: task.truth.mean())
        count = sum(task.truth.mean() <= MOST_POSITIVES for task in usable[:MOST_TASKS])
        chosen += usable[count:] if spare else usable[:count]
    return chosen


def fitted(table: Table, learner: str, lesson: Any = None) -> tuple[Model, HeldOut]:
    return refit(table, Choices(), learner, 1, lambda done, total: None, lesson)


def _embedded(inputs: Inputs, embedding: np.ndarray) -> Inputs:
    return Mixed(embedding, inputs.sparse) if isinstance(inputs, Mixed) else embedding


def _with_embedding(table: Table, embedding: np.ndarray) -> Table:
    """As if `compare` had embedded the table's one column itself."""
    (column,), size = table.encoder.columns, embedding.shape[1]
    if column.form == "text":
        column = column.model_copy(update={"size": size})
    else:
        column = Images(name=column.name, embedder=review_embeddings.RESNET, size=size)
    encoder = table.encoder.model_copy(update={"columns": [column]})
    return replace(table, encoder=encoder, inputs=_embedded(table.inputs, embedding))


def prepared(labelled: Labelled, learner: str) -> Task:
    (own, new), frame = labelled.cut(), labelled.frame
    options = TableOptions(path=labelled.name, target="label", positive="1")
    table = from_sheet(read_frame(frame.iloc[own].assign(label=labelled.given[own])), options, [])
    inputs = table.encoder.transform(frame.iloc[new])
    if (embedding := labelled.embedding) is not None:
        table, inputs = _with_embedding(table, embedding[own]), _embedded(inputs, embedding[new])
    model, first = fitted(table, learner)
    scores = model.scores(inputs)
    names = {"labelled by": labelled.labelled_by, "source": labelled.source, "task": labelled.name}
    flagged = model.calibration(scores) >= model.threshold
    return Task(names, table, labelled.truth[own], inputs, labelled.truth[new], first, scores, flagged)


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, help="the folder that holds jira/ and texts/")
    parser.add_argument("--spare", action="store_true", help="the tasks that `real` leaves out, to tune on")
    parser.add_argument("--only", default="", help="the tasks whose names match this")
    parser.add_argument(
        "--embeddings", type=Path, help="embed texts and images, and keep that in this folder"
    )
    parser.add_argument("--learner", default="logistic")
    parser.add_argument("--cache", help="a folder that keeps the tasks and their first fits")
    return parser


def cached(options: argparse.Namespace, function: Callable[..., Any]) -> Callable[..., Any]:
    return joblib.Memory(options.cache, verbose=0).cache(function)


def labelled_of(options: argparse.Namespace) -> list[Labelled]:
    chosen = cached(options, _chosen)(options.data, options.spare, options.embeddings)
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
