"""Command lines that a user can paste."""

import shlex
from pathlib import Path

from rollbench.model.folder.names import CONFIG, SHEET
from rollbench.model.folder.study import Study
from rollbench.tables.reading.options import TableOptions


def command(*words: object) -> str:
    return shlex.join(["roll-bench", *map(str, words)])


def predicting(study: Study, folder: Path) -> str:
    new = "new-images" if study.is_of_a_folder else "new.csv"
    return command("predict", folder, new, "--out", "predictions.csv")


def drawing(folder: Path) -> str:
    return command("review", folder, "--rows", 200)


def next_commands(study: Study, folder: Path) -> dict[str, str]:
    commands = {
        "Score new rows": predicting(study, folder),
        "Draw rows to check": drawing(folder),
        "Hand in the checks": command("review", folder, "--done", folder / SHEET),
    }
    if study.source:
        flags = [*_as_flags(study.table.about.options), "--configfile", folder / CONFIG, "--out", folder]
        commands["Compare again"] = command("compare", study.source, *flags)
    return commands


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
