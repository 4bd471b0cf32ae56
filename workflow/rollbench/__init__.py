"""The benchmark behind the `roll-bench` command. Only the names in `__all__` are public."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rollbench.base.errors import UserError
    from rollbench.model.audit.arrays import Audit
    from rollbench.model.classifier import Classifier
    from rollbench.model.comparison import compare
    from rollbench.model.predicting.saved import load_model
    from rollbench.model.review.steps import review

__all__ = ["Audit", "Classifier", "UserError", "compare", "load_model", "review"]

_MODULES = {
    "Audit": "model.audit.arrays",
    "Classifier": "model.classifier",
    "UserError": "base.errors",
    "compare": "model.comparison",
    "load_model": "model.predicting.saved",
    "review": "model.review.steps",
}


def __getattr__(name: str) -> object:
    # On first use, since every job imports this package and few need pandas.
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
