"""Importing a user's own loss or estimator as it is now on the disk."""

import filecmp
import importlib
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.machinery import PathFinder
from pathlib import Path

from rollbench.base.errors import UserError
from rollbench.model.fitting.choices import Choices
from rollbench.model.fitting.contenders import entries_of

_OURS = ("__main__", "roll", "rollbench")


def _package(module: str) -> str:
    return module.partition(".")[0]


def _source(package: str, folders: Sequence[str]) -> str | None:
    spec = PathFinder.find_spec(package, [str(Path(folder).absolute()) for folder in folders])
    return spec.origin if spec else None


def _refuse_taken_name(package: str, folders: Sequence[str]) -> None:
    """Which of two modules of one name a process gets depends on what else it has imported."""
    own, resolved = _source(package, folders), {Path(folder).resolve() for folder in folders}
    other = _source(package, [folder for folder in sys.path if Path(folder).resolve() not in resolved])
    if own and (package in sys.stdlib_module_names or (other and not filecmp.cmp(own, other, shallow=False))):
        raise UserError(
            f"{own} has the name of {other or 'a module of Python itself'}, which could be imported in "
            f"its place. Rename yours, as to my_{package}, and its `import` in the config."
        )


@contextmanager
def imported_afresh(choices: Choices) -> Iterator[None]:
    """A notebook may hold the user's modules as they were before an edit. It gets those back afterwards."""
    paths = [entry.outside_code for entry in entries_of(choices).values() if entry.is_users]
    if not paths:
        yield
        return
    folders, named = choices.loss_path, {_package(str(path).partition(":")[0]) for path in paths}
    importlib.invalidate_caches()
    for package in named:
        _refuse_taken_name(package, folders)

    def is_users(package: str) -> bool:
        source = package not in _OURS and _source(package, folders)
        held = getattr(sys.modules.get(package), "__file__", None) or ""
        return bool(source) and (package in named or Path(held).resolve() == Path(str(source)).resolve())

    def loaded() -> list[str]:
        packages = set(filter(is_users, set(map(_package, list(sys.modules)))))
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
