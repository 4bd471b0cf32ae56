"""Running the workflow behind one progress bar. The rest of what Snakemake says is for the log."""

import os
import re
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from tqdm import tqdm

from rollbench.base.errors import UserError
from rollbench.base.terminal import progress_bar
from rollbench.bench.launch.command import snakemake_command
from rollbench.bench.launch.notices import NOTE, PAGE

_TOTAL = re.compile(r"total +(\d+)$")
_DONE = re.compile(r"(\d+) of (\d+) steps \(.*\) done")
_ERROR, _DRY_RUN = "Error: ", "This was a dry-run"
_LOG = Path("results/logs/workflow.log")

# The shell waits until this process closes the pipe or dies, even by `kill -9`, and then ends every job.
_WATCHDOG = 'read -r line; kill -s KILL -- "-$0" 2>/dev/null'


@contextmanager
def _tied_to_this_process(command: list[str]) -> Iterator["subprocess.Popen[str]"]:
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "stdin": subprocess.DEVNULL}
    with (
        subprocess.Popen(command, errors="replace", process_group=0, **options) as child,  # type: ignore[call-overload]
        subprocess.Popen(["sh", "-c", _WATCHDOG, str(child.pid)], stdin=subprocess.PIPE, process_group=0),
    ):
        yield child


@contextmanager
def _on_interruption(stop: Callable[[int, object], None]) -> Iterator[None]:
    """Only the main thread may set handlers, and no other gets signals."""
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGTERM) if is_main else ()
    handlers = {number: signal.signal(number, stop) for number in numbers}
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def run_workflow(arguments: Sequence[str], log: Path) -> list[str]:
    """Run Snakemake with these arguments, and return the paths of the pages that it made."""
    errors, pages = [], []
    log.parent.mkdir(parents=True, exist_ok=True)
    layout = "Running {percentage:3.0f}%|{bar}| {n_fmt} of {total_fmt} jobs, {elapsed}"
    bar = None

    def stop(number: int, _: object) -> None:
        errors.append("The run was interrupted.")
        with suppress(ProcessLookupError):
            os.killpg(child.pid, number)

    with (
        log.open("w", encoding="utf-8", buffering=1) as file,
        _tied_to_this_process(snakemake_command(arguments)) as child,
        # Snakemake tidies up before it stops, and its output must be read until then.
        _on_interruption(stop),
    ):
        for line in child.stdout or ():
            file.write(line)
            if bar is None and (total := _TOTAL.match(line)):
                bar = progress_bar(total=int(total[1]), bar_format=layout, miniters=1)
            elif bar is not None and (done := _DONE.match(line)):
                bar.update(int(done[1]) - bar.n)
            elif line.startswith(_ERROR):
                errors.append(line.removeprefix(_ERROR).rstrip())
            elif line.startswith(NOTE):
                tqdm.write(line.rstrip(), file=sys.stderr)
            elif line.startswith(PAGE):
                pages.append(line.removeprefix(PAGE).rstrip("\n"))
            elif line.startswith(_DRY_RUN):
                pages.clear()
        child.wait()
    if bar is not None:
        bar.close()
    if child.returncode or errors:
        cause = errors[0] if errors else "The workflow failed."
        raise UserError(f"{cause}\nThe log is {log}. Running the command again keeps the finished runs.")
    return [page for page in pages if Path(page).exists()]


def run_and_show(arguments: Sequence[str]) -> None:
    for page in run_workflow(arguments, _LOG):
        summary = Path(page).parent / "tables/summary.txt"  # The target `published` writes none.
        print(f"\n{summary.read_text(encoding='utf-8')}\n{page}" if summary.exists() else page)
