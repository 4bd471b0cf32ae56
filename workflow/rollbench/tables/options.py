"""What a user can say about a table. Light enough to import while the Snakefile is parsed."""

from typing import Annotated, Literal

from pydantic import Field

from rollbench.settings import Count, Settings, Text

#: A `time` such as 12:30 is hours and minutes, and a `duration` is minutes and seconds.
#: In a `percent` column, 50 is the same as 50%.
Kind = Literal["number", "percent", "category", "date", "time", "duration"]
DateOrder = Literal["day-first", "month-first", "year-first"]
Decimal = Literal["point", "comma"]


class FileOptions(Settings):
    """How one file is written. What is not given here is found out, or asked for."""

    no_header: bool = Field(
        default=False, description="The file has no names, so its columns are called 1, 2, 3..."
    )
    header_line: Count | None = Field(
        default=None, description="The line that holds the names, counted from 1."
    )
    encoding: Text | None = Field(
        default=None, description="The text's encoding, such as cp1252 or utf-16-be."
    )
    separator: Text | None = Field(
        default=None, description="The character between cells, or 'tab' or 'space'."
    )
    sheet: Text | None = Field(default=None, description="The workbook's sheet that holds the table.")
    decimal: Decimal | None = Field(default=None, description="The decimal mark of numbers such as 1,234.")
    date_order: DateOrder | None = Field(default=None, description="The order of dates such as 01/02/03.")


class TableOptions(FileOptions):
    """A table to learn from: an entry of the config's `tables`, or the options of `compare`."""

    path: Text
    target: Text = Field(description="The column of labels.")
    positive: Text | None = Field(default=None, description="The positive label. By default, the rarer one.")
    ignore: list[Text] = Field(default=[], description="Columns to leave out.")
    group: Text | None = Field(
        default=None, description="Rows that share this column's value are never split."
    )
    trusted: Text | None = Field(
        default=None, description="A column with checked labels for some of the rows."
    )
    time: Text | None = Field(default=None, description="A column that orders the rows from past to future.")
    kinds: dict[Text, Kind] = Field(default={}, description="What some of the columns hold, by their names.")
    first_year: Annotated[int, Field(ge=1700, le=2100)] | None = Field(
        default=None, description="Years of two digits lie in the hundred years that begin with this one."
    )
