"""The benchmark's own tables and texts as a user would have them: whole, and in the order of their files."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import load_config
from rollbench.bench.experiment.preparations import preparation
from rollbench.bench.sources.prepare import prepare
from rollbench.bench.sources.readers.text_sets.sets import SETS


class Case(NamedTuple):
    name: str
    table: pd.DataFrame
    #: With the real wrong labels of the sets that have them.
    given: np.ndarray
    #: -1 where there is none.
    truth: np.ndarray


def tables(folder: Path) -> Iterator[Case]:
    """The 43 of `wide`. The folder holds adbench/ and jira/."""
    sources = {name: str(folder / name) for name in ("adbench", "jira")}
    catalogue = Catalogue(load_config({"sources": sources}))
    for name in catalogue.members(["packaged", "adbench", "jira"]):
        data = prepare(preparation(catalogue, name, "raw"))
        names = data.about.feature_names or [f"x{place}" for place in range(data.features.shape[1])]
        given = next(iter(data.label_sets.values()), data.labels)
        yield Case(name, pd.DataFrame(data.features, columns=names), given, data.labels)


def texts(folder: Path) -> Iterator[Case]:
    """Of each of the twelve sets, the task whose positives are nearest to a tenth."""
    for name, own in SETS.items():
        labelled = own.read({Path(file).name: folder / file.removeprefix("texts/") for file in own.downloads})
        shares = {task: truth[truth >= 0].mean() for task, (_, truth) in labelled.tasks.items()}
        task = min(shares, key=lambda task: abs(np.log(shares[task] / 0.1)))
        given, truth = labelled.tasks[task]
        rated = given >= 0
        table = pd.DataFrame({"text": labelled.texts})[rated].reset_index(drop=True)
        yield Case(f"{name}-{task}", table, given[rated], truth[rated])
