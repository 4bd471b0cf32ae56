"""Which networks train together. Sizes are fixed numbers, since a stack's size shows in the last bits."""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from typing import NamedTuple, TypeVar

import numpy as np

from rollbench.base.settings import Settings
from rollbench.learners.data import TEST, TRAIN, VALIDATION, Run
from rollbench.learners.interface import Point
from rollbench.learners.neural.features import Data
from rollbench.learners.neural.models import layer_widths

#: Activations in one step of one stack: what a CPU's cache takes, or what fills a GPU.
_CPU_ACTIVATIONS, _GPU_ACTIVATIONS = 1 << 20, 1 << 26
#: The compiled kernels take a network at a time, so their stacks need not fit the cache.
_RESIDENT_CPU_ACTIVATIONS = 1 << 22
_Item = TypeVar("_Item")


@dataclass(frozen=True, eq=False)
class Candidate:
    """A point of the tuning grid, read and checked."""

    point: Point
    learning_rate: float
    params: Settings


class Member(NamedTuple):
    run: Run
    candidate: Candidate
    #: Which of the networks that are averaged.
    network: int


@dataclass(frozen=True)
class Stack:
    """Its members have parts of equal sizes and the same `params`. To the trainer, each is a run."""

    members: Sequence[Member]
    #: It keeps its shape when members stop, and makes its dropout on the device, so steps can be replayed.
    resident: bool = False
    #: So many members in a row see the same inputs.
    sharing: int = 1

    @property
    def runs(self) -> list[Run]:
        return [member.run for member in self.members]


def plan_stacks(
    data: Data, runs: Sequence[Run], candidates: Sequence[Candidate], resident: bool
) -> list[Stack]:
    by_sizes: dict[tuple[int, ...], list[Run]] = defaultdict(list)
    for run in runs:
        by_sizes[tuple(len(run.rows(part)) for part in (TRAIN, VALIDATION, TEST))].append(run)
    model, stacks = data.training.model, list[Stack]()
    cpu_budget = _RESIDENT_CPU_ACTIVATIONS if resident else _CPU_ACTIVATIONS
    budget = cpu_budget if data.like.is_cpu else _GPU_ACTIVATIONS
    for (rows, *_), alike in by_sizes.items():
        widths = layer_widths(model, data.features.shape[1])
        activations = min(rows, data.training.batch.size) * sum(widths[1:] if resident else widths)
        room = budget / activations if model.kind == "mlp" else 1
        if resident:
            stacks += _resident_stacks(data, alike, candidates, max(1, int(room)))
            continue
        for block, candidate, network in product(_cut(alike, room), candidates, range(model.averaged)):
            stacks.append(Stack([Member(run, candidate, network) for run in block]))
    return stacks


def _resident_stacks(
    data: Data, runs: list[Run], candidates: Sequence[Candidate], room: int
) -> Iterator[Stack]:
    """All learning rates train together. Unless batches follow the labels, so do all conditions of a seed."""
    groups: dict[tuple[str, Hashable], list[Member]] = defaultdict(list)
    for run, candidate in product(runs, candidates):
        inputs = run if data.training.batch.stratified else (run.seed, run.parts.tobytes())
        members = [Member(run, candidate, network) for network in range(data.training.model.averaged)]
        groups[candidate.params.model_dump_json(), inputs] += members
    stackable: dict[tuple[str, int], list[list[Member]]] = defaultdict(list)
    for (params, _), group in groups.items():
        for piece in _cut(group, room):
            stackable[params, len(piece)].append(piece)
    for (_, sharing), pieces in stackable.items():
        for together in _cut(pieces, room // sharing):
            yield Stack([member for piece in together for member in piece], True, sharing)


def _cut(items: list[_Item], room: float) -> list[list[_Item]]:
    """As few even pieces as hold about `room` items each."""
    count = min(len(items), math.ceil(len(items) / room))
    return [[items[k] for k in piece] for piece in np.array_split(np.arange(len(items)), count)]
