"""The tables and texts of compare_quality.py, as a user would have them. Size alone picks them."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from rollbench.bench.conditions.noise import noisy_labels
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import load_config
from rollbench.bench.experiment.preparations import preparation
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collections import keel
from rollbench.bench.sources.prepare import prepare
from rollbench.bench.sources.readers.text_columns import keel_table
from rollbench.learners.data import TEST, TRAIN

MOST_ROWS, MOST_TEXTS, SWAPPED = 4000, 2500, 0.3
ENGLISH = "sentence-transformers/all-MiniLM-L6-v2"
MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Case(NamedTuple):
    name: str
    seen: pd.DataFrame
    #: Some are wrong.
    given: np.ndarray
    #: The true labels of the same rows, and -1 where there is none.
    truth: np.ndarray
    unseen: pd.DataFrame
    unseen_truth: np.ndarray
    #: For `--embed`.
    sentence_model: str = ""


def _with_swapped_labels(name: str, table: pd.DataFrame, labels: np.ndarray, seed: int) -> Case:
    rows = np.random.default_rng(seed).permutation(len(labels))[:MOST_ROWS]
    table, labels = table.iloc[rows], np.asarray(labels, dtype=np.int8)[rows]
    places = np.arange(len(labels))
    seen, unseen = train_test_split(places, test_size=0.3, stratify=labels, random_state=seed)
    parts = np.where(np.isin(places, seen), TRAIN, TEST)
    given = noisy_labels(Prepared(np.empty(0), labels), parts, "swap", SWAPPED, seed)
    return Case(name, table.iloc[seen], given[seen], labels[seen], table.iloc[unseen], labels[unseen])


def _accidents() -> tuple[pd.DataFrame, np.ndarray]:
    """fars-possible of `packaged`, with its 51 states and its other categories as they are written."""
    path = keel.packaged_folder() / "classification/fars/fars.dat"
    declared = keel_table(path.read_bytes(), path)
    table = pd.DataFrame(declared.rows, columns=declared.names)
    table = table.astype({name: float for name in table if name not in declared.nominal})
    table = table[table["INJURY_SEVERITY"].str.match("No_Injury|Possible|Nonincap|Incap")]
    return table.drop(columns="INJURY_SEVERITY"), table["INJURY_SEVERITY"] == "Possible_Injury"


def _crime() -> tuple[pd.DataFrame, np.ndarray]:
    """us-crime of `packaged`, with its 46 states and some 250 counties."""
    path = keel.packaged_folder() / "regression/communities/communities.data"
    raw = pd.read_csv(path, header=None, na_values="?")
    state = "state " + raw[0].astype(str)
    county = state + raw[1].map("-{:.0f}".format, na_action="ignore").fillna("")
    return raw.iloc[:, 5:-1].add_prefix("x").assign(state=state, county=county), raw.iloc[:, -1] > 0.65


def _defects(path: Path) -> tuple[pd.DataFrame, np.ndarray]:
    """A release of `jira`, with the folder of each file, of which there are some hundreds."""
    raw = pd.read_csv(path)
    table = raw.drop(columns=["File", "RealBug", "RealBugCount", "HeuBug", "HeuBugCount"])
    return table.assign(folder=raw["File"].str.rpartition("/")[0]), raw["RealBug"]


def tables(count: int, jira: Path, seed: int) -> Iterator[Case]:
    """The smallest of `packaged`, then three with many-valued categories."""
    catalogue = Catalogue(load_config())
    packaged = {
        name: prepare(preparation(catalogue, name, "raw")) for name in catalogue.members(["packaged"])
    }
    for name in sorted(packaged, key=lambda name: packaged[name].features.size)[:count]:
        data = packaged[name]
        yield _with_swapped_labels(name, pd.DataFrame(data.features).add_prefix("x"), data.labels, seed)
    yield _with_swapped_labels("fars, by state", *_accidents(), seed)
    yield _with_swapped_labels("us-crime, by county", *_crime(), seed)
    yield _with_swapped_labels("lucene, by folder", *_defects(jira / "lucene-3.1.csv"), seed)


def texts(folder: Path, seed: int) -> Iterator[Case]:
    """Of each set, the task whose positives are nearest to a tenth, with its real wrong labels."""
    from rollbench.bench.sources.readers.text_sets.sets import SETS

    for name, own in SETS.items():
        labelled = own.read({Path(file).name: folder / file.removeprefix("texts/") for file in own.downloads})
        shares = {
            task: labels.reference[labels.reference >= 0].mean() for task, labels in labelled.tasks.items()
        }
        task = min(shares, key=lambda task: abs(np.log(shares[task] / 0.1)))
        given, truth = labelled.tasks[task]
        rows = np.random.default_rng(seed).permutation(np.flatnonzero(given >= 0))[:MOST_TEXTS]
        seen, unseen = np.split(rows, [int(0.6 * len(rows))])
        unseen, table = unseen[truth[unseen] >= 0], pd.DataFrame({"text": labelled.texts})
        model = ENGLISH if own.english else MULTILINGUAL
        yield Case(
            f"{name}-{task}",
            table.iloc[seen],
            given[seen],
            truth[seen],
            table.iloc[unseen],
            truth[unseen],
            model,
        )
