"""CIFAR-10N: one class of CIFAR-10 against the rest, with the labels of crowd workers (Wei et al. 2022)."""

import zipfile
import zlib
from pathlib import Path

import numpy as np
from PIL import Image

from rollbench.sources.cifar10 import Cifar, read_cifar
from rollbench.sources.examples import example, flip_rates, mislabelled_rows
from rollbench.sources.pickles import load_arrays
from rollbench.prepared import Prepared
from rollbench.errors import UserError
from rollbench.job import Job
from rollbench.storage import read_arrays

CREDIT = (
    "Images: CIFAR-10 (Krizhevsky 2009). "
    "Labels: CIFAR-10N, given by crowd workers for Wei et al. 2022 (CC BY-NC 4.0)."
)
_KEYS = {
    "clean": "clean_label",
    "aggregate": "aggre_label",
    "random1": "random_label1",
    "random2": "random_label2",
    "random3": "random_label3",
    "worst": "worse_label",
}
_ALL_IMAGES = 60_000


def run(job: Job) -> None:
    names, positive = job.settings["classes"], job.settings["positive"]
    cifar = read_cifar(job.paths["images"]["cifar"])
    given = read_label_sets(Path(job.paths["labels"]))
    _check_order(cifar, given.pop("clean"), job.paths["labels"])

    labels = (cifar.classes == positive).astype(np.int8)
    labelled = labels[~cifar.is_test]
    noisy = {name: (classes == positive).astype(np.int8) for name, classes in given.items()}
    examples = [
        example(
            Image.fromarray(cifar.images[row].transpose(1, 2, 0)),
            f"{names[cifar.classes[row]]}, labelled {names[given['worst'][row]]}",
        )
        for row in mislabelled_rows(labelled, noisy["worst"])
    ]
    embeddings = job.paths["embeddings"]
    Prepared(
        features=read_arrays(embeddings[0])[0]["features"] if embeddings else cifar.images,
        labels=labels,
        label_sets={name: np.concatenate([values, labels[cifar.is_test]]) for name, values in noisy.items()},
        official_test=cifar.is_test,
        about={
            **job.settings["about"],
            "title": f"CIFAR-10N: {names[positive]} against the rest",
            "credit": CREDIT,
            "sample": len(labels) < _ALL_IMAGES,
            "flip_rates": {name: flip_rates(labelled, values) for name, values in noisy.items()},
            "examples": examples,
        },
    ).save(job.output)


def read_label_sets(path: Path) -> dict[str, np.ndarray]:
    """The classes that each label set gives the training images. The file is a zip around one pickle."""
    try:
        with zipfile.ZipFile(path) as archive:
            pickles = [name for name in archive.namelist() if name.endswith("/data.pkl")]
            stored = load_arrays(archive.read(pickles[0])) if pickles else {}
        if missing := [key for key in _KEYS.values() if key not in stored]:
            raise ValueError(f"it lacks {', '.join(missing)}")
        sets = np.array([stored[key] for key in _KEYS.values()])
        if sets.ndim != 2 or not np.isin(sets, range(10)).all():
            raise ValueError("its labels are not lists of classes from 0 to 9")
    except (zipfile.BadZipFile, zlib.error, ValueError) as error:
        raise UserError(f"{path} is damaged, or is not CIFAR-10N's CIFAR-10_human.pt: {error}.") from None
    return dict(zip(_KEYS, sets.astype(np.int64), strict=True))


def _check_order(cifar: Cifar, clean: np.ndarray, labels_path: str) -> None:
    classes = cifar.classes[~cifar.is_test]
    remedy = (
        "Point `sources.cifar10` at the official binary or Python batches, or remove it to download them."
    )
    if len(classes) != len(clean):
        raise UserError(
            f"This CIFAR-10 has {len(classes):,} training images, but {labels_path} labels {len(clean):,}. "
            + remedy
        )
    if differing := int((classes != clean).sum()):
        raise UserError(
            f"These CIFAR-10 images are not in the official order: the classes of {differing:,} differ from "
            f"clean_label in {labels_path}, so its labels would land on the wrong images. {remedy}"
        )
