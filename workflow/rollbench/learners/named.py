"""Learners by name: those of named.yaml, and those that a user's `loss_settings` add or change."""

import re
from collections.abc import Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from pydantic import Field

from rollbench.base.errors import UserError, require
from rollbench.base.layers import Extending, layered, lineage, read_layer
from rollbench.base.settings import LARGEST, ExactParam, Text, plain
from rollbench.base.wording import how_to_install
from rollbench.learners.loading import methods
from rollbench.learners.switches import ExactGrid

IMPORTED, ESTIMATOR = "imported", "estimator"
_PATH = r"^\w+(\.\w+)*:\w+(\.\w+)*$"


class LossEntry(Extending):
    #: A line that the report shows.
    description: str = ""
    citation: str = ""
    #: One of ours. Its parameters are the schema's `params of METHOD`.
    method: Text | None = None
    #: Your own loss, as module:name.
    import_path: str | None = Field(
        None, alias="import", pattern=_PATH, description="of the form module:name"
    )
    #: A scikit-learn classifier, as module:Class.
    estimator: str | None = Field(None, pattern=_PATH, description="of the form module:Class")
    #: The extra of roll-bench that installs the estimator's library.
    extra: Text | None = None
    params: dict[str, ExactParam] = {}
    #: These replace those of `params` on a collection of texts or images.
    params_on_embeddings: dict[str, ExactParam] = {}
    #: Values to tune on the validation part, by parameter. A loss's are crossed with the learning rates,
    #: unless it names `learning_rate` itself.
    grid: ExactGrid = {}

    @property
    def outside_code(self) -> str | None:
        """`module:name` of what is imported to train it, if that is not ours."""
        return self.import_path or self.estimator

    @property
    def is_users(self) -> bool:
        return bool(self.outside_code and not self.extra)

    @property
    def is_network(self) -> bool:
        return methods()[str(self.method)]

    @property
    def is_installed(self) -> bool:
        """False for a built-in entry whose extra is missing."""
        return not (self.extra and self.estimator) or bool(find_spec(re.split("[.:]", self.estimator)[0]))

    def require_installed(self, name: str) -> None:
        if not self.is_installed:
            raise UserError(f"{name} needs more packages. {how_to_install(str(self.extra))}")

    def trains_like(self, other: "LossEntry") -> bool:
        ours, theirs = ((one.outside_code or one.method, one.params, one.grid) for one in (self, other))
        return ours == theirs


@cache
def built_in() -> Mapping[str, Any]:
    return read_layer(Path(__file__).with_suffix(".yaml"))


def resolved(entries: Mapping[str, LossEntry], name: str) -> LossEntry:
    """The entry of that name with all that it extends, checked."""
    layers = lineage("loss", entries, name)
    variant = f"A variant of {layers[-1].extends}" if layers[-1].extends else ""
    entry = layered(LossEntry, *layers, description=layers[-1].description or variant)
    if sum(map(bool, (entry.import_path, entry.estimator, entry.method))) != 1:
        raise UserError(f"The loss {name!r} needs exactly one of `import`, `estimator` and `method`.")
    if entry.estimator:
        return entry.model_copy(update={"method": ESTIMATOR})
    entry = entry.model_copy(
        update={
            "params": {key: plain(value) for key, value in entry.params.items()},
            "grid": {key: plain(values) for key, values in entry.grid.items()},
        }
    )
    if entry.import_path:
        return entry.model_copy(update={"method": IMPORTED})
    require(f"method of the loss {name!r}:", str(entry.method), methods())
    tried = [*entry.params.items(), *((key, value) for key in entry.grid for value in entry.grid[key])]
    for key, value in tried:
        if isinstance(value, int | float) and abs(value) > LARGEST:
            raise UserError(f"In the loss {name!r}, {key} is {value}, which is above {LARGEST:,}.")
    return entry
