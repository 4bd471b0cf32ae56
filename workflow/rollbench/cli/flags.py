"""The options that say how a table is read. Each has the name of a field of `TableOptions`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from rollbench.errors import UserError

if TYPE_CHECKING:
    from rollbench.tables.options import FileOptions

_Options = TypeVar("_Options", bound="FileOptions")


def option(metavar: str, description: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=description, **more)


def switch(name: str, description: str) -> Any:
    return typer.Option(name, help=description)


File = Annotated[Path, typer.Argument(metavar="FILE", help="CSV or other text, a workbook, parquet or ARFF.")]
Positive = Annotated[str | None, option("VALUE", "The positive label. By default, the rarer one.")]
Ignore = Annotated[list[str] | None, option("COLUMN", "A column to leave out. May be repeated.")]
Group = Annotated[str | None, option("COLUMN", "Rows that share its value stay in one part of a split.")]
Trusted = Annotated[
    str | None, option("COLUMN", "Checked labels for some rows, to choose and score models by.")
]
Time = Annotated[str | None, option("COLUMN", "Train on the past and test on the future, by this column.")]
Kinds = Annotated[
    list[str] | None,
    option(
        "COLUMN=KIND",
        "What a column holds: number, percent, category, date, time or duration. May be repeated.",
    ),
]
FirstYear = Annotated[int | None, option("YEAR", "Years of two digits lie in the century that begins here.")]
DateOrder = Annotated[str | None, option("ORDER", "day-first, month-first or year-first.")]
Decimal = Annotated[str | None, option("MARK", "The decimal mark: point or comma.")]
NoHeader = Annotated[bool, switch("--no-header", "The file has no names, so its columns are 1, 2, 3...")]
HeaderLine = Annotated[int | None, option("N", "The line that holds the names, counted from 1.")]
Encoding = Annotated[str | None, option("NAME", "The text's encoding, such as cp1252 or utf-16-be.")]
Separator = Annotated[str | None, option("CHAR", "The character between cells, or tab or space.")]
Sheet = Annotated[str | None, option("NAME", "The workbook's sheet that holds the table.")]


def kinds_of(pairs: list[str]) -> dict[str, str]:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise UserError(f"--kind takes COLUMN=KIND, such as zip=category, not {odd[0]!r}.")
    return {column: kind for column, _, kind in (pair.rpartition("=") for pair in pairs)}


def gathered(kind: type[_Options], context: typer.Context, **more: object) -> _Options:
    """Those of the command's options that `kind` has a field for."""
    from pydantic import ValidationError

    given = {name: value for name, value in context.params.items() if name in kind.model_fields}
    try:
        return kind.model_validate(given | more)
    except ValidationError as error:
        first = error.errors()[0]
        flag = "".join(map(str, first["loc"][:1])).replace("kinds", "kind").replace("_", "-")
        raise UserError(f"--{flag} cannot be {first['input']!r}. {first['msg']}.") from None
