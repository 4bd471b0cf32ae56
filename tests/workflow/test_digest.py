"""The code digest covers what a job really imports, and nothing that cannot change a number."""

import pickle
import shutil
import subprocess
import sys

import pytest
from in_process import forget_code
from small_runs import pictures, problem, runs_of, training_of

from rollbench.bench.jobs import digest
from rollbench.learners.data import Run
from rollbench.learners.loading import modules_of
from rollbench.learners.switches import Resources

TRAIN_AND_LIST = """
import pickle, sys
from rollbench.learners.loading import build_learner

training, resources, data, runs = pickle.load(sys.stdin.buffer)
assert list(build_learner(training, resources).fit(data, runs))
print(*(name for name in sys.modules if name.partition(".")[0] in ("roll", "rollbench")))
"""

#: Whatever the parsers of 3.11 and 3.12 are known to treat differently.
SAMPLE = """
class Scaled:
    def apply(self, value: float, *, width=8) -> str:
        return f"{value:>{width}.2f} {'a' if value else 'b'!r:{width}}" "é" f"{width=}"
"""


def digest_of(tmp_path, source):
    (path := tmp_path / f"source{len(list(tmp_path.iterdir()))}.py").write_text(source, encoding="utf-8")
    return digest.file_digest(path)


@pytest.mark.parametrize(
    ("dataset", "loss"), [("haberman", "roll-aoc"), ("haberman", "forest"), ("cifar10n", "bce")]
)
def test_the_digest_covers_what_a_learner_imports(dataset, loss):
    data = pictures() if dataset == "cifar10n" else problem()
    training = training_of(loss, dataset=dataset, **({"epochs": 1} if dataset == "cifar10n" else {}))
    runs = [Run(run.seed, run.parts, run.labels) for run in runs_of(data, seeds=[0])]
    given = pickle.dumps([training, Resources(device="cpu"), data.arrays, runs[:1]])
    imported = subprocess.check_output([sys.executable, "-c", TRAIN_AND_LIST], input=given).decode().split()
    covered = {
        *digest.modules_used(modules_of(training)),
        *(f"rollbench.{name}" for name in digest._PLUMBING),
    }
    assert set(imported) - covered == {"rollbench", "rollbench.learners.loading"}


def test_every_form_of_import_is_followed(tmp_path):
    sources = {
        "top.py": "import pack.one\nimport numpy\ndef f():\n    from lazy import name",
        "lazy.py": "",
        "unused.py": "",
        "pack/__init__.py": "from . import two",
        "pack/one.py": "from .three import *",
        "pack/two.py": "",
        "pack/three.py": "",
    }
    (tmp_path / "pack").mkdir()
    for name, source in sources.items():
        (tmp_path / name).write_text(source)
    used = digest.modules_used(["top"], (str(tmp_path),))
    assert set(used) == {"top", "lazy", "pack", "pack.one", "pack.two", "pack.three"}


def test_a_helper_on_pythonpath_counts(tmp_path, monkeypatch):
    (tmp_path / "elsewhere").mkdir()
    monkeypatch.syspath_prepend(tmp_path / "elsewhere")
    (tmp_path / "mine.py").write_text("import far_helper, numpy, json")
    digests = set()
    for power in (2, 4):
        (tmp_path / "elsewhere/far_helper.py").write_text(f"POWER = {power}")
        forget_code()
        digests.add(digest.code_digest("mine", folders=(str(tmp_path),)))
    assert len(digests) == 2
    assert set(digest.modules_used(["mine"], (str(tmp_path),))) == {"mine", "far_helper"}


@pytest.mark.parametrize(
    ("before", "after", "is_same"),
    [
        ("def f():\n    'Old.'\n    return 1", "def f():  # why\n    'New.'\n    return (1)", True),
        ("raise UserError('Too few.')", "raise UserError(f'Only {n} rows.')", True),
        ("log.info('Saved')", "log.info('Saved %d', n)", True),
        ("def f(x): return x", "def f(x: int) -> int: return x", True),
        ("raise KeyError('a')", "raise StopIteration('a')", False),
        ("x = einsum('i j -> i', a)", "x = einsum('i j -> j', a)", False),
        ("x = 1", "x = 1.0", False),
        ("x = a[0:]", "x = a[:0]", False),
        ("f(a=None)", "f(a=0)", False),
        ("x = {**a, b: c}", "x = {b: a, **c}", False),
        ("def f(*, a, b=1): ...", "def f(*, a=1, b): ...", False),
    ],
)
def test_only_what_can_change_a_number_changes_the_digest(tmp_path, before, after, is_same):
    assert (digest_of(tmp_path, before) == digest_of(tmp_path, after)) == is_same


def test_the_digest_is_the_same_on_every_python(tmp_path):
    """The value is pinned, so any Python that runs the tests is held to it."""
    assert digest_of(tmp_path, SAMPLE) == "182269a8037e"


@pytest.mark.parametrize("name", ["python3.12", "python3.13"])
def test_another_python_gives_our_code_the_same_digest(name):
    if not shutil.which(name) or subprocess.run([name, "-V"], capture_output=True, check=False).returncode:
        pytest.skip(f"needs {name}")
    roots = ("rollbench.bench.runs.train", "rollbench.bench.sources.embedding.images", "roll")
    folders = [str(digest.find_module(package).parents[1]) for package in ("roll", "rollbench")]
    script = f"import sys; sys.path[:0] = {folders}; import rollbench.bench.jobs.digest as d"
    script += f"; print(d.code_digest(*{roots}))"
    forget_code()
    assert subprocess.check_output([name, "-c", script], text=True).strip() == digest.code_digest(*roots)


def test_a_loss_of_torchs_own_is_not_followed_through_all_of_torch():
    assert digest.modules_used(["torch.nn"]) == {}
