"""A scorer as a layout, which is JSON, and the arrays that the layout names."""

from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any

import numpy as np
from pydantic import JsonValue

from rollbench.base.errors import UserError
from rollbench.base.files import atomic, checksum
from rollbench.learners.interface import Scorer
from rollbench.learners.neural.networks import Networks
from rollbench.learners.scorers import Average, Linear, Neighbours, Summarised, Summary
from rollbench.learners.trees import Trees
from rollbench.model.predicting.joint_scorers import (
    JointAverage,
    JointNetwork,
    JointSummary,
    JointTrees,
    SideBySide,
)

#: All that a saved model can be made of. The names, and the fields of these classes, are a stored format.
_KINDS: dict[str, type] = {
    "average": Average,
    "linear": Linear,
    "neighbours": Neighbours,
    "networks": Networks,
    "trees": Trees,
    "stacked": Summarised,
    "digest": Summary,
    "joint-average": JointAverage,
    "joint-network": JointNetwork,
    "joint-summary": JointSummary,
    "joint-trees": JointTrees,
    "side-by-side": SideBySide,
}
_STORED_AS = {"summaries": "digests"}


def pack(scorer: Scorer) -> tuple[JsonValue, dict[str, np.ndarray]]:
    names = {kind: name for name, kind in _KINDS.items()}
    arrays: dict[str, np.ndarray] = {}

    def packed(value: Any) -> JsonValue:
        if isinstance(value, np.ndarray):
            arrays[name := str(len(arrays))] = value
            return {"array": name}
        if isinstance(value, tuple | list):
            return [packed(item) for item in value]
        if type(value) in names:
            return {"kind": names[type(value)]} | {
                _STORED_AS.get(f.name, f.name): packed(getattr(value, f.name)) for f in fields(value)
            }
        if value is None or isinstance(value, int | float | str):
            return value
        raise UserError(f"The model cannot be saved: {type(value).__name__} is not made of plain arrays.")

    return packed(scorer), arrays


def unpack(layout: Any, arrays: Mapping[str, np.ndarray]) -> Any:
    if isinstance(layout, list):
        return tuple(unpack(item, arrays) for item in layout)
    if not isinstance(layout, dict):
        return layout
    if "array" in layout:
        return arrays[layout["array"]]
    names = {stored: name for name, stored in _STORED_AS.items()}
    stored: dict[str, Any] = layout
    values = {names.get(key, key): unpack(value, arrays) for key, value in stored.items() if key != "kind"}
    part = _KINDS[layout["kind"]](**values)
    if isinstance(part, Trees):
        part.check()
    return part


def file_name(digest: str) -> str:
    return f"arrays-{digest[:12]}.npz"


def write(folder: Path, arrays: Mapping[str, Any]) -> str:
    """Store the arrays under their checksum, and return that."""
    with atomic(unnamed := folder / file_name("0" * 12)) as scratch:
        np.savez_compressed(scratch, **arrays)
    digest = checksum(unnamed)
    unnamed.replace(folder / file_name(digest))
    return digest


def read(path: Path, digest: str) -> dict[str, np.ndarray]:
    if checksum(path) != digest:
        raise ValueError("The arrays have changed since they were written.")
    with np.load(path, allow_pickle=False) as archive:
        return dict(archive)
