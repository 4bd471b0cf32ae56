"""Which jobs the user has forced. Any other training job takes its finished runs from the shelf.

A job cannot tell by itself. Snakemake also reruns a finished job whose deleted input is made again, and it
counts a job that was killed as forced.
"""

import json
import os
from pathlib import Path
from typing import Any

#: A cluster's nodes start Snakemake again with other options, so the user's travel in the environment.
_FORCED = "ROLL_BENCH_FORCED"
_EVERYTHING = "*"


def pass_on(options: Any) -> None:
    """Take Snakemake's `DAGSettings`, in which every spelling and every profile ends."""
    names = [*options.forcerun, *(options.targets if options.forcetargets else ())]
    os.environ[_FORCED] = json.dumps(
        [_EVERYTHING] if options.forceall else list(map(os.path.normpath, names))
    )


def is_forced(rule: str, output: Path) -> bool:
    """By its rule, or by any of its files, which differ from `output` in their endings alone."""
    forced = json.loads(os.environ.get(_FORCED, "[]"))
    return any(
        name in (_EVERYTHING, rule) or name.startswith(f"{output.with_suffix('')}.") for name in forced
    )
