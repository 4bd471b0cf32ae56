"""The options that say how a table is read. Each has the name of a field of `TableOptions`."""

from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from rollbench.base.errors import UserError
from rollbench.base.wording import listed, quoted
from rollbench.tables.reading.options import Kind, TableOptions

_KINDS = listed(get_args(Kind), "or")


def option(metavar: str, description: str, **more: Any) -> Any:
    return typer.Option(metavar=metavar, help=description, **more)


def switch(name: str, description: str) -> Any:
    return typer.Option(name, help=description)


def _of_table(field: str, metavar: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=TableOptions.model_fields[field].description)


File = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="CSV or other text, a workbook, parquet, ARFF, or a folder of images."
    ),
]
# These are lists so that `only` can refuse a second value.
Target = Annotated[list[str] | None, _of_table("target", "COLUMN")]
Positive = Annotated[list[str] | None, _of_table("positive", "VALUE")]
Id = Annotated[list[str] | None, _of_table("id", "COLUMN")]
Group = Annotated[list[str] | None, _of_table("group", "COLUMN")]
Trusted = Annotated[list[str] | None, _of_table("trusted", "COLUMN")]
Time = Annotated[list[str] | None, _of_table("time", "COLUMN")]
ConfigFile = Annotated[list[str] | None, option("FILE", "More settings, such as a loss of your own.")]
Cores = Annotated[int | None, option("N", "How many cores to use. By default, all.", min=1)]

Ignore = Annotated[list[str] | None, option("COLUMN", "A column to leave out. May be repeated.")]
Kinds = Annotated[list[str] | None, option("COLUMN=KIND", f"What a column holds: {_KINDS}. May be repeated.")]
Embed = Annotated[list[str] | None, _of_table("embed", "MODEL")]
ImageSize = Annotated[int | None, _of_table("image_size", "PIXELS")]
FirstYear = Annotated[int | None, _of_table("first_year", "YEAR")]
DateOrder = Annotated[str | None, _of_table("date_order", "ORDER")]
Decimal = Annotated[str | None, _of_table("decimal", "MARK")]
NoHeader = Annotated[bool, _of_table("no_header", "", "--no-header")]
HeaderLine = Annotated[int | None, _of_table("header_line", "N")]
Encoding = Annotated[str | None, _of_table("encoding", "NAME")]
Separator = Annotated[str | None, _of_table("separator", "CHAR")]
Sheet = Annotated[str | None, _of_table("sheet", "NAME")]


def kinds_of(pairs: list[str]) -> dict[str, Any]:
    if odd := [pair for pair in pairs if "=" not in pair]:
        raise UserError(f"--kind takes COLUMN=KIND, such as zip=category, not {odd[0]!r}.")
    return {column: kind for column, _, kind in (pair.rpartition("=") for pair in pairs)}


def only(flag: str, values: list[str] | None) -> Any:
    """The value of an option that takes one, or None. The parser would drop all but the last in silence."""
    distinct = list(dict.fromkeys(values or []))
    if len(distinct) > 1:
        raise UserError(f"--{flag} takes one value, but is given {quoted(distinct)}.")
    return distinct[0] if distinct else None
