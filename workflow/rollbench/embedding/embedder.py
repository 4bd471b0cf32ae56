"""Frozen networks that turn images into features.

A change here names every embedding anew, so that all are made again. Keep out what decides no feature.
"""

from abc import ABC, abstractmethod
from itertools import pairwise

import numpy as np
import timm
import torch
import torchvision
from timm.data import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD
from torch import Tensor, nn

from rollbench.embedding.pixels import Content, grey

#: TorchXRayVision's networks take one channel, from -1024 to 1024.
_XRAY_MEAN, _XRAY_DEVIATION = (0.5,), (0.5 / 1024,)


class Embedder(nn.Module, ABC):
    """`prepare` takes one image, on any thread. Calling the embedder takes a stack of what that gave."""

    #: About how many pixels wide the network sees an image.
    image_size: int

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @abstractmethod
    def prepare(self, image: Content) -> np.ndarray: ...

    @abstractmethod
    def features(self, batch: Tensor) -> Tensor: ...

    @torch.inference_mode()
    def forward(self, batch: Tensor) -> Tensor:
        batch = batch.to(self.device)
        if batch.is_cuda:
            # float16 keeps three more bits than bfloat16; a batch that overflows it is done again in full.
            with torch.autocast("cuda", torch.float16):
                features = self.features(batch).float()
            if features.isfinite().all():
                return features
        return self.features(batch)


class WholeImages(Embedder):
    """One of our named backbones, which sees all of an image, resized and never cropped."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, architecture: str, network: nn.Module, image_size: int) -> None:
        super().__init__()
        self.image_size = image_size
        self.network = network
        _fold_batch_norms(self.network)
        xray = architecture.endswith("-xray")
        for name, values in (
            ("mean", _XRAY_MEAN if xray else IMAGENET_DEFAULT_MEAN),
            ("deviation", _XRAY_DEVIATION if xray else IMAGENET_DEFAULT_STD),
        ):
            self.register_buffer(name, 255 * torch.tensor(values).view(1, -1, 1, 1))
        self.network.to(memory_format=torch.channels_last)

    def prepare(self, image: Content) -> np.ndarray:
        return np.asarray(grey(image, self.image_size))[None] if isinstance(image, bytes) else image

    def features(self, batch: Tensor) -> Tensor:
        pixels = batch.float()
        if pixels.shape[2:] != (self.image_size, self.image_size):
            pixels = nn.functional.interpolate(pixels, self.image_size, mode="bilinear")
        pixels = (pixels - self.mean) / self.deviation
        features: Tensor = self.network(pixels.contiguous(memory_format=torch.channels_last))
        return features


def build_network(architecture: str) -> nn.Module:
    """timm's network without its classifier, in evaluation mode."""
    name = architecture.removesuffix("-xray")
    network = timm.create_model(name, num_classes=0, in_chans=3 if name == architecture else 1)
    return network.eval().requires_grad_(False)


def seeded_weights(architecture: str) -> dict[str, Tensor]:
    """torchvision's, since timm starts each of a ResNet's blocks at zero, where it would do nothing."""
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        return dict(torchvision.models.get_model(architecture).state_dict())


def _fold_batch_norms(network: nn.Module) -> None:
    """Fold each batch norm into the convolution before it. In these networks, neighbours run in turn."""
    for parent in list(network.modules()):
        for (name, convolution), (next_name, norm) in pairwise(list(parent.named_children())):
            # timm's subclass of it also holds the activation.
            if isinstance(convolution, nn.Conv2d) and type(norm) is nn.BatchNorm2d:
                setattr(parent, name, nn.utils.fuse_conv_bn_eval(convolution, norm))
                setattr(parent, next_name, nn.Identity())
