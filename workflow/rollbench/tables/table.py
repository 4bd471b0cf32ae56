"""A user's labelled rows as features, with all that was learnt in reading them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from rollbench.base.mixed import Inputs, Mixed, dense_of
from rollbench.base.settings import Block, Settings
from rollbench.base.wording import counted
from rollbench.learners.data import Arrays
from rollbench.tables.columns.column_features import Sparse
from rollbench.tables.columns.encoder import Encoder
from rollbench.tables.columns.image_column import Images
from rollbench.tables.columns.targets import are_learnable
from rollbench.tables.columns.text_column import Text
from rollbench.tables.reading.options import LabelType, TableOptions
from rollbench.tables.ties.groups import renumbered
from rollbench.tables.ties.split import Split


class Description(Settings):
    """All but the arrays."""

    title: str
    options: TableOptions
    #: The classes as the table wrote them. Of two, the negative one comes first.
    label_names: tuple[str, ...]
    label_type: LabelType
    #: What was guessed or left out.
    notes: list[str] = []
    warnings: list[str] = []
    #: Each column's name, and how it is read.
    readings: list[tuple[str, str]] = []
    #: How many rows are copies or near copies of an earlier one.
    copies: int = 0
    #: The columns behind the table's `shared` and its `order`. None stands for the rows as a whole.
    tied_by: list[str | None] = []
    ordered_by: str | None = None
    #: The columns that give the answer away by themselves.
    leaks: list[str] = []

    def remarks(self) -> list[str]:
        return [*self.notes, *(f"Warning: {warning}" for warning in self.warnings)]


@dataclass(frozen=True, eq=False)
class Table:
    about: Description
    encoder: Encoder
    inputs: Inputs
    #: Int8, as given: each row's place among the classes.
    labels: np.ndarray
    #: Where each row stands among the data rows of the user's file, of which some may have no label.
    rows: np.ndarray
    #: What the user's column calls each row.
    ids: np.ndarray | None = None
    #: As the user gave them. Rows that share a group's number are held out together.
    groups: np.ndarray | None = None
    times: np.ndarray | None = None
    #: As they were found: the groups of copies, a grouping for each id that repeats, and an order in time.
    copies: np.ndarray | None = None
    shared: np.ndarray | None = None
    order: np.ndarray | None = None
    #: Int8: the checked label, or -1 where there is none.
    trusted: np.ndarray | None = None
    #: How much each row counts, with a mean of 1.
    weights: np.ndarray | None = None

    @property
    def counts(self) -> np.ndarray:
        return np.ones(len(self.labels)) if self.weights is None else self.weights

    @property
    def known(self) -> np.ndarray:
        return np.full_like(self.labels, -1) if self.trusted is None else self.trusted

    @cached_property
    def best_labels(self) -> np.ndarray:
        """A trusted label corrects its own row alone, as nobody knows how those rows were picked."""
        return self.labels if self.trusted is None else np.where(self.trusted < 0, self.labels, self.trusted)

    @property
    def class_count(self) -> int:
        return len(self.about.label_names)

    @cached_property
    def sizes(self) -> np.ndarray:
        """How many rows of each class have any weight."""
        return np.bincount(self.best_labels[self.counts > 0], minlength=self.class_count)

    @property
    def learnable(self) -> np.ndarray:
        return are_learnable(self.sizes)

    @cached_property
    def is_used(self) -> np.ndarray:
        """Which rows train and judge a model. The others are only scored."""
        return (self.counts > 0) & self.learnable[self.best_labels]

    @cached_property
    def certain(self) -> Split:
        """Holds out together what is tied whatever new rows are like."""
        given = Split(np.arange(len(self.labels)) if self.groups is None else renumbered(self.groups))
        return given if self.copies is None else given.with_tie(self.copies, self.labels)

    @cached_property
    def cautious(self) -> Split:
        split = self.certain
        for tie in () if self.shared is None else self.shared:
            split = split.with_tie(tie, self.labels)
        return split

    @property
    def width(self) -> int:
        last = self.encoder.spans[-1]
        return last.dense[1] + last.sparse[1]

    @property
    def kind(self) -> Literal["table", "text", "image"]:
        """What the features mainly come from. Beside many other columns, a text is one more of them."""
        forms = [column.form for column in self.encoder.columns]
        if forms.count("image") >= len(forms) / 4:
            return "image"
        return "text" if forms.count("text") >= len(forms) / 4 else "table"

    @property
    def arrays(self) -> Arrays:
        """As learners take it."""
        embeddings, terms, categories = list[Block](), list[Block](), list[Block]()
        for column, (_, end), sparse in self.encoder.spans:
            if isinstance(column, Text | Images) and column.size:
                embeddings.append((end - column.size, end))
            if column.sparse_width:
                (terms if isinstance(column, Text | Sparse) else categories).append(sparse)
        return Arrays(
            dense_of(self.inputs),
            self.best_labels,
            blocks=embeddings,
            weights=self.weights,
            groups=self.certain.groups,
            sparse=self.inputs.sparse if isinstance(self.inputs, Mixed) else None,
            terms=terms,
            categories=categories,
            embeddings=embeddings,
        )

    def explain(self) -> str:
        """How each column is read, and what was guessed."""
        about = self.about
        indent = min(max(len(name) for name, _ in about.readings), 30)
        size = f"{counted(len(self.labels), 'row')} of {counted(self.width, 'feature')}"
        lines = [f"{about.title} gives {size}.", ""]
        lines += [f"  {name:{indent}}  {reading}" for name, reading in about.readings]
        lines += ["", *about.remarks(), "To have a column read otherwise, use --kind or --ignore."]
        return "\n".join(lines)
