"""The training job: one loss on one data set under one protocol, for a block of runs."""

import gc
import importlib
import platform
import sys
from importlib.metadata import version
from pathlib import Path

import torch

from rollbench.prepared import Prepared
from rollbench.files import fingerprint
from rollbench.job import Job
from rollbench.learners.neural.checkpoint import Checkpoint
from rollbench.device import claim_device, describe
from rollbench.store.run_records import write_records
from rollbench.learners.neural.features import Data, read_runs
from rollbench.learners.neural.tuning import tune

_PACKAGES = ("torch", "numpy", "numba", "scipy", "pyarrow", "torchvision", "libauc")


def _versions() -> dict[str, str]:
    used = {name: version(name) for name in _PACKAGES if name in sys.modules}
    return {"python": platform.python_version(), **used}


def run(job: Job) -> None:
    settings, training = job.settings, job.settings["training"]
    sys.path[:0] = job.paths.get("loss_path", [])
    # As in `job.main`: collecting in the middle of large imports only wastes time.
    gc.disable()
    method = importlib.import_module(settings["method"]).Method
    gc.freeze()
    gc.enable()

    # Sums differ in their last bits with the number of threads, so `--cores` must not decide it.
    torch.set_num_threads(training["threads"])
    # Weight decay drives dead units into denormal numbers, on which a CPU crawls.
    torch.set_flush_denormal(True)
    torch.backends.cudnn.deterministic = True

    prepared = Prepared.load(settings["prepared"])
    runs = read_runs(settings["splits"])
    with claim_device(settings["device"]) as device:
        path = Path("results/checkpoints", f"{fingerprint([settings, job.code, device.type])}.pt")
        checkpoint = Checkpoint(path, job.paths["checkpoint_seconds"], device)
        trainable = [run for run in runs if run.has_both_classes()]
        results = tune(Data(prepared, training, device), trainable, method, training, checkpoint)
        stamp = {
            "settings": settings,
            "code_digest": job.code,
            "data_checksum": prepared.about["checksum"],
            "versions": _versions(),
            "device": describe(device),
        }
    write_records(job.output.parent, runs, results, prepared, stamp)
    checkpoint.discard()
