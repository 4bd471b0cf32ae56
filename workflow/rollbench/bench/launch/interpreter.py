"""How a job starts Python, so that it imports the very code that was digested, whichever is installed."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from rollbench.base.files import fingerprint
from rollbench.bench.jobs.digest import find_module

#: Variables carry the paths, so that moving the project changes no rule. Under conda, activating
#: envs/roll-bench.yaml sets the interpreter, and Snakemake removes an inherited PYTHONPATH.
PYTHON = 'PYTHONPATH="$ROLL_BENCH_PATH" "$ROLL_BENCH_PYTHON" -P'

#: Without these, glibc hands each large tensor back to the kernel, only to ask for it again.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 28)}


def set_job_variables() -> None:
    for name, value in _ALLOCATOR.items():
        os.environ.setdefault(name, value)
    folders = [str(package.parent) for package in _packages() if package.parent.name != "site-packages"]
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    path = dict.fromkeys(filter(None, [*(folders or [str(_links())]), *inherited]))
    os.environ |= {"ROLL_BENCH_PATH": os.pathsep.join(path), "ROLL_BENCH_PYTHON": sys.executable}


def _packages() -> list[Path]:
    return [module.parent for name in ("roll", "rollbench") if (module := find_module(name))]


def _links() -> Path:
    """A folder with our packages alone, since all of site-packages would hide a conda environment's."""
    return Path(".snakemake/code", fingerprint(list(map(str, _packages())))).resolve()


def link_code() -> None:
    """Fill that folder, if the packages are installed. Call it before the first job starts."""
    if all(package.parent.name == "site-packages" for package in _packages()):
        _links().mkdir(parents=True, exist_ok=True)
        for package in _packages():
            with suppress(FileExistsError):
                (_links() / package.name).symlink_to(package)
