"""The `roll-bench` command."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from rollbench.cli import packaged
from rollbench.errors import UserError

_app = typer.Typer(
    help="Which loss should I train with when positives are rare and labels are wrong?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


class _Verbatim(TyperCommand):
    """Unless the first argument is one of ours, all are Snakemake's, even a `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        is_ours = args and args[0].partition("=")[0] in ("-h", "--help", "--write-config")
        return super().parse_args(ctx, args if is_ours else ["--", *args])


@_app.command(cls=_Verbatim, options_metavar="")
def run(
    arguments: Annotated[list[str] | None, typer.Argument(help="Snakemake's arguments and targets.")] = None,
    write_config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the default config for editing, and stop.")
    ] = None,
) -> None:
    """Run the benchmark in this folder.

    For example: roll-bench run quick --cores 2. Both --configfile and --profile also take the name of a
    packaged one, such as cpu or slurm.
    """
    if write_config:
        if arguments:
            raise UserError("--write-config runs nothing, and takes no other arguments.")
        print(packaged.write_config(write_config))
        return
    command = packaged.snakemake_command(arguments or [])
    # Replacing this process leaves signals and the exit status to Snakemake.
    os.execv(command[0], command)


def _option(metavar: str, description: str, *names: str, **more: Any) -> Any:
    return typer.Option(*names, metavar=metavar, help=description, **more)


@_app.command(no_args_is_help=True)
def compare(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="CSV, TSV, text, xlsx, parquet or KEEL .dat.")],
    target: Annotated[str, _option("COLUMN", "The column of labels, with two values.")],
    positive: Annotated[
        str | None, _option("VALUE", "The positive label. By default, the rarer one.")
    ] = None,
    ignore: Annotated[list[str] | None, _option("COLUMN", "A column to leave out. May be repeated.")] = None,
    group: Annotated[str | None, _option("COLUMN", "Rows that share its value stay in one split.")] = None,
    out: Annotated[Path, _option("FOLDER", "Where the results go.")] = Path("roll-bench-results"),
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Replace results from other data.")] = False,
    losses: Annotated[
        list[str] | None, _option("A,B", "The losses to compare. By default, all nine.")
    ] = None,
    seeds: Annotated[int | None, _option("N", "How many splits. By default, 10 or fewer.", min=1)] = None,
    configfile: Annotated[Path | None, _option("FILE", "More settings, such as a loss of your own.")] = None,
    cores: Annotated[int | None, _option("N", "How many cores to use. By default, all.", min=1)] = None,
) -> None:
    """Rank the losses on a table of your own, and write a report."""
    # Imported late, so that `run` and --help do not wait for numpy and pyarrow.
    from rollbench.cli.comparison import run_comparison
    from rollbench.cli.study import chosen_settings

    table = {
        "path": str(file),
        "target": target,
        "positive": positive,
        "ignore": ignore or [],
        "group": group,
    }
    run_comparison(table, chosen_settings(configfile, losses, seeds), out, overwrite, cores)


def main() -> None:
    # A name in another script must not crash a console that cannot show it.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        _app(prog_name="roll-bench")
    except UserError as error:
        sys.exit(f"Error: {error}")
