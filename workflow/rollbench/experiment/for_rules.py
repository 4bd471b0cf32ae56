"""What the rules are written with."""

import argparse
import atexit
import inspect
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from rollbench.errors import UserError
from rollbench.experiment.interpreter import PYTHON
from rollbench.settings import Settings
from rollbench.store.orders import AGAIN

_Result = TypeVar("_Result")


def plainly(function: Callable[..., _Result], *arguments: Any, **named: Any) -> _Result:
    """Call it, and end with the message alone if it refuses. Snakemake would add a traceback."""
    try:
        return function(*arguments, **named)
    except UserError as error:
        Farewell.silenced = True
        sys.exit(f"Error: {error}")


def by_wildcards(function: Callable[..., _Result], **fixed: Any) -> Callable[[Mapping[str, str]], _Result]:
    """A function of a job's wildcards, which passes on those that `function` names."""
    names = inspect.signature(function).parameters.keys() - fixed.keys()
    return lambda wildcards: plainly(function, **{name: wildcards[name] for name in names}, **fixed)


def watched(function: Callable[..., Settings], **fixed: Any) -> Callable[..., str]:
    """A job's settings as a param, whose change reruns the job."""
    settings = by_wildcards(function, **fixed)
    return lambda wildcards: settings(wildcards).model_dump_json()


def unwatched(function: Callable[..., Settings], **fixed: Any) -> Callable[..., str]:
    """The settings of a job whose output has a `version` in its name: a digest of all that decides it.

    Snakemake does not watch a param that takes `output`, so moving a source reruns nothing.
    """
    settings = watched(function, **fixed)
    return lambda wildcards, output: settings(wildcards)


def run_module(module: str, output: str = "{output:q}") -> str:
    """The shell line that calls the module's `run(settings, job)`."""
    options = "--log {log:q} --threads {threads}"
    return f"{PYTHON} -m rollbench.job {module} {{params.settings:q}} {output} {options}"


def _command_line() -> argparse.Namespace:
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False, exit_on_error=False)
    parser.add_argument("--forcerun", "-R", nargs="*", default=[])
    parser.add_argument("--forceall", "-F", action="store_true")
    return parser.parse_known_args()[0]


def pass_on_forcing() -> None:
    """A training job skips the runs that are finished, unless the user has forced its rule."""
    options = _command_line()
    if options.forceall or {"train_stack", "train_network"} & set(options.forcerun):
        os.environ[AGAIN] = "1"


class Farewell:
    """Ends the output with the path of each page, even where there was nothing to do."""

    silenced = False

    def __init__(self, folders: list[str]) -> None:
        self.folders, self.base = folders, Path.cwd()
        atexit.register(self._say)

    def _say(self) -> None:
        is_dry = not {"-n", "--dry-run", "--dryrun"}.isdisjoint(sys.argv)
        for page in sorted(self.base / folder / "report.html" for folder in self.folders):
            if page.exists() and not (self.silenced or is_dry):
                print(page)
