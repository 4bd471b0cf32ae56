"""The `roll-bench` command, as a user runs it: from another folder, with the environment not activated."""

import csv
import errno
import importlib
import inspect
import json
import os
import re
import shutil
import signal
import subprocess
import sys
import sysconfig
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from filelock import FileLock
from in_process import train_here
from own_tables import loans, make_backbone, make_photos
from sklearn.datasets import load_breast_cancer
from sklearn.metrics import roc_auc_score

import rollbench
from rollbench import cli
from rollbench.base.errors import UserError
from rollbench.base.locations import ROOT
from rollbench.base.release import VERSION
from rollbench.bench.about import About
from rollbench.bench.analysis.model_card import ModelCard
from rollbench.bench.experiment.catalogue import check_equal_budgets
from rollbench.bench.launch import command as packaged
from rollbench.bench.launch import progress
from rollbench.bench.prepared import Prepared
from rollbench.learners.loading import build_learner
from rollbench.learners.switches import Resources
from rollbench.model import results_folder, study, winner, workflow_run
from rollbench.model.fitting import own_losses
from rollbench.model.predicting.packing import UnsavableError
from rollbench.tables.reading.options import TableOptions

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
            assert code in runs[-1].stdout + runs[-1].stderr
        else:
            (folder / code.splitlines()[0].removeprefix("# ")).write_text(code)
    return runs


def test_walk_through_of_your_own_table(tmp_path):
    _, compared, _, scored = follow("your-own-table.md", tmp_path)
    folder = tmp_path / "roll-bench-results"
    assert compared.stdout.splitlines()[-1] == str(folder / "report.html")
    assert "biopsies" in (folder / "report.html").read_text()
    summary = " ".join(compared.stdout.split())
    assert re.search(r"0\.9\d+\*? \[", summary)
    assert "How sure: Not sure" in summary or "too few" in summary
    assert "test labels are your own" in summary
    metrics = pq.read_table(folder / "metrics.parquet").to_pandas()
    assert metrics.groupby("loss").size().to_dict() == dict.fromkeys(
        ["blend", "boosting", "forest", "logistic"], 5
    )
    assert metrics.query("noise == 'clean'").test_auc.min() > 0.85  # 4% of the test labels are wrong

    card = ModelCard.read(folder / "results")
    assert f"Train with {card.learner} " in summary
    assert summary.startswith(f"Model: {card.learner},")
    assert f"{card.estimate.value:.2f}" in compared.stdout.strip().splitlines()[1]
    assert card.sentences()[0] in (folder / "report.html").read_text()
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
    (error,) = re.findall("Error.*", failed)
    assert re.search(r"mine:loss.*\(50,\)", error)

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
    assert set(pd.read_csv(report.parent / "suspects.csv").label) == {"ok", "'=1+1"}


def test_killing_compare_ends_its_jobs(tmp_path):
    write_table(tmp_path / "t.csv")
    (tmp_path / "mine.yaml").write_text("loss_settings: {mine: {import: 'mine:loss'}}")
    # The job holds a lock for as long as it lives.
    (tmp_path / "mine.py").write_text(
        "import pathlib, time, filelock\n"
        "def loss(scores, labels):\n"
        "    with filelock.FileLock('job.lock'):\n"
        "        pathlib.Path('started').touch()\n"
        "        time.sleep(120)\n"
    )
    command = "compare t.csv --target y --configfile mine.yaml --losses mine --seeds 1 --out out"
    with subprocess.Popen([SCRIPTS / "roll-bench", *command.split()], cwd=tmp_path, env=BARE) as process:
        while not (tmp_path / "out/started").exists():
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(signal.SIGKILL)
    FileLock(tmp_path / "out/job.lock").acquire(timeout=30).lock.release()


@pytest.fixture
def compare_here(call, monkeypatch, tmp_path):
    """`compare` on the loans, with the workflow's jobs run in this process and no figures."""

    def compare(table, *options):
        table.drop(columns="truth").to_csv("loans.csv", index=False)
        assert call("compare", "loans.csv", "--target=status", "--out=out", *options) == 0
        metrics = pd.read_parquet("out/metrics.parquet").query("noise == 'clean'")
        return ModelCard.read(tmp_path / "out/results"), metrics

    monkeypatch.setattr(workflow_run, "train_and_report", train_here)
    return compare


def test_trusted_labels_correct_their_rows_and_are_no_feature(compare_here, call):
    table = loans(600, flipped=0.4)
    table["checked"] = table.truth.where(table.status != table.truth)
    card, metrics = compare_here(table, "--trusted=checked", "--losses=logistic", "--seeds=3")
    assert card.estimate.value == pytest.approx(metrics.test_auc.mean())
    assert card.estimate.value > 0.85  # against the labels as given, the best is about 0.73
    assert card.trusted
    loans(20, seed=1).to_csv("new.csv", index=False)
    assert call("predict", "out", "new.csv", "--out", "scores.csv") == 0
    assert len(pd.read_csv("scores.csv")) == 20


def test_a_pattern_that_turns_over_time_is_not_reported_as_a_good_model(compare_here):
    table = loans(600).sort_values("opened").drop(columns="income")
    table["debt"] *= np.where(np.arange(600) < 300, 1, -1)
    card, _ = compare_here(table, "--time=opened", "--losses=logistic", "--seeds=3")
    assert card.estimate.value < 0.4


def test_the_metric_ranks_and_a_second_comparison_counts_only_its_own_seeds(compare_here):
    compare_here(loans(), "--losses=logistic", "--seeds=4")
    card, metrics = compare_here(loans(), "--losses=logistic", "--seeds=2", "--metric=Average_Precision")
    assert len(metrics) == 2
    assert card.estimate.value == pytest.approx(metrics.average_precision.mean())
    assert card.estimate.metric == "average_precision"


def test_the_next_learner_stands_in_for_one_that_cannot_be_saved(compare_here, monkeypatch):
    tried, refit = [], winner.refit

    def refuse_the_first(name, *others):
        tried.append(name)
        if len(tried) == 1:
            raise UnsavableError("it diverged")
        return refit(name, *others)

    monkeypatch.setattr(winner, "refit", refuse_the_first)
    card, _ = compare_here(loans(100), "--losses=logistic,boosting", "--seeds=2")
    assert card.learner == tried[1]
    assert tried[0] in card.substitution


def test_the_function_gives_what_the_command_saves(compare_here, tmp_path, capsys):
    table = loans(200).assign(status=lambda rows: (rows.status == "bad").astype(int))
    table.to_csv("loans.csv", index=False)
    found = rollbench.compare("loans.csv", "status", positive=1, ignore="truth", losses=["logistic"], seeds=2)
    assert capsys.readouterr().out == ""
    assert (found.learner, found.folder) == ("logistic", tmp_path / "roll-bench-results")
    assert found.report == found.folder / "report.html"
    assert found.summary == (found.folder / "summary.txt").read_text()
    predicted = found.model.predict(table)
    pd.testing.assert_frame_equal(predicted, rollbench.load_model(found.folder).predict(table))
    assert (predicted.prediction == table.status).mean() > 0.85


def test_ids_reach_the_suspects_and_the_predictions_and_the_folder_leads_back_to_the_rows(compare_here, call):
    table = loans(100).assign(score=[f"{row:04}" for row in range(100)])
    table.loc[3, "status"] = None
    compare_here(table, "--id=score", "--losses=logistic", "--seeds=2")
    suspects = pd.read_csv("out/suspects.csv", dtype={"score": str})
    assert suspects.score.tolist() == table.score[suspects.row].tolist()
    for _ in range(2):  # the second time, over the first's predictions
        assert call("predict", "out", "loans.csv", "--out=scores.csv") == 0
    assert pd.read_csv("scores.csv", dtype=str).your_score.tolist() == table.score.tolist()
    assert rollbench.load_model("out").predict(table).your_score.tolist() == table.score.tolist()

    drawn = rollbench.review("out", 5).rows
    assert drawn.score.tolist() == table.score[drawn.row].tolist()


def test_a_folder_of_images_is_compared_and_another_is_scored(compare_here, call, tmp_path):
    backbone = make_backbone(tmp_path / "backbone")
    for folder, seed in (("photos", 0), ("new", 1)):
        make_photos(tmp_path / folder, 40, seed)
    assert (
        call("compare", "photos", f"--embed={backbone}", "--losses=logistic", "--seeds=2", "--out=out") == 0
    )
    assert call("predict", "out", "new", "--out=scores.csv") == 0
    scores = pd.read_csv("scores.csv")
    assert roc_auc_score(scores.image.str.startswith("red/"), scores.score) > 0.95
    assert pd.read_csv("out/suspects.csv").image.map(lambda name: Path("photos", name).is_file()).all()
    drawn = rollbench.review("out", 10)
    assert not drawn.rows.image.str.contains("red/").any()
    assert drawn.page.read_text().count("data:image/jpeg") == 10


def test_the_function_has_the_commands_options():
    options = set(inspect.signature(cli.compare).parameters) - {"kind"}
    assert set(inspect.signature(rollbench.compare).parameters) == options | {"kinds"}


@pytest.mark.parametrize(
    "mistake", [{"file": pd.DataFrame()}, {"file": "."}, {"seeds": 0}, {"cores": 0}, {"decimal": ","}]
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


@pytest.mark.parametrize("place", ["o/suspects.csv", "o/metrics.parquet", "o/results/tables/a.csv"])
def test_the_table_is_never_among_what_is_replaced(call, place):
    Path(place).parent.mkdir(parents=True)
    shutil.copy("t.csv", place)
    Path("link.csv").symlink_to(place)
    for name in (place, "link.csv"):
        assert "--out" in call("compare", name, "--target", "y", "--out", "o", "--overwrite")
    assert Path(place).read_bytes() == Path("t.csv").read_bytes()


@pytest.mark.parametrize("where", ["here", "in a job"])
def test_a_full_disk_is_named(call, monkeypatch, where):
    full = OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def command(arguments):
        if where == "here":
            raise full
        return ["sh", "-c", 'echo "$0"; exit 1', str(full)]

    monkeypatch.setattr(progress, "snakemake_command", command)
    assert call("compare", "t.csv", "--target=y", "--out=o") == f"Error: Cannot write to o: {full.strerror}."


def test_a_home_that_cannot_be_written_is_named_with_its_remedy(call, tmp_path, monkeypatch):
    monkeypatch.delenv("XDG_CACHE_HOME", raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "t.csv"))
    for command in (["compare", "t.csv", "--target=y"], ["run"]):
        assert re.search(r"t\.csv/.*XDG_CACHE_HOME", call(*command))


@pytest.mark.parametrize("name", ["statistics", "jinja2"])
def test_a_loss_under_another_modules_name_is_refused_at_once(call, name):
    Path(f"{name}.py").touch()
    Path("mine.yaml").write_text(f"losses: [mine]\nloss_settings: {{mine: {{import: '{name}:hinge'}}}}")
    assert f"{name}.py" in call("compare", "t.csv", "--target=y", "--configfile=mine.yaml", "--dry-run")


def test_the_refit_gets_a_loss_as_it_is_now(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "edited.py").write_text("loss = 1")
    held = importlib.import_module("edited")
    (tmp_path / "edited.py").write_text("loss = 'two'")
    settings = {
        "losses": ["a"],
        "loss_settings": {"a": {"import": "edited:loss"}},
        "loss_path": str(tmp_path),
    }
    with own_losses.imported_afresh(study.catalogue_of(settings)):
        assert importlib.import_module("edited").loss == "two"
    assert sys.modules.pop("edited") is held


def test_a_dry_run_shows_the_reading_and_writes_nothing(call, tmp_path, capsys):
    (tmp_path / "t.csv").write_text("".join(f"{n % 4}|{n},5|{'ab'[n % 3 == 0]}\n" for n in range(30)))
    options = "--no-header --separator | --decimal comma --target 3 --kind 1=category --dry-run"
    assert call("compare", "t.csv", *options.split()) == 0
    shown = capsys.readouterr().out
    assert "from 0.5 to 29.5" in shown
    assert "For 30 rows of 5 features, the study is: 4 learners" in shown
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


def test_a_folder_holds_results_from_one_table_only(tmp_path):
    def claim(value, overwrite=False):
        prepared = Prepared(np.full((2, 1), value), np.array([0, 1]), about=About(title="first.csv"))
        with results_folder.claimed(tmp_path, prepared, overwrite):
            return (tmp_path / "report.html").exists()

    (tmp_path / "notes.txt").write_text("mine")
    claim(1)
    (tmp_path / "report.html").write_text("the first")
    assert claim(1)
    with pytest.raises(UserError, match=r"first\.csv.*--overwrite"):
        claim(2)
    with (
        FileLock(tmp_path / ".compare.lock"),
        pytest.raises(UserError, match="running"),
    ):
        claim(2, overwrite=True)
    assert (tmp_path / "report.html").read_text() == "the first"
    (tmp_path / "model").mkdir()
    for name in (of_the_model := ("model/model.json", "suspects.csv", "results/model-card.json")):
        (tmp_path / name).touch()
    assert not claim(2, overwrite=True)
    assert not any((tmp_path / name).exists() for name in of_the_model)
    assert (tmp_path / "notes.txt").read_text() == "mine"


def test_a_folder_of_the_first_release_is_recognised(compare_here, tmp_path):
    # As that release wrote it for this table.
    checksum = "83d6b58066e236161668e53ed8449140377154ab6c63817eac34264b6f1ea2f3"
    (tmp_path / "out/results").mkdir(parents=True)
    (tmp_path / "out/report.html").touch()
    source = {"format_version": 1, "title": "loans.csv", "checksum": checksum}
    (tmp_path / "out/results/source.json").write_text(json.dumps(source))
    card, _ = compare_here(loans(100), "--losses=logistic", "--seeds=2")
    assert card.rows == 100


def test_files_of_unknown_origin_are_not_overwritten(call, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "'report.html'" in call("compare", "t.csv", "--target", "y", "--out", ".")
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
    found, settings = study.only_table(TableOptions(path=file, target="y"), {})
    assert found == name
    assert study.catalogue_of(settings).datasets[name].benchmark == "table"


@pytest.mark.parametrize(
    ("rows", "features", "expected"),
    [
        (500, 50, "10 seeds, protocol controlled"),
        (10_000, 20, "5 seeds, protocol controlled"),
        (500, 2_000, "5 seeds, protocol controlled"),
        (20_000, 2_500, "3 seeds, protocol controlled-wide"),
        (200_000, 50, "3 seeds, protocol controlled-short"),
    ],
)
def test_the_study_shrinks_with_the_table(rows, features, expected):
    preset = study.preset_for(rows, features)
    full = study.catalogue_of(study.with_presets(preset, study.chosen_settings(None, ["all"], None))).config
    assert study.describe(full) == f"13 learners, {expected}, stress test: swap 20%."
    usual = study.catalogue_of(study.with_presets(preset, {})).config
    assert (len(usual.losses), usual.seeds, usual.protocols) == (4, min(full.seeds, 5), full.protocols)
    assert not any(usual.noise.values())


def test_a_larger_tables_blend_has_the_trees_that_it_is_compared_with():
    catalogue = study.catalogue_of(study.with_presets("large-table", {}))
    check_equal_budgets(catalogue, "controlled-short", "pima", catalogue.config.losses)
    forest, boosting, blend = (
        build_learner(catalogue.training("controlled-short", "pima", name), Resources())
        for name in ("forest", "boosting", "blend")
    )
    assert [params.trees for params in forest.settings] == [50] * 3
    assert blend.classical["forest"].settings == forest.settings
    assert blend.classical["boosting"].settings == boosting.settings


def test_the_users_noise_takes_the_place_of_the_stress_test():
    settings = study.with_presets("large-table", {"noise": {"symmetric": [0.1]}})
    assert study.describe(study.catalogue_of(settings).config).endswith("stress test: symmetric 10%.")


def test_a_smaller_study_is_announced_and_options_beat_it(call, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(study, "preset_for", lambda *_: "wide-table")
    monkeypatch.setattr("rollbench.model.workflow_run.run_workflow", lambda *_: sys.exit(3))
    assert call("compare", "t.csv", "--target", "y", "--seeds", "4") == 3
    assert "made smaller: 4 learners, 4 seeds, protocol controlled-wide" in capsys.readouterr().err
    config = json.loads((tmp_path / "roll-bench-results/compare.json").read_text())
    assert (config["seeds"], config["protocols"]) == (4, ["controlled-wide"])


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
