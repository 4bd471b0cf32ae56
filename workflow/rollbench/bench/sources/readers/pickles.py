"""Reading pickles without running them: a name outside an allow-list is never imported."""

import codecs
import io
import pickle
from collections.abc import Mapping
from typing import Any

import numpy as np


class AllowListUnpickler(pickle.Unpickler):
    allowed: Mapping[str, Any] = {}

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in self.allowed:
            raise pickle.UnpicklingError(f"it asks for {module}.{name}, which is not allowed")
        return self.allowed[f"{module}.{name}"]


_rebuild_array = np.empty(0).__reduce__()[0]


class _ArrayUnpickler(AllowListUnpickler):
    allowed = {
        "_codecs.encode": codecs.encode,
        "numpy.dtype": np.dtype,
        "numpy.ndarray": np.ndarray,
        "numpy.core.multiarray._reconstruct": _rebuild_array,
        "numpy._core.multiarray._reconstruct": _rebuild_array,
    }


def load_arrays(content: bytes) -> dict[str, Any]:
    """A pickled dict of arrays and plain values, from Python 2 or 3. Anything else is a ValueError."""
    try:
        loaded = _ArrayUnpickler(io.BytesIO(content), encoding="latin1").load()
        return {key.decode() if isinstance(key, bytes) else key: value for key, value in loaded.items()}
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise ValueError(str(error) or type(error).__name__) from None
