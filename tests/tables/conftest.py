import pytest

from rollbench.sources.own_table import load
from rollbench.tables.options import TableOptions


@pytest.fixture
def read(tmp_path):
    """Prepare a file of the given text or bytes."""

    def read(content, target="y", name="table.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load(TableOptions(path=str(path), target=target, **options))

    return read


@pytest.fixture
def read_columns(read):
    """Prepare a table of the given columns. Unless it has a `y`, every fourth row is positive."""

    def read_columns(columns, separator=";", **options):
        rows = len(next(iter(columns.values())))
        columns = {**columns, "y": columns.get("y", [int(row % 4 == 0) for row in range(rows)])}
        lines = [columns, *zip(*columns.values(), strict=True)]
        return read("\n".join(separator.join(map(str, line)) for line in lines), **options)

    return read_columns
