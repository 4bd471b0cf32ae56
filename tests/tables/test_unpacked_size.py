"""A small file that unpacks past a limit is refused before it fills the memory."""

import gzip
import io
import subprocess
import sys
import zipfile

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rollbench.base.errors import UserError
from rollbench.tables.reading import limits

READ_ALL = """
import sys
from rollbench.base.errors import UserError
from rollbench.tables import own_table
from rollbench.tables.reading.options import TableOptions

for path in sys.argv[1:]:
    try:
        own_table.read(TableOptions(path=path, target="y"))
    except UserError as error:
        print(error)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def workbook(rows_xml, shared=b""):
    """Its sheet has a header, and then these rows. `shared` is its one shared text."""
    book = openpyxl.Workbook()
    book.active.append(["x", "y"])
    book.save(plain := io.BytesIO())
    with (
        zipfile.ZipFile(plain) as source,
        zipfile.ZipFile(out := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as made,
    ):
        for name in source.namelist():
            part = source.read(name).replace(b"</sheetData>", rows_xml + b"</sheetData>")
            if name.endswith("workbook.xml.rels") and b"sharedStrings" not in part:
                link = b'<Relationship Id="s" Type="x/sharedStrings" Target="sharedStrings.xml"/>'
                part = part.replace(b"</Relationships>", link + b"</Relationships>")
            if "sharedStrings" not in name:
                made.writestr(name, part)
        made.writestr("xl/sharedStrings.xml", b"<sst><si><t>%s</t></si></sst>" % shared)
    return out.getvalue()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
def test_the_real_limits_hold_in_little_memory(tmp_path):
    rows = 200_000
    texts = pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), ["a" * 50_000])
    pq.write_table(pa.table({"x": texts, "y": np.arange(rows) % 2}), tmp_path / "texts", store_schema=False)
    with pq.ParquetWriter(tmp_path / "vectors", pa.schema({"x": pa.list_(pa.int8(), 100)})) as writer:
        for _ in range(6):
            writer.write_table(
                pa.table({"x": pa.FixedSizeListArray.from_arrays(np.zeros(10**7, np.int8), 100)})
            )
    (tmp_path / "bytes").write_bytes(gzip.compress(b"0" * 2**24) * 200)
    (tmp_path / "line").write_bytes(gzip.compress(b"x,y\n1,0\n") + gzip.compress(b"0" * 2**24) * 4)
    (tmp_path / "rows").write_bytes(gzip.compress(b"x,y\n") + gzip.compress(b"1,0\n" * 10**6) * 20)
    (tmp_path / "sheet").write_bytes(workbook(b"<row><c><v>1</v></c></row>" * 1_040_000))
    (tmp_path / "stray").write_bytes(workbook(b'<row r="1048576"><c r="XFD1048576"><v>1</v></c></row>'))
    (tmp_path / "shared").write_bytes(workbook(b'<row><c t="s"><v>0</v></c></row>' * 40_000, b"a" * 30_000))
    (tmp_path / "inline").write_bytes(
        workbook(b'<row><c t="inlineStr"><is><t>%s</t></is></c></row>' % (b"a" * 2**27))
    )
    (tmp_path / "keys").write_text("".join(f'{{"k{row}": 1, "y": 0}}\n' for row in range(20_000)))
    (tmp_path / "attributes").write_text("".join(f"@attribute a{number} real\n" for number in range(100_000)))
    pq.write_table(pa.table({"x": ["a", "b" * 10**7], "y": [0, 1]}), tmp_path / "cell")
    paths = sorted(tmp_path.iterdir())

    done = subprocess.run(
        [sys.executable, "-c", READ_ALL, *paths], capture_output=True, text=True, check=True
    )
    *messages, peak_kib = done.stdout.splitlines()
    for path, message in zip(paths, messages, strict=True):
        assert message.startswith(path.name)
        assert "the limit" in message
    assert int(peak_kib) < 600 * 1024


def test_one_long_list_among_many_empty_ones_is_refused(fit):
    lists = pa.ListArray.from_arrays([0] * 100_000 + [10**7], np.zeros(10**7, np.int8))
    pq.write_table(pa.table({"x": lists, "y": np.arange(100_000) % 3 == 0}), out := io.BytesIO())
    with pytest.raises(UserError, match="limit"):
        fit(out.getvalue())


def test_archives_count_as_what_they_unpack_to(fit, transform, monkeypatch):
    text = "x,y\n" + "1,0\n2,1\n3,0\n" * 5000
    table = fit(text)
    with zipfile.ZipFile(zipped := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("table.csv", text)
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    for content in (gzip.compress(text.encode()), zipped.getvalue(), workbook(b"<row/>" * 10_000)):
        for use in (fit, lambda content: transform(table, content)):
            with pytest.raises(UserError, match=r"unpacked.*limit"):
                use(content)


def test_rows_to_score_have_no_limit(fit, transform, monkeypatch):
    table = fit({"x": [1, 2, 3] * 4})
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    assert len(transform(table, {"x": [1, 2, 3] * 4})) == 12
