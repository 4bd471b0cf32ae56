"""`roll-bench compare`: check a table, run the workflow on it in a folder of its own, and show the answer."""

import json
import re
import signal
import subprocess
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import pyarrow as pa

from rollbench.cli import results_folder, study
from rollbench.cli.packaged import snakemake_command
from rollbench.sources.own_table import announce, prepare
from rollbench.tables.sheet import counted
from rollbench.errors import UserError
from rollbench.files import write_text
from rollbench.experiment.config import Config, merged
from rollbench.experiment.jobs import training_steps

_PROGRESS = re.compile(r"\d+ of \d+ steps \(.*\) done")
_ERROR = "Error: "
_INTERRUPTED = "The comparison was interrupted."


def _tell(message: str) -> None:
    print(message, file=sys.stderr)


def run_comparison(
    table: Mapping[str, Any], settings: Config, folder: Path, overwrite: bool, cores: int | None
) -> None:
    name, settings = study.only_table(table, settings)
    prepared = prepare(
        Path(table["path"]), *(table[key] for key in ("target", "positive", "ignore", "group"))
    )
    rows, features = prepared.features.shape
    preset = study.preset_for(name, settings, rows, features)
    settings = merged(preset, settings)
    catalogue = study.catalogue_of(settings)
    config = catalogue.config
    jobs = [training_steps(catalogue, config["protocols"][0], name, loss)[0] for loss in config["losses"]]

    with ExitStack() as stack:
        try:
            stack.enter_context(results_folder.claimed(folder, prepared, overwrite))
            # Saved where the workflow would put it, so that the table is read once.
            if not (destination := folder / jobs[0].settings["prepared"]).exists():
                prepared.save(destination)
            # JSON, which Snakemake takes as it stands. YAML may pass through a template engine.
            write_text(folder / results_folder.CONFIG, json.dumps(settings, indent=2) + "\n")
        except OSError as error:
            raise UserError(f"Cannot write to {folder}: {error.strerror}.") from None
        announce(prepared)
        size = f"{counted(rows, 'row')} of {counted(features, 'feature')}"
        _tell(f"For {size}, the study is{' made smaller' if preset else ''}: {study.describe(config)}")
        del prepared
        pa.default_memory_pool().release_unused()

        _run_workflow(folder.absolute(), cores)
        results_folder.copy_to_top(folder)
    print(f"\n{(folder / 'summary.txt').read_text(encoding='utf-8')}")
    print((folder / "report.html").absolute())


def _run_workflow(folder: Path, cores: int | None) -> None:
    """Show progress and errors. The rest of what Snakemake says is for the log."""
    log_path = folder / results_folder.LOG
    arguments = ["--directory", str(folder), "--configfile", str(folder / results_folder.CONFIG)]
    # The folder is ours already, and Snakemake's own lock would outlive a killed run.
    command = snakemake_command([*arguments, "--cores", str(cores or "all"), "--nolock"])
    errors = []

    def stop(number: int, _: object) -> None:
        errors.append(_INTERRUPTED)
        child.send_signal(number)

    with (
        log_path.open("w", encoding="utf-8", buffering=1) as log,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace"
        ) as child,
    ):
        # Snakemake tidies up before it stops, and its output must be read until then.
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, stop)
        for line in child.stdout or ():
            log.write(line)
            if _PROGRESS.match(line):
                _tell(line.rstrip())
            elif line.startswith(_ERROR):
                errors.append(
                    line.removeprefix(_ERROR).rstrip().replace("See results/", f"See {folder}/results/")
                )
    if child.returncode or _INTERRUPTED in errors:
        cause = errors[0] if errors else "The workflow failed."
        raise UserError(f"{cause}\nThe log is {log_path}. Running the command again keeps the finished jobs.")
