"""A job as it is planned, before it runs."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from rollbench.files import checksum, fingerprint
from rollbench.digest import code_digest

_WHOLE_FILE_LIMIT = 1 << 30
_SAMPLE_BYTES = 1 << 20


@dataclass(frozen=True)
class Step:
    #: The module whose `run(job)` does the work.
    module: str
    settings: dict[str, Any]
    output: str
    code: str = ""
    needs: tuple["Step", ...] = ()
    paths: dict[str, Any] = field(default_factory=dict)


def addressed(
    stem: str,
    module: str,
    settings: dict[str, Any],
    needs: Iterable[Step] = (),
    paths: dict[str, Any] | None = None,
) -> Step:
    """A step whose output is named after all that decides it, so that the file can never be stale."""
    needs = tuple(needs)
    code = code_digest(module)
    name = fingerprint([settings, code, [step.output for step in needs]])
    return Step(module, settings, f"{stem}-{name}.npz", code, needs, paths or {})


@cache
def content_of(path: Path) -> str:
    """Identify a user's file by its content, so that touching or moving it reruns nothing.

    Above 1 GiB, the size and both ends stand for the whole, since this runs at every start.
    """
    size = path.stat().st_size
    if size <= _WHOLE_FILE_LIMIT:
        return checksum(path)
    with path.open("rb") as file:
        head = file.read(_SAMPLE_BYTES)
        file.seek(size - _SAMPLE_BYTES)
        return hashlib.sha256(b"%d" % size + head + file.read()).hexdigest()
