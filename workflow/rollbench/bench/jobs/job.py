"""Every rule's entry point: `python -m rollbench.bench.jobs.job MODULE ...` calls `run(settings, job)` there.

The settings arrive as JSON, and are read into the type that `run` declares for them.
"""

import argparse
import gc
import importlib
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import get_type_hints

from rollbench.base.errors import DamagedError, UserError
from rollbench.bench.jobs.forcing import is_forced


@dataclass(frozen=True)
class Job:
    output: Path
    threads: int = 1
    #: Whether the user has forced it, so that it must not take finished work from elsewhere.
    afresh: bool = False


@contextmanager
def collecting_paused() -> Iterator[None]:
    """Collecting garbage while torch loads, and again at exit, costs a short job a quarter of its time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    parser.add_argument("settings")
    parser.add_argument("output", type=Path)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--rule", default="")
    options = parser.parse_args()

    options.log.parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(
        filename=options.log, filemode="w", format="%(asctime)s %(message)s", encoding="utf-8"
    )
    logging.getLogger("rollbench").setLevel(logging.INFO)
    logging.captureWarnings(True)
    try:
        with collecting_paused():
            run = importlib.import_module(options.module).run
        settings = get_type_hints(run)["settings"].model_validate_json(options.settings)
        run(settings, Job(options.output, options.threads, is_forced(options.rule, options.output)))
    except UserError as error:
        message = error.set_aside() if isinstance(error, DamagedError) else str(error)
        logging.error("%s", message)
        print(f"Error: {message}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except Exception as error:
        logging.exception("The job crashed.")
        print(f"Error: the job crashed ({type(error).__name__}: {error}). See {options.log}", file=sys.stderr)
        return 1
    gc.freeze()
    return 0


if __name__ == "__main__":
    sys.exit(main())
