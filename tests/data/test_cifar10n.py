import base64
import io
import os
import pickle
import shutil
from pathlib import Path

import numpy as np
import pytest
from image_fixtures import build, cifar_arrays, cifar_batches, make_cifar10n, write_archive, write_files
from PIL import Image

from rollbench.base.errors import UserError
from rollbench.bench.sources.collection import DataSettings, Places
from rollbench.bench.sources.collections.cifar10n import read_label_sets
from rollbench.bench.sources.jobs import plan_embedding, plan_preparation
from rollbench.bench.sources.readers.wrong_labels import flip_rates

ENTRY = {"collection": "cifar10n", "backbone": None, "image_size": 32}
IMAGES, CLASSES = cifar_arrays()


@pytest.fixture
def sources(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return make_cifar10n(tmp_path / "copies")


def plan(sources, **changes):
    return plan_preparation(DataSettings(**ENTRY | changes), Places(sources=sources))


def prepare(sources, positive="automobile", **changes):
    return build(DataSettings(**ENTRY | changes), Places(sources=sources, device="cpu"), positive)


def test_any_class_stands_against_the_rest_and_test_rows_stay_clean(sources):
    data = prepare(sources, positive="cat")
    given = read_label_sets(Path(sources["cifar10n"]))
    assert np.array_equal(data.features, IMAGES)
    assert np.array_equal(data.labels, CLASSES == 3)
    assert data.official_test.tolist() == [False] * 250 + [True] * 50
    assert list(data.label_sets) == ["aggregate", "random1", "random2", "random3", "worst"]
    for name, labels in data.label_sets.items():
        assert np.array_equal(labels[:250], given[name] == 3)
        assert np.array_equal(labels[250:], data.labels[250:])
        assert data.about.flip_rates[name].all == np.mean(labels[:250] != data.labels[:250]) > 0
    assert data.about.sample


def test_the_examples_show_mislabelled_images(sources):
    data = prepare(sources)
    row = np.flatnonzero(data.labels > data.label_sets["worst"])[0]
    first, *_, last = data.about.examples
    shown = Image.open(io.BytesIO(base64.b64decode(first.png)))
    assert np.array_equal(np.asarray(shown).transpose(2, 0, 1), IMAGES[row])
    assert first.caption.startswith("automobile, labelled ")
    assert last.caption.endswith(", labelled automobile")


@pytest.mark.parametrize("python", [False, True])
@pytest.mark.parametrize("form", ["folder", "parent", "archive", "archive's folder"])
def test_every_form_of_cifar_gives_the_same_images(sources, tmp_path, python, form):
    folder, packed = ("cifar-10-batches-py", "python") if python else ("cifar-10-batches-bin", "binary")
    batches = cifar_batches(IMAGES, CLASSES, python)
    files = {f"{folder}/{name}": batches[name] for name in reversed(batches)} | {f"{folder}/readme.html": b""}
    root = tmp_path / "other"
    archive = root / f"cifar-10-{packed}.tar.gz"
    write_archive(archive, files) if "archive" in form else write_files(root, files)
    source = {"folder": root / folder, "archive": archive}.get(form, root)
    data = prepare({"cifar10": str(source), "cifar10n": str(tmp_path / "copies")})
    assert np.array_equal(data.features, IMAGES)
    assert np.array_equal(data.labels, CLASSES == 1)


@pytest.mark.parametrize(
    ("rows", "message"),
    [(np.roll(np.arange(300), 1), "not in the official order"), (np.arange(240), "has 200 training images")],
)
def test_reordered_or_missing_images_are_refused(sources, rows, message):
    write_files(Path(sources["cifar10"]), cifar_batches(IMAGES[rows], CLASSES[rows]))
    with pytest.raises(UserError, match=message):
        prepare(sources)


@pytest.mark.parametrize("content", [b"", bytes(4000), b"\x0b" * 3073], ids=["empty", "cut", "class 11"])
def test_a_damaged_batch_is_named(sources, content):
    write_files(Path(sources["cifar10"]), {"data_batch_3.bin": content})
    with pytest.raises(UserError, match=r"data_batch_3\.bin is damaged"):
        prepare(sources)


class MakesAFolder:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def test_no_pickle_runs_code(sources, tmp_path):
    payload = pickle.dumps(MakesAFolder())
    write_files(tmp_path / "py", cifar_batches(IMAGES, CLASSES, python=True) | {"test_batch": payload})
    write_archive(tmp_path / "labels.pt", {"archive/data.pkl": payload})
    for change in ({"cifar10": "py"}, {"cifar10n": "labels.pt"}):
        with pytest.raises(UserError, match="mkdir, which is not allowed"):
            prepare(sources | change)
    assert not Path("ran").exists()


def test_only_content_decides_a_name(sources, tmp_path):
    first = plan(sources, backbone="resnet18-untrained")
    assert (features := prepare(sources, backbone="resnet18-untrained").features).shape == (300, 512)
    assert features.mean() == pytest.approx(0.40121907, abs=1e-5)  # as in the first release

    moved = sources | {"cifar10": str(shutil.copytree(sources["cifar10"], tmp_path / "moved"))}
    assert plan(moved, backbone="resnet18-untrained").version == first.version
    assert plan(moved, backbone="resnet18-untrained", image_size=64).needs[0] != first.needs[0]


def test_without_sources_the_files_are_downloaded():
    _, images, labels = plan({}, backbone="resnet18").needs
    assert labels == "results/downloads/cifar10n/CIFAR-10_human.pt"
    assert plan_embedding("cifar10n", "resnet18", 32, 1, Places()).needs == [
        images,
        "results/downloads/backbones/resnet18",
    ]


@pytest.mark.parametrize(
    ("source", "changes", "message"),
    [
        ({}, {"backbone": "resnet-50"}, "nearest valid name is 'resnet50'"),
        ({}, {"backbone": "xrv-pc"}, "takes radiographs"),
        ({}, {"backbone": "resnet18", "image_size": None}, "needs an image_size"),
        ({"cifar10": "nowhere"}, {}, "`sources.cifar10` is .*nowhere, which does not exist"),
        ({"cifar10": "."}, {}, "holds no cifar-10-batches-bin"),
        ({"cifar10n": "."}, {}, "holds no CIFAR-10_human.pt"),
    ],
)
def test_bad_settings_are_refused_while_planning(sources, source, changes, message):
    with pytest.raises(UserError, match=message):
        plan(sources | source, **changes)


def test_the_real_labels_have_the_published_error_rates(reference_material):
    sets = read_label_sets(reference_material / "data/cifar10n/CIFAR-10_human.pt")
    wrong = [100 * np.mean(labels != sets["clean"]) for labels in sets.values()]
    assert wrong == pytest.approx([0, 9.01, 17.23, 18.12, 17.64, 40.21], abs=0.006)
    rates = flip_rates(sets["clean"] == 1, sets["worst"] == 1)
    assert (rates["positives"], rates["negatives"]) == pytest.approx((0.4078, 0.0687), abs=6e-5)
