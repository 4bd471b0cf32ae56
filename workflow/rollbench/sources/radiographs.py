"""ChestX-ray14's images, streamed from an archive or from a stretch of a folder."""

import io
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from rollbench.sources.archives import members
from rollbench.errors import UserError


class Radiograph(NamedTuple):
    name: str
    png: bytes
    #: The archive or folder that it came from.
    origin: str

    def decode(self, size: int) -> Image.Image:
        """The image in 8-bit grey, `size` pixels square. Some of NIH's files are RGBA with equal channels."""
        try:
            with Image.open(io.BytesIO(self.png), formats=["PNG"]) as image:
                # Pillow would clip 16-bit grey to white.
                narrowed = image.point(lambda value: value / 257) if image.mode == "I;16" else image
                return narrowed.convert("L").resize((size, size), Image.Resampling.BILINEAR)
        except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
            reason = "it is no PNG file" if isinstance(error, Image.UnidentifiedImageError) else error
            raise UserError(
                f"The image {self.name} in {self.origin} is corrupt ({reason}). Replace it or remove it."
            ) from None


def stream(part: Mapping[str, str]) -> Iterator[Radiograph]:
    """The images of `{archive}`, or of `{folder, first, last}`, in a fixed order."""
    if "archive" in part:
        for name, content in members(Path(part["archive"])):
            if name.endswith(".png"):
                yield Radiograph(name, content, part["archive"])
        return
    folder = Path(part["folder"])
    for name in sorted(path.name for path in folder.glob("[!.]*.png")):
        if part["first"] <= name <= part["last"]:
            yield Radiograph(name, (folder / name).read_bytes(), part["folder"])
