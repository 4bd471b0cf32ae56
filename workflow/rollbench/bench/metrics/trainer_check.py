"""The job that trains a few published runs again, and warns if they come out otherwise."""

import json
import math

import numpy as np

from rollbench.base.files import write_text
from rollbench.base.locations import PUBLISHED
from rollbench.base.stamped import read_table
from rollbench.base.terminal import tell
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.jobs.job import Job
from rollbench.bench.launch.notices import NOTE
from rollbench.bench.planning.reproduction import Reproduction, drift_sentence
from rollbench.bench.runs.keys import KEYS
from rollbench.bench.sources.prepare import prepare
from rollbench.learners.data import TEST
from rollbench.learners.loading import build_learner
from rollbench.learners.switches import Resources
from rollbench.stats.auc import auc

#: Of AUC. Another device draws other dropout masks, so single runs may differ by more.
_TOLERANCE = 0.005
_STANDARD_ERRORS = 3


def has_drifted(gaps: np.ndarray) -> bool:
    """Whether paired differences in AUC are both too large to ignore and too steady for luck."""
    standard_error = gaps.std(ddof=1) / math.sqrt(len(gaps))
    return bool(abs(gaps.mean()) > max(_TOLERANCE, _STANDARD_ERRORS * standard_error))


def gaps_from_published(wanted: Reproduction) -> dict[str, np.ndarray]:
    data = prepare(wanted.preparation)
    runs = draw_runs(data, wanted.drawing, wanted.seeds, wanted.conditions)
    *keys, aucs = read_table(PUBLISHED, [*KEYS, "test_auc"])[0].to_pydict().values()
    published = dict(zip(zip(*keys, strict=True), aucs, strict=True))
    found = {}
    for loss, training in wanted.trainings.items():
        gaps = []
        fits = dict(build_learner(training, Resources()).fit(data.arrays, runs))
        for one in runs:
            scores, labels = fits[one].test_scores, one.labels[one.rows(TEST)]
            here = 0.5 if scores is None else float(auc(scores, labels))
            gaps.append(
                here - published[wanted.protocol, wanted.dataset, loss, one.noise, one.noise_rate, one.seed]
            )
        found[loss] = np.array(gaps)
    return found


def run(settings: Reproduction, job: Job) -> None:
    found = gaps_from_published(settings)
    if drift := {loss: float(gaps.mean()) for loss, gaps in found.items() if has_drifted(gaps)}:
        tell(NOTE + drift_sentence(drift))
    write_text(job.output, json.dumps(drift))
