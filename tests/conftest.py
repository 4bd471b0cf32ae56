import os
import shutil
import sys
from pathlib import Path

import pytest

# Tests run side by side, and torch's thread pools would fight over the cores.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_addoption(parser):
    parser.addoption("--on-request", action="store_true", help="also run the tests marked on_request")


def pytest_collection_modifyitems(config, items):
    # The files that start whole workflows go first, so that no worker is left alone with one at the end.
    items.sort(key=lambda item: not item.nodeid.startswith(("tests/workflow/", "tests/test_cli.py")))
    if not config.getoption("--on-request"):
        for item in items:
            if item.get_closest_marker("on_request"):
                item.add_marker(pytest.mark.skip(reason="runs with --on-request"))


@pytest.fixture
def call(monkeypatch):
    """Call `roll-bench` in this process. It gives 0, or the error's message."""
    from rollbench import cli

    def call(*arguments):
        monkeypatch.setattr(sys, "argv", ["roll-bench", *map(str, arguments)])
        with pytest.raises(SystemExit) as stopped:
            cli.main()
        return stopped.value.code

    return call


@pytest.fixture(scope="session")
def reference_material():
    """A folder of real data and reference values, which cannot be kept in the repository."""
    folder = Path(os.environ.get("ROLL_BENCH_REFERENCE", ""))
    if not (folder / "data").is_dir():
        pytest.skip("needs real data: set ROLL_BENCH_REFERENCE")
    return folder


@pytest.fixture(scope="module")
def browser():
    binary, driver = (
        shutil.which("chromium") or shutil.which("chromium-browser"),
        shutil.which("chromedriver"),
    )
    if not (binary and driver):
        pytest.skip("needs chromium and chromedriver")
    webdriver = pytest.importorskip("selenium.webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = binary
    # A container's root user has no sandbox, and the browser is to reach nothing.
    for flag in (
        "--headless",
        "--no-sandbox",
        "--disable-dev-shm-usage",
        "--host-resolver-rules=MAP * ~NOTFOUND",
    ):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as chromium:
        yield chromium
