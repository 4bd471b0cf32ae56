"""What prepared data says of itself. Light enough to import while the Snakefile is parsed."""

from typing import Any, Literal

from pydantic import ConfigDict, JsonValue

from rollbench.base.files import fingerprint
from rollbench.base.settings import Block, Settings
from rollbench.tables.reading.options import LabelType

Kind = Literal["table", "text", "image"]
#: Rules read what the model reads, so it can learn their mistakes. Keywords are sought in other records.
Labeller = Literal["rules", "raters", "keywords"]


class FlipRates(Settings):
    """The share of wrong labels among all rows, the true positives and the true negatives."""

    all: float | None
    positives: float | None
    negatives: float | None


class Example(Settings):
    """A mislabelled image."""

    #: In base64.
    png: str
    caption: str


class About(Settings):
    # Stored files outlive the keys that a release wrote into them.
    model_config = ConfigDict(extra="ignore")

    title: str = ""
    #: The title of the source, where this is one of its tasks.
    source: str = ""
    credit: str = ""
    notes: list[str] = []
    warnings: list[str] = []
    feature_names: list[str] = []
    #: What the features mainly come from. The advice differs by it.
    kind: Kind = "table"
    #: Stretches of columns that learners scale as a whole, such as those of one text.
    blocks: list[Block] = []
    #: For each label set that the source can check.
    flip_rates: dict[str, FlipRates] = {}
    #: Where a source has real wrong labels: who or what gave those, and the better ones.
    labelled_by: str = ""
    reference: str = ""
    labeller: Labeller | None = None
    examples: list[Example] = []

    #: Whether these are only some of the source's rows.
    sample: bool = False
    #: The frozen model that gave the features, and the commit of its files.
    backbone: str = ""
    backbone_revision: str = ""
    #: None where the model took images of its own size.
    image_size: int | None = None

    #: The rest of this group is for a user's own table, whose labels are not known to be right.
    own_labels: bool = False
    #: The negative class, then the positive one.
    label_names: list[str] = []
    label_type: LabelType = "text"
    #: Rows that repeat an earlier one. If there are any, they alone make the groups.
    copies: int = 0
    encoder: dict[str, JsonValue] = {}
    #: Among the sparse features: the terms of each text, and the values of each column of many categories.
    terms: list[Block] = []
    categories: list[Block] = []
    #: The names of the columns with these roles.
    trusted: str | None = None
    #: The column whose labels correct their rows. Results with `trusted` instead tested on those rows alone.
    corrected: str | None = None
    time: str | None = None
    id: str | None = None

    #: These follow from the arrays, and are set when the data is saved.
    rows: int = 0
    positives: int = 0
    shape: list[int] = []
    checksum: str = ""

    @property
    def identity(self) -> str:
        """Equal for the same data on any machine, though a backbone's features differ in their last bits."""
        if not self.backbone:
            return self.checksum
        made_by = [self.backbone, self.backbone_revision, self.image_size]
        return fingerprint([*made_by, self.title, self.rows, self.positives])

    def but(self, **changes: Any) -> "About":
        return self.model_copy(update=changes)
