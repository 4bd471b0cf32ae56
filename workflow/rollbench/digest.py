"""A digest of the code that a job uses.

It is blind to what cannot change a number: comments, docstrings, layout, annotations, the words of messages,
and the version of Python that parsed it.
"""

import ast
import sys
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from rollbench.errors import UserError
from rollbench.files import fingerprint

_OURS = ("roll", "rollbench")
#: Modules that check, carry and store values, or say where a job runs, but compute nothing.
_PLUMBING = ("device", "digest", "errors", "files", "job", "settings", "storage", "terminal", "wording")
_UNSEEN_FIELDS = ("annotation", "returns", "type_comment", "kind", "ctx", "msg")
_SAYING = ("print", "warn", "warnings.warn", "log.info", "log.warning", "log.exception")
#: A loss such as torch.nn:SmoothL1Loss leads to thousands of files, which nobody edits.
_NEVER_READ = {"torch", *sys.stdlib_module_names}
_INSTALLED = ("site-packages", "dist-packages")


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
        return ast.parse(path.read_bytes(), str(path))
    except SyntaxError as error:
        raise UserError(f"{path}, line {error.lineno}: {error.msg}.") from None


def _essence(node: Any) -> Any:
    """A syntax tree as plain lists. Empty fields are left out, since each Python adds some."""
    match node:
        case list():
            return [part for item in node if (part := _essence(item)) is not None]
        case ast.Expr(value=ast.Constant()):
            return None
        case ast.Expr(value=ast.Call(func=called)) if ast.unparse(called) in _SAYING:
            return None
        case ast.Raise(exc=ast.Call(func=error)):
            return ["Raise", _essence(error)]
        case ast.JoinedStr(values=values):  # Python 3.12 pads these with empty strings
            return ["JoinedStr", _essence([part for part in values if getattr(part, "value", None) != ""])]
        case ast.Constant(value=value):
            return ascii(value)
        case ast.AST():
            fields = {name: value for name, value in ast.iter_fields(node) if name not in _UNSEEN_FIELDS}
            parts = {name: _essence(value) for name, value in fields.items() if value is not None}
            return [type(node).__name__, {name: part for name, part in parts.items() if part != []}]
    return ascii(node)


@cache
def file_digest(path: Path) -> str:
    return fingerprint(_essence(_parse(path)))


@cache
def _imported_by(name: str, path: Path) -> list[str]:
    package = name.split(".") if path.name == "__init__.py" else name.split(".")[:-1]

    def names(node: ast.AST) -> Iterator[str]:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = package[: len(package) + 1 - node.level] if node.level else []
            base = ".".join(anchor + ([node.module] if node.module else []))
            yield from (f"{base}.{alias.name}" for alias in node.names)
        # An import is a statement, so the expressions, which are most of a tree, need no visit.
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            for inner in getattr(node, block, ()):
                yield from names(inner)

    return list(names(_parse(path)))


def modules_used(
    roots: Iterable[str], folders: tuple[str, ...] = (), but: tuple[str, ...] = ()
) -> dict[str, Path]:
    """The roots, and all that they import from their own packages and from ours, `but` those.

    A user's code also brings in any helper that is not installed, as in `folders` or on PYTHONPATH.
    """
    pending = list(roots)
    packages = {*_OURS, *(name.partition(".")[0] for name in pending)}
    seen, found = {"", "rollbench", *(f"rollbench.{name}" for name in _PLUMBING)}, {}
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name in seen or name.startswith(but) or top in _NEVER_READ:
            continue
        seen.add(name)
        pending.append(name.rpartition(".")[0])
        path = find_module(name, folders) if top in packages or folders else None
        if path and (top in packages or set(path.parts).isdisjoint(_INSTALLED)):
            found[name] = path
            pending.extend(_imported_by(name, path))
    return found


@cache
def code_digest(*roots: str, folders: tuple[str, ...] = (), but: tuple[str, ...] = ()) -> str:
    return fingerprint({name: file_digest(path) for name, path in modules_used(roots, folders, but).items()})
