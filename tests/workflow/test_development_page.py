"""docs/development.md, followed to the letter."""

import re
import shlex
import subprocess
import sys

from projects import Project
from test_layout import BENCH, PACKAGE, packages_in

from rollbench.base.locations import ROOT

BLOCKS = re.findall(
    r"^```(\w+)\n(.*?)^```", (ROOT / "docs/development.md").read_text(), re.DOTALL | re.MULTILINE
)


def test_a_collection_a_learner_and_a_loss_are_one_file_each(tmp_path):
    project = Project(tmp_path, own_code=True)
    for language, code in BLOCKS:
        if language in ("python", "yaml"):
            (tmp_path / code.splitlines()[0].removeprefix("# ")).write_text(code)
        elif language == "sh":
            done = subprocess.run(
                [sys.executable, "-m", *shlex.split(code)], cwd=tmp_path, capture_output=True, text=True
            )
            assert done.returncode == 0, done.stderr
    aucs = project.metrics().query("noise == 'clean'").set_index(["dataset", "loss"])["test_auc"]
    assert set(aucs.index) == {
        (d, loss) for d in ("breast_cancer", "wine") for loss in ("neighbours", "savage")
    }
    assert aucs.min() > 0.95
    assert "Nearest neighbours" in (tmp_path / "results/report.html").read_text()


def test_the_house_has_every_package_and_the_benchmarks_in_the_order_of_their_imports():
    (house,) = (code for language, code in BLOCKS if language == "text")
    assert set(re.findall(r"^    (\w+)/", house, re.MULTILINE)) == packages_in(PACKAGE)
    assert re.findall(r"^        (\w+)/", house.partition("    bench/")[2], re.MULTILINE) == BENCH


def test_the_rule_graph_is_snakemakes(tmp_path):
    project = Project(
        tmp_path,
        datasets=["pima", "cifar10n", "cifar10n-cat", "sms-spam"],
        studies=["gradients"],
        benchmarks={"cifar10n": {"seeds": 1}},
        dataset_settings={"cifar10n-cat": {"backbone": "timm:resnet18"}},
    )
    printed = project.run("results/report.html", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "(\w+)"', printed))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", printed)}
    (graph,) = (code for language, code in BLOCKS if language == "mermaid")
    assert edges == set(re.findall(r"(\w+) --> (\w+)", graph))
