"""What the rules are written with."""

import inspect
import sys
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from rollbench.base.errors import UserError
from rollbench.base.settings import Settings
from rollbench.bench.launch.interpreter import PYTHON

_Result = TypeVar("_Result")


def plainly(function: Callable[..., _Result], *arguments: Any, **named: Any) -> _Result:
    """Call it, and end with the message alone if it refuses. Snakemake would add a traceback."""
    try:
        return function(*arguments, **named)
    except UserError as error:
        sys.exit(f"Error: {error}")


def by_wildcards(function: Callable[..., _Result], **fixed: Any) -> Callable[[Mapping[str, str]], _Result]:
    """A function of a job's wildcards, which passes on those that `function` names."""
    names = [name for name in inspect.signature(function).parameters if name not in fixed]
    return lambda wildcards: plainly(function, *(wildcards[name] for name in names), **fixed)


def watched(function: Callable[..., Settings], **fixed: Any) -> Callable[..., str]:
    """A job's settings as a param, whose change reruns the job."""
    settings = by_wildcards(function, **fixed)
    return lambda wildcards: settings(wildcards).model_dump_json()


def unwatched(function: Callable[..., Settings], **fixed: Any) -> Callable[..., str]:
    """The settings of a job whose output has a `version` in its name: a fingerprint of what decides it.

    Snakemake does not watch a param that takes `output`, so moving a source reruns nothing.
    """
    settings = watched(function, **fixed)
    return lambda wildcards, output: settings(wildcards)


def run_module(module: str, output: str = "{output:q}", *more: str) -> str:
    """The shell line that calls the module's `run(settings, job)`."""
    options = " ".join(["--log {log:q} --threads {threads}", *more])
    return f"{PYTHON} -m rollbench.bench.jobs.job {module} {{params.settings:q}} {output} {options}"


def stop_idle_rounds(workflow: Any) -> None:
    """Lift the default limit of 100 jobs a second for a local run, which no option does.

    Only this reaches into Snakemake. A test fails when Snakemake no longer needs or allows it.
    Under any limit, every job that has ended leaves a timer that goes through all waiting jobs once a second.
    On `wide`, that took 18 minutes of processor time.
    """
    limit = workflow.scheduling_settings.max_jobs_per_timespan
    if workflow.local_exec and limit and limit.max_jobs >= 100 * limit.timespan:
        workflow.scheduler.job_rate_limiter = None
