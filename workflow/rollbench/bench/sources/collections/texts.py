"""Twelve sets of texts whose labels rules or single raters really got wrong. Each has several tasks."""

from collections.abc import Sequence
from pathlib import Path
from typing import ClassVar

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.stamped import read_arrays
from rollbench.bench.about import About
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collection import DataSettings, Files, Places, TaskCollection
from rollbench.bench.sources.embedding.backbones import about_sentence_model, hub_model
from rollbench.bench.sources.fetching.inputs import Input
from rollbench.bench.sources.readers.text_sets import cutting
from rollbench.bench.sources.readers.text_sets.files import DOWNLOADS
from rollbench.bench.sources.readers.text_sets.labelled import NONE
from rollbench.bench.sources.readers.text_sets.sets import SETS
from rollbench.bench.sources.readers.wrong_labels import flip_rates

_GIVEN = "given"
_SET_AND_CLASS = {
    f"{name}-{task.replace('_', '-')}": (name, task) for name, own in SETS.items() for task in own.tasks
}


class Texts(TaskCollection):
    name = "texts"
    title = "Texts with real label noise"
    kind = "text"
    tasks = tuple(_SET_AND_CLASS)
    task_key = "positive"
    task_noun = "task"
    all_tasks = "texts"
    sources = tuple(SETS)
    options = ("name", "backbone")
    label_sets = default_label_sets = (_GIVEN,)
    real_labels = _GIVEN
    downloads: ClassVar = DOWNLOADS

    def dataset_of(self, task: str) -> str:
        return task

    def source_of(self, task: str) -> str:
        return _SET_AND_CLASS[task][0]

    def entry_of(self, task: str) -> str:
        return self.all_tasks if SETS[self.source_of(task)].english else "texts-multilingual"

    def inputs(self, data: DataSettings, places: Places) -> dict[str, Input]:
        if data.backbone and not ((model := hub_model(data.backbone)) and model.library == "hf"):
            raise UserError(f"Texts need a backbone named hf:OWNER/NAME, or none, and not {data.backbone}.")
        return {
            Path(name).name: self.pinned(name, places, within=name.removeprefix("texts/"))
            for name in SETS[data.name].downloads
        }

    def texts(self, source: str, files: Files) -> list[str]:
        texts = SETS[source].read(files.paths).texts
        return [texts[row] for row in cutting.rows_used(texts)]

    def load_tasks(self, data: DataSettings, files: Files) -> dict[str, Prepared]:
        own = SETS[data.name]
        labelled = own.read(files.paths)
        rows = cutting.rows_used(labelled.texts)
        texts, groups = [labelled.texts[row] for row in rows], cutting.groups_of(labelled)[rows]
        cuts = cutting.cuts_of(groups)
        fitted = _tfidf_of_each_cut(texts, cuts)
        embedded, about = _embedded(texts, data.backbone, files.embeddings)
        width, total = fitted.shape[2], fitted.shape[2] + embedded.shape[1]
        about = about.but(
            kind="text",
            source=own.title,
            credit=own.credit,
            labelled_by=own.labelled_by,
            labeller=own.labeller,
            reference=own.reference,
            blocks=[(start, stop) for start, stop in ((0, width), (width, total)) if start < stop],
        )
        tasks = {}
        for name, (source, task) in _SET_AND_CLASS.items():
            if source == data.name:
                given, reference = (labels[rows] for labels in labelled.tasks[task])
                known = reference != NONE
                tasks[name] = Prepared(
                    features=embedded,
                    labels=(reference == 1).astype(np.int8),
                    label_sets={_GIVEN: given},
                    groups=groups,
                    cuts=np.where(known, cuts, NONE).astype(np.int8),
                    cut_features=fitted,
                    about=about.but(
                        title=f"{own.title}: {task.replace('_', ' ')}",
                        flip_rates={_GIVEN: flip_rates(reference[known], given[known])},
                    ),
                )
        return tasks


def _tfidf_of_each_cut(texts: list[str], cuts: np.ndarray) -> np.ndarray:
    from threadpoolctl import threadpool_limits

    from rollbench.embedding.tfidf import Tfidf

    with threadpool_limits(1):  # The number of threads would show in the last bits.
        fits = (Tfidf.fit([texts[row] for row in np.flatnonzero(parts == 0)]) for parts in cuts)
        blocks = [fit.transform(texts) for fit in fits]
    width = min(block.shape[1] for block in blocks)
    return np.stack([block[:, :width] for block in blocks])


def _embedded(texts: list[str], backbone: str | None, files: Sequence[str]) -> tuple[np.ndarray, About]:
    if not backbone:
        return np.empty((len(texts), 0), dtype=np.float32), About()
    arrays, stamp = read_arrays(files[0])
    if not np.array_equal(arrays["names"], cutting.checksums(texts)):
        raise UserError(f"{files[0]} is the embedding of other texts. Delete it, and run again.")
    return arrays["features"], about_sentence_model(backbone, stamp["revision"])
