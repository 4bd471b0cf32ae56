"""Frozen networks that turn a batch of 8-bit images into features."""

import codecs
import re
import warnings
import zipfile
from collections import OrderedDict
from itertools import pairwise
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import safetensors.torch
import torch
import torchvision
from torch import Tensor, nn

from rollbench.sources.pickles import AllowListUnpickler
from rollbench.errors import UserError

_IMAGENET_MEAN, _IMAGENET_DEVIATION = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
#: TorchXRayVision's networks take one channel, from -1024 to 1024.
_XRAY_MEAN, _XRAY_DEVIATION = (0.5,), (0.5 / 1024,)


class Embedder(nn.Module):
    """Uint8 images (batch, 1 or 3, height, width) to float32 features, on the embedder's device."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, architecture: str, weights: Path | None, image_size: int) -> None:
        super().__init__()
        self.image_size = image_size
        self.network = build_network(architecture, weights)
        _fold_batch_norms(self.network)
        xray = architecture.endswith("-xray")
        for name, values in (
            ("mean", _XRAY_MEAN if xray else _IMAGENET_MEAN),
            ("deviation", _XRAY_DEVIATION if xray else _IMAGENET_DEVIATION),
        ):
            self.register_buffer(name, 255 * torch.tensor(values).view(1, -1, 1, 1))
        self.network.to(memory_format=torch.channels_last)

    @torch.inference_mode()
    def forward(self, images: Tensor) -> Tensor:
        pixels = images.to(self.mean.device).float()
        if pixels.shape[2:] != (self.image_size, self.image_size):
            pixels = nn.functional.interpolate(pixels, self.image_size, mode="bilinear")
        pixels = ((pixels - self.mean) / self.deviation).contiguous(memory_format=torch.channels_last)
        if pixels.is_cuda:
            # float16 keeps three more bits than bfloat16; a batch that overflows it is done again in full.
            with torch.autocast("cuda", torch.float16):
                features: Tensor = self.network(pixels).float()
            if features.isfinite().all():
                return features
        return self.network(pixels)


def build_network(architecture: str, weights: Path | None) -> nn.Module:
    """torchvision's network without its classifier, in evaluation mode. With no weights it is seeded."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        network: nn.Module = torchvision.models.get_model(architecture.removesuffix("-xray"))
    if architecture.endswith("-xray"):
        network.set_submodule("features.conv0", nn.Conv2d(1, 64, 7, stride=2, padding=3, bias=False))
    network.set_submodule("fc" if hasattr(network, "fc") else "classifier", nn.Identity())
    if weights:
        stored, needed = _read_weights(weights), network.state_dict()
        for name, tensor in needed.items():
            if name.endswith("num_batches_tracked"):
                continue
            if name not in stored or stored[name].shape != tensor.shape:
                raise UserError(
                    f"{weights} holds no weights for {architecture}: {name} is missing or misfits."
                )
            tensor.copy_(stored[name])
        # A deeper network of the same family holds all of a shallower one's names.
        if spare := [name for name in stored if name not in needed and re.match(r"layer|features", name)]:
            raise UserError(f"{weights} holds no weights for {architecture}, which has no {spare[0]}.")
    return network.eval().requires_grad_(False)


def _fold_batch_norms(network: nn.Module) -> None:
    """Fold each batch norm into the convolution before it. In these networks, neighbours run in turn."""
    for parent in list(network.modules()):
        for (name, convolution), (next_name, norm) in pairwise(list(parent.named_children())):
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d):
                setattr(parent, name, nn.utils.fuse_conv_bn_eval(convolution, norm))
                setattr(parent, next_name, nn.Identity())


class _Layer(nn.Module):
    """Stands in for every class of a pickled network: it holds the tensors, and none of the code."""


class _WeightsUnpickler(AllowListUnpickler):
    allowed = {  # noqa: RUF012
        "__builtin__.set": set,
        "builtins.set": set,
        "_codecs.encode": codecs.encode,
        "collections.OrderedDict": OrderedDict,
        "torch._utils._rebuild_parameter": torch._utils._rebuild_parameter,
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
