"""What a user's images need of a model from the hub: the same features each time, and no cropping."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
import timm
import torch
from PIL import Image

from rollbench.base.errors import UserError
from rollbench.embedding.embedder import Embedder
from rollbench.embedding.hub_embedders import TransformersModel, load_hub_model
from rollbench.embedding.pictures import Size

_TRIAL_IMAGE = (np.arange(3 * 32 * 32) % 251).astype(np.uint8).reshape(3, 32, 32)


def load_image_model(library: str, folder: Path, image_size: int | None) -> Embedder:
    embedder = load_hub_model(library, folder, image_size)
    if isinstance(embedder, TransformersModel):
        _stop_masking(embedder)
    if not np.allclose(trial_features(embedder), trial_features(embedder), rtol=1e-4, atol=1e-5):
        raise UserError(f"The model in {folder} gives one image other features each time. Name another.")
    return embedder


def _stop_masking(embedder: TransformersModel) -> None:
    """A masked autoencoder drops and shuffles patches even in evaluation, by a noise that can be given."""
    config = embedder.network.config
    if config.model_type == "vit_mae":
        config.mask_ratio = 0.0

        def in_order(_: object, arguments: tuple, options: dict) -> tuple[tuple, dict]:
            pixels = options["pixel_values"]
            patches = (pixels.shape[2] // config.patch_size) * (pixels.shape[3] // config.patch_size)
            noise = torch.arange(patches, device=pixels.device).expand(len(pixels), -1)
            return arguments, options | {"noise": noise}

        embedder.network.register_forward_pre_hook(in_order, with_kwargs=True)


def embed(embedder: Embedder, prepared: list[np.ndarray]) -> np.ndarray:
    return embedder(torch.from_numpy(np.stack(prepared))).cpu().numpy()


def trial_features(embedder: Embedder) -> np.ndarray:
    return embed(embedder, [embedder.prepare(_TRIAL_IMAGE)])[0]


def input_size(embedder: Embedder) -> Size:
    height, width = embedder.prepare(_TRIAL_IMAGE).shape[-2:]
    return width, height


def normaliser(embedder: Embedder) -> Callable[[Image.Image], np.ndarray]:
    """The model's own preprocessing without its resizing and cropping, for images of its `input_size`."""
    if isinstance(embedder, TransformersModel):
        options = {"do_resize": False, "do_center_crop": False, "return_tensors": "pt"}
        return lambda image: np.asarray(embedder.processor(image, **options)["pixel_values"][0])
    own = timm.data.resolve_model_data_config(embedder.network)
    mean, deviation = (np.array(own[name], dtype=np.float32) for name in ("mean", "std"))
    return lambda image: ((np.asarray(image, dtype=np.float32) / 255 - mean) / deviation).transpose(2, 0, 1)
