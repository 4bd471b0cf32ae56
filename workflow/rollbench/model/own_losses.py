"""A user's loss is imported by the jobs, and again by this process to refit. Both must get the same file."""

import filecmp
import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.jobs.digest import modules_used


def _modules(catalogue: Catalogue) -> list[str]:
    paths = [catalogue.losses[loss].outside_code for loss in catalogue.config.losses]
    return [path.partition(":")[0] for path in paths if path]


def _package(module: str) -> str:
    return module.partition(".")[0]


def _source(package: str, folders: Sequence[str]) -> str | None:
    spec = PathFinder.find_spec(package, [str(Path(folder).absolute()) for folder in folders])
    return spec.origin if spec else None


def refuse_taken_names(catalogue: Catalogue) -> None:
    """Which of two modules of one name a process gets depends on what else it has imported."""
    importlib.invalidate_caches()
    folders = {Path(folder).resolve() for folder in catalogue.loss_folders}
    elsewhere = [folder for folder in sys.path if Path(folder).resolve() not in folders]
    for package in map(_package, _modules(catalogue)):
        if not (own := _source(package, catalogue.loss_folders)):
            continue
        other = _source(package, elsewhere)
        if package in sys.stdlib_module_names or (other and not filecmp.cmp(own, other, shallow=False)):
            raise UserError(
                f"{own} has the name of {other or 'a module of Python itself'}, which could be imported in "
                f"its place. Rename yours, as to my_{package}, and its `import` in the config."
            )


@contextmanager
def imported_afresh(catalogue: Catalogue) -> Iterator[None]:
    """A notebook may hold the user's modules as they were before an edit. It gets those back afterwards."""
    folders = catalogue.loss_folders
    used = set(map(_package, modules_used(_modules(catalogue), folders))) - {"roll", "rollbench"}
    packages = {package for package in used if _source(package, folders)}

    def loaded() -> list[str]:
        return [name for name in list(sys.modules) if _package(name) in packages]

    search_path = list(sys.path)
    earlier = {name: sys.modules.pop(name) for name in loaded()}
    try:
        yield
    finally:
        for name in loaded():
            del sys.modules[name]
        sys.modules.update(earlier)
        sys.path[:] = search_path
