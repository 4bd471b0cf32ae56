"""How good is `compare` on many classes with real wrong labels, beside cleanlab on the same features?

    python benchmarks/many_classes.py texts --source TEXTS_FOLDER [--splits 3]
    python benchmarks/many_classes.py images --source FOLDER --labels CIFAR-10_human.pt [--features FILE]

Both learn from the wrong labels, and are scored on unseen rows against the reference labels. cleanlab needs
the extra `outside`. It gets the features and the folds of `compare`, on which its logistic regression is
tuned. Times are processor time.

The images are embedded by DINOv2-small at 112 pixels, which takes most of the time. `--features` takes them
from the file that the workflow makes under results/embeddings/cifar10n for that backbone and size.
"""

import argparse
import tempfile
import time
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
from cleanlab.classification import CleanLearning
from PIL import Image
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import cross_val_predict

import rollbench
from rollbench.base.mixed import Inputs, Mixed
from rollbench.base.stamped import read_arrays
from rollbench.bench.sources.collection import Places
from rollbench.bench.sources.collections.cifar10n import CLASSES, Cifar10N, read_cifar, read_label_sets
from rollbench.bench.sources.readers.text_sets.sets import SETS
from rollbench.learners.data import TEST
from rollbench.model.fitting.folds import Plan
from rollbench.model.folder.state import State
from rollbench.tables.columns import image_column

TEXT_SETS = ("trec", "noisyag", "hausa", "yoruba")
SEEN, SUSPECTS, SIDE = 0.7, 200, 112
#: scikit-learn's C, for rows with a squared length of 2.
GRID = (0.03, 0.1, 0.3, 1, 3, 10, 100)
STRONG = 0.1

Folds = list[tuple[np.ndarray, np.ndarray]]


class Case(NamedTuple):
    name: str
    #: What `compare` is given, and the reference labels in the order of its rows.
    seen: pd.DataFrame | Path
    truth: np.ndarray
    unseen: pd.DataFrame
    unseen_truth: np.ndarray
    options: dict[str, Any]


def texts(folder: Path, splits: int) -> Iterator[Case]:
    """A row on which trec's rules are silent has no label to learn from, but it can test."""
    for name in TEXT_SETS:
        files = {Path(file).name: folder / file.removeprefix("texts/") for file in SETS[name].downloads}
        labelled = SETS[name].read(files)
        given, truth = np.array(list(labelled.tasks.values())).transpose(1, 2, 0)
        classes = np.array(list(labelled.tasks))
        table = pd.DataFrame({"text": labelled.texts, "label": classes[given.argmax(1)]})
        reference = classes[truth.argmax(1)]
        for seed in range(splits):
            seen, unseen = np.split(
                np.random.default_rng(seed).permutation(len(table)), [int(SEEN * len(table))]
            )
            seen = seen[given[seen].any(1)]
            yield Case(name, table.iloc[seen], reference[seen], table.iloc[unseen], reference[unseen], {})


def images(pixels: np.ndarray, classes: np.ndarray, worst: np.ndarray, folder: Path) -> Case:
    """The training images lie in a folder for each of their worst labels. A file's name is its row."""
    names = np.array(CLASSES)
    folders = [*(f"train/{name}" for name in names[worst]), *["test"] * (len(pixels) - len(worst))]
    paths = [folder / own / f"{row:05}.png" for row, own in enumerate(folders)]
    for path, image in zip(paths, pixels, strict=True):
        path.parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(image.transpose(1, 2, 0)).save(path, compress_level=0)
    order, unseen = np.argsort(worst, kind="stable"), pd.DataFrame({"image": map(str, paths[len(worst) :])})
    truth = names[classes]
    return Case("cifar10n", folder / "train", truth[order], unseen, truth[len(worst) :], {"image_size": SIDE})


def embedded_already(file: Path, pixels: np.ndarray) -> AbstractContextManager[Any]:
    features = read_arrays(file)[0]["features"].astype(np.float32)

    def looked_up(self: object, column: Any, folder: Path, trial: bool) -> tuple[np.ndarray, np.ndarray]:
        rows = [int(Path(cell).stem) for cell in column.cells.to_pylist()]
        return features[rows], np.array([image_column._sketch(image) for image in pixels[rows]])

    return mock.patch.object(image_column.Images, "encode_and_sketch", looked_up)


def as_matrices(seen: Inputs, unseen: Inputs) -> tuple[Any, Any]:
    """An embedding is centred and scaled as a whole, as `compare` does it."""
    if isinstance(seen, Mixed) and isinstance(unseen, Mixed):
        return seen.sparse, unseen.sparse
    assert isinstance(seen, np.ndarray) and isinstance(unseen, np.ndarray)
    means, scale = seen.mean(0), np.sqrt(2 / seen.var(0).sum())
    return (seen - means) * scale, (unseen - means) * scale


def tuned_logistic(features: Any, labels: np.ndarray, folds: Folds) -> LogisticRegression:
    """Its penalty and its class weights are those with the best held-out macro F1."""
    predictions = {(weights, c): np.empty_like(labels) for weights in ("balanced", None) for c in GRID}
    for train, test in folds:
        model, rows = LogisticRegression(warm_start=True), features[train]
        for (weights, c), own in predictions.items():
            own[test] = (
                model.set_params(C=c, class_weight=weights).fit(rows, labels[train]).predict(features[test])
            )
    weights, c = max(predictions, key=lambda key: f1_score(labels, predictions[key], average="macro"))
    return LogisticRegression(C=c, class_weight=weights, max_iter=300)


def cleanlab(
    model: LogisticRegression, features: Any, labels: np.ndarray, folds: Folds, unseen: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Its predictions for the unseen rows, and the seen ones with its worst issues first."""
    probabilities = cross_val_predict(model, features, labels, cv=folds, method="predict_proba")
    cleaned = CleanLearning(clone(model), seed=0, find_label_issues_kwargs={"n_jobs": 1})
    cleaned.fit(features, labels, pred_probs=probabilities)
    issues = cleaned.get_label_issues()
    return cleaned.predict(unseen), np.lexsort((issues["label_quality"], ~issues["is_label_issue"]))


def measure(case: Case, folder: Path) -> Iterator[dict[str, object]]:
    started = time.process_time()
    found = rollbench.compare(case.seen, "label", out=folder, overwrite=True, cores=1, **case.options)
    seconds, table = time.process_time() - started, State.read(folder).study.table
    assert found.model
    names = np.array(table.about.label_names)
    is_wrong = names[table.labels] != case.truth

    def scored(method: str, predicted: np.ndarray, suspects: np.ndarray, seconds: float) -> dict[str, object]:
        record = {
            "data": case.name,
            "method": method,
            "macro F1": f1_score(case.unseen_truth, predicted, average="macro"),
            "accuracy": np.mean(predicted == case.unseen_truth),
            "wrong among the first suspects": is_wrong[suspects[:SUSPECTS]].sum(),
            "share of wrong labels": is_wrong.mean(),
            "seconds": seconds,
        }
        print(*record.values(), sep="\t", flush=True)
        return record

    unseen_inputs = found.model.encoder.transform(case.unseen)
    predicted = found.model.predict_features(unseen_inputs)["prediction"].to_numpy()
    yield scored("compare", predicted, pd.read_csv(folder / "suspects.csv")["row"].to_numpy(), seconds)

    features, unseen = as_matrices(table.inputs, unseen_inputs)
    labels = table.labels.astype(int)
    folds = [(np.flatnonzero(run.parts != TEST), run.rows(TEST)) for run in Plan.of(table, 1).members]
    rivals = {
        "cleanlab, tuned": lambda: tuned_logistic(features, labels, folds),
        "cleanlab, with a strong penalty": lambda: LogisticRegression(C=STRONG, class_weight="balanced"),
    }
    for method, model in rivals.items():
        started = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            places, suspects = cleanlab(model(), features, labels, folds, unseen)
        yield scored(method, names[places], suspects, time.process_time() - started)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("kind", choices=["texts", "images"])
    parser.add_argument("--source", type=Path, required=True)
    parser.add_argument("--splits", type=int, default=3)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--features", type=Path)
    asked = parser.parse_args()
    if asked.kind == "images" and not asked.labels:
        parser.error("images need --labels")

    with tempfile.TemporaryDirectory() as scratch:
        folder, embedding = Path(scratch), nullcontext[Any](None)
        if asked.kind == "texts":
            cases = list(texts(asked.source, asked.splits))
        else:
            cifar = read_cifar(Cifar10N().image_parts(Places(sources={"cifar10": str(asked.source)}))[0])
            cases = [images(cifar.images, cifar.classes, read_label_sets(asked.labels)["worst"], folder)]
            embedding = embedded_already(asked.features, cifar.images) if asked.features else embedding
        with embedding:
            records = [record for case in cases for record in measure(case, folder / "results")]
    print(pd.DataFrame(records).groupby(["data", "method"], sort=False).mean().round(3).to_string())


if __name__ == "__main__":
    main()
