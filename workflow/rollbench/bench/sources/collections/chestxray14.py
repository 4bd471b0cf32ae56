"""ChestX-ray14 (Wang et al. 2017): one finding against the rest, on the features of a frozen backbone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import ClassVar

import numpy as np

from rollbench.base.errors import UserError
from rollbench.base.files import fingerprint
from rollbench.base.stamped import read_arrays
from rollbench.bench.about import About
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collection import DataSettings, Download, Files, Picture, Places, TaskCollection
from rollbench.bench.sources.fetching.inputs import Input, downloaded, first_file, local
from rollbench.bench.sources.readers.archives import members
from rollbench.bench.sources.readers.wrong_labels import example, flip_rates, mislabelled_rows
from rollbench.bench.sources.readers.xray_labels import (
    FINDINGS,
    read_entries,
    read_expert_labels,
    read_test_list,
)

CREDIT = (
    "ChestX-ray14, provided by the NIH Clinical Center (https://nihcc.app.box.com/v/ChestXray-NIHCC; "
    "Wang et al. 2017)."
)
EXPERT_CREDIT = "Radiologists' labels: Nabulsi et al. 2021, for research and education only."
_ALL_IMAGES = 112_120
_EXAMPLE_PIXELS = 128
#: With fewer positives among the radiologists' labels, an AUC against them would be mostly luck.
_FEWEST_EXPERT_POSITIVES = 10
_IMAGES_PER_JOB = 10_000
_IMAGES_HASHED = 16
#: The names that each table may have. The first is that of its download.
_TABLES = {
    "labels": ("Data_Entry_2017_v2020.csv", "Data_Entry_2017.csv", "sample_labels.csv"),
    "test_list": ("test_list.txt",),
    "expert": ("test_labels.csv", "expert/test_labels.csv"),
}
_TABLES_URL = "https://huggingface.co/datasets/alkzar90/NIH-Chest-X-ray-dataset/resolve/main/data"
_KEYS_AND_MD5S = [
    ("vfk49d74nhbxq3nqjg0900w5nvkorp5c", "fe8ed0a6961412fddcbb3603c11b3698"),
    ("i28rlmbvmfjbl8p2n3ril0pptcmcu9d1", "ab07a2d7cbe6f65ddd97b4ed7bde10bf"),
    ("f1t00wrtdk94satdfb9olcolqx20z2jp", "2301d03bde4c246388bad3876965d574"),
    ("0aowwzs5lhjrceb3qp67ahp0rd1l1etg", "9f1b7f5aae01b13f4bc8e2c44a4b8ef6"),
    ("v5e3goj22zr6h8tzualxfsqlqaygfbsn", "1861f3cd0ef7734df8104f2b0309023b"),
    ("asi7ikud9jwnkrnkj99jnpfkjdes7l6l", "456b53a8b351afd92a35bc41444c58c8"),
    ("jn1b4mw4n6lnh74ovmcjb8y48h8xj07n", "1075121ea20a137b87f290d6a4a5965e"),
    ("tvpxmn7qyrgl0w8wfh9kqfjskv6nmm1j", "b61f34cec3aa69f295fbb593cbd9d443"),
    ("upyy3ml7qdumlgk2rfcvlb9k6gvqq2pj", "442a3caa61ae9b64e61c561294d1e183"),
    ("l6nilvfa9cg3s28tqv1qc1olm3gnz54p", "09ec81c4c31e32858ad8cf965c494b74"),
    ("hhq8fkdgvcari67vfhs7ppg2w6ni4jze", "499aefc67207a5a97692424cf5dbeed5"),
    ("ioqwiy20ihqwyr8pf4c24eazhh281pbu", "dc9fda1757c2de0032b63347a7d2895c"),
]
ARCHIVES = {
    f"chestxray14/images_{number:03}.tar.gz": Download(
        source="chestxray14",
        urls=[f"https://nihcc.box.com/shared/static/{key}.gz"],
        megabytes=45_000 / 12,
        checksums=[md5],
        algorithm="md5",
    )
    for number, (key, md5) in enumerate(_KEYS_AND_MD5S, 1)
}


class ChestXray14(TaskCollection):
    name = "chestxray14"
    title = "ChestX-ray14"
    members = ("chestxray14",)
    tasks = FINDINGS
    task_key = "finding"
    task_noun = "finding"
    all_tasks = "chestxray14-findings"
    options = ("backbone", "image_size")
    in_thesis = True
    kind = "image"
    full_size = _ALL_IMAGES
    has_official_test = True
    as_given = real_labels = "nlp"
    extra_source_keys = ("chestxray14_expert",)
    downloads: ClassVar = ARCHIVES | {
        "chestxray14/Data_Entry_2017_v2020.csv": Download(
            source="chestxray14_labels",
            urls=[
                f"{_TABLES_URL}/Data_Entry_2017_v2020.csv",
                "https://nihcc.app.box.com/index.php?rm=box_download_shared_file"
                "&vanity_name=ChestXray-NIHCC&file_id=f_219760887468",
            ],
            megabytes=9,
            checksums=[  # The same rows, headed "Patient Sex" or "Patient Gender".
                "c69a6daca3549af707ca9cacbdf9f9a7b6a9188e8c61157df653520bb72d8eb1",
                "dc1d2df67fdc1c5a7601d48699cda2b13dc2c4841488b4183dcf04884dbaca11",
            ],
        ),
        "chestxray14/test_list.txt": Download(
            source="chestxray14_test_list",
            urls=[f"{_TABLES_URL}/test_list.txt"],
            checksums=["38ca5ef7f756092946f57c1a59faca882ed589a1ab1f72590b45dc06c6d5e1cc"],
        ),
    }

    def inputs(self, data: DataSettings, places: Places) -> dict[str, Input]:
        """The tables. The images give only the report's examples here, so they may have been deleted."""
        if not data.backbone:
            raise UserError("ChestX-ray14 needs a backbone, since it is trained on frozen features.")
        root, tables = places.copy_of("chestxray14"), {}
        for role, names in _TABLES.items():
            beside = first_file(root.parent if root.is_file() else root, names) if root else None
            if path := places.file_of(f"chestxray14_{role}", *names) or beside:
                tables[role] = local(path)
            elif role != "expert":
                tables[role] = downloaded(f"chestxray14/{names[0]}")
        return tables

    def lacking_for_real(self, inputs: Mapping[str, Input]) -> str:
        if "expert" in inputs:
            return ""
        return (
            "It is scored on the radiologists' labels, which Google gives out on request: name that file in "
            "`sources.chestxray14_expert`, and any copy of the images in `sources.chestxray14`."
        )

    def image_parts(self, places: Places) -> list[Input]:
        """Archives, or stretches of an unpacked folder."""
        if not (root := places.copy_of("chestxray14")):
            return [downloaded(name) for name in ARCHIVES]
        if root.is_file():
            return [local(root)]
        patterns = ("images_*.tar.gz", "images_*.tar", "images_*.zip")
        files = {
            file.name.partition(".")[0]: file for pattern in patterns for file in sorted(root.glob(pattern))
        }
        # Those who unpack the archives often delete only some of them.
        if len(files) < len(ARCHIVES) and (unpacked := _unpacked(root, with_top=not files)):
            return unpacked
        if not files:
            raise UserError(
                f"`sources.chestxray14` is {root}, which holds no images_*.tar.gz, and no PNG files in "
                "itself, in images/ or in images_*/images/."
            )
        return [local(files[name]) for name in sorted(files)]

    def pictures(self, part: Input) -> Iterator[Picture]:
        if not part.stretch:
            return (Picture(name, png) for name, png in members(part.path) if name.endswith(".png"))
        first, last = part.stretch
        names = [name for name in _png_names(part.path) if first <= name <= last]
        return (Picture(name, (part.path / name).read_bytes()) for name in names)

    def load_tasks(self, data: DataSettings, files: Files) -> dict[str, Prepared]:
        entries, test_list = read_entries(files["labels"].path), read_test_list(files["test_list"].path)
        parts = [read_arrays(path, skip=("features",))[0]["names"].tolist() for path in files.embeddings]
        embedded = {name for part in parts for name in part}
        # Sorted, so that the splits do not depend on how a copy is packed.
        if not (names := sorted(embedded & entries.keys())):
            raise UserError(f"{files['labels'].path} labels none of the {len(embedded):,} images found.")
        patients = np.array([entries[name].patient for name in names])
        is_test = np.array([name in test_list for name in names])
        if len(shared := np.intersect1d(patients[is_test], patients[~is_test])):
            raise UserError(
                f"{files['test_list'].path} is not the whole official test list: it names some, but not all, "
                f"of the images of patient {shared[0]}."
            )

        about = _about_images(files.about_features(data), len(names), len(embedded))
        opinions = read_expert_labels(files["expert"].path) if "expert" in files.inputs else None
        features, tasks = _gather(files.embeddings, names), {}
        for finding in FINDINGS:
            labels = np.array([finding in entries[name].findings for name in names], dtype=np.int8)
            title = f"ChestX-ray14: {finding.replace('_', ' ')} against the rest"
            tasks[finding] = Prepared(features, labels, {}, patients, is_test, about=about.but(title=title))
            if opinions is not None:
                expert = np.array([opinions.get(finding, {}).get(name, -1) for name in names], dtype=np.int8)
                tasks[finding] = _with_second_opinion(tasks[finding], expert)
        return self._with_examples(tasks, names, list(zip(parts, files.parts, strict=True)))

    def _with_examples(
        self, tasks: dict[str, Prepared], names: list[str], parts: Sequence[tuple[list[str], Input]]
    ) -> dict[str, Prepared]:
        """Images on which NLP and the radiologists differ. They come from one archive, to save time."""
        from rollbench.embedding.pixels import grey

        checked = {finding: data for finding, data in tasks.items() if data.expert_labels is not None}
        read = {names[row] for data in checked.values() for row in np.flatnonzero(data.expert_labels != -1)}
        at_hand = [(read.intersection(held), part) for held, part in parts if part.path.exists()]
        if not any(held for held, _ in at_hand):
            return tasks
        held, part = max(at_hand, key=lambda candidate: len(candidate[0]))
        rows = np.array([row for row, name in enumerate(names) if name in held])
        chosen = {
            finding: rows[mislabelled_rows(np.asarray(data.expert_labels)[rows], data.labels[rows])]
            for finding, data in checked.items()
        }
        wanted = {names[row] for own in chosen.values() for row in own}
        small = {
            name: grey(bytes(png), _EXAMPLE_PIXELS) for name, png in self.pictures(part) if name in wanted
        }
        for finding, data in checked.items():
            words = finding.replace("_", " ").lower()
            captions = {0: f"{words}, missed by NLP", 1: f"no {words}, but NLP found it"}
            examples = [
                example(np.asarray(small[names[r]]), captions[data.labels[r]]) for r in chosen[finding]
            ]
            tasks[finding] = replace(data, about=data.about.but(examples=examples))
        return tasks


def _about_images(about: About, labelled: int, found: int) -> About:
    notes = list(about.notes)
    if labelled < _ALL_IMAGES:
        notes.append(
            f"A sample of {labelled:,} of the {_ALL_IMAGES:,} images, and not a random one: it gives no "
            "benchmark result."
        )
    if found > labelled:
        notes.append(f"The label table lacks {found - labelled:,} of the images, which are left out.")
    return about.but(
        kind="image",
        source=ChestXray14.title,
        credit=CREDIT,
        sample=labelled < _ALL_IMAGES,
        notes=notes,
        labelled_by="a program that read the reports",
        labeller="keywords",
        reference="three radiologists",
    )


def _with_second_opinion(data: Prepared, expert: np.ndarray) -> Prepared:
    about, read = data.about, expert >= 0
    if not read.any():
        note = "The radiologists' labels cover none of these images, or not this finding."
        return replace(data, about=about.but(notes=[*about.notes, note]))
    if (expert == 1).sum() < _FEWEST_EXPERT_POSITIVES:
        warning = (
            f"The radiologists found it in fewer than {_FEWEST_EXPERT_POSITIVES} images, so it is not scored "
            "against their labels."
        )
        return replace(data, about=about.but(warnings=[*about.warnings, warning]))
    note = f"NLP's flip rates are measured against radiologists on {read.sum():,} images."
    about = about.but(
        credit=f"{about.credit} {EXPERT_CREDIT}",
        notes=[*about.notes, note],
        flip_rates={"nlp": flip_rates(expert[read], data.labels[read])},
    )
    return replace(data, expert_labels=expert, about=about)


def _png_names(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("[!.]*.png"))


@cache
def _unpacked(root: Path, with_top: bool) -> list[Input]:
    parts = []
    for folder in [root / "images", *sorted(root.glob("images_*/images")), *([root] if with_top else [])]:
        names = _png_names(folder)
        for start in range(0, len(names), _IMAGES_PER_JOB):
            part = names[start : start + _IMAGES_PER_JOB]
            # Hashing 45 GB at every start is too slow: all the names and a few of the images stand for it.
            hashed = [local(folder / name).identity for name in part[:: 1 + len(part) // _IMAGES_HASHED]]
            parts.append(
                Input(identity=fingerprint([part, hashed]), paths=[str(folder)], stretch=(part[0], part[-1]))
            )
    return parts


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
