"""The `roll-bench` command, as a user runs it: from another folder, with the environment not activated."""

import csv
import inspect
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

import rollbench
from rollbench import cli
from rollbench.base.locations import ROOT
from rollbench.base.release import VERSION
from rollbench.bench.launch import command as packaged
from rollbench.bench.launch import progress
from rollbench.model.folder.state import State
from rollbench.tables.reading.options import TableOptions

SCRIPTS = Path(sysconfig.get_path("scripts"))
BARE = {name: value for name, value in os.environ.items() if name not in ("VIRTUAL_ENV", "PYTHONPATH")}
BARE["PATH"] = os.defpath


def execute(folder, *command, env=BARE, status=0):
    done = subprocess.run(list(map(str, command)), cwd=folder, env=env, capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def write_table(path, names=("x", "z", "y"), labels=("ok", "bad")):
    generator = np.random.default_rng(0)
    rows = [[generator.normal(2 * (i % 5 == 0)), generator.normal(), labels[i % 5 == 0]] for i in range(100)]
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([names, *rows])


@pytest.fixture(autouse=True)
def beside_a_table(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_table(tmp_path / "t.csv")


def follow(page, folder):
    """Save the page's blocks that begin with a file's name, and run its shell blocks."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs" / page).read_text(), re.DOTALL | re.MULTILINE)
    runs = []
    for language, code in blocks:
        if language == "sh":
            runs.append(execute(folder, "sh", "-ec", code, env=BARE | {"PATH": f"{SCRIPTS}:{os.defpath}"}))
        elif language == "text":
            assert code in runs[-1].stdout + runs[-1].stderr
        else:
            (folder / code.splitlines()[0].removeprefix("# ")).write_text(code)
    return runs


def test_walk_through_of_your_own_table(tmp_path):
    _, compared, _, scored = follow("your-own-table.md", tmp_path)
    folder = tmp_path / "roll-bench-results"
    assert compared.stdout.splitlines()[-1] == str(folder / "report.html")
    assert "biopsies" in (folder / "report.html").read_text()
    metrics = pq.read_table(folder / "metrics.parquet").to_pandas()
    assert metrics.groupby("loss").size().to_dict() == dict.fromkeys(
        ["blend", "boosting", "forest", "logistic"], 5
    )
    assert metrics.test_auc.min() > 0.85  # 4% of the test labels are wrong

    card = State.read(folder).study.card
    first, second = compared.stdout.strip().splitlines()[:2]
    assert card.learner in first and f"{card.expectations[0].value:.2f}" in second
    truth = load_breast_cancer(as_frame=True).frame.sample(frac=1, random_state=0).target[500:] == 0
    predictions = pd.read_csv(tmp_path / "predictions.csv")
    assert roc_auc_score(truth, predictions.score) > 0.97
    assert ((predictions.prediction == "malignant") == truth.to_numpy()).mean() > 0.9
    assert predictions.id.tolist() == list(range(500, 569))
    assert f"{predictions.score.max():.3f}" in scored.stdout
    assert rollbench.load_model(tmp_path / "from-python").labels == ("benign", "malignant")
    alarms = pd.read_csv(tmp_path / "alarms.csv").query("prediction == 'malignant'")
    assert sorted(alarms.id) == sorted(predictions.nlargest(10, "score").id)
    assert (pd.read_csv(folder / "suspects.csv").row[:20] < 20).sum() >= 13  # by chance, 1


def test_walk_through_of_your_own_loss(tmp_path):
    (versus,) = follow("your-own-loss.md", tmp_path)
    assert "hinge" in versus.stdout
    assert "hinge" in Path(versus.stdout.splitlines()[-1]).read_text()
    metrics = pq.read_table(tmp_path / "results/versus/metrics.parquet").to_pandas().query("noise == 'clean'")
    aucs = metrics.groupby("loss").test_auc.mean()
    assert aucs["hinge"] == pytest.approx(aucs["bce"], abs=0.08)
    assert aucs["hinge"] != aucs["bce"]


def test_awkward_names_stay_text_and_a_mended_loss_is_used(tmp_path, call, monkeypatch, capsys):
    here = tmp_path / 'my "$HOME" it\'s {данные}'
    here.mkdir()
    monkeypatch.chdir(here)
    file, target, feature = "=結果 $(touch x) {a}.csv", "?1+1 `id` {y} \"é'", "=<b>größe</b> $x$"
    write_table(here / file, (feature, "-z", target), ("ok", "=1+1"))
    (here / "mine.yaml").write_text(
        "loss_settings: {mine: {import: 'mine:loss', grid: {learning_rate: 0.01}}}"
    )
    command = ["compare", file, "--target", target, "--positive", "=1+1", "--ignore=-z", "--out", "out $1"]
    command += ["--configfile", "mine.yaml", "--losses", "mine"]

    (here / "mine.py").write_text("def loss(scores, labels):\n    return scores - labels\n")
    assert re.search(r"mine:loss.*\(\d\d,\)", call(*command))

    (here / "mine.py").write_text("def loss(scores, labels):\n    return ((scores - labels) ** 2).mean()\n")
    assert call(*command) == 0
    report = Path(capsys.readouterr().out.splitlines()[-1])
    assert report == here / "out $1/report.html"
    assert "<b>größe" not in report.read_text()
    assert not list(tmp_path.rglob("x"))
    assert set(pd.read_csv(report.parent / "suspects.csv").label) == {"ok", "'=1+1"}
    assert rollbench.load_model(report.parent).learner == "mine"


def test_a_reader_that_stops_early_ends_the_command_quietly(tmp_path):
    rollbench.compare("t.csv", "y", losses=["logistic"], out="out")
    command = [SCRIPTS / "roll-bench", "review", "out"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert len(pd.read_csv("out/review.csv")) == 100


def test_the_function_has_the_commands_options():
    options = set(inspect.signature(cli.compare).parameters) - {"kind"}
    assert set(inspect.signature(rollbench.compare).parameters) == options | {"kinds"}


@pytest.mark.parametrize(
    "mistake",
    [{"file": pd.DataFrame()}, {"file": [1]}, {"file": "."}, {"seeds": 0}, {"cores": 0}, {"decimal": ","}],
)
def test_the_function_refuses_bad_input(call, tmp_path, mistake):
    with pytest.raises(rollbench.UserError):
        rollbench.compare(**{"file": "t.csv", "target": "y"} | mistake)
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_the_workflow_runs_from_any_thread(tmp_path, monkeypatch):
    (page := tmp_path / "report.html").touch()
    monkeypatch.setattr(progress, "snakemake_command", lambda _: ["echo", f"{progress.PAGE}{page}"])
    with ThreadPoolExecutor() as pool:
        assert pool.submit(progress.run_workflow, [], tmp_path / "log").result() == [str(page)]


@pytest.mark.parametrize("place", ["o/suspects.csv", "o/metrics.parquet", "o/for-review/a.csv"])
def test_the_table_is_never_among_what_is_replaced(call, place):
    Path(place).parent.mkdir(parents=True)
    shutil.copy("t.csv", place)
    Path("link.csv").symlink_to(place)
    for name in (place, "link.csv"):
        assert "--out" in call("compare", name, "--target", "y", "--out", "o", "--overwrite")
    assert Path(place).read_bytes() == Path("t.csv").read_bytes()


def test_a_home_that_cannot_be_written_is_named_with_its_remedy(call, tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "t.csv"))
    assert re.search(r"t\.csv/.*XDG_CACHE_HOME", call("run"))


@pytest.mark.parametrize("name", ["statistics", "jinja2"])
def test_a_loss_under_another_modules_name_is_refused_at_once(call, name):
    Path(f"{name}.py").touch()
    Path("mine.yaml").write_text(f"losses: [mine]\nloss_settings: {{mine: {{import: '{name}:hinge'}}}}")
    assert f"{name}.py" in call("compare", "t.csv", "--target=y", "--configfile=mine.yaml", "--dry-run")


def test_a_classifier_named_as_a_loss_is_refused_by_the_dry_run(call):
    Path("mine.yaml").write_text("losses: mine\nloss_settings: {mine: {import: 'sklearn.svm:SVC'}}")
    assert "`estimator`" in call("compare", "t.csv", "--target=y", "--configfile=mine.yaml", "--dry-run")


@pytest.mark.parametrize(
    ("config", "named"), [("loses: [bce]", "'losses'"), ("seeds: many", "`seeds`"), ("device: gpu", "'gpu'")]
)
def test_a_slip_in_the_config_is_named(call, config, named):
    Path("mine.yaml").write_text(config)
    assert named in call("compare", "t.csv", "--target=y", "--configfile=mine.yaml")


def test_a_dry_run_shows_the_reading_and_writes_nothing(call, tmp_path, capsys):
    (tmp_path / "t.csv").write_text("".join(f"{n % 4}|{n},5|{'ab'[n % 3 == 0]}\n" for n in range(30)))
    options = "--no-header --separator | --decimal comma --target 3 --kind 1=category --dry-run"
    assert call("compare", "t.csv", *options.split()) == 0
    shown = capsys.readouterr().out
    assert "from 0.5 to 29.5" in shown
    assert "30 rows of 5 features" in shown
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_every_option_of_a_table_has_a_flag(call, capsys):
    assert call("compare", "--help") == 0
    flags = set(re.findall(r"^  --([\w-]+)", capsys.readouterr().out, re.MULTILINE))
    assert {name.replace("_", "-") for name in TableOptions.model_fields} - flags == {"path", "kinds"}


def test_version_report_and_progress(call, capsys, monkeypatch):
    monkeypatch.setattr("rollbench.bench.report.from_folder.rebuild", lambda folder, out: out / folder)
    monkeypatch.setattr("rollbench.bench.launch.progress.run_and_show", print)
    for arguments in ("--version", "report a --out b", "run --progress quick -c2 -- -h"):
        assert call(*arguments.split()) == 0
    assert capsys.readouterr().out == f"roll-bench {VERSION}\nb/a\n['quick', '-c2', '--', '-h']\n"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--target", "yy"], "'yy'.*'y'"),
        (["--target", "y", "--losses", "bce,focl"], "'focl'.*'focal'"),
        (["--target", "y", "--configfile", "absent.yaml"], "absent.yaml"),
        (["--target", "y", "--configfile", "t.csv"], "t.csv"),
        (["--target", "y", "--out", "t.csv"], "Cannot write to t.csv"),
        (["--target", "y", "--metric", "f1"], "'f1'"),
        (["--target", "y", "--kind", "x"], "--kind .*'x'"),
        (["--target", "y", "--kind", "x=word"], "--kind .*'word'"),
        (["--target", "y", "--date-order", "dmy"], "--date-order .*'dmy'"),
        (["--target", "y", "--time", "x", "--trusted", "x"], "'x'.*time"),
        (["--target", "z", "--target", "y"], "--target .*'z', 'y'"),
        (["--target", "y", "--group", "x", "--group", "z"], "--group .*'x', 'z'"),
    ],
)
def test_bad_input_gets_one_message_and_leaves_nothing(call, tmp_path, capsys, arguments, message):
    assert re.search(message, call("compare", "t.csv", *arguments))
    assert capsys.readouterr() == ("", "")
    assert [path.name for path in tmp_path.iterdir()] == ["t.csv"]


def test_files_of_unknown_origin_are_not_overwritten(call, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "'report.html'" in call("compare", "t.csv", "--target", "y", "--out", ".")
    assert (tmp_path / "report.html").read_text() == "mine"


def test_the_default_config_is_written_but_never_over_a_file(call, tmp_path):
    assert call("run", "--write-config", "mine.yaml") == 0
    assert (tmp_path / "mine.yaml").read_bytes() == (ROOT / "config.yaml").read_bytes()
    assert "t.csv" in call("run", "--write-config", "t.csv")
    assert (tmp_path / "t.csv").read_text().startswith("x,z,y")


PRESET, PROFILE = ROOT / "workflow/presets/large-table.yaml", ROOT / "profiles/slurm"


@pytest.mark.parametrize(
    ("given", "passed"),
    [
        ("-n quick", "--cores all -n quick"),
        ("-c2 --config a=[b] -- quick", "-c2 --config a=[b] -- quick"),
        ("-j 1 --configfile large-table t.yaml -n", f"-j 1 --configfile {PRESET} t.yaml -n"),
        ("-c1 --configfile=workflow/presets/large-table.yaml all", f"-c1 --configfile={PRESET} all"),
        ("--profile slurm default", f"--profile {PROFILE} default"),
        ("--profile=mine", "--profile=mine"),
    ],
)
def test_run_passes_its_arguments_on(call, monkeypatch, given, passed):
    monkeypatch.setattr(packaged, "find_spec", lambda _: True)
    monkeypatch.setattr(os, "execv", lambda _, command: sys.exit(command))
    Path("t.yaml").write_text("seeds: 2")
    command = call("run", *given.split())
    assert command[0] == sys.executable
    assert " ".join(command[command.index(str(ROOT / "Snakefile")) + 1 :]) == passed


def test_the_slurm_profile_names_its_missing_plugin(call, monkeypatch):
    monkeypatch.setattr(packaged, "find_spec", lambda _: None)
    assert "pip install snakemake-executor-plugin-slurm" in call("run", "--profile", "slurm")


def test_a_file_of_the_users_beats_a_preset(call, tmp_path):
    assert "'large-table'" in call("run", "--configfile", "large-tabel")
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
        work, python, "-c", "import roll, rollbench.base.locations as l; print(roll, l.ROOT)"
    ).stdout
    assert imported.count(str(packages)) == 2
    ran = execute(work, command, "run", "--cores", 2, "--config", "datasets=[haberman]")
    assert "haberman" in Path(ran.stdout.splitlines()[-1]).read_text()
    write_table(work / "loans.csv")
    compared = execute(work, command, "compare", "loans.csv", "--target", "y", "--losses", "roll-aoc,bce")
    assert "loans" in Path(compared.stdout.splitlines()[-1]).read_text()
