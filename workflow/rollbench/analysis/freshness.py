"""Checking results against the plan. Their stamps decide, so it works with .snakemake/ deleted."""

import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rollbench.errors import UserError
from rollbench.files import write_text
from rollbench.storage import Stamp, read_stamp

_FILES = ("runs.parquet", "scores.parquet", "history.parquet")
_MOST_NAMED = 12


def _fault(job: Mapping[str, Any], stamp: Stamp) -> str | None:
    planned, stored = job["settings"], stamp.get("settings", {})
    if changed := sorted(key for key in {*planned, *stored} if planned.get(key) != stored.get(key)):
        return f"its settings have changed ({', '.join(changed)})"
    return None if stamp.get("code_digest") == job["code"] else "its code has changed"


def fresh_stamps(plan: Mapping[str, Any], listing: Path) -> list[Stamp]:
    """The stamp of each planned job. Where many results are stale, `listing` gets their paths."""
    stamps, stale = [], {}
    for job in plan["jobs"]:
        paths = [Path(job["folder"], name) for name in _FILES]
        found = [read_stamp(path) for path in paths if path.is_file()]
        faults = (
            [_fault(job, stamp) for stamp in found] if len(found) == len(paths) else ["a file is missing"]
        )
        if any(faults):
            stale[paths[0].as_posix()] = next(filter(None, faults))
        stamps += found[:1]
    listing.unlink(missing_ok=True)
    if not stale:
        return stamps

    lines = [f"  {path}: {fault}" for path, fault in stale.items()]
    targets = shlex.join(stale)
    if len(stale) > _MOST_NAMED:
        write_text(listing, "".join(f"{path}\n" for path in stale))
        lines[_MOST_NAMED:] = [f"  and {len(stale) - _MOST_NAMED} more; {listing} lists them all"]
        targets = f"$(cat {shlex.quote(listing.as_posix())})"
    heading = "1 result is stale:" if len(stale) == 1 else f"{len(stale)} results are stale:"
    raise UserError(
        "\n".join(
            [
                heading,
                *lines,
                "To mend this, add --forcerun to your command, keeping any other options:",
                f"  {plan['command']} --forcerun {targets}",
            ]
        )
    )
