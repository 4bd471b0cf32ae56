"""How a job starts Python, so that it imports the very code that was digested, whichever is installed."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from rollbench.files import fingerprint
from rollbench.digest import find_module

#: Without these, glibc hands each large tensor back to the kernel, only to ask for it again.
_ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(1 << 25), "MALLOC_TRIM_THRESHOLD_": str(1 << 28)}


def job_python(under_conda: bool) -> list[str]:
    """The first words of a job's command. This also sets the variables that jobs inherit."""
    for name, value in _ALLOCATOR.items():
        os.environ.setdefault(name, value)
    packages = [module.parent for name in ("roll", "rollbench") if (module := find_module(name))]
    folders = [str(package.parent) for package in packages if package.parent.name != "site-packages"]
    if under_conda:
        # Snakemake removes an inherited PYTHONPATH from a conda job.
        return ["env", f"PYTHONPATH={os.pathsep.join(folders or [_linked(packages)])}", "python"]
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join(dict.fromkeys(filter(None, [*folders, *inherited])))
    return [sys.executable]


def _linked(packages: list[Path]) -> str:
    """A folder with these packages alone, since all of site-packages would hide the conda environment's."""
    folder = Path(".snakemake/code", fingerprint(list(map(str, packages)))).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    for package in packages:
        with suppress(FileExistsError):
            (folder / package.name).symlink_to(package)
    return str(folder)
