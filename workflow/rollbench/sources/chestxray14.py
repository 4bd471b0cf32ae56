"""ChestX-ray14 (Wang et al. 2017): one finding against the rest, on the features of a frozen backbone."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from rollbench.sources import radiographs
from rollbench.sources.chestxray14_tables import read_entries, read_expert_labels, read_test_list
from rollbench.sources.examples import example, flip_rates, mislabelled_rows
from rollbench.prepared import Prepared
from rollbench.errors import UserError
from rollbench.job import Job
from rollbench.storage import read_arrays

CREDIT = (
    "ChestX-ray14, provided by the NIH Clinical Center (https://nihcc.app.box.com/v/ChestXray-NIHCC; "
    "Wang et al. 2017)."
)
EXPERT_CREDIT = "Radiologists' labels: Nabulsi et al. 2021, for research and education only."
_ALL_IMAGES = 112_120
_EXAMPLE_PIXELS = 128


def run(job: Job) -> None:
    finding, paths = job.settings["finding"], job.paths
    entries = read_entries(Path(paths["labels"]))
    test_list = read_test_list(Path(paths["test_list"]))
    parts = [read_arrays(path, skip=("features",))[0]["names"].tolist() for path in paths["embeddings"]]
    embedded = {name for part in parts for name in part}
    # Sorted, so that the splits do not depend on how a copy is packed.
    names = sorted(embedded & entries.keys())
    if not names:
        raise UserError(
            f"{paths['labels']} labels none of the {len(embedded):,} images of ChestX-ray14 found."
        )

    labels = np.array([finding in entries[name].findings for name in names], dtype=np.int8)
    patients = np.array([entries[name].patient for name in names])
    is_test = np.array([name in test_list for name in names])
    if len(shared := np.intersect1d(patients[is_test], patients[~is_test])):
        raise UserError(
            f"{paths['test_list']} is not the whole official test list: it names some, but not all, of the "
            f"images of patient {shared[0]}."
        )
    about = _about(job.settings, len(names), unlabelled=len(embedded) - len(names))

    expert_labels = None
    if "expert" in paths:
        opinions = read_expert_labels(Path(paths["expert"]), finding)
        expert = np.array([opinions.get(name, -1) for name in names], dtype=np.int8)
        if (read := expert >= 0).any():
            expert_labels = expert
            about["credit"] += f" {EXPERT_CREDIT}"
            about["notes"].append(
                f"NLP's flip rates are measured against radiologists on {read.sum():,} images."
            )
            about["flip_rates"] = {"nlp": flip_rates(expert[read], labels[read])}
            given = dict(zip(names, labels.tolist(), strict=True))
            disputed = {name: label for name, label in opinions.items() if given.get(name, label) != label}
            about["examples"] = _examples(disputed, finding, parts, paths["parts"])
        else:
            about["notes"].append("The radiologists' labels cover none of these images.")

    features = _gather(paths["embeddings"], names)
    Prepared(features, labels, {}, patients, is_test, expert_labels, about).save(job.output)


def _about(settings: Mapping[str, Any], rows: int, unlabelled: int) -> dict[str, Any]:
    notes = list(settings["about"]["notes"])
    if rows < _ALL_IMAGES:
        notes.append(f"A sample of {rows:,} of the {_ALL_IMAGES:,} images: it gives no benchmark result.")
    if unlabelled:
        notes.append(f"The label table lacks {unlabelled:,} of the images, which are left out.")
    return {
        **settings["about"],
        "title": f"ChestX-ray14: {settings['finding'].replace('_', ' ')} against the rest",
        "credit": CREDIT,
        "sample": rows < _ALL_IMAGES,
        "notes": notes,
    }


def _gather(embeddings: Sequence[str], names: list[str]) -> np.ndarray:
    """The features of these images, with one part in memory at a time."""
    row_of = {name: row for row, name in enumerate(names)}
    features = None
    for path in embeddings:
        part = read_arrays(path)[0]
        if features is None:
            features = np.empty((len(names), part["features"].shape[1]), dtype=np.float32)
        rows = np.array([row_of.get(name, -1) for name in part["names"].tolist()])
        features[rows[rows >= 0]] = part["features"][rows >= 0]
    assert features is not None
    return features


def _examples(
    disputed: Mapping[str, int], finding: str, parts: Sequence[list[str]], places: Sequence[Mapping[str, str]]
) -> list[dict[str, str]]:
    """Images on which NLP and the radiologists differ. They come from one archive, as each takes a while."""
    at_hand = [
        ([name for name in names if name in disputed], place)
        for names, place in zip(parts, places, strict=True)
        if Path(place.get("archive") or place["folder"]).exists()
    ]
    if not at_hand:
        return []
    names, place = max(at_hand, key=lambda candidate: len(candidate[0]))
    expert = np.array([disputed[name] for name in names])
    chosen = [names[row] for row in mislabelled_rows(expert, 1 - expert)]
    images = (
        {image.name: image for image in radiographs.stream(place) if image.name in chosen} if chosen else {}
    )
    finding = finding.replace("_", " ").lower()
    captions = {1: f"{finding}, missed by NLP", 0: f"no {finding}, but NLP found it"}
    return [example(images[name].decode(_EXAMPLE_PIXELS), captions[disputed[name]]) for name in chosen]
