"""The config's schema, which is its reference. A key is described by the `#:` comment above its field."""

import importlib
import inspect
import re
from collections.abc import Iterator
from typing import Any

import yaml

from rollbench.base.settings import Settings
from rollbench.bench.experiment.config import Config
from rollbench.learners.loading import method_modules

_COMMENTED_FIELD = re.compile(r"((?:^ *#: .*\n)+) *(\w+):", re.MULTILINE)


def _all_settings(kind: type[Settings] = Settings) -> Iterator[type[Settings]]:
    for child in kind.__subclasses__():
        yield child
        yield from _all_settings(child)


def _keys_of(kind: type[Settings]) -> set[str]:
    return {field.alias or name for name, field in kind.model_fields.items()}


def _describe(schema: dict[str, Any], kind: type[Settings]) -> None:
    sources = [inspect.getsource(base) for base in reversed(kind.__mro__) if issubclass(base, Settings)]
    comments = {name: lines for source in sources for lines, name in _COMMENTED_FIELD.findall(source)}
    schema.pop("title", None)
    for name, field in kind.model_fields.items():
        key = schema["properties"][field.alias or name]
        key.pop("title", None)
        if name in comments:
            key["description"] = " ".join(comments[name].replace("#:", "").split())


def schema() -> str:
    whole = Config.model_json_schema()
    _describe(whole, Config)
    for kind in _all_settings():
        # Settings outside the config may have the same name as some in it.
        own = whole["$defs"].get(kind.__name__, {})
        if own and own["properties"].keys() == _keys_of(kind):
            _describe(own, kind)
    for method, module in sorted(method_modules().items()):
        params = importlib.import_module(module).Method.Params
        own = params.model_json_schema()
        _describe(own, params)
        whole["$defs"] |= own.pop("$defs", {}) | {f"params of {method}": own}
    body = yaml.safe_dump(whole, sort_keys=False, default_flow_style=None, width=110)
    return f"# Written by `python -m rollbench.bench.experiment.schema`.\n{body}"


if __name__ == "__main__":
    print(schema(), end="")
