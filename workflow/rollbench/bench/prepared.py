"""The form in which every source ends, so that nothing after `prepare` knows which one it reads."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from rollbench.base.mixed import Inputs, Mixed
from rollbench.base.stamped import OF_SPARSE, read_arrays, sparse_among, sparse_as_arrays, write_arrays
from rollbench.bench.about import About
from rollbench.learners.data import Arrays

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_OPTIONAL = ("groups", "official_test", "expert_labels", "times", "file_rows", "ids", "cuts", "cut_features")
_LABEL_SET = "labels_"
_OF_ROWS = ("features", "cut_features", "groups", "official_test", "times", "file_rows")


@dataclass(frozen=True)
class Prepared:
    #: Float32 (rows, features) with NaN for a missing value, or uint8 images (rows, 3, height, width).
    features: np.ndarray
    #: Int8, 0 or 1: the best labels that the source has for every row.
    labels: np.ndarray
    #: Other people's labels for the same rows. Official test rows repeat `labels`.
    label_sets: dict[str, np.ndarray] = field(default_factory=dict)
    #: Integers: rows that share one belong together, such as one patient's images.
    groups: np.ndarray | None = None
    #: Bool: the rows of the source's own test list.
    official_test: np.ndarray | None = None
    #: Int8: a second opinion for scoring only, and -1 where there is none.
    expert_labels: np.ndarray | None = None
    #: Float64: when each row of a user's table happened.
    times: np.ndarray | None = None
    #: Int64: where each row stands among the data rows of a user's file.
    file_rows: np.ndarray | None = None
    #: Text: what a user's column calls each row.
    ids: np.ndarray | None = None
    #: Float32: more features of a user's table, which reach a learner through learners/summarising.py.
    sparse: "csr_array | None" = None
    about: About = field(default_factory=About)
    #: Where features are fitted to the training rows, the source fixes a few splits, and seeds take them in
    #: turn. Int8 (cuts, rows): the part of each row, or -1. Float32 (cuts, rows, width): those features.
    cuts: np.ndarray | None = None
    cut_features: np.ndarray | None = None

    def cut_of(self, seed: int) -> int:
        return 0 if self.cuts is None else seed % len(self.cuts)

    def for_seed(self, seed: int) -> "Prepared":
        """With the features that were fitted to that seed's training rows in front of the others."""
        if self.cut_features is None:
            return self
        features = np.hstack([self.cut_features[self.cut_of(seed)], self.features])
        return replace(self, features=features, cut_features=None)

    @property
    def width(self) -> int:
        return self.features.shape[1] + (0 if self.sparse is None else self.sparse.shape[1])

    @property
    def inputs(self) -> Inputs:
        return self.features if self.sparse is None else Mixed(self.features, self.sparse)

    @property
    def arrays(self) -> Arrays:
        """As learners take it. A source's embeddings are its features, while a user's are summed up."""
        about = self.about
        return Arrays(
            self.features,
            self.labels,
            about.blocks,
            groups=self.groups,
            sparse=self.sparse,
            terms=about.terms,
            categories=about.categories,
            embeddings=about.blocks if about.own_labels else (),
        )

    def _stored(self) -> dict[str, np.ndarray]:
        arrays = {"features": self.features, "labels": self.labels}
        if self.sparse is not None:
            arrays |= sparse_as_arrays(self.sparse)
        arrays |= {_LABEL_SET + name: labels for name, labels in self.label_sets.items()}
        return arrays | {name: getattr(self, name) for name in _OPTIONAL if getattr(self, name) is not None}

    def checksum(self) -> str:
        """Of the arrays alone, so that the same rows from another file train nothing again."""
        hasher = hashlib.sha256()
        for name, array in sorted(self._stored().items()):
            if name not in ("file_rows", "ids"):  # These only say which row is which.
                hasher.update(np.ascontiguousarray(array).data)
        return hasher.hexdigest()

    def remarks(self) -> list[str]:
        """Its warnings and, of a user's table, what was guessed or left out."""
        notes = self.about.notes if self.about.own_labels else []
        return [*notes, *(f"Warning: {warning}" for warning in self.about.warnings)]

    def _described(self) -> dict[str, Any]:
        about = self.about.but(
            rows=len(self.labels),
            positives=int(self.labels.sum()),
            shape=list(self.for_seed(0).features.shape[1:]),
            checksum=self.checksum(),
        )
        return about.model_dump(mode="json", exclude_defaults=True)

    def save(self, path: str | Path) -> None:
        write_arrays(path, self._stored(), {"about": self._described()})

    @classmethod
    def load(cls, path: str | Path, task: str = "", with_features: bool = True) -> "Prepared":
        """`task` picks one of those that `save_tasks` stored."""
        arrays, stamp = read_arrays(
            path, skip=() if with_features else ("features", "cut_features", *OF_SPARSE)
        )
        task = task if "tasks" in stamp else ""  # Up to version 0.2.0, each task had a file of its own.
        if task:
            arrays |= {name.removeprefix(f"{task}/"): array for name, array in arrays.items()}
        return cls(
            features=arrays.get("features", np.empty(0)),
            labels=arrays["labels"],
            label_sets={k.removeprefix(_LABEL_SET): v for k, v in arrays.items() if k.startswith(_LABEL_SET)},
            sparse=sparse_among(arrays),
            about=About.model_validate(stamp["tasks"][task] if task else stamp["about"]),
            **{name: arrays.get(name) for name in _OPTIONAL},
        )


def tasks_in(path: str | Path) -> list[str]:
    return list(read_arrays(path, skip=_OF_ROWS)[1]["tasks"])


def save_tasks(path: str | Path, tasks: Mapping[str, Prepared]) -> None:
    """The tasks of one source have the same rows, so all but their labels is stored once."""
    arrays = {
        name if name in _OF_ROWS else f"{task}/{name}": array
        for task, data in tasks.items()
        for name, array in data._stored().items()
    }
    write_arrays(path, arrays, {"tasks": {task: data._described() for task, data in tasks.items()}})
