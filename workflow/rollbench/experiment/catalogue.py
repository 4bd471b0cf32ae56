"""What the names in a config mean: data sets, losses, protocols and studies, and their joint settings."""

import ast
import math
import pkgutil
from collections.abc import Iterable, Mapping
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any

from rollbench.learners.neural import losses as methods
from rollbench.errors import UserError, suggest
from rollbench.sources import images, tabular
from rollbench.experiment.config import Config, merged
from rollbench.digest import find_module
from rollbench.sources.download_list import check_mirrors

Entry = dict[str, Any]

_IMPORTED = "imported"
_NUMBER = "a number"
_REQUIRED_OF_PROTOCOL = "controlled"


def require(kind: str, name: str, valid: Iterable[str]) -> None:
    if name not in (valid := list(valid)):
        raise UserError(f"Unknown {kind} {name!r}. {suggest(name, valid)}")


def _extended(kind: str, entries: Mapping[str, Entry], name: str, seen: tuple[str, ...] = ()) -> Entry:
    require(kind, name, entries)
    if name in seen:
        raise UserError(f"The {kind} {name!r} extends itself: {' -> '.join((*seen, name))}.")
    parent = entries[name].get("extends")
    return merged(_extended(kind, entries, parent, (*seen, name)) if parent else {}, entries[name])


@cache
def _method_constants() -> dict[str, dict[str, Any]]:
    """The constants that `methods.base` asks of each method, read without the cost of importing torch."""
    found = {}
    for module in pkgutil.iter_modules(methods.__path__):
        tree = ast.parse(Path(methods.__path__[0], f"{module.name}.py").read_bytes())
        values = {
            ast.unparse(node.targets[0]): node.value for node in tree.body if isinstance(node, ast.Assign)
        }
        if "PARAMS" in values:
            names = values.keys() & {"CITATION", "PARAMS", "OPTIONAL_PARAMS", "CHOICES"}
            found[module.name] = {name: ast.literal_eval(values[name]) for name in names}
    return found


class Catalogue:
    """Building one checks every name in the config."""

    def __init__(self, config: Config) -> None:
        self.config = config
        for key in config["sources"]:
            require("key in `sources`", key, (*tabular.SOURCE_KEYS, *images.SOURCE_KEYS))
        check_mirrors(config)
        self.loss_folders = tuple(str(Path(folder).expanduser()) for folder in (*config["loss_path"], "."))
        self.losses = {name: self._loss(name) for name in config["loss_settings"]}
        self.protocols = {name: self._protocol(name) for name in config["protocol_settings"]}
        self.datasets = self._datasets()
        self.studies = {
            name: {"protocols": ["controlled"], **s} for name, s in config["study_settings"].items()
        }
        for selection in (config, config["quick"], config["everything"], *self.studies.values()):
            for key, kind in (("datasets", "data set"), ("losses", "loss"), ("protocols", "protocol")):
                for name in selection.get(key, ()):
                    require(kind, name, getattr(self, key))
        for name in config["studies"]:
            require("study", name, self.studies)

    def _loss(self, name: str) -> Entry:
        entry = merged({"params": {}, "grid": {}}, _extended("loss", self.config["loss_settings"], name))
        if ("import" in entry) == ("method" in entry):
            raise UserError(f"The loss {name!r} needs either `import` or `method`.")
        if "import" in entry:
            return {**entry, "method": _IMPORTED, "citation": ""}
        _check_method(entry["method"], entry, f"the loss {name!r}")
        return {**entry, "citation": _method_constants()[entry["method"]]["CITATION"]}

    def _protocol(self, name: str) -> Entry:
        entries = self.config["protocol_settings"]
        entry = _extended("protocol", entries, name)
        for layer in (entry, *entry.get("benchmarks", {}).values()):
            for method, settings in layer.get("methods", {}).items():
                _check_method(method, settings, f"the protocol {name!r}")
        if missing := entries[_REQUIRED_OF_PROTOCOL].keys() - entry.keys():
            raise UserError(f"The protocol {name!r} lacks {min(missing)!r}. Give it `extends: controlled`.")
        return {**entry, "description": entries[name].get("description", "")}

    def _datasets(self) -> dict[str, Entry]:
        keel = {name: {"benchmark": "keel", "keel_set": name} for name in tabular.keel_names(self.config)}
        entries = merged(keel, self.config["dataset_settings"])
        datasets = {name: _extended("data set", entries, name) for name in entries}
        for name, entry in datasets.items():
            if "benchmark" not in entry:
                raise UserError(f"The data set {name!r} needs `benchmark`, or `extends` and another's name.")
            for protocol in entry.get("protocols", {}):
                require("protocol", protocol, self.protocols)
        for name, table in self.config["tables"].items():
            if name in self.config["dataset_settings"] or name in keel:
                raise UserError(f"The table {name!r} has the name of another data set. Give it its own.")
            datasets[name] = {"benchmark": "table", "table": table}
        return datasets

    def settings(self, protocol: str, dataset: str, loss: str) -> Entry:
        """Every switch of one job: the protocol's, then the data set's, then the loss's."""
        general, data, own = self.protocols[protocol], self.datasets[dataset], self.losses[loss]
        scopes = (general, general["benchmarks"].get(data["benchmark"], {}))
        for_method = [scope.get("methods", {}).get(own["method"], {}) for scope in scopes]
        joint = merged(
            *chain(*zip(scopes, for_method, strict=True)), data, data.get("protocols", {}).get(protocol, {})
        )
        # Rates that suit Adam must never displace those of a method with an optimiser of its own.
        joint["grid"] = merged(joint["grid"], merged(*for_method).get("grid", {}))
        chosen: Entry = {key: own[key] for key in ("params", "import") if key in own}
        joint = merged(joint, chosen, {"grid": own["grid"] if joint["tune"] else {}})
        for name in _method_constants().get(own["method"], {}).get("PARAMS", ()):
            if name not in joint["params"] and name not in joint["grid"]:
                raise UserError(f"Under {protocol!r}, the loss {loss!r} needs the parameter {name!r}.")
        return joint

    def check_equal_budgets(self, protocol: str, dataset: str, losses: list[str]) -> None:
        grids = {loss: self.settings(protocol, dataset, loss)["grid"] for loss in losses}
        sizes = {loss: math.prod(map(len, grid.values())) for loss, grid in grids.items()}
        fewest, most = min(sizes, key=sizes.__getitem__), max(sizes, key=sizes.__getitem__)
        if sizes[fewest] != sizes[most]:
            raise UserError(
                f"Under {protocol!r}, {most} would be tuned over {sizes[most]} settings and {fewest} over "
                f"{sizes[fewest]}. Every loss must get the same number: a loss's `grid` is crossed with the "
                "protocol's learning rates, unless it names `learning_rate` itself."
            )

    def check_importable(self, loss: str) -> str:
        """The module of a user's loss."""
        module = str(self.losses[loss]["import"].partition(":")[0])
        if not find_module(module, self.loss_folders) and not _is_installed(module):
            raise UserError(
                f"The loss {loss!r} needs the module {module!r}, which is not installed, in the working "
                "folder or in a folder of `loss_path`."
            )
        return module


def _is_installed(module: str) -> bool:
    from importlib.util import find_spec

    return find_spec(module.partition(".")[0]) is not None


def _check_method(method: str, settings: Entry, owner: str) -> None:
    require(f"method of {owner}:", method, _method_constants())
    constants = _method_constants()[method]
    valid = (*constants["PARAMS"], *constants.get("OPTIONAL_PARAMS", ()))
    for name in settings.get("params", {}):
        require(f"parameter of {owner}:", name, valid)
    for name in settings.get("grid", {}):
        require(f"grid parameter of {owner}:", name, ("learning_rate", *valid))
    for name, value in (*settings.get("params", {}).items(), *settings.get("grid", {}).items()):
        allowed = constants.get("CHOICES", {}).get(name, (_NUMBER,))
        for item in value if isinstance(value, list) else [value]:
            if (_NUMBER if isinstance(item, int | float) else item) not in allowed:
                raise UserError(f"In {owner}, {name} must be {' or '.join(allowed)}, not {item!r}.")
