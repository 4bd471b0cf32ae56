"""The settings of the jobs that fetch, embed and prepare. Light enough to import in the Snakefile.

A `version` is a fingerprint of all that decides a job's file, and is part of that file's name.
"""

from importlib.util import find_spec
from pathlib import Path

from pydantic import Field

from rollbench.base.errors import UserError, require
from rollbench.base.files import fingerprint
from rollbench.base.settings import Settings
from rollbench.bench.jobs.digest import code_digest
from rollbench.bench.sources.collection import DataSettings
from rollbench.bench.sources.embedding.backbones import as_folder, find_backbone, hub_model, weights_of
from rollbench.bench.sources.fetching.inputs import Download, Input, Places
from rollbench.bench.sources.registry import collections, find_download

#: The digests of the embedding code of versions 0.1.0 and 0.2.0. Today's gives the same features.
_FIRST_CODE, _SECOND_CODE = "b95b7597a85c", "5459ca243caf"
#: The same for texts, in version 0.3.0. Today's differs in the last bits, which would train every run again.
_FIRST_TEXT_CODE = "9517deb3bf13"
#: That code ignored most poolings, further layers and prompts. These models, config.yaml's own, have none.
_EMBEDDED_RIGHTLY_AT_FIRST = (
    "hf:sentence-transformers/all-MiniLM-L6-v2",
    "hf:sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
)
#: In a path, for the image size of a model that is left its own.
OWN_SIZE = "own"


class Fetching(Settings):
    """Of a model from the hub."""

    backbone: str


class Embedding(Settings):
    version: str
    #: Where the rules put it.
    file: str
    collection: str
    backbone: str
    #: None leaves it to a model from the hub.
    image_size: int | None
    images: Input
    weights: Input | None
    device: str
    #: An earlier version's file with the same images, weights and size, to take over in place of embedding.
    earlier: str | None = None

    @property
    def needs(self) -> list[str]:
        if self.earlier:
            return [self.earlier]
        return [*self.images.needs, *(self.weights.needs if self.weights else ())]


class TextEmbedding(Settings):
    #: Where the rules put it.
    file: str
    collection: str
    source: str
    backbone: str
    inputs: dict[str, Input]
    weights: Input
    device: str

    @property
    def needs(self) -> list[str]:
        return [file for found in (*self.inputs.values(), self.weights) for file in found.needs]


class Preparation(Settings):
    version: str
    data: DataSettings
    inputs: dict[str, Input]
    parts: list[Input] = []
    embeddings: list[str] = []
    #: For the texts and images of a user's table.
    device: str = "auto"
    #: The downloads behind it, less those that only a finished embedding needed.
    downloads: list[str] = Field(default=[], exclude=True)

    @property
    def needs(self) -> list[str]:
        return [*self.embeddings, *(file for found in self.inputs.values() for file in found.needs)]

    @property
    def lacks_a_package(self) -> bool:
        """Whether it has yet to embed with a model whose library is not installed."""
        is_embedded = all(Path(file).exists() for file in self.embeddings)
        if is_embedded or not (self.data.backbone or "").startswith("hf:"):
            return False
        return not find_spec("transformers" if self.parts else "sentence_transformers")


def plan_download(name: str, places: Places) -> Download:
    download = find_download(name)
    return download.model_copy(update={"urls": places.mirrors.get(name, download.urls)})


def plan_preparation(data: DataSettings, places: Places) -> Preparation:
    require("collection", data.collection, collections())
    collection = collections()[data.collection]
    data = DataSettings(collection=data.collection, **{key: getattr(data, key) for key in collection.options})
    inputs, parts = collection.inputs(data, places), collection.image_parts(places)
    downloads = [file for found in inputs.values() for file in found.needs]
    embeddings = []
    if data.backbone and collection.kind == "text":
        of_texts = plan_text_embedding(collection.name, data.name, data.backbone, places)
        embeddings.append(of_texts.file)
        downloads += [] if Path(of_texts.file).exists() else of_texts.weights.needs
    elif data.backbone:
        if not (data.image_size or hub_model(data.backbone)):
            raise UserError(f"The backbone {data.backbone} needs an image_size, from 32 to 1024.")
        for number, part in enumerate(parts, 1):
            embedding = _embedding(collection.name, data.backbone, data.image_size, number, part, places)
            embeddings.append(embedding.file)
            downloads += [] if Path(embedding.file).exists() else embedding.needs
    version = fingerprint(
        [
            data.model_dump(mode="json", exclude={"table": {"path"}}, exclude_defaults=True),
            {role: found.identity for role, found in inputs.items()},
            embeddings,
            code_digest(type(collection).__module__),
        ]
    )
    return Preparation(
        version=version,
        data=data,
        inputs=inputs,
        parts=parts,
        embeddings=embeddings,
        downloads=downloads,
        device=places.device,
    )


def plan_text_embedding(collection: str, source: str, backbone: str, places: Places) -> TextEmbedding:
    require("collection", collection, collections())
    data = DataSettings(collection=collection, name=source, backbone=backbone)
    inputs, weights = collections()[collection].inputs(data, places), weights_of(backbone, places)
    assert weights
    files = {role: found.identity for role, found in inputs.items()}
    folder = f"results/embeddings/{collection}/{as_folder(backbone)}/{source}"
    current, earlier = (
        f"{folder}/{fingerprint([files, weights.identity, code])}.npz"
        for code in (code_digest("rollbench.embedding.sentences"), _FIRST_TEXT_CODE)
    )
    is_kept = backbone.partition("@")[0] in _EMBEDDED_RIGHTLY_AT_FIRST and Path(earlier).exists()
    return TextEmbedding(
        file=earlier if is_kept else current,
        collection=collection,
        source=source,
        backbone=backbone,
        inputs=inputs,
        weights=weights,
        device=places.device,
    )


def plan_embedding(
    collection: str, backbone: str, image_size: int | None, part: int, places: Places
) -> Embedding:
    """Parts count from 1."""
    require("collection", collection, collections())
    parts = collections()[collection].image_parts(places)
    if not 1 <= part <= len(parts):
        raise UserError(f"The images of {collection} come in {len(parts)} parts, so there is no part {part}.")
    return _embedding(collection, backbone, image_size, part, parts[part - 1], places)


def _embedding(
    collection: str, backbone: str, size: int | None, part: int, images: Input, places: Places
) -> Embedding:
    architecture, weights = find_backbone(backbone).architecture, weights_of(backbone, places)
    decided_by = {
        "architecture": architecture,
        "weights": weights.identity if weights else "seeded",
        "image_size": size,
        "images": images.identity,
    }
    code = "rollbench.embedding.hub_embedders" if hub_model(backbone) else "rollbench.embedding.embedder"
    version = fingerprint([decided_by, code_digest(code)])
    folder = f"results/embeddings/{collection}/{as_folder(backbone)}/{size or OWN_SIZE}/{part}"
    first = fingerprint([decided_by, _FIRST_CODE, [*images.needs, *(weights.needs if weights else ())]])
    earlier = (
        f"{folder}/{fingerprint([decided_by, _SECOND_CODE])}.npz",
        f"results/embeddings/{collection}/{backbone}-{size}px-part{part:02}-{first}.npz",
    )
    return Embedding(
        version=version,
        file=f"{folder}/{version}.npz",
        collection=collection,
        backbone=backbone,
        image_size=size,
        images=images,
        weights=weights,
        device=places.device,
        earlier=next((file for file in earlier if Path(file).exists()), None),
    )
