"""What needs a process of its own: DDP, imports, the kernel's cache and peak memory."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from library.support import assert_same, batch

import roll

WORKER = """
import datetime, sys
import torch, torch.distributed as dist
import roll

rank, folder = int(sys.argv[1]), sys.argv[2]
wait = datetime.timedelta(seconds=200)
dist.init_process_group("gloo", f"file://{folder}/store", timeout=wait, rank=rank, world_size=2)
features, labels, weight, state, cases = torch.load(f"{folder}/input.pt")
model = torch.nn.Linear(3, 1).double()
model.load_state_dict(state)
parallel = torch.nn.parallel.DistributedDataParallel(model)
results = []
for density, cut in cases:
    rows = slice(cut, None) if rank else slice(cut)
    model.zero_grad()
    loss = roll.AOCLoss(getattr(roll, density)(), gather=True)
    value = loss(parallel(features[rows]), labels[rows], weight[rows])
    value.backward()
    results.append((value.detach(), model.weight.grad.clone()))
torch.save(results, f"{folder}/{rank}.pt")
dist.destroy_process_group()
"""

FIRST_CALL = """
import json, logging.handlers, pathlib, sys

# None in a module's place makes it look uninstalled, as after `pip install ./roll-alone`.
for name in ("pandas", "pydantic", "rollbench", "scipy", "sklearn", "snakemake", "yaml"):
    sys.modules[name] = None
import torch
import roll
from roll.compiled import classes, mixture, pairs
from roll.compiled.jit import variant
from roll.compiled.kde import _stack

logging.getLogger("roll").addHandler(log := logging.handlers.BufferingHandler(100))

def run(scores, labels):
    for loss in (roll.AOCLoss(), roll.AOCLoss(roll.KDE())):
        loss(scores.requires_grad_(), labels).backward()
    # getrusage would report the parent's peak, which a new process inherits.
    status = pathlib.Path("/proc/self/status")
    return int(status.read_text().split("VmHWM:")[1].split()[0]) / 1000 if status.exists() else 0

scores, labels = torch.randn(10**6), (torch.rand(10**6) < 0.2).float()
before = run(scores[:99].clone(), labels[:99])
print(json.dumps({
    "megabytes": run(scores, labels) - before,
    "modules": [name for name, module in sys.modules.items() if module],
    "compiled": sum(len(kernel.stats.cache_misses) for kernel in (_stack, variant(pairs._sum, "f"))),
    "messages": len(log.buffer),
    "unneeded parts": sum("address" in vars(part) for part in (mixture.adapt, classes._follow_order)),
}))
"""

CACHE_PROBE = """
import contextlib, gc, io, json, sys
sys.path.insert(0, "")
from roll.compiled.probe import probe, scaled
with contextlib.redirect_stderr(io.StringIO()) as said:
    value = probe(scaled.address, 1.0)
assert gc.isenabled()
print(json.dumps([value, len(said.getvalue().splitlines()), probe.stats.cache_path]))
"""

SMALL_KERNEL = """
from numba import float64
from roll.compiled.jit import caller, entry_point, part
from roll.constants import TAIL

call = caller(float64(float64))

@part(float64(float64))
def scaled(x):
    return x * TAIL

@entry_point
def probe(address, x):
    return call(address, (x,))
"""


def output_of(script, **options):
    done = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=False, **options
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def test_two_processes_give_the_gradient_of_the_joint_batch(tmp_path):
    features, labels = batch(0, columns=3)
    # Sorted, so that the first process can hold one class only.
    labels, order = labels[:, 0].sort()
    features, weight = features[order], torch.linspace(0.5, 2, 60)
    model = torch.nn.Linear(3, 1).double()
    cases = [("PooledKDE", 50), ("PooledKDE", 0), ("KDE", 50), ("KDE", 0), ("Gaussian", 30), ("Beta", 7)]
    expected = []
    for density, _ in cases:
        value = roll.AOCLoss(getattr(roll, density)())(model(features), labels, weight)
        expected.append((value.detach(), *torch.autograd.grad(value, model.weight)))

    torch.save((features, labels, weight, model.state_dict(), cases), tmp_path / "input.pt")
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    workers = [
        subprocess.Popen([sys.executable, "-c", WORKER, rank, tmp_path], env=environment) for rank in "01"
    ]
    try:
        assert [worker.wait(300) for worker in workers] == [0, 0]
    finally:
        for worker in workers:
            worker.kill()
    for rank in "01":
        assert_same(torch.load(tmp_path / f"{rank}.pt"), expected)


def test_gathering_without_a_process_group_changes_nothing():
    assert roll.AOCLoss(gather=True)(*batch(0)) == roll.AOCLoss()(*batch(0))


@pytest.fixture(scope="module")
def first_call():
    scores, labels = batch(0)
    for loss in (roll.AOCLoss(), roll.AOCLoss(roll.KDE())):
        loss(scores.float(), labels)
    return output_of(FIRST_CALL)


def test_a_new_process_finds_the_kernel_cached_and_imports_little(first_call):
    assert first_call["compiled"] == first_call["messages"] == 0
    heavy = {"libauc", "torch._dynamo", "triton"}
    assert not heavy & set(first_call["modules"])


def test_a_loss_asks_only_for_the_parts_that_it_uses(first_call):
    assert first_call["unneeded parts"] == 0


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_million_scores_need_little_memory(first_call):
    assert 0 < first_call["megabytes"] < 200


def test_a_read_only_install_caches_in_the_users_folder_sees_edits_and_says_when_it_compiles(tmp_path):
    # The package's caching, with a small kernel in place of the real one, which takes seconds to compile.
    package = tmp_path / "roll"
    shutil.copytree(Path(roll.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))
    (package / "__init__.py").write_text("")
    (package / "compiled" / "probe.py").write_text(SMALL_KERNEL)
    # A file in the folder's place stops root as well, which permissions would not.
    (package / "compiled" / "__pycache__").touch()
    environment = {**os.environ, "HOME": str(tmp_path / "home"), "PYTHONDONTWRITEBYTECODE": "1"}
    for name in ("NUMBA_CACHE_DIR", "XDG_CACHE_HOME"):
        environment.pop(name, None)

    def probe():
        return output_of(CACHE_PROBE, cwd=tmp_path, env=environment)

    (value, lines, folder), (value_again, lines_again, _) = probe(), probe()
    assert value == value_again == roll.constants.TAIL
    assert (lines, lines_again) == (1, 0)
    assert Path(folder).is_relative_to(tmp_path / "home")
    with (package / "constants.py").open("a") as constants:
        constants.write("TAIL = 7.0\n")
    assert probe()[:2] == [7.0, 1]
