"""A digest of the code that a job uses.

It is blind to what cannot change a number: comments, docstrings, layout, annotations, the words of messages,
the names and places of modules, and the version of Python that parsed it.
"""

import ast
import sys
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.metadata import packages_distributions, version
from pathlib import Path
from typing import Any, NamedTuple

from rollbench.base.errors import UserError
from rollbench.base.files import fingerprint

_OURS = ("roll", "rollbench")
#: Modules that check, carry and store values, or say where a job runs, but compute nothing.
_PLUMBING = (
    *(f"base.{name}" for name in ("device", "errors", "files", "settings", "stamped", "terminal", "wording")),
    *(f"bench.jobs.{name}" for name in ("digest", "forcing", "job")),
)
_UNSEEN_FIELDS = ("annotation", "returns", "type_comment", "kind", "ctx", "msg")
_SAYING = ("print", "warn", "warnings.warn", "log.info", "log.warning", "log.exception")
#: A loss such as torch.nn:SmoothL1Loss leads to thousands of files, which nobody edits.
_NEVER_READ = {"torch", *sys.stdlib_module_names}
_INSTALLED = ("site-packages", "dist-packages")


class Import(NamedTuple):
    #: The name that the importing module uses.
    bound: str
    #: The dotted name of what is imported: a module, or something in one.
    target: str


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


def _is_ours(name: str) -> bool:
    return name.partition(".")[0] in _OURS


def _essence(node: Any, modules: Mapping[str, str]) -> Any:
    """A syntax tree as plain lists. Empty fields are left out, since each Python adds some.

    `modules` has a stand-in for each name that is bound to one of our modules.
    """
    match node:
        case list():
            return [part for item in node if (part := _essence(item, modules)) is not None]
        case ast.ImportFrom(module=str(source), level=0) if _is_ours(source):
            return None
        case ast.Name(id=name) if name in modules:
            return modules[name]
        case ast.Constant(value=str(text)) if text.startswith("rollbench."):  # for `import_module`
            return "module"
        case ast.Expr(value=ast.Constant()):
            return None
        case ast.Expr(value=ast.Call(func=called)) if ast.unparse(called) in _SAYING:
            return None
        case ast.Raise(exc=ast.Call(func=error)):
            return ["Raise", _essence(error, modules)]
        case ast.JoinedStr(values=values):  # Python 3.12 pads these with empty strings
            pieces = [part for part in values if getattr(part, "value", None) != ""]
            return ["JoinedStr", _essence(pieces, modules)]
        case ast.Constant(value=value):
            return ascii(value)
        case ast.AST():
            fields = {name: value for name, value in ast.iter_fields(node) if name not in _UNSEEN_FIELDS}
            parts = {name: _essence(value, modules) for name, value in fields.items() if value is not None}
            return [type(node).__name__, {name: part for name, part in parts.items() if part != []}]
    return ascii(node)


@cache
def imports_of(name: str, path: Path) -> list[Import]:
    package = name.split(".") if path.name == "__init__.py" else name.split(".")[:-1]

    def found(node: ast.AST) -> Iterator[Import]:
        if isinstance(node, ast.Import):
            yield from (Import(alias.asname or alias.name, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            anchor = package[: len(package) + 1 - node.level] if node.level else []
            base = ".".join(anchor + ([node.module] if node.module else []))
            yield from (Import(alias.asname or alias.name, f"{base}.{alias.name}") for alias in node.names)
        # An import is a statement, so the expressions, which are most of a tree, need no visit.
        for block in ("body", "orelse", "handlers", "finalbody", "cases"):
            for inner in getattr(node, block, ()):
                yield from found(inner)

    return list(found(_parse(path)))


@cache
def file_digest(path: Path, name: str = "") -> str:
    """Of one file alone. Our modules stand in it by the order in which it first uses them."""
    bound = {one.bound for one in imports_of(name, path) if _is_ours(one.target) and find_module(one.target)}
    return fingerprint(_essence(_parse(path), _by_first_use(path, bound)))


def _by_first_use(path: Path, names: set[str]) -> dict[str, str]:
    nodes = ast.walk(_parse(path)) if names else ()
    used = dict.fromkeys(node.id for node in nodes if isinstance(node, ast.Name) and node.id in names)
    return {name: f"module {place}" for place, name in enumerate(used)}


def _linked_digest(name: str, used: Mapping[str, Path]) -> str:
    """Of a module, and of which code each name that it imports from us stands for."""
    path = used[name]
    ours = [one for one in imports_of(name, path) if _is_ours(one.target)]
    modules = _by_first_use(path, {one.bound for one in ours if find_module(one.target)})
    links = set()
    for bound, target in ours:
        source, _, member = (target, "", "") if find_module(target) else target.rpartition(".")
        if source in used:
            links.add((modules.get(bound, bound), member, file_digest(used[source], source)))
    return fingerprint([file_digest(path, name), sorted(links)])


def modules_used(roots: Iterable[str], folders: tuple[str, ...] = ()) -> dict[str, Path]:
    """The roots, and all that they import from their own packages and from ours.

    A user's code also brings in any helper that is not installed, as in `folders` or on PYTHONPATH.
    """
    pending = list(roots)
    packages = {*_OURS, *(name.partition(".")[0] for name in pending)}
    seen, found = {"", "rollbench", *(f"rollbench.{name}" for name in _PLUMBING)}, {}
    while pending:
        name = pending.pop()
        top = name.partition(".")[0]
        if name in seen or top in _NEVER_READ:
            continue
        seen.add(name)
        pending.append(name.rpartition(".")[0])
        path = find_module(name, folders) if top in packages or folders else None
        if path and (top in packages or set(path.parts).isdisjoint(_INSTALLED)):
            found[name] = path
            pending.extend(one.target for one in imports_of(name, path))
    return found


def defines_callable(path: Path, name: str) -> bool:
    """Whether the source alone shows that name to be a function, or a class whose instances are called."""
    match next((node for node in _parse(path).body if getattr(node, "name", None) == name), None):
        case ast.FunctionDef():
            return True
        case ast.ClassDef(body=body):
            return any(getattr(member, "name", None) in ("forward", "__call__") for member in body)
    return False


def _has_code(path: Path) -> bool:
    """Most packages' `__init__.py` has none, so the number of packages on the way changes nothing."""
    tree = _parse(path)
    return len(tree.body) > (ast.get_docstring(tree) is not None)


_distributions = cache(packages_distributions)


@cache
def installed_version(module: str, folders: tuple[str, ...]) -> str | None:
    """What stands for the code of an installed library, which is far too much to read."""
    path = find_module(package := module.partition(".")[0], folders)
    if path and set(path.parts).isdisjoint(_INSTALLED):
        return None
    return " ".join(f"{name} {version(name)}" for name in sorted(_distributions().get(package, ()))) or None


@cache
def code_digest(*roots: str, folders: tuple[str, ...] = ()) -> str:
    used = modules_used(roots, folders)
    with_code = [name for name, path in used.items() if _has_code(path)]
    # A user's modules keep their names, which their import statements hold anyway.
    return fingerprint(
        sorted(("" if _is_ours(name) else name, _linked_digest(name, used)) for name in with_code)
    )
