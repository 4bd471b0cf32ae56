"""`roll-bench review`."""

from pathlib import Path
from typing import Annotated

import typer

import rollbench
from rollbench.cli import flags


def review(
    folder: Annotated[
        Path,
        typer.Argument(metavar="FOLDER", help="The folder of `compare` or of an audit, or a table to audit."),
    ],
    rows: Annotated[int | None, flags.option("N", "How many rows to draw. By default, 200.")] = None,
    done: Annotated[list[str] | None, flags.option("FILE", "Hand in a sheet of checked rows.")] = None,
    seed: Annotated[int, flags.option("N", "Another number draws other rows.")] = 0,
    score: Annotated[
        list[str] | None,
        flags.option("COLUMN", "Audit this column of scores or predicted classes. May be repeated."),
    ] = None,
    threshold: Annotated[
        list[float] | None,
        flags.option("X", "From which score a row is flagged: once, or for each --score. By default, 0.5."),
    ] = None,
    target: Annotated[
        list[str] | None, flags.option("COLUMN", "The audited table's labels, if it has any.")
    ] = None,
    positive: Annotated[
        list[str] | None, flags.option("VALUE", "The label that a high score stands for.")
    ] = None,
    id: Annotated[list[str] | None, flags.option("COLUMN", "A column that names the audited rows.")] = None,
    ignore: Annotated[
        list[str] | None, flags.option("COLUMN", "Keep a column from the checker. May be repeated.")
    ] = None,
    out: Annotated[
        list[str] | None, flags.option("FOLDER", "For a new audit. By default, roll-bench-audit.")
    ] = None,
    precision: Annotated[
        float | None, flags.option("SHARE", "Find an audited model's threshold for this true precision.")
    ] = None,
    cores: flags.Cores = None,
    decimal: flags.Decimal = None,
    no_header: flags.NoHeader = False,
    header_line: flags.HeaderLine = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    sheet: flags.Sheet = None,
) -> None:
    """Check some labels, and learn how many are wrong and how good the model really is.

    First draw the rows, and check them on the page or in the sheet. Then hand in the sheet with --done,
    which also refits the saved model. To audit any other model, begin with a table and --score.
    """
    found = rollbench.review(
        folder,
        rows,
        done=flags.only("done", done),
        seed=seed,
        score=score or (),
        threshold=threshold or (),
        target=flags.only("target", target),
        positive=flags.only("positive", positive),
        id=flags.only("id", id),
        ignore=ignore or (),
        out=flags.only("out", out),
        precision=precision,
        decimal=decimal,  # type: ignore[arg-type]
        no_header=no_header,
        header_line=header_line,
        encoding=encoding,
        separator=separator,
        sheet=sheet,
        cores=cores,
    )
    print(found.summary)
