"""Notice that a row of data has been taken for the header."""

from rollbench.base.errors import UserError
from rollbench.base.wording import quoted
from rollbench.tables.reading.cells import fold
from rollbench.tables.reading.header import is_number
from rollbench.tables.reading.sheet import Sheet


def refuse_data_as_header(sheet: Sheet, target: int) -> None:
    """A label may be the same as the target's name, but then the other names are no values."""

    def recurs(index: int) -> bool:
        column = sheet.column(index)
        return not column.holds_lists and fold(column.name) in column.folded.to_pylist()

    others = [index for index, name in enumerate(sheet.names) if name and index != target]
    are_numbered = [sheet.names[index] for index in others] == [str(index) for index in others]
    if are_numbered or not recurs(target):
        return
    if sum(is_number(sheet.names[index]) or recurs(index) for index in others) > len(others) / 2:
        raise UserError(
            f"{sheet.origin} seems to have no column {sheet.names[target]!r}, but a label of that name: "
            f"{quoted(sheet.names)} looks like a row of data. If there is no header, give --no-header and "
            f"--target {target + 1}. If there is, give its line with --header-line."
        )
