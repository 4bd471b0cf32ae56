"""Reading a backbone's weights from safetensors or a torch file, without running any code in it."""

import codecs
import re
import warnings
import zipfile
from collections import OrderedDict
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import safetensors.torch
import torch
from torch import Tensor, nn

from rollbench.base.errors import UserError
from rollbench.bench.sources.readers.pickles import AllowListUnpickler


def load_weights(network: nn.Module, path: Path, architecture: str) -> None:
    stored, needed = _read_weights(path), network.state_dict()
    for name, tensor in needed.items():
        if name.endswith("num_batches_tracked"):
            continue
        if name not in stored or stored[name].shape != tensor.shape:
            raise UserError(f"{path} holds no weights for {architecture}: {name} is missing or misfits.")
        tensor.copy_(stored[name])
    # A deeper network of the same family holds all of a shallower one's names.
    if spare := [name for name in stored if name not in needed and re.match(r"layer|features", name)]:
        raise UserError(f"{path} holds no weights for {architecture}, which has no {spare[0]}.")


class _Layer(nn.Module):
    """Stands in for every class of a pickled network: it holds the tensors, and none of the code."""


def _parameter_with_state(data: Tensor, *state: Any) -> Tensor:
    return data


class _WeightsUnpickler(AllowListUnpickler):
    allowed = {
        "__builtin__.set": set,
        "builtins.set": set,
        "_codecs.encode": codecs.encode,
        "collections.OrderedDict": OrderedDict,
        "torch._utils._rebuild_parameter": torch._utils._rebuild_parameter,
        "torch._utils._rebuild_parameter_with_state": _parameter_with_state,
        "torch.nn.parameter.Parameter": nn.Parameter,
        "torch._utils._rebuild_tensor": torch._utils._rebuild_tensor,
        "torch._utils._rebuild_tensor_v2": torch._utils._rebuild_tensor_v2,
    }

    def find_class(self, module: str, name: str) -> Any:
        # TorchXRayVision pickles whole networks, which torch's own `weights_only` refuses.
        if f"{module}.{name}" in self.allowed:
            return super().find_class(module, name)
        return _stand_in if name.islower() else _Layer


def _stand_in(*arguments: Any) -> _Layer:
    return _Layer()


_GUARDED_PICKLE = SimpleNamespace(
    __name__="guarded_pickle",
    Unpickler=_WeightsUnpickler,
    load=lambda file, **options: _WeightsUnpickler(file, **options).load(),
)


def _read_weights(path: Path) -> dict[str, Tensor]:
    try:
        with path.open("rb") as file:
            start = file.read(9)
        if start[8:] == b"{":
            return safetensors.torch.load_file(path)
        if start.startswith(b"PK"):
            _refuse_torchscript(path)
        with warnings.catch_warnings(action="ignore", category=torch.serialization.SourceChangeWarning):
            stored = torch.load(path, "cpu", _GUARDED_PICKLE, weights_only=False)
        tensors = stored.state_dict() if isinstance(stored, _Layer) else stored
        # torchvision's DenseNet file has "norm.1" for today's "norm1".
        return {re.sub(r"\b(norm|conv)\.([12])\.", r"\1\2.", name): t.detach() for name, t in tensors.items()}
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise UserError(f"{path} is damaged, or is no file of weights ({error}). Replace it.") from None


def _refuse_torchscript(path: Path) -> None:
    """torch.load hands such an archive to the TorchScript loader, past the allow-list."""
    with zipfile.ZipFile(path) as archive:
        if any(name.endswith("constants.pkl") for name in archive.namelist()):
            raise ValueError("it is a TorchScript program")
