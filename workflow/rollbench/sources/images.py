"""The steps that take an image benchmark from its sources to prepared data."""

from collections.abc import Iterable, Mapping
from typing import Any

from rollbench.errors import UserError, suggest
from rollbench.sources import image_sources
from rollbench.sources.backbone_files import BACKBONES
from rollbench.sources.download_list import DOWNLOADS
from rollbench.sources.image_sources import Config, Found
from rollbench.experiment.steps import Step, addressed

#: Every key of `sources` that is read here.
SOURCE_KEYS = tuple(sorted({"chestxray14_expert", *(download.source for download in DOWNLOADS.values())}))

CIFAR_CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
FINDINGS = (
    "Atelectasis",
    "Cardiomegaly",
    "Consolidation",
    "Edema",
    "Effusion",
    "Emphysema",
    "Fibrosis",
    "Hernia",
    "Infiltration",
    "Mass",
    "Nodule",
    "Pleural_Thickening",
    "Pneumonia",
    "Pneumothorax",
)
_IMAGE_SIZES = range(32, 1025)


def prepare_step(name: str, entry: Mapping[str, Any], config: Config) -> Step:
    """The step that prepares the data set `name`, with its downloads and embeddings among its needs."""
    plan = {"cifar10n": _cifar10n, "chestxray14": _chestxray14}
    return plan[_choice(name, entry, "benchmark", plan)](name, entry, config)


def _choice(name: str, entry: Mapping[str, Any], key: str, valid: Iterable[str]) -> str:
    value = entry.get(key)
    if value not in list(valid):
        raise UserError(f"Data set {name!r} has an unknown {key}, {value!r}. {suggest(value, valid)}")
    return str(value)


def _cifar10n(name: str, entry: Mapping[str, Any], config: Config) -> Step:
    positive = CIFAR_CLASSES.index(_choice(name, entry, "positive", CIFAR_CLASSES))
    images = image_sources.cifar_images(config)
    inputs = {"images": images, "labels": image_sources.cifar_labels(config)}
    embeddings = _embed(name, entry, [images], config) if entry.get("backbone") else []
    return _prepare(name, entry, {"classes": CIFAR_CLASSES, "positive": positive}, inputs, embeddings)


def _chestxray14(name: str, entry: Mapping[str, Any], config: Config) -> Step:
    settings = {"finding": _choice(name, entry, "finding", FINDINGS)}
    if not entry.get("backbone"):
        raise UserError(f"Data set {name!r} needs a backbone: ChestX-ray14 is trained on frozen features.")
    parts = image_sources.radiographs(config)
    # The archives give only the report's examples here, so they are no input and may have been deleted.
    inputs = {**image_sources.radiograph_tables(config), "parts": Found("", [part.where for part in parts])}
    return _prepare(name, entry, settings, inputs, _embed(name, entry, parts, config))


def _embed(name: str, entry: Mapping[str, Any], parts: list[Found], config: Config) -> list[Step]:
    chosen, size = _choice(name, entry, "backbone", BACKBONES), entry.get("image_size")
    backbone = BACKBONES[chosen]
    if not isinstance(size, int) or size not in _IMAGE_SIZES:
        raise UserError(f"Data set {name!r} needs an image_size from 32 to 1024, but has {size!r}.")
    if backbone.architecture.endswith("-xray") and entry["benchmark"] != "chestxray14":
        raise UserError(f"Data set {name!r} has colour images, and the backbone {chosen} takes radiographs.")
    weights = image_sources.weights(chosen, config) if backbone.url else Found("seeded", None)
    settings = {"architecture": backbone.architecture, "weights": weights.identity, "image_size": size}
    return [
        addressed(
            f"results/embeddings/{entry['benchmark']}/{chosen}-{size}px-part{number:02}",
            "rollbench.sources.embed",
            {**settings, "images": part.identity},
            [*part.needs, *weights.needs],
            {"images": part.where, "weights": weights.where, "device": config.get("device", "auto")},
        )
        for number, part in enumerate(parts, 1)
    ]


def _prepare(
    name: str,
    entry: Mapping[str, Any],
    settings: dict[str, Any],
    inputs: dict[str, Found],
    embeddings: list[Step],
) -> Step:
    about = _about_backbone(entry) if embeddings else {}
    return addressed(
        f"results/prepared/{name}/data",
        f"rollbench.sources.{entry['benchmark']}",
        {**settings, "about": about, "inputs": {role: found.identity for role, found in inputs.items()}},
        [*embeddings, *(step for found in inputs.values() for step in found.needs)],
        {role: found.where for role, found in inputs.items()}
        | {"embeddings": [e.output for e in embeddings]},
    )


def _about_backbone(entry: Mapping[str, Any]) -> dict[str, Any]:
    name = entry["backbone"]
    note = f"The features come from a frozen {name} at {entry['image_size']} px. {BACKBONES[name].credit}"
    leak = (
        f"The backbone {name} was trained on labelled images of ChestX-ray14, test images among them. "
        "Its features leak the test labels, so these scores are too high."
    )
    return {"backbone": name, "notes": [note], "warnings": [leak] if BACKBONES[name].saw_chestxray14 else []}
