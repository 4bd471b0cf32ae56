"""The rules of docs/development.md on where code goes."""

import yaml

from rollbench.base.locations import ROOT
from rollbench.base.release import VERSION
from rollbench.bench.jobs import digest

PACKAGE = ROOT / "workflow/rollbench"
#: The shared floor, from the bottom up.
FLOOR = ["base", "stats", "pages", "embedding", "learners", "tables"]
WINGS = ["model", "bench"]
BENCH = [
    *("jobs", "sources", "conditions", "runs", "experiment", "planning", "launch"),
    *("metrics", "analysis", "thesis", "report"),
]


def imports():
    """Each module of the package with each name of ours that it imports, as parts below `rollbench`."""
    for path in PACKAGE.rglob("*.py"):
        if path != PACKAGE / "__init__.py":  # which exports the public names
            parts = path.relative_to(PACKAGE).with_suffix("").parts
            for _, imported in digest.imports_of(".".join(["rollbench", *parts]), path):
                if imported.startswith("rollbench."):
                    yield parts, imported.split(".")[1:]


def upward(layers, pairs):
    return [
        (name, imported)
        for name, imported in pairs
        if name[0] in layers and imported[0] in layers and layers.index(imported[0]) > layers.index(name[0])
    ]


def packages_in(folder):
    return {path.name for path in folder.iterdir() if (path / "__init__.py").exists()}


def test_no_import_runs_upward():
    layers = [*FLOOR, *WINGS, "cli"]
    assert packages_in(PACKAGE) == set(layers)
    assert upward(layers, imports()) == []


def test_neither_wing_imports_the_other():
    assert [pair for pair in imports() if {pair[0][0], pair[1][0]} == set(WINGS)] == []


def test_no_import_runs_upward_within_the_benchmark():
    assert packages_in(PACKAGE / "bench") == set(BENCH)
    within = [(name[1:], imported[1:]) for name, imported in imports() if name[0] == imported[0] == "bench"]
    assert upward(BENCH, within) == []


def test_no_module_lies_loose():
    assert [path.name for path in PACKAGE.glob("*.py")] == ["__init__.py"]


def test_the_library_does_not_import_the_benchmark():
    assert all(name.split(".")[0] == "roll" for name in digest.modules_used(["roll"]))


def test_the_citation_names_this_release():
    assert yaml.safe_load((ROOT / "CITATION.cff").read_text())["version"] == VERSION
