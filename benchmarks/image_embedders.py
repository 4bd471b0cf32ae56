"""Which frozen network, at which size, should embed a user's images by default?

    python benchmarks/image_embedders.py --cifar10 FOLDER --cifar10n CIFAR-10_human.pt --chestxray14 FOLDER

Each candidate embeds the same random images, as `compare` would. A ridge classifier learns every task from
its noisy labels (CIFAR-10N's worst, and ChestX-ray14's from reports) in five folds that keep patients whole.
It is scored against the clean classes, or the radiologists' labels. Times are processor time on one thread.
"""

import argparse
import tarfile
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from PIL import Image
from sklearn.linear_model import RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

from rollbench.bench.sources.collection import Places
from rollbench.bench.sources.collections.cifar10n import Cifar10N, read_cifar, read_label_sets
from rollbench.embedding import image_models, pictures
from rollbench.embedding.model_files import ModelFiles

DINO = "timm:vit_small_patch14_dinov2.lvd142m"
CANDIDATES = [("timm:resnet18.a1_in1k", 224), (DINO, 112), (DINO, 168), (DINO, 224)]
FEWEST_POSITIVES = 30


class Sample(NamedTuple):
    paths: list[Path]
    #: Booleans (images, tasks).
    noisy: np.ndarray
    true: np.ndarray
    groups: np.ndarray


def cifar(images: Path, labels: Path, count: int, folder: Path) -> Sample:
    pixels = read_cifar(Cifar10N().image_parts(Places(sources={"cifar10": str(images)}))[0]).images
    sets = read_label_sets(labels)
    rows = np.random.default_rng(0).choice(50_000, count, replace=False)
    for row in rows:
        Image.fromarray(pixels[row].transpose(1, 2, 0)).save(folder / f"{row}.png")
    noisy, true = (sets[name][rows, None] == np.arange(10) for name in ("worst", "clean"))
    return Sample([folder / f"{row}.png" for row in rows], noisy, true, rows)


def radiographs(source: Path, folder: Path) -> Sample:
    """Those that radiologists have labelled."""
    expert = pd.read_csv(source / "expert/test_labels.csv", index_col="Image ID")
    reports = pd.read_csv(source / "Data_Entry_2017_v2020.csv", index_col="Image Index").loc[expert.index]
    for path in sorted(source.glob("images_*.tar.gz")):
        with tarfile.open(path) as archive:
            for member in archive:
                if (name := Path(member.name).name) in expert.index and (file := archive.extractfile(member)):
                    (folder / name).write_bytes(file.read())
    noisy = reports["Finding Labels"].str.replace("_", " ").str.get_dummies("|") == 1
    true = expert == "YES"
    tasks = [
        name
        for name in noisy
        if name in true and min(noisy[name].sum(), true[name].sum()) >= FEWEST_POSITIVES
    ]
    paths = [folder / name for name in expert.index]
    return Sample(paths, noisy[tasks].to_numpy(), true[tasks].to_numpy(), reports["Patient ID"].to_numpy())


def held_out_scores(name: str, side: int, sample: Sample) -> tuple[np.ndarray, float]:
    """And the milliseconds that an image took."""
    files = ModelFiles.named(name)
    model = image_models.load_image_model(files.library, files.folder(), side)
    normalise, size = image_models.normaliser(model), image_models.input_size(model)
    start, batches = time.process_time(), []
    for first in range(0, len(sample.paths), 16):
        frames = [pictures.read_frames(path, size, None)[0] for path in sample.paths[first : first + 16]]
        batches.append(image_models.embed(model, [*map(normalise, frames)]))
    milliseconds = 1000 * (time.process_time() - start) / len(sample.paths)
    features = np.vstack(batches).astype(float)
    features /= np.sqrt(features.var(0).sum())
    ridge = RidgeCV(np.logspace(-1, 3, 9))
    return cross_val_predict(
        ridge, features, sample.noisy, groups=sample.groups, cv=GroupKFold(5)
    ), milliseconds


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for source in ("--cifar10", "--cifar10n", "--chestxray14"):
        parser.add_argument(source, type=Path, required=True)
    parser.add_argument("--images", type=int, default=800, help="how many of CIFAR-10's")
    given = parser.parse_args()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        samples = {
            "CIFAR-10N": cifar(given.cifar10, given.cifar10n, given.images, Path(scratch)),
            "ChestX-ray14": radiographs(given.chestxray14, Path(scratch)),
        }
        for title, sample in samples.items():
            print(f"{title}: {len(sample.paths)} images, {sample.true.shape[1]} tasks")
            first = None
            for name, side in CANDIDATES:
                scores, milliseconds = held_out_scores(name, side, sample)
                aucs = roc_auc_score(sample.true, scores, average=None)
                first = aucs if first is None else first
                error = np.std(aucs - first, ddof=1) / np.sqrt(len(aucs))
                print(
                    f"  {name} at {side} px: {milliseconds:.0f} ms, mean AUC {aucs.mean():.3f}, "
                    f"gain {np.mean(aucs - first):+.3f} with a standard error over tasks of {error:.3f}",
                    flush=True,
                )


if __name__ == "__main__":
    main()
