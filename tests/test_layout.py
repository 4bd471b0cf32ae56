"""The rules of docs/development.md on where code goes."""

from collections import Counter

import yaml

from rollbench import digest
from rollbench.locations import ROOT
from rollbench.release import VERSION

PACKAGE = ROOT / "workflow/rollbench"
#: From the bottom up. The modules beside these packages lie below them all.
LAYERS = [
    "tables",
    "sources",
    "conditions",
    "learners",
    "store",
    "experiment",
    "analysis",
    "model",
    "reporting",
    "cli",
]


def height(module):
    package = [*module.split("."), ""][1]
    return LAYERS.index(package) if package in LAYERS else -1


def test_no_import_runs_upward():
    assert {path.name for path in PACKAGE.iterdir() if (path / "__init__.py").exists()} == set(LAYERS)
    upward = [
        (name, imported)
        for path in PACKAGE.rglob("*.py")
        if path != PACKAGE / "__init__.py"  # which exports the public names
        for name in [".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts)]
        for imported in digest._imported_by(name, path)
        if imported.startswith("rollbench.") and height(imported) > height(name)
    ]
    assert upward == []


def test_no_two_modules_share_a_name():
    names = Counter(path.name for path in PACKAGE.rglob("[!_]*.py"))
    assert [name for name, count in names.items() if count > 1] == []


def test_the_library_does_not_import_the_benchmark():
    assert all(name.split(".")[0] == "roll" for name in digest.modules_used(["roll"]))


def test_the_citation_names_this_release():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == VERSION
