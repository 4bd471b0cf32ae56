"""An image reaches the network as a person sees it, and a folder's layout gives its classes."""

import numpy as np
import pytest
from PIL import Image

from rollbench.base.errors import UserError
from rollbench.embedding import pictures
from rollbench.tables.reading.image_folder import read_folder
from rollbench.tables.reading.options import FileOptions
from rollbench.tables.reading.sheet import Request

NOISE = np.random.default_rng(0).integers(256, size=(32, 32, 3), dtype=np.uint8)
IS_DRAWN = np.arange(32)[:, None].repeat(32, 1) < 16


@pytest.fixture
def seen(tmp_path):
    def seen(image, suffix="png", size=(32, 32), levels=None, **options):
        image.save(path := tmp_path / f"image.{suffix}", **options)
        return np.stack(pictures.read_frames(path, size, levels)).astype(int)

    return seen


def drawing(ink, hidden):
    return Image.fromarray(
        np.dstack([np.where(IS_DRAWN[..., None], ink, hidden), 255 * IS_DRAWN]).astype("u1")
    )


@pytest.mark.parametrize("ink", [0, 128, 255])
@pytest.mark.parametrize("size", [(32, 32), (9, 9)])
def test_any_ink_stands_out_from_transparency_and_hidden_colours_do_not_show(seen, ink, size):
    (frame,) = seen(drawing([ink] * 3, [ink] * 3), size=size)
    assert (frame[0] == ink).all() and (frame[-1] == (128 if ink == 255 else 255)).all()
    np.testing.assert_array_equal(seen(drawing([ink] * 3, NOISE), size=size)[0], frame)


@pytest.mark.parametrize(("mode", "suffix"), [("LA", "png"), ("P", "png"), ("RGBA", "gif"), ("RGBA", "tiff")])
def test_every_form_of_transparency_is_laid_on_white(seen, mode, suffix):
    (frame,) = seen(drawing([0] * 3, [0] * 3).convert(mode), suffix)
    np.testing.assert_array_equal(frame[..., 0], 255 * ~IS_DRAWN)


@pytest.mark.parametrize("shape", [(9, 160), (160, 9), (1, 60_000)])
def test_both_ends_of_a_long_image_are_seen(seen, shape):
    ramp = np.linspace(0, 255, max(shape)).round().astype(np.uint8)
    (frame,) = seen(Image.fromarray(np.broadcast_to(ramp if shape[0] < shape[1] else ramp[:, None], shape)))
    assert frame.shape == (32, 32, 3) and frame[0, 0, 0] < 8 and frame[-1, -1, 0] > 247


@pytest.mark.parametrize(
    ("kind", "white", "suffix"),
    [
        ("<u2", 65535, "png"),
        (">u2", 65535, "tiff"),
        ("<u2", 65535, "pgm"),
        ("f4", 1, "tiff"),
        ("f4", 255, "tiff"),
    ],
)
def test_a_deep_image_keeps_its_level(seen, kind, white, suffix):
    grey = NOISE[..., 0] // 4 + 100
    image = Image.fromarray((grey * (white / 255)).astype(kind))
    np.testing.assert_array_equal(seen(image, suffix)[0, ..., 0], grey)
    np.testing.assert_allclose(seen(image, suffix, levels=(0, white * 2))[0, ..., 0], grey / 2, atol=0.51)


def test_a_photo_is_turned_upright(seen):
    (exif := Image.Exif())[0x0112] = 6
    np.testing.assert_array_equal(seen(Image.fromarray(NOISE), exif=exif)[0], np.rot90(NOISE, -1))


@pytest.mark.parametrize("suffix", ["gif", "tiff", "png"])
def test_frames_are_taken_from_first_to_last(seen, suffix):
    first, *others = (Image.new("L", (8, 8), 10 * number) for number in range(15))
    frames = seen(first, suffix, save_all=True, append_images=others)
    assert frames[:, 0, 0, 0].tolist() == list(range(0, 150, 20))


@pytest.mark.parametrize("size", [(8001, 8000), (65_536, 1), (20_000, 20_000)])
def test_an_image_past_a_limit_is_refused_by_its_header(tmp_path, size):
    (path := tmp_path / "image.pgm").write_bytes(b"P5 %d %d 255 " % size)
    with pytest.raises(pictures.UnusableImageError, match="limit"):
        pictures.read_frames(path, (32, 32), None)


def folder_of(root, names, whole=True):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if not (root / name).exists():
            Image.fromarray(NOISE).save(root / name)
    notes = []
    sheet = read_folder(root, Request("folder", FileOptions(), [], notes.append, whole))
    return dict(zip(*(cells.to_pylist() for cells in sheet.cells), strict=True)), " ".join(notes)


def test_every_format_counts_and_other_files_are_told_of(tmp_path):
    names = [f"a/1.{suffix}" for suffix in ("ppm", "tga", "jp2", "pcx", "qoi", "ico", "JPG", "sgi")]
    (tmp_path / "b").mkdir()
    Image.fromarray(NOISE).save(tmp_path / "b/no-suffix", "PNG")
    Image.fromarray(NOISE).save(tmp_path / "b/for-an-outside-program.eps")
    for name in ("1.heic", "Thumbs.db", "._1.png"):
        (tmp_path / "b" / name).write_bytes(b"something else")
    (tmp_path / "b/loop").symlink_to(tmp_path)
    labels, notes = folder_of(tmp_path, names)
    assert labels == dict.fromkeys(names, "a") | {"b/no-suffix": "b"}
    assert "2 files" in notes and ".heic" in notes
    for name in labels:
        assert pictures.read_frames(tmp_path / name, (4, 4), None)[0].size == (4, 4)


@pytest.mark.parametrize(
    "layout",
    [
        {"train/a": "a", "train/b": "b", "test/a": "a", "val/b/more": "b"},
        {"set/Training/a": "a", "set/Training/b": "b", "set/Testing/b": "b"},
        {"seg_train/seg_train/a": "a", "seg_train/seg_train/b": "b", "seg_test/seg_test/a": "a", "pred": ""},
        {"train/a": "a", "train/b": "b", "test": ""},
        {"train/a": "a", "train/b": "b"},
        {"a/train": "a", "a/test": "a", "b/train": "b"},
        {"train/steam": "train", "car/old": "car"},
        {"positive test": "positive test", "negative test": "negative test"},
    ],
)
def test_the_classes_are_found_in_the_usual_layouts(tmp_path, layout):
    expected = {f"{folder}/1.png": label for folder, label in layout.items()}
    assert folder_of(tmp_path, expected)[0] == expected


def test_splits_without_classes_can_be_scored_but_not_learnt_from(tmp_path):
    names = ["test/2.png", "train/cat.1.png"]
    assert list(folder_of(tmp_path, names, whole=False)[0]) == names
    with pytest.raises(UserError, match="'test', 'train'"):
        folder_of(tmp_path, names)
