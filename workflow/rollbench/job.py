"""The one entry point of every rule: `python -m rollbench.job MODULE ...` calls MODULE's `run(job)`."""

import argparse
import gc
import importlib
import json
import logging
import sys
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from rollbench.errors import UserError


@dataclass(frozen=True)
class Job:
    settings: dict[str, Any]
    output: Path
    #: A digest of the code that the job uses.
    code: str = ""
    #: Where things are, and how to reach them. Unlike the settings, these do not decide the result.
    paths: dict[str, Any] = field(default_factory=dict)
    threads: int = 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("module")
    for name in ("settings", "paths"):
        parser.add_argument(f"--{name}", type=json.loads, default={})
    for name in ("output", "log"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--code", default="")
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()

    options.log.parent.mkdir(parents=True, exist_ok=True)
    logging.basicConfig(
        filename=options.log, filemode="w", format="%(asctime)s %(message)s", encoding="utf-8"
    )
    logging.getLogger("rollbench").setLevel(logging.INFO)
    logging.captureWarnings(True)
    try:
        # Collecting while torch loads, and again at exit, costs a short job a quarter of its time.
        gc.disable()
        module = importlib.import_module(options.module)
        gc.freeze()
        gc.enable()
        module.run(Job(options.settings, options.output, options.code, options.paths, options.threads))
    except UserError as error:
        logging.error("%s", error)
        print(f"Error: {error}", file=sys.stderr)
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
