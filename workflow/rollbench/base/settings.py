"""The base of every typed setting, and the value types that they share."""

import re
from datetime import date
from typing import Annotated, Any, TypeVar, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, JsonValue, ValidationInfo, field_validator

_NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?")
_WORDS = {"true": True, "false": False, "null": None, "none": None}
#: No setting needs a larger number, and a larger one would only exhaust the memory or the clock.
LARGEST = 1_000_000


class Settings(BaseModel):
    """Frozen, and closed to unknown keys. Stored results name only what differs from a default."""

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        validate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    @field_validator("*", mode="before")
    @classmethod
    def _as_typed_in_yaml(cls, value: Any, info: ValidationInfo) -> Any:
        """A key with nothing after it is empty, and one value stands for a list of it."""
        field = cls.model_fields[str(info.field_name)]
        kind = get_origin(field.annotation) or field.annotation
        if value == "null":  # what stands inside a `--config` mapping arrives as text
            value = None
        if kind is list:
            return as_list(value)
        is_mapping = kind is dict or (isinstance(kind, type) and issubclass(kind, Settings))
        return {} if value is None and is_mapping else value


def as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _written(value: Any) -> Any:
    """YAML reads a label `true`, or a column named 2024-01-31, as something else than text."""
    return str(value) if isinstance(value, bool | date) else value


def _as_meant(value: Any) -> Any:
    """YAML hands over 1e-3 as text, and `--config` does so with every value in a mapping."""
    if isinstance(value, list | tuple):
        return [_as_meant(item) for item in value]
    if isinstance(value, str) and _NUMBER.fullmatch(value):
        return int(value) if value.lstrip("+-").isdecimal() else float(value)
    return _WORDS.get(value.lower(), value) if isinstance(value, str) else value


def plain(value: Any) -> Any:
    """2 and 2.0 are one setting, which must not train twice."""
    if isinstance(value := _as_meant(value), list):
        return [plain(item) for item in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


#: The first of some columns of the features, and the one after their last.
Block = tuple[int, int]
Count = Annotated[int, Field(ge=1, le=LARGEST)]
Share = Annotated[float, Field(ge=0, le=1)]
NonNegative = Annotated[float, Field(ge=0)]
Text = Annotated[str, Field(min_length=1), BeforeValidator(_written)]
_Item = TypeVar("_Item")
#: A list inside a mapping, for which one value may stand too.
Many = Annotated[list[_Item], Field(min_length=1), BeforeValidator(as_list)]
#: A learner's parameter. Its type is known to the learner's own `Params`, which checks it.
Param = Annotated[JsonValue, BeforeValidator(plain)]
#: To scikit-learn 1 is a count and 1.0 a share, so an estimator's parameters keep their type.
ExactParam = Annotated[JsonValue, BeforeValidator(_as_meant)]
