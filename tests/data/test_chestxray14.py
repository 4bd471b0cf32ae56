import base64
import csv
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from image_fixtures import build, make_chestxray14, png, radiographs, write_archive, write_files
from PIL import Image

from rollbench.base.errors import UserError
from rollbench.bench.conditions.drawing import Split
from rollbench.bench.conditions.splits import split_rows
from rollbench.bench.prepared import Prepared
from rollbench.bench.sources.collection import DataSettings, Places
from rollbench.bench.sources.collections import chestxray14
from rollbench.bench.sources.embedding.backbones import about_backbone
from rollbench.bench.sources.jobs import plan_embedding, plan_preparation
from rollbench.bench.sources.readers.archives import members
from rollbench.bench.sources.readers.xray_labels import (
    FINDINGS,
    read_entries,
    read_expert_labels,
    read_test_list,
)
from rollbench.embedding.pixels import grey
from rollbench.learners.data import TEST

ENTRY = {
    "collection": "chestxray14",
    "backbone": "resnet18-untrained",
    "image_size": 32,
}
IMAGES = radiographs()
PNGS = {name: content for name, (_, _, content) in IMAGES.items()}
TABLE = "Data_Entry_2017_v2020.csv"


def places(root):
    return Places(sources={"chestxray14": root and str(root)}, device="cpu")


def plan(root, **changes):
    return plan_preparation(DataSettings(**ENTRY | changes), places(root))


def prepare(root, finding="Effusion", **changes):
    return build(DataSettings(**ENTRY | changes), places(root), finding)


@pytest.fixture(scope="module")
def embedded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("embedded")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        return folder, prepare(make_chestxray14(folder)["chestxray14"])


@pytest.fixture
def data(embedded):
    return embedded[1]


@pytest.fixture
def root(embedded, tmp_path, monkeypatch):
    """A copy of the source to spoil, in a working folder that holds its embeddings."""
    shutil.copytree(embedded[0], tmp_path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("prepared"))
    monkeypatch.chdir(tmp_path)
    return tmp_path / "chestxray14"


@pytest.fixture
def real(reference_material):
    return reference_material / "data/chestxray14"


def test_rows_carry_their_label_patient_and_second_opinion(data):
    patients, effusions, _ = map(np.array, zip(*IMAGES.values(), strict=True))
    assert np.array_equal(data.labels, effusions)
    assert np.array_equal(data.groups, patients)
    assert np.array_equal(data.official_test, patients % 4 == 0)
    assert np.array_equal(data.expert_labels, np.where(patients % 4, -1, effusions != (patients % 8 == 0)))
    assert data.about.flip_rates["nlp"].all == 7 / 15
    assert data.about.sample
    assert data.about.warnings == []


def test_the_examples_show_what_nlp_missed(data):
    first = data.about.examples[0]
    shown = np.asarray(Image.open(io.BytesIO(base64.b64decode(first.png))))
    disputed = [name for name, (patient, effusion, _) in IMAGES.items() if patient % 8 == 0 and not effusion]
    assert first.caption == "effusion, missed by NLP"
    assert any(np.array_equal(shown, grey(PNGS[name], 128)) for name in disputed)


def assert_no_patient_is_in_two_parts(data, seeds):
    for seed in range(seeds):
        parts = split_rows(data, Split(), seed)
        assert np.array_equal(parts == TEST, data.official_test)
        patients = [set(data.groups[parts == part]) for part in range(3)]
        assert sum(map(len, patients)) == len(set(data.groups))


def test_no_patient_is_in_two_parts(data):
    assert_no_patient_is_in_two_parts(data, seeds=10)


def test_no_patient_is_in_two_parts_of_the_whole_real_table(real):
    entries, test_list = read_entries(real / TABLE), read_test_list(real / "test_list.txt")
    labels = np.array(["Effusion" in entry.findings for entry in entries.values()])
    patients = np.array([entry.patient for entry in entries.values()])
    is_test = np.array([name in test_list for name in entries])
    assert (len(labels), len(set(patients)), is_test.sum()) == (112_120, 30_805, 25_596)
    assert labels.mean() == pytest.approx(0.1188, abs=5e-5)
    assert {name for entry in entries.values() for name in entry.findings} == {*FINDINGS, "No_Finding"}
    assert entries.keys() - test_list == set((real / "train_val_list.txt").read_text().split())
    assert_no_patient_is_in_two_parts(Prepared(np.empty(0), labels, {}, patients, is_test), seeds=2)


@pytest.mark.parametrize("layout", ["{}", "images/{}", "images_00{part}/images/{}", "zip"])
def test_every_layout_gives_the_same_rows(root, data, monkeypatch, layout):
    monkeypatch.setattr(chestxray14, "_IMAGES_PER_JOB", 70)
    for archive in root.glob("*.tar.gz"):
        archive.unlink()
    if layout == "zip":
        files = {f"images/{name}": PNGS[name] for name in reversed(PNGS)}
        write_archive(root / "images_001.zip", files | {"__MACOSX/images/._00000001_000.png": b"junk"})
    else:
        write_files(root, {layout.format(name, part=1 + i % 2): PNGS[name] for i, name in enumerate(PNGS)})
    other = prepare(root)
    assert np.array_equal(other.labels, data.labels)
    np.testing.assert_allclose(other.features, data.features, rtol=1e-4, atol=1e-4)


def test_features_equal_those_of_the_first_release(data):
    """While they do, that release's embeddings may be taken over."""
    assert data.features[0, :3] == pytest.approx([0.01190392, 1.241805, 0.05519651], abs=1e-4)
    assert data.features.mean() == pytest.approx(0.34058502, abs=1e-5)


def test_the_expert_file_is_optional(root):
    shutil.rmtree(root / "expert")
    other = prepare(root, finding="Hernia")
    assert other.expert_labels is None
    assert not other.labels.any()


def test_unlabelled_images_are_left_out_and_counted(root, data):
    header, *rows = (root / TABLE).read_text().splitlines()
    (root / TABLE).write_text("\n".join([header, *rows[10:]]))
    other = prepare(root)
    assert np.array_equal(other.features, data.features[10:])
    assert "The label table lacks 10 of the images, which are left out." in other.about.notes


@pytest.mark.parametrize(
    ("file", "text", "message"),
    [
        (TABLE, "Image,Label\n", "has no column 'Image Index'"),
        (TABLE, "Image Index,Finding Labels,Patient ID\na.png,Mass,1\nb.png,Mass\n", "line 3: Patient ID is"),
        (TABLE, "Image Index,Finding Labels,Patient ID\na.png,Mass,one\n", "line 2: the Patient ID 'one'"),
        (TABLE, "Image Index,Finding Labels,Patient ID\na.png,Mass,1\n", "labels none of the 120 images"),
        ("test_list.txt", "<html>", "is not ChestX-ray14's test list"),
        ("test_list.txt", "00000004_000.png", "not all, of the images of patient 4"),
        ("expert/test_labels.csv", "Image ID,Effusion\na.png,maybe", "line 2: Effusion is 'maybe'"),
    ],
)
def test_a_bad_table_is_named(root, file, text, message):
    (root / file).write_text(text)
    with pytest.raises(UserError, match=f"{file}.*{message}"):
        prepare(root)


@pytest.mark.parametrize("length", [0, 40, 500])
def test_a_corrupt_image_is_named(root, length):
    name = "00000002_001.png"
    write_archive(root / "images_001.tar.gz", PNGS | {name: PNGS[name][:length]})
    with pytest.raises(UserError, match=f"{name}.*images_001.tar.gz"):
        prepare(root)


@pytest.mark.parametrize("name", ["images.tar.gz", "images.tar", "images.zip"])
def test_an_archive_cut_anywhere_never_passes_for_whole(tmp_path, name):
    path, files = tmp_path / name, dict(list(PNGS.items())[:3])
    write_archive(path, {f"../../{name}": content for name, content in files.items()})
    assert dict(members(path)) == files
    whole = path.read_bytes().rstrip(b"\0")
    for length in [*range(0, len(whole), 256), len(whole) - 1]:
        path.write_bytes(whole[:length])
        with pytest.raises(UserError, match=f"{name} is damaged"):
            list(members(path))


def test_the_full_benchmark_is_one_job_an_archive_and_a_leaking_backbone_is_flagged():
    whole = plan(None, backbone="densenet121", image_size=224)
    embeddings = [plan_embedding("chestxray14", "densenet121", 224, part, Places()) for part in range(1, 13)]
    assert [Path(file).stem for file in whole.embeddings] == [embedding.version for embedding in embeddings]
    assert [Path(embedding.needs[0]).name for embedding in embeddings] == [
        f"images_{number:03}.tar.gz" for number in range(1, 13)
    ]
    assert not any("images_" in file for file in whole.needs)
    with pytest.raises(UserError, match="13"):
        plan_embedding("chestxray14", "densenet121", 224, 13, Places())
    leaks = {"xrv-nih": True, "xrv-all": True, "xrv-rsna": True, "xrv-pc": False, "densenet121": False}
    assert {name: bool(about_backbone(name, 224, "").warnings) for name in leaks} == leaks


def test_bad_settings_are_refused_while_planning(tmp_path):
    with pytest.raises(UserError, match="backbone"):
        plan(None, backbone=None)
    with pytest.raises(UserError, match="images_"):
        plan(tmp_path)


@pytest.mark.parametrize("release", ["first-release", "kaggle-sample", "v2020-patient-gender"])
def test_other_releases_of_the_table_are_read(real, release):
    path = real / f"other-releases/{release}.csv"
    rows = list(csv.reader(path.read_text().splitlines()))[1:]
    assert len(rows) > 100
    assert read_entries(path) == {
        image: (int(image[:8]), set(findings.replace(" ", "_").split("|"))) for image, findings, *_ in rows
    }


def test_the_real_expert_file_has_every_finding(real):
    labels = read_expert_labels(real / "expert/test_labels.csv")
    assert {name: len(own) for name, own in labels.items()} == dict.fromkeys(FINDINGS, 810)


@pytest.mark.parametrize(("name", "mode"), [("00000100_000.png", "RGBA"), ("00000211_006.png", "L")])
def test_the_originals_load_as_their_grey_levels(real, name, mode):
    path = real / "originals" / name
    with Image.open(path) as original:
        assert (original.mode, original.size) == (mode, (1024, 1024))
        levels = np.atleast_3d(original)[..., 0]
    assert np.array_equal(grey(path.read_bytes(), 1024), levels)
    assert np.abs(grey(path.read_bytes(), 128) - levels.reshape(128, 8, 128, 8).mean((1, 3))).mean() < 1


@pytest.mark.parametrize("mode", ["L", "LA", "RGB", "RGBA", "P", "I;16"])
def test_every_kind_of_png_gives_the_same_grey(mode):
    levels = np.arange(256, dtype=np.uint8).reshape(16, 16)
    wide = Image.fromarray(levels.astype(np.uint16) * 257)
    image = wide if mode == "I;16" else Image.fromarray(levels).convert(mode)
    assert np.array_equal(grey(png(image), 16), levels)
