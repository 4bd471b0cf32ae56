"""The frozen networks that turn images into features, and where their weights come from."""

from typing import Any, NamedTuple

from rollbench.sources.inputs import Download, Input, Places, downloaded, local


class Backbone(NamedTuple):
    #: A name that the embedder can build.
    architecture: str
    credit: str
    #: None for a network that keeps its seeded initial weights.
    url: str | None = None
    #: The sha256 of the weights, or as much of its start as the publisher gives.
    sha256: str | None = None
    megabytes: int = 0
    #: It was trained on images of ChestX-ray14, so its features leak that benchmark's test labels.
    saw_chestxray14: bool = False


def _timm(architecture: str, sha256: str, megabytes: int) -> Backbone:
    url = f"hf://timm/{architecture}.a1_in1k/model.safetensors"
    return Backbone(
        architecture, "ImageNet weights from timm (Wightman et al. 2021).", url, sha256, megabytes
    )


def _torchxrayvision(trained_on: str, saw_chestxray14: bool = False) -> Backbone:
    url = (
        "https://github.com/mlmed/torchxrayvision/releases/download/v1/"
        f"{trained_on}-densenet121-d121-tw-lr001-rot45-tr15-sc15-seed0-best.pt"
    )
    credit = "Weights from TorchXRayVision (Cohen et al. 2022)."
    return Backbone("densenet121-xray", credit, url, None, 28, saw_chestxray14)


BACKBONES = {
    "resnet18": _timm("resnet18", "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612", 47),
    "resnet50": _timm("resnet50", "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb", 102),
    "densenet121": Backbone(
        "densenet121",
        "ImageNet weights from torchvision (Huang et al. 2017).",
        "https://download.pytorch.org/models/densenet121-a639ec97.pth",
        "a639ec97",
        32,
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
DOWNLOADS = {
    f"backbones/{name}": Download(
        source=name, urls=[net.url], megabytes=net.megabytes, checksums=[net.sha256] if net.sha256 else []
    )
    for name, net in BACKBONES.items()
    if net.url
}


def weights_of(backbone: str, places: Places) -> Input | None:
    if not (url := BACKBONES[backbone].url):
        return None
    path = places.file_of(backbone, url.rpartition("/")[2])
    return local(path) if path else downloaded(f"backbones/{backbone}")


def about_backbone(name: str | None, image_size: int | None) -> dict[str, Any]:
    """What prepared data says of the backbone that gave its features, if one did."""
    if not name:
        return {"notes": []}
    note = f"The features come from a frozen {name} at {image_size} px. {BACKBONES[name].credit}"
    leak = (
        f"The backbone {name} was trained on labelled images of ChestX-ray14, test images among them. "
        "Its features leak the test labels, so these scores are too high."
    )
    return {"backbone": name, "notes": [note], "warnings": [leak] if BACKBONES[name].saw_chestxray14 else []}
