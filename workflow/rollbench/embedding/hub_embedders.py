"""Any image model of timm or of transformers, from a folder of its files, with its own preprocessing.

A change here names their embeddings anew, so that all are made again.
"""

import inspect
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import timm
import torch
from torch import Tensor

from rollbench.base.errors import UserError
from rollbench.embedding.embedder import Embedder
from rollbench.embedding.pixels import Content, colour


class TimmModel(Embedder):
    def __init__(self, folder: Path, image_size: int | None) -> None:
        super().__init__()
        create = partial(timm.create_model, f"local-dir:{folder}", pretrained=True, num_classes=0)
        network: Any = create()
        if image_size and network.pretrained_cfg.get("fixed_input_size"):
            network = create(img_size=image_size)
        self.network = network.eval().requires_grad_(False)
        own = timm.data.resolve_model_data_config(network)
        if image_size:
            own["input_size"] = (3, image_size, image_size)
        self.image_size = own["input_size"][-1]
        self.transform = timm.data.create_transform(**own)

    def prepare(self, image: Content) -> np.ndarray:
        return np.asarray(self.transform(colour(image)))

    def features(self, batch: Tensor) -> Tensor:
        features: Tensor = self.network(batch)
        return features


class TransformersModel(Embedder):
    def __init__(self, folder: Path, image_size: int | None) -> None:
        super().__init__()
        try:
            from transformers import AutoImageProcessor, AutoModel
        except ModuleNotFoundError:
            raise UserError(
                "A backbone named hf:... needs one more package: pip install transformers"
            ) from None
        options: dict[str, Any] = {
            "dtype": torch.float32,
            "output_loading_info": True,
            "trust_remote_code": False,
        }
        network, loading = AutoModel.from_pretrained(folder, **options)
        # A classifier's files may lack the pooler, which would then be random.
        self.has_pooler = not any("pooler" in name for name in loading["missing_keys"])
        # Of a model of images and text, such as CLIP, the half for images.
        self.network = getattr(network, "vision_model", network).eval().requires_grad_(False)
        self.processor = AutoImageProcessor.from_pretrained(folder, trust_remote_code=False)
        self.sizes = _resized(self.processor, image_size) if image_size else {}
        can_stretch = "interpolate_pos_encoding" in inspect.signature(self.network.forward).parameters
        self.options = {"interpolate_pos_encoding": True} if image_size and can_stretch else {}
        self.image_size = self.prepare(np.zeros((3, 32, 32), dtype=np.uint8)).shape[-1]

    def prepare(self, image: Content) -> np.ndarray:
        return np.asarray(self.processor(colour(image), return_tensors="pt", **self.sizes)["pixel_values"][0])

    def features(self, batch: Tensor) -> Tensor:
        output = self.network(pixel_values=batch, **self.options)
        pooled: Tensor | None = getattr(output, "pooler_output", None)
        if pooled is not None and self.has_pooler:
            return pooled.flatten(1)
        states: Tensor = output.last_hidden_state
        # Maps (images, channels, height, width), or tokens (images, tokens, channels).
        return states.mean((2, 3)) if states.ndim == 4 else states.mean(1)


def _resized(processor: object, image_size: int) -> dict[str, dict[str, int]]:
    """The processor's own sizes, all scaled so that it ends at `image_size`."""
    own = {name: dict(getattr(processor, name, None) or {}) for name in ("size", "crop_size")}
    if not getattr(processor, "do_center_crop", False):
        del own["crop_size"]
    own = {name: {side: length for side, length in sides.items() if length} for name, sides in own.items()}
    scale = image_size / min(own.get("crop_size", own["size"]).values())
    return {
        name: {side: round(length * scale) for side, length in sides.items()} for name, sides in own.items()
    }


def load_hub_model(library: str, folder: Path, image_size: int | None) -> Embedder:
    """It is tried on one image, so that a model or a size that cannot work is named at once."""
    try:
        embedder = (TimmModel if library == "timm" else TransformersModel)(folder, image_size)
        embedder(torch.from_numpy(embedder.prepare(np.zeros((3, 32, 32), dtype=np.uint8))[None]))
    except UserError:
        raise
    except Exception as error:  # Thousands of models fail in as many ways.
        remedy = " With `image_size: null` it gets images of its own size." if image_size else ""
        reason = str(error).strip().partition("\n")[0]
        raise UserError(f"The model in {folder} does not embed images ({reason}).{remedy}") from None
    return embedder
