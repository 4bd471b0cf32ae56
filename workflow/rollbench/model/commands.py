"""Command lines that a user can paste."""

import shlex
from pathlib import Path

from rollbench.model.origin import Origin
from rollbench.model.results_folder import CONFIG
from rollbench.tables.reading.options import TableOptions


def command(*words: object) -> str:
    return shlex.join(["roll-bench", *map(str, words)])


def next_commands(folder: Path) -> dict[str, str]:
    table = Origin.read(folder).table
    settings = ["--configfile", folder / CONFIG, "--out", folder]
    return {
        "Score new rows": command("predict", folder, "new.csv", "--out", "predictions.csv"),
        "Draw rows to check": command("review", folder, "--rows", 200),
        "Hand in the checks": command("review", folder, "--done", "review.csv"),
        "Compare again": command("compare", table.path, *_as_flags(table), *settings),
    }


def _as_flags(table: TableOptions) -> list[str]:
    flags = []
    for name, value in table.model_dump(exclude={"path"}, exclude_defaults=True).items():
        flag = f"--{name.replace('kinds', 'kind').replace('_', '-')}"
        if isinstance(value, dict):
            flags += [f"{flag}={column}={kind}" for column, kind in value.items()]
        elif isinstance(value, list):
            flags += [f"{flag}={item}" for item in value]
        else:
            flags.append(flag if value is True else f"{flag}={value}")
    return flags
