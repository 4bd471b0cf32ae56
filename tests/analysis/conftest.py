import pytest


@pytest.fixture
def workdir(tmp_path, monkeypatch):
    """Jobs read and write relative to the working folder."""
    monkeypatch.chdir(tmp_path)
    return tmp_path
