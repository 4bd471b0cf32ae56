"""What the image benchmarks tell the report about their wrong labels."""

import base64
import io

import numpy as np

from rollbench.bench.about import Example, FlipRates

_EXAMPLES_OF_EACH_KIND = 6


def flip_rates(true: np.ndarray, given: np.ndarray) -> FlipRates:
    wrong = true != given
    among = {"all": wrong, "positives": wrong[true == 1], "negatives": wrong[true == 0]}
    return FlipRates(**{name: float(rows.mean()) if len(rows) else None for name, rows in among.items()})


def mislabelled_rows(true: np.ndarray, given: np.ndarray) -> list[int]:
    """The first few missed positives, then the first few false ones."""
    kinds = [np.flatnonzero((true == label) & (given != label)) for label in (1, 0)]
    return [int(row) for rows in kinds for row in rows[:_EXAMPLES_OF_EACH_KIND]]


def example(pixels: np.ndarray, caption: str) -> Example:
    from PIL import Image

    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG")
    return Example(png=base64.b64encode(png.getvalue()).decode(), caption=caption)
