"""review.html: one offline page on which the drawn rows are checked by keyboard."""

import base64
import io
import re
from pathlib import Path

import jinja2
import pandas as pd
from PIL import Image

from rollbench.base.locations import ROOT
from rollbench.base.safe_csv import frame_as_csv
from rollbench.base.terminal import tell
from rollbench.model.review.sheet import Drawn
from rollbench.tables.columns.image_column import path_of, read_pixels

_LONGEST_SIDE = 640
#: A cell this long is read as prose, whatever the model made of its column.
_PROSE = 60


def render(drawn: Drawn, names: list[str], identity: str, command: str) -> str:
    """`identity` keeps the answers for different tables apart in the browser's storage."""
    sheet = drawn.as_sheet()
    header, *lines = _lines_of(sheet)
    pictures = {
        name: drawn.cells[name].map(lambda cell: _picture(path_of(drawn.home, cell)) if cell else "")
        for name, kind in drawn.kinds.items()
        if kind == "image"
    }
    prose = [
        name
        for name, kind in drawn.kinds.items()
        if kind == "text" or (kind not in ("image", "vector") and drawn.cells[name].str.len().max() > _PROSE)
    ]
    # An image's folder may be named after its class.
    others = [name for name in drawn.cells if name not in (*prose, *pictures)]
    rows = [
        {
            "number": number,
            "line": line,
            "pictures": [column[number] for column in pictures.values()],
            "prose": [[name, cells[name]] for name in prose],
            "cells": [[name, cells[name]] for name in others],
        }
        for (number, cells), line in zip(drawn.cells.to_dict("index").items(), lines, strict=True)
    ]
    labels = _lines_of(pd.DataFrame({"label": names}))[1:]
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(ROOT / "report"), autoescape=True, undefined=jinja2.StrictUndefined
    )
    return environment.get_template("review.html").render(
        target=drawn.target,
        names=names,
        command=command,
        data={"identity": identity, "header": header, "labels": labels, "rows": rows},
    )


def _lines_of(frame: pd.DataFrame) -> list[str]:
    """The header and each row as CSV. The page adds a label to each, and so needs no rules of its own."""
    # Quotation marks come in pairs, and a line break between a pair belongs to its cell.
    return re.findall(r'((?:"[^"]*"|[^"\n]+)*+)\n', frame_as_csv(frame))


def _picture(path: Path) -> str:
    try:
        upright = Image.fromarray(read_pixels(path).transpose(1, 2, 0))
    except ValueError as error:
        tell(f"Warning: the page cannot show {path}: {error}.")
        return ""
    upright.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    upright.save(packed := io.BytesIO(), "JPEG", quality=88)
    return f"data:image/jpeg;base64,{base64.b64encode(packed.getvalue()).decode()}"
