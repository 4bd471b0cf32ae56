"""What the workflow asks of a source of data. Each module of collections/ has one subclass."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal, NamedTuple

import numpy as np
from pydantic import Field

from rollbench.base.errors import UserError
from rollbench.base.settings import Settings
from rollbench.base.stamped import read_arrays
from rollbench.bench.about import About, Kind
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.embedding.backbones import about_backbone
from rollbench.bench.sources.fetching.inputs import Download, Input, Places, downloaded, local
from rollbench.tables.reading.options import TableOptions

__all__ = ["Collection", "DataSettings", "Download", "Files", "Picture", "Places", "TaskCollection"]


class DataSettings(Settings):
    """Which data set to prepare, and in which form."""

    collection: str
    #: Its name within the collection.
    name: str = ""
    features: Literal["raw", "discretised"] = "raw"
    backbone: str | None = None
    image_size: Annotated[int, Field(ge=32, le=1024)] | None = None
    table: TableOptions | None = None


@dataclass(frozen=True)
class Files:
    """What a loader reads."""

    #: As its collection's `inputs` named them.
    inputs: Mapping[str, Input]
    #: Of an image collection: the parts of its images and, with a backbone, each part's embedding.
    parts: Sequence[Input] = ()
    embeddings: Sequence[str] = ()

    def __getitem__(self, role: str) -> Input:
        return self.inputs[role]

    @property
    def paths(self) -> dict[str, Path]:
        return {role: found.path for role, found in self.inputs.items()}

    def about_features(self, data: DataSettings) -> About:
        """What is known of the backbone that gave the features, if one did."""
        if not data.backbone:
            return About()
        revisions = {read_arrays(file, skip=("features", "names"))[1]["revision"] for file in self.embeddings}
        if len(revisions) > 1:
            raise UserError(
                f"The images were embedded by different revisions of {data.backbone}. Name one with "
                f"@REVISION, or delete {Path(self.embeddings[0]).parents[1]}."
            )
        return about_backbone(data.backbone, data.image_size, revisions.pop())


class Picture(NamedTuple):
    name: str
    #: A PNG file's bytes, or uint8 pixels (channels, height, width).
    content: bytes | np.ndarray


class Collection(ABC):
    """The module is imported while the Snakefile is parsed, so `load` itself imports what is heavy."""

    name: str
    title: str
    #: What its name stands for in `datasets`.
    members: Sequence[str] = ()
    #: The keys of `sources` that it reads, besides those that its downloads name.
    extra_source_keys: Sequence[str] = ()
    #: By their names under results/downloads/.
    downloads: ClassVar[Mapping[str, Download]] = {}
    #: The fields of `DataSettings` that mean something to it.
    options: Sequence[str] = ("name",)
    #: Whether its data sets are tables that are ranked together.
    pooled = True
    #: The user's own tables, whose labels are not known to be right.
    own = False
    #: Whether the thesis has a benchmark of this name, on which its claims are judged.
    in_thesis = False
    kind: Kind = "table"
    #: Of an image collection: how many images it has in all.
    full_size = 0
    has_official_test = False
    #: What the labels are called as they come.
    as_given = "clean"
    #: Other people's labels for the same rows, and those of them that run unless the config says otherwise.
    label_sets: Sequence[str] = ()
    default_label_sets: Sequence[str] = ()
    #: The labels on which it joins the target `real`: one of its label sets, or `as_given`.
    real_labels: str | None = None

    @property
    def images(self) -> bool:
        return self.kind == "image"

    @property
    def source_keys(self) -> list[str]:
        """The keys of `sources` that it reads."""
        return sorted({*self.extra_source_keys, *(download.source for download in self.downloads.values())})

    def datasets(self, places: Places) -> Sequence[str]:
        """Every name that it loads."""
        return self.members

    def family(self, name: str) -> str:
        """The same for data sets that share rows."""
        return name

    def download(self, name: str) -> Download | None:
        return self.downloads.get(name)

    def inputs(self, data: DataSettings, places: Places) -> dict[str, Input]:
        """The files that `load` reads, by names of its own. Settings that cannot work are refused here."""
        return {}

    @abstractmethod
    def load(self, data: DataSettings, files: Files) -> Prepared: ...

    def pinned(self, name: str, places: Places, within: str = "") -> Input:
        """One of `downloads`, or the copy that `sources` names, which must have the same sha256.

        `within` is its path in that folder, if it does not lie at the top.
        """
        download, file = self.downloads[name], name.rpartition("/")[2]
        if not (path := places.file_of(download.source, within or file)):
            return downloaded(name)
        if not (copy := local(path)).identity.startswith(tuple(download.checksums) or ""):
            raise UserError(
                f"{path} is not the published {file}: its sha256 differs. Copy it again, or remove "
                f"`sources.{download.source}` to download it."
            )
        return copy.model_copy(update={"identity": name}) if download.checksums else copy

    def lacking_for_real(self, inputs: Mapping[str, Input]) -> str:
        """How to get what `real` needs of it and no download gives, if that is not among its inputs."""
        return ""

    def image_parts(self, places: Places) -> list[Input]:
        """Of an image collection: its images, in parts that one job embeds."""
        return []

    def pictures(self, part: Input) -> Iterator[Picture]:
        """A part's images, in a fixed order."""
        raise NotImplementedError

    def texts(self, source: str, files: Files) -> list[str]:
        """Of a text collection: what a sentence model must embed, in the order of the source's rows."""
        raise NotImplementedError


class TaskCollection(Collection):
    """One source whose rows carry several questions, such as one for each class against the rest.

    Its tasks share one download, one embedding and one prepared file.
    """

    #: As the source spells them.
    tasks: Sequence[str]
    #: The key of `dataset_settings` that picks one, and what a task is called in a sentence.
    task_key: Literal["positive", "finding"]
    task_noun: str
    #: The entry of `dataset_settings` that every task extends. In `datasets` it stands for all of them.
    all_tasks: str
    pooled = False

    #: Where it gathers several sources, each with rows and tasks of its own: their names.
    sources: Sequence[str] = ()

    def source_of(self, task: str) -> str:
        return self.name

    def entry_of(self, task: str) -> str:
        """The entry of `dataset_settings` that it extends: `all_tasks`, or one that extends that."""
        return self.all_tasks

    def dataset_of(self, task: str) -> str:
        return f"{self.name}-{task.lower().replace('_', '-')}"

    @abstractmethod
    def load_tasks(self, data: DataSettings, files: Files) -> dict[str, Prepared]: ...

    def load(self, data: DataSettings, files: Files) -> Prepared:
        raise TypeError(f"{self.name} has tasks, which `load_tasks` gives.")
