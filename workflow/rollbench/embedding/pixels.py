"""Decoding an image. A change here names every embedding anew, so that all are made again."""

import io

import numpy as np
from PIL import Image

#: A PNG file's bytes, or uint8 pixels (channels, height, width).
Content = bytes | np.ndarray


def _decoded(png: bytes, mode: str) -> Image.Image:
    with Image.open(io.BytesIO(png), formats=["PNG"]) as image:
        # Pillow would clip 16-bit grey to white.
        narrowed = image.point(lambda value: value / 257) if image.mode == "I;16" else image
        return narrowed.convert(mode)


def grey(png: bytes, size: int) -> Image.Image:
    """The image in 8-bit grey, `size` pixels square. Some of NIH's files are RGBA with equal channels."""
    return _decoded(png, "L").resize((size, size), Image.Resampling.BILINEAR)


def colour(image: Content) -> Image.Image:
    return _decoded(image, "RGB") if isinstance(image, bytes) else Image.fromarray(image.transpose(1, 2, 0))
