import zipfile

import numpy as np
import pytest
from small_runs import DEFAULTS

from rollbench.errors import UserError
from rollbench.sources.keel import load
from rollbench.sources.tabular import _packaged

DIALECTS = """@relation made up
@attribute Size real[0,1]
@attribute 'Leg count' {2, 4}
@attribute Kind {positive,negative}
@attribute Unused integer [0, 9]
@input Size, 'Leg count'
@output Kind
@data
.400, 2,  positive , 1
5E-8,4,negative,2

<null>, ?, positive, 3
"""


@pytest.mark.parametrize(("ending", "encoding"), [("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")])
def test_the_dialects(tmp_path, ending, encoding):
    (tmp_path / "a.dat").write_bytes(DIALECTS.replace("\n", ending).encode(encoding))
    data = load(tmp_path / "a.dat")
    np.testing.assert_allclose(data.features, [[0.4, 1, 0], [5e-8, 0, 1], [np.nan] * 3])
    assert data.labels.tolist() == [1, 0, 1]


def test_a_zip_with_a_macs_leftovers(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("__MACOSX/._a.dat", "junk")
        archive.writestr("a.dat", DIALECTS)
    assert load(tmp_path / "a.zip").labels.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("5E-8,4,", "5E-8,", "line 10: expected 4 values, but found 3"),
        (".400", "big", "line 9: Size should be a number"),
        ("5E-8,4", "5E-8,3", "line 10: Leg count should be one of 2, 4"),
        ("@output Kind", "@output Knid", "line 7: .* nearest valid name is 'Kind'"),
        ("@data", "", "line 9: expected @relation"),
        ("real[0,1]", "date", "line 2"),
        ("4,negative", "4,positive", "1 classes"),
        (DIALECTS, "", "no rows"),
    ],
)
def test_a_malformed_file_is_named_with_its_line(tmp_path, old, new, message):
    (tmp_path / "a.dat").write_text(DIALECTS.replace(old, new))
    with pytest.raises(UserError, match=f"a.dat.*{message}"):
        load(tmp_path / "a.dat")


@pytest.mark.parametrize(
    ("name", "rows", "features", "positives"),
    [("glass2", 214, 9, 17), ("new-thyroid1", 215, 5, 35), ("vowel0", 988, 13, 90), ("yeast3", 1484, 8, 163)],
)
def test_the_packaged_sets_have_keels_counts(name, rows, features, positives):
    data = load(_packaged()[name])
    assert (*data.features.shape, data.labels.sum()) == (rows, features, positives)


def test_every_real_file_is_read_and_equals_the_packaged_copy(reference_material):
    files = [path for path in (reference_material / "data/keel").rglob("*") if path.is_file()]
    assert len(files) > 12
    for file in files:
        data = load(file)
        assert 0 < data.labels.sum() < len(data.labels)
        if file.stem in DEFAULTS["datasets"]:
            np.testing.assert_array_equal(data.features, load(_packaged()[file.stem]).features)
            np.testing.assert_array_equal(data.labels, load(_packaged()[file.stem]).labels)
