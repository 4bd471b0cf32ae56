"""Settings in layers, each of which states only what it changes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

import yaml

from rollbench.base.errors import UserError, require
from rollbench.base.settings import Settings, Text


class Extending(Settings):
    #: The name of another entry, of which this one changes some settings.
    extends: Text | None = None


_Kind = TypeVar("_Kind", bound=Settings)
_Entry = TypeVar("_Entry", bound=Extending)


def read_layer(path: Path) -> dict[str, Any]:
    try:
        layer = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(layer, dict):
        raise UserError(f"{path} must hold keys and values, such as `seeds: 3`.")
    return layer


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win. Mappings merge, and all else is replaced."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = result.get(key)
            is_mapping = isinstance(value, Mapping)
            result[key] = merged(below if isinstance(below, dict) else {}, value) if is_mapping else value
    return result


def layered(kind: type[_Kind], *layers: Settings, **last: object) -> _Kind:
    """A `kind` from what these layers state, leaving out what it has no field for."""
    fields = set(kind.model_fields)
    stated = (
        layer.model_dump(exclude_unset=True, include=fields) for layer in layers if layer.model_fields_set
    )
    return kind.model_validate(merged(*stated, last))


def lineage(kind: str, entries: Mapping[str, _Entry], name: str) -> list[_Entry]:
    """The entry of that name, behind all that it extends."""
    names: list[str] = []
    parent: str | None = name
    while parent:
        require(kind, parent, entries)
        if parent in names:
            raise UserError(f"The {kind} {parent!r} extends itself: {' -> '.join((*names, parent))}.")
        names.append(parent)
        parent = entries[parent].extends
    return [entries[each] for each in reversed(names)]
