"""An average of networks, a forest, boosting and logistic regression, which fail in different ways.

Each member is tuned as it is alone. The networks have the ingredients that help most under wrong labels:
rank-scaled features, decoupled weight decay, and averaging. With those, the choice of loss matters little.
"""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from rollbench.base.errors import UserError
from rollbench.base.settings import Count, NonNegative, Settings
from rollbench.learners import boosting, forest, logistic
from rollbench.learners.data import VALIDATION, Arrays, Run
from rollbench.learners.interface import Fitted, Learner, Point, read_params
from rollbench.learners.neural.learner import NeuralLearner
from rollbench.learners.neural.losses import bce
from rollbench.learners.scorers import Average
from rollbench.learners.switches import Batching, Grid, Network, Optimising, Resources, Training
from rollbench.stats.auc import auc

_CLASSICAL: dict[str, Callable[[Training, Resources], Learner]] = {
    "forest": forest.Method,
    "boosting": boosting.Method,
    "logistic": logistic.Method,
}
#: The networks take 300 steps of 256 rows, or on a table of more than this many rows, 600 of 1,024.
_LARGE, _EPOCHS = 12_000, 30


class Params(Settings):
    #: The members, each with its grid.
    members: dict[Literal["networks", "forest", "boosting", "logistic"], Grid] = Field(min_length=1)
    networks: Annotated[Count, Field(le=100)] = 3
    weight_decay: NonNegative = 2
    #: A member whose validation AUC is this far below another's weighs 1/e of it. Noisy labels on few rows
    #: cannot pick the best member, but they do show one that suits the table badly.
    tolerance: Annotated[float, Field(gt=0)] = 0.06


class Method(Learner):
    Params = Params

    def __init__(self, training: Training, resources: Resources) -> None:
        super().__init__(training, resources)
        self.params = read_params(Params, training.params, training.method)
        if training.grid:
            raise UserError("blend has no `grid` of its own. Give its members theirs, in `params.members`.")
        self.members = {
            name: _CLASSICAL[name](Training(method=name, grid=grid, threads=training.threads), resources)
            for name, grid in sorted(self.params.members.items())
            if name in _CLASSICAL
        }

    def _networks(self, data: Arrays) -> NeuralLearner:
        size, steps = (1024, 20) if len(data.labels) > _LARGE else (256, 10)
        in_blocks = sum(stop - start for start, stop in data.blocks)  # These are never ranked.
        training = Training(
            method="bce",
            grid=self.params.members["networks"],
            rank_features=in_blocks < data.features.shape[1],
            model=Network(averaged=self.params.networks),
            batch=Batching(size=size, per_epoch=steps, drop_remainder=True, stratified=False),
            optimiser=Optimising(decoupled_weight_decay=self.params.weight_decay),
            epochs=_EPOCHS,
            patience=None,
            validate_every=1,
            record_every=_EPOCHS,
            threads=self.training.threads,
        )
        return NeuralLearner(training, self.resources, bce.Method)

    def fit(self, data: Arrays, runs: Sequence[Run]) -> Iterator[tuple[Run, Fitted]]:
        networks = {}
        if "networks" in self.params.members:
            learner = self._networks(data)
            networks = dict(learner.fit(data, runs))
            self.device_name = learner.device_name
        # The trees follow one run at a time, since a forest is large.
        members = {name: learner.fit(data, runs) for name, learner in self.members.items()}
        for run in runs:
            fits = {name: next(fitting)[1] for name, fitting in members.items()}
            blended = self._blend(data, run, fits | ({"networks": networks.pop(run)} if networks else {}))
            yield run, replace(blended, members=fits)

    def _blend(self, data: Arrays, run: Run, fits: dict[str, Fitted]) -> Fitted:
        started, rows = time.process_time(), run.rows(VALIDATION)
        if not (usable := [fit for fit in fits.values() if fit.scorer]):
            return fits["networks"]
        scorers = [fit.scorer for fit in usable if fit.scorer]
        scores = [scorer.score(data.features[rows]) for scorer in scorers]
        aucs = np.array([fit.validation_auc for fit in usable])
        average = Average.of(scorers, scores, np.exp((aucs - aucs.max()) / self.params.tolerance))
        point: Point = {key: value for fit in usable for key, value in fit.point.items()}
        return Fitted(
            scorer=average,
            test_scores=average.combine(np.array([fit.test_scores for fit in usable])),
            point=point,
            validation_auc=float(auc(average.combine(np.array(scores)), run.labels[rows])),
            seconds=sum(fit.seconds for fit in fits.values()) + time.process_time() - started,
            diverged_settings=sum(fit.diverged_settings for fit in fits.values()),
        )
