"""Find the columns of text and of images, and the models that embed them."""

from collections.abc import Mapping

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.mixed import Inputs
from rollbench.embedding.model_files import ModelFiles
from rollbench.tables.columns.identifiers import is_named_id
from rollbench.tables.columns.image_column import (
    DEFAULT_BACKBONE,
    Images,
    finds_images,
    names_images,
    shared_levels,
)
from rollbench.tables.columns.text_column import Text, holds_text
from rollbench.tables.reading import limits
from rollbench.tables.reading.cells import Column
from rollbench.tables.reading.options import Kind, TableOptions
from rollbench.tables.reading.sheet import Notify, Sheet


def medium_of(column: Column, sheet: Sheet, stated: Kind | None, most_categories: int) -> Kind | None:
    """For a column that holds no numbers or dates."""
    if stated:
        return stated if stated in ("text", "image") and len(column.levels[1]) > 1 else None
    if names_images(column):
        return "image" if finds_images(column, sheet.folder) else None
    may_be_text = column.name not in sheet.nominal and not is_named_id(column.name)
    return "text" if may_be_text and holds_text(column, most_categories) else None


def fit_media(
    sheet: Sheet, media: Mapping[int, tuple[Column, Kind]], options: TableOptions, notify: Notify, trial: bool
) -> tuple[dict[int, tuple[Text | Images, Inputs]], dict[int, np.ndarray]]:
    """With the images' sketches. `embed` is for the text, unless there is none or it is a model of timm."""
    kinds, embed = [kind for _, kind in media.values()], options.embed
    if options.image_size and "image" not in kinds:
        raise UserError(f"--image-size is for images, and {sheet.origin} has none.")
    embedded = "text" if "text" in kinds and not str(embed).startswith("timm:") else "image"
    if embed and embedded not in kinds:
        raise UserError(
            f"--embed {embed} has nothing to embed in {sheet.origin}. If a column holds text or paths of "
            "images, say so with --kind COLUMN=text or --kind COLUMN=image."
        )
    levels = {
        at: shared_levels(column, sheet.folder) for at, (column, kind) in media.items() if kind == "image"
    }
    names = {"image": DEFAULT_BACKBONE} | ({embedded: embed} if embed else {})
    files = {kind: ModelFiles.named(name) for kind, name in names.items() if kind in kinds}

    rows = len(sheet.places)
    chosen: dict[int, Text | Images] = {}
    for index, (column, kind) in media.items():
        if kind == "image":
            chosen[index] = Images.fit(column, files["image"], levels[index], options.image_size)
        else:
            chosen[index] = Text.fit(column, rows * kinds.count("text"), files.get("text"))
    limits.check_size(f"{sheet.origin}, once embedded,", rows, sum(each.size for each in chosen.values()))

    fitted: dict[int, tuple[Text | Images, Inputs]] = {}
    sketches = {}
    for index, each in chosen.items():
        column, _ = media[index]
        if isinstance(each, Images):
            features, sketches[index] = each.encode_and_sketch(column, sheet.folder, trial)
            fitted[index] = each, features
        else:
            fitted[index] = each, each.encode(column, trial)
            for sentence in each.cuts(column):
                notify(sentence)
    return fitted, sketches
