"""`roll-bench review`."""

from pathlib import Path
from typing import Annotated

import typer

import rollbench
from rollbench.cli import flags


def review(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="The results folder of `compare`.")],
    rows: Annotated[int | None, flags.option("N", "How many rows to draw. By default, 200.")] = None,
    done: Annotated[list[str] | None, flags.option("FILE", "Hand in a sheet of checked rows.")] = None,
    seed: Annotated[int, flags.option("N", "Another number draws other rows.")] = 0,
    cores: flags.Cores = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    sheet: flags.Sheet = None,
) -> None:
    """Check some labels, and learn how many are wrong and how good the model really is.

    First draw the rows, and check them on the page or in the sheet. Then hand in the sheet with --done,
    which also refits the saved model.
    """
    found = rollbench.review(
        folder,
        rows,
        done=flags.only("done", done),
        seed=seed,
        encoding=encoding,
        separator=separator,
        sheet=sheet,
        cores=cores,
    )
    print(found.summary)
