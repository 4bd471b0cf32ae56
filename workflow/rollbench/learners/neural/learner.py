"""A network with some loss, as a learner: it trains every run at every point of the grid, in stacks."""

import logging
import math
import threading
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise

import numpy as np
import torch
from pydantic import PositiveFloat
from torch import Tensor

from rollbench.base.device import claim_device, describe
from rollbench.base.errors import UserError
from rollbench.base.files import fingerprint
from rollbench.base.settings import Settings
from rollbench.learners.data import TRAIN, Arrays, Run
from rollbench.learners.importing import search_also
from rollbench.learners.interface import Fitted, Learner, Point, grid_points, read_params
from rollbench.learners.neural.checkpoint import Checkpoint
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.fit import Fit
from rollbench.learners.neural.models import layer_widths
from rollbench.learners.neural.objective import Objective
from rollbench.learners.neural.replay import recordable
from rollbench.learners.neural.stacks import Candidate, Stack, plan_stacks
from rollbench.learners.neural.tuning import assess, choose
from rollbench.learners.switches import Grid, Resources, Training

#: Multiplications that one core does in about four seconds, which is what starting on a GPU can take.
_WORTH_A_GPU = 8e10
#: Torch's settings and its generator belong to the process, so threads take turns with them.
_one_at_a_time = threading.Lock()
log = logging.getLogger(__name__)


class _Rate(Settings):
    learning_rate: PositiveFloat


class NeuralLearner(Learner):
    dtype = torch.float32

    def __init__(self, training: Training, resources: Resources, method: type[Objective]) -> None:
        super().__init__(training, resources)
        if training.model.kind != "mlp" and (training.rank_features or training.model.averaged > 1):
            raise UserError(f"`rank_features` and `model.averaged` need an mlp, not {training.model.kind}.")
        search_also(resources.loss_path)
        self.method = method
        grid: Grid = {"learning_rate": list(method.learning_rates), **training.grid}
        self.candidates = [self._candidate(point) for point in grid_points(grid)]

    def _candidate(self, point: Point) -> Candidate:
        name, values = self.training.method, self.training.params | point
        rate = {key: values.pop(key) for key in _Rate.model_fields if key in point}
        params = read_params(self.method.Params, values, name)
        self.method.check(self.training, params)
        return Candidate(point, read_params(_Rate, rate, name).learning_rate, params)

    def fit(self, data: Arrays, runs: Sequence[Run]) -> Iterator[tuple[Run, Fitted]]:
        wanted = self.resources.device
        if wanted == "auto" and self._multiplications(data, runs) < _WORTH_A_GPU:
            wanted = "cpu"
        with claim_device(wanted, self.resources.jobs_per_gpu) as device:
            self.device_name = describe(device)
            resident = device.type != "cpu" or not self.training.batch.stratified
            yield from self.fit_on(Data(data, self.training, device, self.dtype), runs, resident)

    def fit_on(self, data: Data, runs: Sequence[Run], resident: bool) -> Iterator[tuple[Run, Fitted]]:
        stacks = plan_stacks(data, runs, self.candidates, resident)
        plan = fingerprint([data.like.device.type, *((run.seed, run.checksum()) for run in runs)])
        saving = self.resources.checkpoint, self.resources.checkpoint_seconds
        checkpoint = Checkpoint(*saving, plan, data.like.device)
        networks = range(self.training.model.averaged)
        done: dict[Run, dict[tuple[Candidate, int], dict[str, np.ndarray]]] = defaultdict(dict)
        for number, stack in enumerate(stacks):
            if number == len(checkpoint.outcomes):
                with _one_at_a_time, steady(self.training.threads), recordable(data.like.device):
                    checkpoint.outcomes.append(self._train(data, stack, checkpoint))
                log.info("Trained stack %d of %d: %d networks.", number + 1, len(stacks), len(stack.members))
            outcome = {name: value.cpu().numpy() for name, value in checkpoint.outcomes[number].items()}
            for row, (run, candidate, network) in enumerate(stack.members):
                done[run][candidate, network] = {name: value[row] for name, value in outcome.items()}
                if len(done[run]) == len(self.candidates) * len(networks):
                    own = done.pop(run)
                    trials = {
                        c: {name: np.array([own[c, k][name] for k in networks]) for name in outcome}
                        for c in self.candidates
                    }
                    yield run, choose(data, run, trials)
        checkpoint.discard()

    def _train(self, data: Data, stack: Stack, checkpoint: Checkpoint) -> dict[str, Tensor]:
        clock = time.process_time if data.like.is_cpu else time.perf_counter
        started, count = clock(), len(stack.members)
        fit = Fit(data, stack, self.method)
        checkpoint.resume(fit)
        while not fit.finished:
            checkpoint.save_if_due(fit)
            fit.advance()
        return assess(fit, data) | {"seconds": torch.full((count,), (clock() - started) / count)}

    def _multiplications(self, data: Arrays, runs: Sequence[Run]) -> float:
        """Roughly, over all of training. It follows from the job alone, so `auto` always chooses alike."""
        training, batch = self.training, self.training.batch
        if training.model.kind != "mlp":
            return math.inf
        sizes = [len(run.rows(TRAIN)) for run in runs]
        rows = sum(min(size, batch.size) * batch.per_epoch if batch.per_epoch else size for size in sizes)
        epochs = min(training.epochs, training.first_epoch + 1.5 * (training.patience or math.inf))
        weights = sum(n * m for n, m in pairwise(layer_widths(training.model, data.features.shape[1])))
        return 3 * weights * rows * epochs * len(self.candidates) * training.model.averaged


@contextmanager
def steady(threads: int) -> Iterator[None]:
    """Set all that the numbers depend on, and leave nothing behind for the process's next learner."""
    before = torch.get_num_threads(), torch.backends.cudnn.deterministic
    # Sums differ in their last bits with the number of threads, so `--cores` must not decide it.
    torch.set_num_threads(threads)
    # Weight decay drives dead units into denormal numbers, on which a CPU crawls.
    torch.set_flush_denormal(True)
    torch.backends.cudnn.deterministic = True
    try:
        with torch.random.fork_rng(devices=[]), warnings.catch_warnings():
            # Where positives are very rare, an unstratified batch may have none. It then teaches nothing.
            warnings.filterwarnings("ignore", ".*lacks one of the two classes")
            yield
    finally:
        torch.set_num_threads(before[0])
        torch.set_flush_denormal(False)
        torch.backends.cudnn.deterministic = before[1]
