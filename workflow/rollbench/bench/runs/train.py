"""The training job: each of its learners trains the runs that no earlier job has finished."""

import logging
import platform
import re
import secrets
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock, Timeout

from rollbench.base.files import checksum, fingerprint, write_text
from rollbench.base.stamped import write_table
from rollbench.bench.conditions.runs import NoisyRun, read_runs, why_left_out
from rollbench.bench.jobs.job import Job, collecting_paused
from rollbench.bench.prepared import Prepared
from rollbench.bench.runs import run_records, shelf
from rollbench.bench.runs.bundle import MANIFEST, Bundle, Manifest
from rollbench.bench.runs.commit import current_commit
from rollbench.bench.runs.keys import run_name
from rollbench.bench.runs.orders import Order, TrainingJob
from rollbench.learners.data import Run
from rollbench.learners.interface import Fitted, Learner
from rollbench.learners.loading import build_learner
from rollbench.learners.summarising import fit_runs

_PACKAGES = {
    **{
        name: name
        for name in ("torch", "triton", "numpy", "numba", "scipy", "pyarrow", "torchvision", "libauc")
    },
    **{name: name for name in ("lightgbm", "catboost", "cleanlab", "xgboost")},
    "sklearn": "scikit-learn",
    "imblearn": "imbalanced-learn",
}
_BLEND = "blend"
#: Asked as the code is loaded, since a checkout may move on while a long job trains.
_COMMIT = current_commit()
#: By `Training.as_member`.
_MemberFits = defaultdict[str, dict[Run, Fitted]]
log = logging.getLogger(__name__)


def run(settings: TrainingJob, job: Job) -> None:
    runs = {run_name(run.noise, run.noise_rate, run.seed): run for run in read_runs(settings.splits)}
    checksums = {name: run.checksum() for name, run in runs.items()}
    data = Prepared.load(settings.prepared, settings.task)
    if settings.published:
        settings.published.check(settings.dataset, data.about.identity, checksums)

    records, trainings = {}, {}
    # A blend goes first, so that its members need not train again by themselves.
    as_members: _MemberFits = defaultdict(dict)
    for order in sorted(settings.orders, key=lambda one: one.training.method != _BLEND) if runs else ():
        folder = settings.folder(order)
        with _lock(folder):
            contents = _complete(settings, order, data, runs, checksums, job.afresh, as_members)
            records[order.loss] = run_records.stored(folder, set(runs))
        trainings[folder.as_posix()] = contents.trainings_of(runs)

    bundle = Bundle(str(job.output).removesuffix(f".{MANIFEST}"))
    stamp = {"learners": {loss: own.stamp for loss, own in records.items()}}
    for name, table in run_records.joined(list(records.values())).items():
        write_table(bundle.file(name), table, stamp)
    manifest = Manifest(
        files={name: checksum(bundle.file(name)) for name in shelf.TABLES},
        runs=list(runs),
        trainings=trainings,
        left_out=why_left_out(settings.splits),
    )
    write_text(job.output, manifest.model_dump_json())


def _lock(folder: Path) -> FileLock:
    """Two targets of one command may want runs of the same folder."""
    return FileLock(Path(".snakemake/folders", fingerprint(str(folder))))


def _finished(folder: Path, identity: str) -> Iterator[tuple[Path, shelf.Contents]]:
    """Where a learner's runs may lie already. Two protocols may train it alike, as they do a forest."""
    yield from shelf.versions_of(folder)
    for other in shelf.under_other_protocols(folder, identity):
        # Waiting for it could leave two jobs waiting for each other.
        with suppress(Timeout), _lock(other).acquire(timeout=0):
            yield from shelf.versions_of(other)


def _complete(
    settings: TrainingJob,
    order: Order,
    data: Prepared,
    runs: dict[str, NoisyRun],
    checksums: dict[str, str],
    afresh: bool,
    as_members: _MemberFits,
) -> shelf.Contents:
    """Leave the order's folder with all of these runs, beside any others of its identity that it holds."""
    folder, identity = settings.folder(order), order.identity(data.about.checksum, settings.resources.device)
    held: dict[str, str] = {}
    trainings: dict[str, str] = {}
    found: dict[Path, run_records.Records] = {}
    for place, contents in _finished(folder, identity):
        wanted = (contents.runs if place == folder else {}) | checksums
        if names := contents.holds(identity, wanted) - held.keys() - (runs.keys() if afresh else set()):
            found[place] = run_records.stored(place, names).under(settings.protocol)
            held |= {name: wanted[name] for name in names}
            trainings |= {name: contents.trainings[name] for name in names & contents.trainings.keys()}
    missing = {name: run for name, run in runs.items() if name not in held}
    log.info("%s: %d runs are finished, and %d to train.", order.loss, len(runs) - len(missing), len(missing))
    trainings |= dict.fromkeys(missing, secrets.token_hex(6))
    contents = shelf.Contents(identity=identity, code=order.code, runs=held | checksums, trainings=trainings)
    if not missing and set(found) == {folder}:
        return contents

    pieces = list(found.values())
    if missing:
        pieces.append(_train(settings, order, identity, data, list(missing.values()), as_members))
    described = settings.model_dump(include={"protocol", "dataset", "collection", "prepared", "task"})
    stamp = pieces[-1].stamp | {
        "settings": described | order.model_dump(mode="json", include={"loss", "training", "recipe"}),
        "code_digest": order.code,
        "data_checksum": data.about.checksum,
    }
    with shelf.replacing(folder, contents) as scratch:
        for name, table in run_records.joined(pieces).items():
            write_table(scratch / name, table, stamp)
    return contents


def _train(
    settings: TrainingJob,
    order: Order,
    identity: str,
    data: Prepared,
    runs: Sequence[NoisyRun],
    as_members: _MemberFits,
) -> run_records.Records:
    name = fingerprint([identity, [[run.seed, run.checksum()] for run in runs], str(settings.folder(order))])
    resources = settings.resources.model_copy(update={"checkpoint": f"results/checkpoints/{name}.pt"})
    with collecting_paused():
        learner = build_learner(order.training, resources)
    fitted = dict(as_members[order.training.as_member])
    trainable = [run for run in runs if run.has_both_classes() and run not in fitted]
    for cut in sorted({data.cut_of(run.seed) for run in trainable}):
        own = [run for run in trainable if data.cut_of(run.seed) == cut]
        for run, fit in fit_runs(learner, data.for_seed(cut).arrays, own):
            fitted[run] = fit.without_scorers()  # A forest is large.
            for method, member in fit.members.items():
                as_members[learner.members[method].training.as_member][run] = member.without_scorers()
    names = {"protocol": settings.protocol, "dataset": settings.dataset, "loss": order.loss}
    return run_records.recorded(names, runs, fitted, data, _provenance(learner))


def _provenance(learner: Learner) -> run_records.Provenance:
    used = {package: version(package) for module, package in _PACKAGES.items() if module in sys.modules}
    cpuinfo = Path("/proc/cpuinfo")
    models = re.findall(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else []
    return run_records.Provenance(
        {"python": platform.python_version(), **used},
        learner.device_name,
        next(iter(models), platform.machine()),
        _COMMIT,
    )
