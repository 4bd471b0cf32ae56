"""The rows that a person checks, whether the model that is judged is ours or another's."""

from collections.abc import Set
from dataclasses import dataclass

from rollbench.model.fitting.held_out import HeldOut
from rollbench.model.folder.rows import Rows


@dataclass(frozen=True)
class Subject:
    rows: Rows
    #: The rows' numbers, labels and scores, by which they are drawn.
    first: HeldOut
    #: The classes, and all the target's values. There are more of those if one is set against the rest.
    label_names: tuple[str, ...]
    classes: list[str]
    #: A browser's stored answers count only for the same question.
    question: str
    id_column: str | None
    #: The columns of text, and those of images with their values for black and white.
    texts: set[str]
    images: dict[str, tuple[float, float] | None]
    #: The columns that weigh most are shown first.
    weights: dict[str, float]
    #: Their cells are long, but no prose.
    vectors: Set[str] = frozenset()
    #: Whether the paths of images are kept from the checker even if they do not tell the label.
    hides_paths: bool = False
