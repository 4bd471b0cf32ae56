"""The names that `backbone` takes, and where each one's weights come from."""

import json
import re
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from rollbench.base.errors import UserError, suggest
from rollbench.base.files import fingerprint
from rollbench.bench.about import About
from rollbench.bench.sources.fetching.inputs import (
    DOWNLOAD_FOLDER,
    Download,
    Input,
    Places,
    downloaded,
    local,
)

#: Under results/downloads/, the folder with a folder for each model from the hub.
MODELS = "models/"
REVISION_FILE = "revision.txt"
#: Ends the folder of a model that is fetched again, as version 0.3.0 left out its further layers.
_WHOLE = ",whole"
_HUB_NAME = re.compile(r"(timm|hf):(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@(\w[\w.-]*))?")


class Backbone(NamedTuple):
    #: A name that the embedder can build, or the library of a model from the hub.
    architecture: str
    credit: str
    #: None for a network that keeps its seeded initial weights.
    url: str | None = None
    sha256: str | None = None
    #: The commit on the hub that has this very file.
    revision: str = ""
    megabytes: int = 0
    #: It was trained on images of ChestX-ray14, so its features leak that benchmark's test labels.
    saw_chestxray14: bool = False


class HubModel(NamedTuple):
    """A backbone named `timm:NAME` or `hf:NAME`, with `@REVISION` or without."""

    library: str
    name: str
    revision: str | None


def _torchxrayvision(trained_on: str, saw_chestxray14: bool = False) -> Backbone:
    url = (
        "https://github.com/mlmed/torchxrayvision/releases/download/v1/"
        f"{trained_on}-densenet121-d121-tw-lr001-rot45-tr15-sc15-seed0-best.pt"
    )
    credit = "Weights from TorchXRayVision (Cohen et al. 2022)."
    return Backbone("densenet121-xray", credit, url, megabytes=28, saw_chestxray14=saw_chestxray14)


BACKBONES = {
    "resnet18": Backbone(
        "resnet18",
        "ImageNet weights from timm (Wightman et al. 2021).",
        "hf://timm/resnet18.a1_in1k/model.safetensors",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        megabytes=47,
    ),
    "resnet50": Backbone(
        "resnet50",
        "ImageNet weights from timm (Wightman et al. 2021).",
        "hf://timm/resnet50.a1_in1k/model.safetensors",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        megabytes=102,
    ),
    "densenet121": Backbone(
        "densenet121",
        "ImageNet weights from torchvision (Huang et al. 2017).",
        "hf://timm/densenet121.tv_in1k/model.safetensors",
        "c894c6d9caa317a8ca1942986dee7a16a86c77734a4d691d2abe05389cfef358",
        "f0d0f2698a02cb133b09d48396db6e1e46fe9f3b",
        megabytes=32,
    ),
    "xrv-nih": _torchxrayvision("nih", saw_chestxray14=True),
    "xrv-all": _torchxrayvision("nih-pc-chex-mimic_ch-google-openi-kaggle", saw_chestxray14=True),
    "xrv-rsna": _torchxrayvision("kaggle", saw_chestxray14=True),
    "xrv-pc": _torchxrayvision("pc"),
    "xrv-chex": _torchxrayvision("chex"),
    "xrv-mimic_nb": _torchxrayvision("mimic_nb"),
    "xrv-mimic_ch": _torchxrayvision("mimic_ch"),
    "resnet18-untrained": Backbone("resnet18", "The backbone is untrained: its weights are random."),
}
#: torchvision's own file has the same weights, and a mirror or an earlier download may hold that one.
_ALSO_ACCEPTED = {"densenet121": ["a639ec97"]}
DOWNLOADS = {
    f"backbones/{name}": Download(
        source=name,
        urls=[net.url],
        megabytes=net.megabytes,
        checksums=[net.sha256, *_ALSO_ACCEPTED.get(name, [])] if net.sha256 else [],
    )
    for name, net in BACKBONES.items()
    if net.url
}


def hub_model(backbone: str) -> HubModel | None:
    match = _HUB_NAME.fullmatch(backbone)
    return HubModel(*match.groups()) if match else None


def as_folder(backbone: str) -> str:
    """The name as one folder's, with no sign that a path, a shell or a wildcard would take for more."""
    return quote(backbone, safe="")


def from_folder(folder: str) -> str:
    return unquote(folder.removesuffix(_WHOLE))


def find_backbone(name: str) -> Backbone:
    if name in BACKBONES:
        return BACKBONES[name]
    if model := hub_model(name):
        return Backbone(model.library, "Its page on the Hugging Face hub says what it was trained on.")
    raise UserError(
        f"Unknown backbone {name!r}. {suggest(name, BACKBONES)} Any other model is named timm:NAME or "
        "hf:OWNER/NAME."
    )


def _lacks_a_layer(model: Path) -> bool:
    listing = model / "modules.json"
    layers = json.loads(listing.read_bytes()) if listing.is_file() else []
    return any(not (model / one["path"]).is_dir() for one in layers if not one["type"].endswith(".Normalize"))


def weights_of(backbone: str, places: Places) -> Input | None:
    """A named backbone's file, or the folder of a model from the hub."""
    if hub_model(backbone):
        if not (folder := places.copy_of(backbone)):
            name = MODELS + as_folder(backbone)
            return downloaded(name + _WHOLE * _lacks_a_layer(Path(DOWNLOAD_FOLDER, name)))
        if not (folder / "config.json").is_file():
            raise UserError(
                f"`sources.{backbone}` must be the model's folder, and {folder} has no config.json."
            )
        files = {file.name: local(file).identity for file in sorted(folder.iterdir()) if file.is_file()}
        return Input(identity=fingerprint(files), paths=[str(folder)])
    if not (url := BACKBONES[backbone].url):
        return None
    path = places.file_of(backbone, url.rpartition("/")[2], f"{backbone}-a639ec97.pth")
    return local(path) if path else downloaded(f"backbones/{backbone}")


def revision_of(backbone: str, weights: Input | None) -> str:
    """The commit on the hub that the weights come from or, where that is not known, their own checksum."""
    if weights is None:
        return ""
    if (recorded := weights.path / REVISION_FILE).is_file():
        return recorded.read_text()
    net = find_backbone(backbone)
    if weights.needs:  # a named backbone's download, which its checksum pins
        return net.revision
    is_pinned = net.revision and weights.identity.startswith(
        tuple(DOWNLOADS[f"backbones/{backbone}"].checksums)
    )
    return net.revision if is_pinned else f"files with the digest {weights.identity[:12]}"


def leak_warning(backbone: str) -> str | None:
    if not find_backbone(backbone).saw_chestxray14:
        return None
    return (
        f"The backbone {backbone} was trained on labelled images of ChestX-ray14, test images among them. "
        "Its features leak the test labels, so these scores are too high."
    )


def about_backbone(name: str, image_size: int | None, revision: str) -> About:
    """What prepared data says of the backbone that gave its features."""
    size = f"{image_size} px" if image_size else "its own image size"
    source = f" (revision: {revision})" if revision else ""
    note = f"The features come from a frozen {name}{source} at {size}. {find_backbone(name).credit}"
    leak = leak_warning(name)
    return About(
        backbone=name,
        backbone_revision=revision,
        image_size=image_size,
        notes=[note],
        warnings=[leak] if leak else [],
    )


def about_sentence_model(name: str, revision: str) -> About:
    note = (
        f"The features are TF-IDF beside a frozen {name.partition('@')[0]} (revision: {revision}). "
        f"{find_backbone(name).credit}"
    )
    return About(backbone=name, backbone_revision=revision, notes=[note])
