"""A user's image file, as a person sees it. Saved models rely on these very pixels."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

MOST_PIXELS, LONGEST_SIDE = 64_000_000, 65_535
_MOST_FRAMES = 8
#: Pillow names these, but hands them to outside programs or cannot decode them.
_NOT_DECODED = {"BUFR", "EPS", "GRIB", "HDF5", "IPTC", "MPEG", "WMF"}
#: In other formats, further frames are layers or previews.
_WITH_FRAMES = {"AVIF", "DCX", "FLI", "GIF", "PNG", "TIFF", "WEBP"}
#: The greys that may show through transparency, best first. One hides the colours that are near to it.
_GROUNDS, _NEAR, _MAY_BE_HIDDEN = (255, 128, 0), 32, 0.05

#: The values that are black and white in a deep image, which is one of more than 8 bits.
Levels = tuple[float, float]
#: Width and height.
Size = tuple[int, int]


class UnusableImageError(ValueError):
    """Its message completes "The image cannot be used: ..."."""


@cache
def formats() -> list[str]:
    Image.init()
    return [name for name in Image.ID if name not in _NOT_DECODED]


@cache
def suffixes() -> tuple[str, ...]:
    return (".mpo", *(suffix for suffix, name in Image.registered_extensions().items() if name in formats()))


@contextmanager
def opened(path: Path) -> Iterator[Image.Image]:
    """Only its header has been read, and shows it to be within the limits."""
    too_large = f"it is past the limit of {MOST_PIXELS:,} pixels, or of {LONGEST_SIDE:,} on a side"
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=formats()) as image:
            if image.width * image.height > MOST_PIXELS or max(image.size) > LONGEST_SIDE:
                raise UnusableImageError(too_large)
            yield image
    except UnusableImageError:
        raise
    except Image.DecompressionBombError:
        raise UnusableImageError(too_large) from None
    except Exception as error:  # Each of Pillow's decoders fails in its own way.
        raise UnusableImageError(getattr(error, "strerror", None) or "it is damaged, or no image") from None


def is_deep(image: Image.Image) -> bool:
    return image.mode.startswith(("I", "F"))


def frames_of(image: Image.Image) -> Iterator[Image.Image]:
    """Upright, and spread evenly over an animation or over pages. Pages of another size are previews."""
    count = getattr(image, "n_frames", 1) if image.format in _WITH_FRAMES else 1
    if count == 1:
        ImageOps.exif_transpose(image, in_place=True)
        yield image
        return
    size = image.size
    # To reach a frame, all before it are decoded.
    count = min(count, _MOST_FRAMES * MOST_PIXELS // (image.width * image.height))
    for place in np.linspace(0, count - 1, min(count, _MOST_FRAMES)).round():
        image.seek(int(place))
        if image.size == size:
            yield ImageOps.exif_transpose(image)


def levels_of(image: Image.Image) -> Levels:
    """The least and the greatest value of a deep frame."""
    values = np.asarray(image)
    finite = values[np.isfinite(values)]
    return (float(finite.min()), float(finite.max())) if finite.size else (0, 0)


def as_seen(image: Image.Image, size: Size | None, levels: Levels | None) -> Image.Image:
    """A frame in opaque RGB, all of it squeezed to `size`. Without `levels`, its format gives them."""
    if is_deep(image):
        image = _in_eight_bits(image, levels)
    # Colours are multiplied by their opacity, so that hidden ones cannot bleed into their neighbours.
    is_transparent = image.has_transparency_data
    image = image.convert("RGBA").convert("RGBa") if is_transparent else image.convert("RGB")
    if size:
        image = image.resize(size, Image.Resampling.BICUBIC, reducing_gap=3)
    return _on_a_ground(image.convert("RGBA")) if is_transparent else image


def _in_eight_bits(image: Image.Image, levels: Levels | None) -> Image.Image:
    if not levels:
        levels = 0, 65_535 if image.mode != "F" else 1 if levels_of(image)[1] <= 1 else 255
    black, white = levels
    values = np.array(image, dtype=np.float32)
    values -= black
    values *= 255 / (white - black)
    np.nan_to_num(values, copy=False).clip(0, 255, out=values)
    return Image.fromarray(values.round(out=values).astype(np.uint8))


def _on_a_ground(image: Image.Image) -> Image.Image:
    """On white, unless that would hide what is drawn."""
    sample = np.asarray(image.resize((256, 256), Image.Resampling.NEAREST)).astype(int)
    colours, opacity = sample[..., :3], sample[..., 3]
    hidden = {grey: opacity[(np.abs(colours - grey) < _NEAR).all(-1)].sum() for grey in _GROUNDS}
    grey = min(_GROUNDS, key=lambda grey: max(hidden[grey], _MAY_BE_HIDDEN * opacity.sum()))
    ground = Image.new("RGB", image.size, (grey,) * 3)
    ground.paste(image, mask=image)
    return ground


def read_frames(path: Path, size: Size, levels: Levels | None) -> list[Image.Image]:
    with opened(path) as image:
        # A JPEG decodes much sooner at a fraction of its size.
        image.draft(None, (2 * max(size),) * 2)
        return [as_seen(frame, size, levels) for frame in frames_of(image)]


def read_plainly(path: Path) -> np.ndarray:
    """Uint8 (3, height, width), as saved models of versions 1 and 2 were trained on it."""
    with opened(path) as image:
        upright = ImageOps.exif_transpose(image)
        if is_deep(upright):
            values = np.nan_to_num(np.asarray(upright, dtype=np.float32))
            upright = Image.fromarray((values - values.min()) * 255 / (np.ptp(values) or 1))
        return np.asarray(upright.convert("RGB")).transpose(2, 0, 1)
