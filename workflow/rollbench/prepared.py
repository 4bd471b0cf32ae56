"""The form in which every source ends, so that nothing after `prepare` knows which one it reads."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rollbench.storage import read_arrays, write_arrays

_OPTIONAL = ("groups", "official_test", "expert_labels")
_LABEL_SET = "labels_"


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
    #: What the report says of the data; see "Prepared data" in docs/outputs.md.
    about: dict[str, Any] = field(default_factory=dict)

    def save(self, path: str | Path) -> None:
        arrays = {"features": self.features, "labels": self.labels}
        arrays |= {_LABEL_SET + name: labels for name, labels in self.label_sets.items()}
        arrays |= {name: getattr(self, name) for name in _OPTIONAL if getattr(self, name) is not None}
        digest = hashlib.sha256()
        for name in sorted(arrays):
            digest.update(np.ascontiguousarray(arrays[name]).data)
        counts = {"rows": len(self.labels), "positives": int(self.labels.sum())}
        about = {**self.about, **counts, "shape": self.features.shape[1:], "checksum": digest.hexdigest()}
        write_arrays(path, arrays, {"about": about})

    @classmethod
    def load(cls, path: str | Path, with_features: bool = True) -> "Prepared":
        arrays, stamp = read_arrays(path, skip=() if with_features else ("features",))
        return cls(
            features=arrays.get("features", np.empty(0)),
            labels=arrays["labels"],
            label_sets={k.removeprefix(_LABEL_SET): v for k, v in arrays.items() if k.startswith(_LABEL_SET)},
            about=stamp["about"],
            **{name: arrays.get(name) for name in _OPTIONAL},
        )
