"""A digest of the code that a job uses, blind to comments, docstrings and layout."""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from rollbench.errors import UserError
from rollbench.files import fingerprint

_OURS = ("roll", "rollbench")


@cache
def find_module(name: str, folders: tuple[str, ...] = ()) -> Path | None:
    """The source file of a module, found without importing anything."""
    for folder in (*folders, *sys.path):
        stem = Path(folder, *name.split("."))
        for candidate in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
            if candidate.is_file():
                return candidate.resolve()
    return None


@cache
def _parse(path: Path) -> ast.Module:
    try:
        tree = ast.parse(path.read_bytes(), str(path))
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}.") from None
    for node in ast.walk(tree):
        documentable = isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef)
        if documentable and ast.get_docstring(node) is not None:  # type: ignore[arg-type]
            del node.body[0]  # type: ignore[attr-defined]
    return tree


@cache
def _bare_source(path: Path) -> str:
    return ast.unparse(_parse(path))


def _imported_by(name: str, path: Path) -> Iterator[str]:
    package = name.split(".") if path.name == "__init__.py" else name.split(".")[:-1]
    for node in ast.walk(_parse(path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = package[: len(package) + 1 - node.level] if node.level else []
            base = ".".join(anchor + ([node.module] if node.module else []))
            yield from (f"{base}.{alias.name}" for alias in node.names)


def modules_used(roots: Iterable[str], folders: tuple[str, ...] = ()) -> dict[str, Path]:
    """The roots and all they import from their own packages, from ours and from `folders`."""
    pending = list(roots)
    packages = {*_OURS, *(name.partition(".")[0] for name in pending)}
    found: dict[str, Path] = {}
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        is_local = any(Path(f, top).is_dir() or Path(f, f"{top}.py").is_file() for f in folders)
        if not name or name in found or not (top in packages or is_local):
            continue
        pending.append(name.rpartition(".")[0])
        if path := find_module(name, folders):
            found[name] = path
            pending.extend(_imported_by(name, path))
    return found


@cache
def code_digest(*roots: str, folders: tuple[str, ...] = ()) -> str:
    return fingerprint({name: _bare_source(path) for name, path in modules_used(roots, folders).items()})
