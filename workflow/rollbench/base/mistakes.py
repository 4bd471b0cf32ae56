"""Saying plainly what is wrong with a config."""

import re
from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from rollbench.base.errors import UserError, suggest

_Model = TypeVar("_Model", bound=BaseModel)

#: By the first word of pydantic's name for the error.
_NEEDED = {
    **dict.fromkeys(("dict", "model"), "a mapping"),
    **dict.fromkeys(("float", "finite"), "a number"),
    "bool": "true or false",
    "int": "a whole number",
    "list": "a list",
    "string": "text",
}


def _schema_at(place: tuple[int | str, ...], model: type[BaseModel]) -> dict[str, Any]:
    whole = model.model_json_schema()

    def resolved(node: dict[str, Any]) -> dict[str, Any]:
        node = node | node.get("anyOf", [{}])[0]
        return node | whole["$defs"][node["$ref"].rpartition("/")[2]] if "$ref" in node else node

    node = whole
    for step in place:
        others = [
            node.get("items"),
            node.get("additionalProperties"),
            *node.get("patternProperties", {}).values(),
        ]
        node = resolved(node.get("properties", {}).get(step) or next(filter(None, others), node))
    return node


def validated(model: type[_Model], config: Mapping[str, Any]) -> _Model:
    try:
        return model.model_validate(config)
    except ValidationError as error:
        raise UserError(_explain(error, model)) from None


def _explain(failure: ValidationError, model: type[BaseModel]) -> str:
    """One sentence on the first mistake."""
    error = failure.errors()[0]
    kind, value, is_key = error["type"], error["input"], error["loc"][-1:] == ("[key]",)
    place = error["loc"][: -2 if is_key else -1 if kind in ("extra_forbidden", "missing") else None]
    schema = _schema_at(place, model)
    # A union adds the name of its failing member to the place.
    key = ".".join(step for step in place if isinstance(step, str) and "constrained-" not in step)
    choices = re.findall("'(.*?)'", str(error.get("ctx", {}).get("expected")))

    if kind == "extra_forbidden" or (is_key and choices):
        name = value if is_key else error["loc"][-1]
        within = f" in `{key}`" if key else ""
        return f"Unknown config key {name!r}{within}. {suggest(name, choices or schema['properties'])}"
    if is_key:
        allowed = "up to 100 letters, digits, '-', '_' and '.'"
        return f"The name {value!r} in `{key}` becomes a folder's. Use {allowed}."
    start = f"Config key `{key}`" if key else "The config"
    if kind == "missing":
        return f"{start} needs the key {error['loc'][-1]!r}."
    if choices:
        return f"{start} cannot be {value!r}. {suggest(value, choices)}"
    if kind.startswith(("greater", "less")) and {"minimum", "maximum"} <= schema.keys():
        return f"{start} holds {value}, which is outside [{schema['minimum']:,}, {schema['maximum']:,}]."
    if kind == "string_pattern_mismatch" and "description" in schema:
        return f"{start} must be {schema['description']}, not {value!r}."
    if kind == "value_error":
        return f"{start} {error['ctx']['error']}."
    if kind.endswith(("_type", "_parsing", "_float", "_number")) and (
        needed := _NEEDED.get(kind.split("_")[0])
    ):
        return f"{start} needs {needed}, not {value!r}."
    return f"{start} holds {value!r}. {error['msg']}."
