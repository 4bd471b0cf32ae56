"""The config of a comparison: the defaults, a preset that suits the table's size, and the user's settings."""

import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from rollbench.base.errors import require
from rollbench.base.layers import merged, read_layer
from rollbench.base.locations import ROOT
from rollbench.base.settings import as_list
from rollbench.base.wording import counted
from rollbench.bench.conditions.runs import draw_runs
from rollbench.bench.experiment.catalogue import Catalogue
from rollbench.bench.experiment.config import Config, load_config
from rollbench.bench.experiment.packaged import find_config
from rollbench.bench.prepared import Prepared
from rollbench.tables.reading.options import TableOptions

#: Part of a config, as a user would write it.
Layer = dict[str, Any]

_METRICS = {
    "auc": "auc",
    "roc-auc": "auc",
    "average-precision": "average_precision",
    "ap": "average_precision",
}
#: What a row costs a network, whatever its width, as a number of columns that would cost as much.
_ROW_OVERHEAD = 90
#: The most cells, overhead included, of a small and of a medium table, and the most features of a large one.
_SMALL, _MEDIUM, _NARROW = 670_000, 3_350_000, 320


class Study(NamedTuple):
    settings: Layer
    catalogue: Catalogue
    announcement: str


def chosen_settings(
    configfile: Path | None, losses: Sequence[str], seeds: int | None, metric: str | None = None
) -> Layer:
    """What the user asks for. Options beat the config file."""
    settings = read_layer(find_config(configfile)) if configfile else {}
    options: Layer = {} if seeds is None else {"seeds": seeds}
    if losses:
        named = [name for given in as_list(losses) for name in given.replace(",", " ").split()]
        meanings = {"all": read_preset("any-table")["losses"]}
        options["losses"] = list(dict.fromkeys(loss for name in named for loss in meanings.get(name, [name])))
    if metric is not None:
        name = re.sub("[_ ]", "-", metric.lower())
        require("metric", name, _METRICS)
        options["analysis"] = {"metric": _METRICS[name]}
    # The workflow runs in the results folder, where relative paths would lead elsewhere.
    folders = list(catalogue_of(settings).loss_folders)
    if configfile:
        folders.append(str(configfile.parent))
    options["loss_path"] = list(dict.fromkeys(str(Path(folder).absolute()) for folder in folders))
    return merged(settings, options)


def catalogue_of(*layers: Layer) -> Catalogue:
    return Catalogue(load_config(*layers))


def only_table(table: TableOptions, settings: Layer) -> tuple[str, Layer]:
    """A name for the table that is safe as a folder's, and settings that select nothing else."""
    settings = {key: value for key, value in settings.items() if key not in ("tables", "sources")}
    path = Path(table.path)
    plain = unicodedata.normalize("NFKD", path.stem).encode("ascii", "ignore").decode()
    name = "-".join(re.findall(r"[A-Za-z0-9][A-Za-z0-9_]*", plain))[:40] or "table"
    while name in catalogue_of(settings).datasets:
        name += "-table"
    entry = table.model_dump(mode="json", exclude_defaults=True) | {"path": str(path.absolute())}
    return name, settings | {"datasets": [], "tables": {name: entry}}


def read_preset(name: str) -> Layer:
    return read_layer(ROOT / f"workflow/presets/{name}.yaml")


def preset_for(rows: int, features: int) -> str | None:
    """Decided by the table's size alone, so that one table gets one study on every machine."""
    cells = rows * (features + _ROW_OVERHEAD)
    if cells <= _MEDIUM:
        return None if cells <= _SMALL else "medium-table"
    return "large-table" if features <= _NARROW else "wide-table"


def with_presets(preset: str | None, settings: Layer) -> Layer:
    sized = [read_preset(preset), read_preset("trees-for-larger-table")] if preset else []
    general = read_preset("any-table" if "losses" in settings else "shortlist")
    if preset:  # which sets the seeds
        general = {key: value for key, value in general.items() if key != "seeds"}
    if "noise" in settings:  # the user's own stress test takes the place of ours
        general = {key: value for key, value in general.items() if key != "noise"}
    return merged(*sized, general, settings)


def sized(name: str, settings: Layer, data: Prepared) -> Study:
    """The study for a table of this size. Refuses a table that cannot be split."""
    rows, features = data.features.shape
    preset = preset_for(rows, features + (0 if data.sparse is None else data.sparse.nnz // rows))
    settings = with_presets(preset, settings)
    catalogue = catalogue_of(settings)
    config = catalogue.config
    draw_runs(data, catalogue.drawing(config.protocols[0], name), range(min(config.seeds, 10)), [])
    size = f"{counted(rows, 'row')} of {counted(data.width, 'feature')}"
    verb = "is made smaller" if preset else "is"
    return Study(settings, catalogue, f"For {size}, the study {verb}: {describe(config)}")


def describe(config: Config) -> str:
    noise = [
        f"{kind} {', '.join(f'{rate * 100:g}%' for rate in rates)}"
        for kind, rates in config.noise.items()
        if rates
    ]
    return (
        f"{counted(len(config.losses), 'learner')}, {counted(config.seeds, 'seed')}, "
        f"protocol {' and '.join(config.protocols)}, stress test: {'; '.join(noise) or 'none'}."
    )
