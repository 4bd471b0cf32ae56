"""Fetch a wheel with pip, to read its data without installing it."""

import logging
import subprocess
import sys
import tempfile
from pathlib import Path

from rollbench.errors import UserError
from rollbench.files import checksum
from rollbench.job import Job

log = logging.getLogger(__name__)


def run(job: Job) -> None:
    requirement = job.settings["requirement"]
    remedy = f"Give the path of a local copy of its wheel in `sources.{job.settings['source']}`."
    job.output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".partial-", dir=job.output.parent) as scratch:
        options = ["--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--dest", scratch]
        command = [sys.executable, "-m", "pip", "download", *options, requirement]
        pip = subprocess.run(command, capture_output=True, text=True, check=False)
        log.info("%s%s", pip.stdout, pip.stderr)
        if pip.returncode:
            reason = pip.stderr.strip().rpartition("\n")[2]
            raise UserError(f"pip could not fetch {requirement} ({reason}). {remedy}")
        wheel = next(Path(scratch).glob("*.whl"))
        if checksum(wheel) != job.settings["sha256"]:
            raise UserError(f"The wheel that pip fetched for {requirement} has the wrong sha256. {remedy}")
        wheel.replace(job.output)
