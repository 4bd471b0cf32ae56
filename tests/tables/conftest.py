import numpy as np
import pytest

from rollbench.base.mixed import dense_of
from rollbench.bench.sources.collections.user_tables import as_prepared
from rollbench.tables import own_table
from rollbench.tables.reading.options import FileOptions, TableOptions


def _write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def _as_text(columns, separator):
    lines = [columns, *zip(*columns.values(), strict=True)]
    return "\n".join(separator.join(map(str, line)) for line in lines)


@pytest.fixture
def fit(tmp_path):
    """Read a file of the given text, bytes or columns. By default, every fourth row is positive."""

    def fit(content, target="y", name="table.csv", between=";", **options):
        if isinstance(content, dict):
            labels = [int(row % 4 == 0) for row in range(len(next(iter(content.values()))))]
            content = _as_text({**content, "y": content.get("y", labels)}, between)
        path = _write(tmp_path / name, content)
        return own_table.read(TableOptions(path=str(path), target=target, **options))

    return fit


@pytest.fixture
def read(fit):
    return lambda *arguments, **options: as_prepared(fit(*arguments, **options))


@pytest.fixture
def notices():
    """What `transform` has told the user."""
    return []


@pytest.fixture
def transform(tmp_path, notices):
    """The features that a fitted table's encoder gives for another file."""

    def transform(table, content, between=";", **options):
        content = _as_text(content, between) if isinstance(content, dict) else content
        path = _write(tmp_path / "new.csv", content)
        chunks = table.encoder.transform_file(path, FileOptions(**options), notices.append)
        return np.vstack([dense_of(chunk) for chunk in chunks])

    return transform
