"""CIFAR-10N: one class of CIFAR-10 against the rest, with the labels of crowd workers (Wei et al. 2022)."""

import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, NamedTuple

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.files import fingerprint
from rollbench.base.stamped import read_arrays
from rollbench.bench.about import About
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collection import DataSettings, Download, Files, Picture, Places, TaskCollection
from rollbench.bench.sources.embedding.backbones import BACKBONES
from rollbench.bench.sources.fetching.inputs import Input, downloaded, first_file, local
from rollbench.bench.sources.readers.archives import members
from rollbench.bench.sources.readers.pickles import load_arrays
from rollbench.bench.sources.readers.wrong_labels import example, flip_rates, mislabelled_rows

CREDIT = (
    "Images: CIFAR-10 (Krizhevsky 2009). "
    "Labels: CIFAR-10N, given by crowd workers for Wei et al. 2022 (CC BY-NC 4.0)."
)
CLASSES = ("airplane", "automobile", "bird", "cat", "deer", "dog", "frog", "horse", "ship", "truck")
_KEYS = {
    "clean": "clean_label",
    "aggregate": "aggre_label",
    "random1": "random_label1",
    "random2": "random_label2",
    "random3": "random_label3",
    "worst": "worse_label",
}
_IMAGES, _LABELS = "cifar10/cifar-10-binary.tar.gz", "cifar10n/CIFAR-10_human.pt"
_BATCHES = [*(f"data_batch_{number}" for number in range(1, 6)), "test_batch"]
_PIXELS = 3 * 32 * 32
_ALL_IMAGES = 60_000


class Cifar(NamedTuple):
    #: Uint8 (rows, 3, 32, 32): the training images, then the test images.
    images: np.ndarray
    classes: np.ndarray
    is_test: np.ndarray


class Cifar10N(TaskCollection):
    name = "cifar10n"
    title = "CIFAR-10N"
    members = ("cifar10n",)
    tasks = CLASSES
    task_key = "positive"
    task_noun = "class"
    all_tasks = "cifar10n-classes"
    options = ("backbone", "image_size")
    in_thesis = True
    kind = "image"
    real_labels = "random1"
    full_size = _ALL_IMAGES
    has_official_test = True
    label_sets = ("aggregate", "random1", "random2", "random3", "worst")
    downloads: ClassVar = {
        _IMAGES: Download(
            source="cifar10",
            urls=[
                "https://www.cs.toronto.edu/~kriz/cifar-10-binary.tar.gz",
                "https://cave.cs.toronto.edu/kriz/cifar-10-binary.tar.gz",
            ],
            megabytes=170,
            checksums=["c4a38c50a1bc5f3a1c5537f2155ab9d68f9f25eb1ed8d9ddda3db29a59bca1dd"],
        ),
        _LABELS: Download(
            source="cifar10n",
            urls=[
                "https://raw.githubusercontent.com/UCSC-REAL/cifar-10-100n/"
                "49df7d8a69e355470c77c1c2f2424916325a394b/data/CIFAR-10_human.pt"
            ],
            megabytes=2.4,
            checksums=["873e69c39cb9b5e97fb6bae2d60bb59b38a5cbc31d2b868f7903dcb2b9dd2310"],
        ),
    }

    def inputs(self, data: DataSettings, places: Places) -> dict[str, Input]:
        if data.backbone in BACKBONES and BACKBONES[data.backbone].architecture.endswith("-xray"):
            raise UserError(
                f"CIFAR-10 has colour images, and the backbone {data.backbone} takes radiographs."
            )
        labels = places.file_of("cifar10n", "CIFAR-10_human.pt", "data/CIFAR-10_human.pt")
        return {
            "images": self.image_parts(places)[0],
            "labels": local(labels) if labels else downloaded(_LABELS),
        }

    def image_parts(self, places: Places) -> list[Input]:
        if not (path := places.copy_of("cifar10")):
            return [downloaded(_IMAGES)]
        files = _archive_or_batches(path)
        return [
            Input(identity=fingerprint([local(file).identity for file in files]), paths=list(map(str, files)))
        ]

    def pictures(self, part: Input) -> Iterator[Picture]:
        return (Picture(str(row), pixels) for row, pixels in enumerate(read_cifar(part).images))

    def load_tasks(self, data: DataSettings, files: Files) -> dict[str, Prepared]:
        cifar, given = read_cifar(files["images"]), read_label_sets(files["labels"].path)
        _check_order(cifar.classes[~cifar.is_test], given.pop("clean"), files["labels"].path)
        features = read_arrays(files.embeddings[0])[0]["features"] if files.embeddings else cifar.images
        about = files.about_features(data).but(
            kind="image",
            source=self.title,
            credit=CREDIT,
            sample=len(features) < _ALL_IMAGES,
            labelled_by="crowd workers",
            labeller="raters",
            reference="CIFAR-10's own classes",
        )
        return {name: _one_against_the_rest(name, cifar, given, features, about) for name in CLASSES}


def _one_against_the_rest(
    name: str, cifar: Cifar, given: dict[str, np.ndarray], features: np.ndarray, about: About
) -> Prepared:
    positive = CLASSES.index(name)
    labels = (cifar.classes == positive).astype(np.int8)
    labelled = labels[~cifar.is_test]
    noisy = {label_set: (classes == positive).astype(np.int8) for label_set, classes in given.items()}
    examples = [
        example(
            cifar.images[row].transpose(1, 2, 0),
            f"{CLASSES[cifar.classes[row]]}, labelled {CLASSES[given['worst'][row]]}",
        )
        for row in mislabelled_rows(labelled, noisy["worst"])
    ]
    return Prepared(
        features=features,
        labels=labels,
        label_sets={key: np.concatenate([values, labels[cifar.is_test]]) for key, values in noisy.items()},
        official_test=cifar.is_test,
        about=about.but(
            title=f"CIFAR-10N: {name} against the rest",
            flip_rates={key: flip_rates(labelled, values) for key, values in noisy.items()},
            examples=examples,
        ),
    )


def _archive_or_batches(path: Path) -> list[Path]:
    if path.is_file():
        return [path]
    for folder in (path, path / "cifar-10-batches-bin", path / "cifar-10-batches-py"):
        for suffix in (".bin", ""):
            batches = [folder / (name + suffix) for name in _BATCHES]
            missing = [batch.name for batch in batches if not batch.is_file()]
            if not missing:
                return batches
            if len(missing) < len(batches):
                raise UserError(f"`sources.cifar10`: {folder} lacks {', '.join(missing)}.")
    if archive := first_file(path, ["cifar-10-binary.tar.gz", "cifar-10-python.tar.gz"]):
        return [archive]
    raise UserError(
        f"`sources.cifar10` is {path}, which holds no cifar-10-batches-bin, no cifar-10-batches-py "
        "and no archive of either."
    )


def read_cifar(source: Input) -> Cifar:
    """Read one archive, or the six batches, in the binary or the Python form."""
    paths = [Path(file) for file in source.paths]
    contents = members(paths[0]) if len(paths) == 1 else ((path.name, path.read_bytes()) for path in paths)
    place = paths[0] if len(paths) == 1 else paths[0].parent
    batches = {
        name.removesuffix(".bin"): _read_batch(content, place / name)
        for name, content in contents
        if name.removesuffix(".bin") in _BATCHES
    }
    if missing := [name for name in _BATCHES if name not in batches]:
        raise UserError(f"{place} is not CIFAR-10: it lacks {', '.join(missing)}.")
    images, classes = zip(*(batches[name] for name in _BATCHES), strict=True)
    is_test = np.repeat([name == "test_batch" for name in _BATCHES], [len(batch) for batch in classes])
    return Cifar(np.concatenate(images).reshape(-1, 3, 32, 32), np.concatenate(classes), is_test)


def _read_batch(content: bytes, path: Path) -> tuple[np.ndarray, np.ndarray]:
    try:
        if path.suffix == ".bin":
            if len(content) % (1 + _PIXELS):
                raise ValueError("it ends within an image")
            records = np.frombuffer(content, np.uint8).reshape(-1, 1 + _PIXELS)
            pixels, classes = records[:, 1:], records[:, 0]
        else:
            batch = load_arrays(content)
            pixels, classes = np.asarray(batch.get("data")), np.asarray(batch.get("labels", []))
        if pixels.dtype != np.uint8 or pixels.shape != (classes.size, _PIXELS) or not classes.size:
            raise ValueError("it holds no labelled images of 32 by 32 pixels")
        if not np.isin(classes, range(len(CLASSES))).all():
            raise ValueError("it has classes outside 0 to 9")
    except ValueError as error:
        raise UserError(f"{path} is damaged, or is no CIFAR-10 batch: {error}.") from None
    return pixels, classes.astype(np.int64)


def read_label_sets(path: Path) -> dict[str, np.ndarray]:
    """The classes that each label set gives the training images. The file is a zip around one pickle."""
    try:
        with zipfile.ZipFile(path) as archive:
            pickles = [name for name in archive.namelist() if name.endswith("/data.pkl")]
            stored = load_arrays(archive.read(pickles[0])) if pickles else {}
        if missing := [key for key in _KEYS.values() if key not in stored]:
            raise ValueError(f"it lacks {', '.join(missing)}")
        sets = np.array([stored[key] for key in _KEYS.values()])
        if sets.ndim != 2 or not np.isin(sets, range(len(CLASSES))).all():
            raise ValueError("its labels are not lists of classes from 0 to 9")
    except (zipfile.BadZipFile, zlib.error, ValueError) as error:
        raise UserError(f"{path} is damaged, or is not CIFAR-10N's CIFAR-10_human.pt: {error}.") from None
    return dict(zip(_KEYS, sets.astype(np.int64), strict=True))


def _check_order(classes: np.ndarray, clean: np.ndarray, labels_path: Path) -> None:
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
