"""The benchmark behind the `roll-bench` command. Only `load_model` is public."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rollbench.model.saved import load_model

__all__ = ["load_model"]


def __getattr__(name: str) -> object:
    # On first use, since every job imports this package and few need pandas.
    if name == "load_model":
        from rollbench.model.saved import load_model

        return load_model
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
