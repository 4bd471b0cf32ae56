"""Every learner is tuned over as many settings as any other."""

import math

from rollbench.base.errors import UserError
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.learners.switches import ExactGrid


def grid_size(grid: ExactGrid) -> int:
    return math.prod(map(len, grid.values()))


def check_equal_budgets(catalogue: Catalogue, protocol: str, dataset: str, losses: list[str]) -> None:
    """Only a user's own learner may try more settings than the others, and the report then says so."""
    # A user's estimator may also try fewer: it has no learning rates to be crossed with.
    entries = catalogue.losses
    held = [loss for loss in losses if not (entries[loss].is_users and entries[loss].estimator)]
    grids = {loss: catalogue.training(protocol, dataset, loss).grid for loss in held}
    sizes = {loss: grid_size(grid) for loss, grid in grids.items() if grid}
    ours = [loss for loss in sizes if not entries[loss].is_users]
    fewest, most = (
        min(sizes, key=sizes.__getitem__, default=""),
        max(ours, key=sizes.__getitem__, default=""),
    )
    if most and sizes[fewest] != sizes[most]:
        raise UserError(
            f"Under {protocol!r}, {most} would be tuned over {sizes[most]} settings and {fewest} over "
            f"{sizes[fewest]}. Every loss must get the same number: a loss's `grid` is crossed with the "
            "protocol's learning rates, unless it names `learning_rate` itself."
        )
