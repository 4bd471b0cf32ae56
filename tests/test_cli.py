"""The `roll-bench` command, as a user runs it: from another folder, with the environment not activated."""

import csv
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
import pytest
from filelock import FileLock

from rollbench import cli
from rollbench.cli import packaged, results_folder, study
from rollbench.prepared import Prepared
from rollbench.errors import UserError
from rollbench.locations import ROOT

SCRIPTS = Path(sysconfig.get_path("scripts"))
BARE = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "PYTHONPATH")}
BARE["PATH"] = os.defpath
BRIEF = "protocol_settings: {controlled: {epochs: 20}}\nnoise: {symmetric: [0.2], asymmetric: []}\n"


def execute(folder, *command, env=BARE, status=0):
    done = subprocess.run(list(map(str, command)), cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def write_table(path, names=("x", "z", "y"), labels=("ok", "bad")):
    generator = np.random.default_rng(0)
    rows = [[generator.normal(2 * (i % 5 == 0)), generator.normal(), labels[i % 5 == 0]] for i in range(100)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([names, *rows])


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Call the command in this process, for what it does before Snakemake starts."""
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "t.csv")

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["roll-bench", *arguments])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code

    return call


def follow(page, folder):
    """Save the page's blocks that begin with a file's name, and run its shell blocks."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    runs = []
    for language, code in blocks:
        if language == "sh":
            runs.append(execute(folder, "sh", "-ec", code, env=BARE | {"PATH": f"{SCRIPTS}:{os.defpath}"}))
        elif language == "text":
            assert code in runs[-1].stderr
        else:
            (folder / code.splitlines()[0].removeprefix("# ")).write_text(code)
    return runs


def test_walk_through_of_your_own_table(tmp_path):
    compared, studied = follow("your-own-table.md", tmp_path)
    folder = tmp_path / "roll-bench-results"
    assert compared.stdout.splitlines()[-1] == str(folder / "report.html")
    assert "biopsies" in (folder / "report.html").read_text()
    summary = " ".join(compared.stdout.split())
    assert re.search(r"0\.9\d+ \[", summary)
    assert "cannot be told apart" in summary
    assert "test labels are your own" in summary
    metrics = pq.read_table(folder / "metrics.parquet").to_pandas()
    assert metrics.groupby("loss").size().to_dict() == {"bce": 15, "roll-aoc": 15}
    assert metrics.query("noise == 'clean'").test_auc.min() > 0.95

    assert studied.stdout.splitlines()[-1] == str(tmp_path / "results/report.html")
    assert set(pq.read_table(tmp_path / "results/metrics.parquet")["dataset"].to_pylist()) == {
        "haberman",
        "biopsies",
    }


def test_walk_through_of_your_own_loss(tmp_path):
    (run,) = follow("your-own-loss.md", tmp_path)
    assert "hinge" in Path(run.stdout.splitlines()[-1]).read_text()
    metrics = pq.read_table(tmp_path / "results/metrics.parquet").to_pandas().query("noise == 'clean'")
    aucs = metrics.groupby("loss").test_auc.mean()
    assert aucs["hinge"] == pytest.approx(aucs["bce"], abs=0.08)
    assert aucs["hinge"] != aucs["bce"]


def test_awkward_names_stay_text_and_a_failed_comparison_resumes(tmp_path):
    here = tmp_path / 'my "$HOME" it\'s {данные}'
    here.mkdir()
    file, target, feature = "=結果 $(touch x) {a}.csv", "?1+1 `id` {y} \"é'", "=<b>größe</b> $x$"
    write_table(here / file, (feature, "-z", target), ("ok", "=1+1"))
    (here / "mine.yaml").write_text(BRIEF + "loss_settings: {mine: {import: 'mine:loss'}}")
    (here / "out $1").mkdir()
    command = [
        SCRIPTS / "roll-bench",
        "compare",
        file,
        "--target",
        target,
        "--positive",
        "=1+1",
        "--ignore=-z",
    ]
    command += [
        "--out",
        "out $1",
        "--configfile",
        "mine.yaml",
        "--losses",
        "mine",
        "--seeds",
        2,
        "--cores",
        2,
    ]

    (here / "mine.py").write_text("def loss(scores, labels):\n    return scores - labels\n")
    failed = execute(here, *command, status=1).stderr
    assert re.findall("Error.*", failed) == [
        "Error: The loss mine:loss must return a tensor of one number, not shape (50,)."
    ]

    (here / "mine.py").write_text("def loss(scores, labels):\n    return ((scores - labels) ** 2).mean()\n")
    report = Path(execute(here, *command).stdout.splitlines()[-1])
    assert report == here / "out $1/report.html"
    assert "Splitting" not in (report.parent / "compare.log").read_text()
    assert "<b>größe" not in report.read_text()
    assert not list(tmp_path.rglob("x"))
    with (report.parent / "results/tables/degradation.csv").open() as exported:
        cells = [cell for row in csv.reader(exported) for cell in row]
    assert "mine" in cells
    assert not any(cell.startswith("=") for cell in cells)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "yy"], "no column 'yy'. The nearest valid name is 'y'"),
        (["--target", "y", "--losses", "bce,focl"], "Unknown loss 'focl'. The nearest valid name is 'focal'"),
        (["--target", "y", "--configfile", "absent.yaml"], "no config file absent.yaml"),
        (["--target", "y", "--configfile", "t.csv"], "t.csv must hold keys and values"),
        (["--target", "y", "--out", "t.csv"], "Cannot write to t.csv"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(call, tmp_path, capsys, arguments, message):
    assert message in call("compare", "t.csv", *arguments)
    assert capsys.readouterr() == ("", "")
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_a_folder_holds_results_from_one_table_only(tmp_path):
    def claim(value, overwrite=False):
        prepared = Prepared(np.full((2, 1), value), np.array([0, 1]), about={"title": "first.csv"})
        with results_folder.claimed(tmp_path, prepared, overwrite):
            return (tmp_path / "report.html").exists()

    (tmp_path / "notes.txt").write_text("mine")
    claim(1)
    (tmp_path / "report.html").write_text("the first")
    assert claim(1)
    with pytest.raises(UserError, match=r"holds results from other data: first\.csv"):
        claim(2)
    with (
        FileLock(tmp_path / ".compare.lock"),
        pytest.raises(UserError, match="Another comparison is running"),
    ):
        claim(2, overwrite=True)
    assert (tmp_path / "report.html").read_text() == "the first"
    assert not claim(2, overwrite=True)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_files_of_unknown_origin_are_not_overwritten(call, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "already holds 'report.html'" in call("compare", "t.csv", "--target", "y", "--out", ".")
    assert (tmp_path / "report.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("file", "name"),
    [
        ("Prêts 2024.v2.csv", "Prets-2024-v2"),
        ("結果.csv", "table"),
        ("pima.dat", "pima-table"),
        ("_-=a.csv", "a"),
    ],
)
def test_a_table_gets_a_valid_name_of_its_own(file, name):
    found, settings = study.only_table({"path": file, "target": "y"}, {})
    assert found == name
    assert study.catalogue_of(settings).datasets[name]["benchmark"] == "table"


@pytest.mark.parametrize(
    ("rows", "features", "expected"),
    [
        (500, 50, "10 seeds, protocol controlled, injected noise: symmetric 5%, 10%, 20%; asymmetric 20%."),
        (10_000, 20, "5 seeds, protocol controlled, injected noise: symmetric 20%."),
        (500, 2_000, "5 seeds, protocol controlled, injected noise: symmetric 20%."),
        (20_000, 2_500, "3 seeds, protocol controlled-wide, injected noise: symmetric 20%."),
        (200_000, 50, "3 seeds, protocol controlled-short, injected noise: symmetric 20%."),
    ],
)
def test_the_study_shrinks_with_the_table(rows, features, expected):
    name, settings = study.only_table({"path": "t.csv", "target": "y"}, {})
    preset = study.preset_for(name, settings, rows, features)
    assert study.describe(study.catalogue_of(preset).config) == f"9 losses, {expected}"


def test_a_smaller_study_is_announced_and_options_beat_it(call, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(study, "_BUDGET", 0)
    monkeypatch.setattr("rollbench.cli.comparison._run_workflow", lambda *_: sys.exit(3))
    assert call("compare", "t.csv", "--target", "y", "--seeds", "4") == 3
    assert "made smaller: 9 losses, 4 seeds, protocol controlled-wide" in capsys.readouterr().err
    config = json.loads((tmp_path / "roll-bench-results/compare.json").read_text())
    assert (config["seeds"], config["protocols"]) == (4, ["controlled-wide"])


def test_the_default_config_is_written_but_never_over_a_file(call, tmp_path):
    assert call("run", "--write-config", "mine.yaml") == 0
    assert (tmp_path / "mine.yaml").read_bytes() == (ROOT / "config.yaml").read_bytes()
    assert "t.csv exists already" in call("run", "--write-config", "t.csv")
    assert (tmp_path / "t.csv").read_text().startswith("x,z,y")


PRESET, PROFILE = ROOT / "workflow/presets/large-table.yaml", ROOT / "profiles/slurm"


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("-n quick", "--cores all -n quick"),
        ("-c2 --config a=[b] -- quick", "-c2 --config a=[b] -- quick"),
        ("-j 1 --configfile large-table t.csv -n", f"-j 1 --configfile {PRESET} t.csv -n"),
        ("-c1 --configfile=workflow/presets/large-table.yaml all", f"-c1 --configfile={PRESET} all"),
        ("--profile slurm default", f"--profile {PROFILE} default"),
        ("--profile=mine", "--profile=mine"),
    ],
)
def test_run_passes_its_arguments_on(call, monkeypatch, given, passed):
    monkeypatch.setattr(packaged, "find_spec", lambda _: True)
    monkeypatch.setattr(os, "execv", lambda _, command: sys.exit(command))
    command = call("run", *given.split())
    assert command[0] == sys.executable
    assert " ".join(command[command.index(str(ROOT / "Snakefile")) + 1 :]) == passed


def test_the_slurm_profile_names_its_missing_plugin(call, monkeypatch):
    monkeypatch.setattr(packaged, "find_spec", lambda _: None)
    assert "pip install snakemake-executor-plugin-slurm" in call("run", "--profile", "slurm")


def test_a_file_of_the_users_beats_a_preset(call, tmp_path):
    assert "nearest valid name is 'large-table'" in call("run", "--configfile", "large-tabel")
    (tmp_path / "large-table.yaml").touch()
    assert packaged.find_config("large-table.yaml") == Path("large-table.yaml")


@pytest.mark.on_request
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_installed_copy_works_outside_the_checkout(tmp_path, source):
    """Installs the last commit. The build needs a package index; dependencies are borrowed."""
    execute(tmp_path, shutil.which("git"), "clone", ROOT, "clone")
    requirement = f"git+{(tmp_path / 'clone').as_uri()}"
    if source == "wheel":
        execute(tmp_path, sys.executable, "-m", "pip", "wheel", "--no-deps", "./clone", env=os.environ)
        (requirement,) = tmp_path.glob("*.whl")
    execute(tmp_path, sys.executable, "-m", "venv", "--without-pip", "my env")
    python, command = (tmp_path / "my env/bin" / name for name in ("python", "roll-bench"))
    pip = [sys.executable, "-m", "pip", "--python", python]
    execute(tmp_path, *pip, "install", "--no-deps", requirement, env=os.environ)
    shutil.rmtree(tmp_path / "clone")
    # A plain path adds the packages, but not the .pth file that leads to the checkout.
    (packages,) = tmp_path.glob("my env/lib/python*/site-packages")
    (packages / "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    (work := tmp_path / "work").mkdir()
    imported = execute(
        work, python, "-c", "import roll, rollbench.locations as l; print(roll, l.ROOT)"
    ).stdout
    assert imported.count(str(packages)) == 2
    ran = execute(work, command, "run", "--cores", 2, "--config", "datasets=[haberman]")
    assert "haberman" in Path(ran.stdout.splitlines()[-1]).read_text()
    write_table(work / "loans.csv")
    compared = execute(work, command, "compare", "loans.csv", "--target", "y", "--losses", "roll-aoc,bce")
    assert "loans" in Path(compared.stdout.splitlines()[-1]).read_text()
