"""Checking a config against its schema, and saying plainly what is wrong with it."""

import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from rollbench.errors import UserError, suggest
from rollbench.locations import ROOT

Config = dict[str, Any]

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WORDS = {"true": True, "false": False, "null": None, "none": None}
_TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "null": "null",
    "number": "a number",
    "object": "a mapping",
    "string": "text",
}


@cache
def _schema() -> dict[str, Any]:
    return dict(yaml.safe_load((ROOT / "workflow/schemas/config.schema.yaml").read_text(encoding="utf-8")))


def checked(config: Mapping[str, Any]) -> Config:
    """The config with every value in the type that the schema asks for."""
    coerced: Config = _coerce(config, _schema())
    for error in Draft202012Validator(_schema()).iter_errors(coerced):
        raise UserError(_explain(error))
    return coerced


def merged(*layers: Mapping[str, Any]) -> dict[str, Any]:
    """Later layers win. Mappings merge, and all else is replaced."""
    result: dict[str, Any] = {}
    for layer in layers:
        for key, value in layer.items():
            below = result.get(key)
            is_mapping = isinstance(value, Mapping)
            result[key] = merged(below if isinstance(below, dict) else {}, value) if is_mapping else value
    return result


def _types(schema: Mapping[str, Any]) -> list[str]:
    types = schema.get("type", [])
    return [types] if isinstance(types, str) else types


def _coerce(value: Any, schema: Mapping[str, Any]) -> Any:
    """Snakemake hands over what stands inside a `--config` list as text, and YAML does so with 1e-3."""
    types = _types(schema)
    if isinstance(value, Mapping):
        known, others = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {str(key): _coerce(item, known.get(key, others)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_coerce(item, schema.get("items", {})) for item in value]
    if "array" in types:
        return [] if value is None else [_coerce(value, schema["items"])]
    if "object" in types and value is None:
        return {}
    if "string" in types and "integer" not in types:
        if value == "null" and "null" in types:
            return None
        return value if value is None else str(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)  # which the schema refuses, while NaN would pass any bound
    if isinstance(value, str):
        value = float(value) if _NUMBER.fullmatch(value) else _WORDS.get(value.lower(), value)
    # 2 and 2.0 are one setting, and must not differ in a job's fingerprint.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _explain(error: ValidationError) -> str:
    place = ".".join(part for part in error.absolute_path if isinstance(part, str))
    schema: Any = error.schema
    value: Any = error.instance
    if error.validator == "additionalProperties":
        key = next(key for key in value if key not in schema["properties"])
        within = f" in `{place}`" if place else ""
        return f"Unknown config key {key!r}{within}. {suggest(key, schema['properties'])}"
    if "propertyNames" in error.absolute_schema_path:
        return (
            f"The name {value!r} in `{place}` becomes a folder's. Use only letters, digits, '-', '_' and '.'."
        )
    start = f"Config key `{place}`"
    match error.validator:
        case "enum":
            return f"{start} cannot be {value!r}. {suggest(value, schema['enum'])}"
        case "type":
            return (
                f"{start} needs {' or '.join(_TYPE_NAMES[name] for name in _types(schema))}, not {value!r}."
            )
        case "minimum" | "maximum" if {"minimum", "maximum"} <= schema.keys():
            return f"{start} holds {value}, which is outside [{schema['minimum']}, {schema['maximum']}]."
        case "pattern":
            return f"{start} must be {schema['description']}, not {value!r}."
        case "uniqueItems":
            return f"{start} names {next(item for item in value if value.count(item) > 1)!r} twice."
    return f"{start}: {error.message}."
