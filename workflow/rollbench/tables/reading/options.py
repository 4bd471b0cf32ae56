"""What a user can say about a table. Light enough to import while the Snakefile is parsed."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError

from rollbench.base.errors import UserError
from rollbench.base.settings import Count, Settings, Text

#: A `time` such as 12:30 is hours and minutes, and a `duration` is minutes and seconds.
#: In a `percent` column, 50 is the same as 50%.
#: A `sparse` cell is a row of a sparse matrix, such as 3:0.5 17:1.
Kind = Literal["number", "percent", "category", "date", "time", "duration", "text", "image", "sparse"]
DateOrder = Literal["day-first", "month-first", "year-first"]
Decimal = Literal["point", "comma"]
LabelType = Literal["text", "number", "boolean"]
_Year = Annotated[int, Field(ge=1700, le=2100)]
_Side = Annotated[int, Field(ge=32, le=1024)]


def _said(description: str, default: Any = None) -> Any:
    """The schema and `--help` both show the description."""
    return Field(default, description=description)


class FileOptions(Settings):
    """How one file is written. What is not given here is found out, or asked for."""

    no_header: bool = _said("The file has no names, so its columns are 1, 2, 3...", False)
    header_line: Count | None = _said("The line that holds the names, counted from 1.")
    encoding: Text | None = _said("The text's encoding, such as cp1252 or utf-16-be.")
    separator: Text | None = _said("The character between cells, or tab or space.")
    sheet: Text | None = _said("The workbook's sheet that holds the table.")
    decimal: Decimal | None = _said("The decimal mark: point or comma.")
    date_order: DateOrder | None = _said("The order of dates: day-first, month-first or year-first.")

    @classmethod
    def checked(cls, **options: object) -> Self:
        """A wrong option is named by its flag."""
        try:
            return cls.model_validate(options)
        except ValidationError as error:
            fault = error.errors()[0]
        flag = str(fault["loc"][0]).replace("kinds", "kind").replace("_", "-")
        raise UserError(f"--{flag} cannot be {fault['input']!r}. {fault['msg']}.")


class TableOptions(FileOptions):
    """A table to learn from: an entry of the config's `tables`, or the options of `compare`."""

    path: Text
    target: Text = Field(description="The column of labels.")
    positive: Text | None = _said("One label to find, against all others. By default, the rarer of two.")
    id: Text | None = _said("A column that names the rows. The suspects and the predictions carry it.")
    ignore: list[Text] = _said("Columns to leave out.", [])
    group: Text | None = _said("Rows that share this column's value stay in one part of a split.")
    trusted: Text | None = _said("A column of checked labels for some rows, which replace their labels.")
    time: Text | None = _said("Train on the past and test on the future, by this column.")
    kinds: dict[Text, Kind] = _said("What some of the columns hold, by their names.", {})
    embed: Text | None = _said(
        "A model of the Hugging Face hub, or its folder: a sentence model for text, such as "
        "sentence-transformers/all-MiniLM-L6-v2, or timm:NAME or hf:NAME for images."
    )
    image_size: _Side | None = _said("The side in pixels at which the network sees images, such as 112.")
    first_year: _Year | None = _said("Years of two digits lie in the century that begins here.")
