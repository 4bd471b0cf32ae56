"""The config of a comparison: the defaults, a preset that suits the table's size, and the user's settings."""

import math
import re
import unicodedata
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from rollbench.cli.packaged import DEFAULT_CONFIG, find_config
from rollbench.tables.sheet import counted
from rollbench.errors import UserError
from rollbench.experiment.catalogue import Catalogue
from rollbench.experiment.config import Config, checked, merged
from rollbench.experiment.jobs import conditions_of

#: From the largest study to the smallest. The first that fits the budget is run.
_PRESETS = (None, "medium-table", "large-table", "wide-table")
#: What a row costs in one epoch, whatever its width, as a number of columns that would cost as much.
_ROW_OVERHEAD = 90
#: Cells that one loss may pass through its models, overhead included: about a minute on one core.
_BUDGET = 15e9


@cache
def _read(path: Path) -> Config:
    try:
        config = yaml.safe_load(path.read_bytes()) or {}
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise UserError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    if not isinstance(config, dict):
        raise UserError(f"{path} must hold keys and values, such as `seeds: 3`.")
    return config


def chosen_settings(configfile: Path | None, losses: list[str] | None, seeds: int | None) -> Config:
    """What the user asks for. Options beat the config file."""
    settings = _read(find_config(configfile)) if configfile else {}
    options: Config = {"seeds": seeds} if seeds else {}
    if losses:
        options["losses"] = [name for given in losses for name in given.replace(",", " ").split()]
    # The workflow runs in the results folder, where relative paths would lead elsewhere.
    folders = [*catalogue_of(settings).loss_folders, *([str(configfile.parent)] if configfile else [])]
    options["loss_path"] = list(dict.fromkeys(str(Path(folder).absolute()) for folder in folders))
    return merged(settings, options)


def catalogue_of(*layers: Mapping[str, Any]) -> Catalogue:
    return Catalogue(checked(merged(_read(DEFAULT_CONFIG), *layers)))


def only_table(table: Mapping[str, Any], settings: Config) -> tuple[str, Config]:
    """A name for the table that is safe as a folder's, and settings that select nothing else."""
    settings = {key: value for key, value in settings.items() if key not in ("tables", "sources")}
    path = Path(table["path"])
    plain = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9_]*", plain))[:40] or "table"
    while name in catalogue_of(settings).datasets:
        name += "-table"
    return name, settings | {"datasets": [], "tables": {name: {**table, "path": str(path.absolute())}}}


def _work(catalogue: Catalogue, name: str, rows: int, features: int) -> float:
    config = catalogue.config
    protocol, loss = config["protocols"][0], config["losses"][0]
    settings = catalogue.settings(protocol, name, loss)
    runs = config["seeds"] * len(conditions_of(catalogue, protocol, name, loss))
    epochs = runs * math.prod(map(len, settings["grid"].values())) * settings["epochs"]
    rows_an_epoch, batch = rows * settings["split"]["shares"][0], settings["batch"]
    if batch["per_epoch"]:
        rows_an_epoch = batch["per_epoch"] * min(rows_an_epoch, batch["size"])
    return epochs * rows_an_epoch * (features + _ROW_OVERHEAD)


def preset_for(name: str, settings: Config, rows: int, features: int) -> Config:
    """Decided by the table's size alone, so that one table gets one study on every machine."""
    table = {"tables": settings["tables"]}
    for preset_name in _PRESETS:
        preset = _read(find_config(f"workflow/presets/{preset_name}")) if preset_name else {}
        if _work(catalogue_of(table, preset), name, rows, features) <= _BUDGET:
            break
    return preset


def describe(config: Config) -> str:
    noise = [
        f"{kind} {', '.join(f'{rate * 100:g}%' for rate in rates)}"
        for kind, rates in config["noise"].items()
        if rates
    ]
    losses = "1 loss" if len(config["losses"]) == 1 else f"{len(config['losses'])} losses"
    return (
        f"{losses}, {counted(config['seeds'], 'seed')}, protocol {' and '.join(config['protocols'])}, "
        f"injected noise: {'; '.join(noise) or 'none'}."
    )
