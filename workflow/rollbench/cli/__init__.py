"""The `roll-bench` command."""

import os
import sys
from pathlib import Path
from typing import Annotated, Any, cast

import typer
from typer.core import TyperCommand

import rollbench
from rollbench.base.errors import UserError
from rollbench.base.release import VERSION
from rollbench.cli import flags, review
from rollbench.tables.reading.options import DateOrder, Decimal, FileOptions

_app = typer.Typer(
    help="What should I train with when positives are rare and labels are wrong?",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"roll-bench {VERSION}")
        raise typer.Exit


@_app.callback()
def _before_any_command(
    version: Annotated[
        bool,
        typer.Option("--version", help="Show the version, and stop.", callback=_show_version, is_eager=True),
    ] = False,
) -> None:
    pass


class _Verbatim(TyperCommand):
    """Unless the first argument is one of ours, all are Snakemake's, even a `--`."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if args and args[0].partition("=")[0] in ("-h", "--help", "--write-config"):
            return super().parse_args(ctx, args)
        ours = int(args[:1] == ["--progress"])
        return super().parse_args(ctx, [*args[:ours], "--", *args[ours:]])


# The commands import late, so that `run` and --help do not wait for NumPy and pandas.


@_app.command(cls=_Verbatim, options_metavar="[--progress]")
def run(
    arguments: Annotated[list[str] | None, typer.Argument(help="Snakemake's arguments and targets.")] = None,
    progress: Annotated[
        bool, flags.switch("--progress", "Show one progress bar and the summary. It must come first.")
    ] = False,
    write_config: Annotated[
        Path | None, flags.option("FILE", "Write the default config for editing, and stop.")
    ] = None,
) -> None:
    """Run the benchmark in this folder.

    For example: roll-bench run quick --cores 2. Both --configfile and --profile also take the name of a
    packaged one, such as cpu or slurm.
    """
    from rollbench.bench.launch.command import check_cache, copy_config, snakemake_command

    if write_config:
        if arguments:
            raise UserError("--write-config runs nothing, and takes no other arguments.")
        print(copy_config(write_config))
        return
    check_cache()
    if progress:
        from rollbench.bench.launch.progress import run_and_show

        run_and_show(arguments or [])
    else:
        command = snakemake_command(arguments or [])
        # Replacing this process leaves signals and the exit status to Snakemake.
        os.execv(command[0], command)


@_app.command(no_args_is_help=True, context_settings={"ignore_unknown_options": True})
def rerun(
    task: Annotated[str, typer.Argument(metavar="TASK", help="Such as pima or cifar10n-cat.")],
    arguments: Annotated[
        list[str] | None, typer.Argument(help="Snakemake's arguments, such as --configfile sources.yaml.")
    ] = None,
) -> None:
    """Train one published data set or task, and say how far it is from the published runs."""
    from rollbench.bench.launch.command import check_cache
    from rollbench.bench.launch.progress import run_and_show
    from rollbench.bench.planning.targets import RERUNS

    if task.startswith(("-", ".")) or "/" in task:
        raise UserError(
            f"{task!r} is no name of a data set. It must come first, as in: roll-bench rerun pima"
        )
    check_cache()
    run_and_show([f"{RERUNS}/{task}/report.html", *(arguments or [])])


@_app.command(no_args_is_help=True)
def report(
    folder: Annotated[Path, typer.Argument(metavar="FOLDER", help="A folder of results, of any version.")],
    out: Annotated[
        Path | None, flags.option("FOLDER", "Where the report goes. By default, beside the runs.")
    ] = None,
) -> None:
    """Rebuild the report from a folder's runs, with no training."""
    from rollbench.bench.report.from_folder import rebuild

    print(rebuild(folder, out))


@_app.command(no_args_is_help=True)
def compare(
    file: flags.File,
    target: flags.Target = None,
    positive: flags.Positive = None,
    id: flags.Id = None,
    ignore: flags.Ignore = None,
    group: flags.Group = None,
    trusted: flags.Trusted = None,
    time: flags.Time = None,
    metric: Annotated[
        str | None,
        flags.option("NAME", "What to rank by: auc, average-precision or, for many classes, macro-f1."),
    ] = None,
    dry_run: Annotated[
        bool, flags.switch("--dry-run", "Show how each column will be read, and stop.")
    ] = False,
    out: Annotated[Path, flags.option("FOLDER", "Where the results go.")] = Path("roll-bench-results"),
    overwrite: Annotated[bool, flags.switch("--overwrite", "Replace results from other data.")] = False,
    losses: Annotated[
        list[str] | None,
        flags.option(
            "A,B", "The learners, or `all` for 14. By default: logistic, forest, boosting and blend."
        ),
    ] = None,
    seeds: Annotated[
        int | None, flags.option("N", "How often to repeat the cross-validation. By default, once.", min=1)
    ] = None,
    configfile: flags.ConfigFile = None,
    cores: flags.Cores = None,
    kind: flags.Kinds = None,
    embed: flags.Embed = None,
    image_size: flags.ImageSize = None,
    first_year: flags.FirstYear = None,
    date_order: flags.DateOrder = None,
    decimal: flags.Decimal = None,
    no_header: flags.NoHeader = False,
    header_line: flags.HeaderLine = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    sheet: flags.Sheet = None,
) -> None:
    """Find the best learner for a table, save a model, and list the doubtful labels."""
    found = rollbench.compare(
        file,
        flags.only("target", target),
        positive=flags.only("positive", positive),
        id=flags.only("id", id),
        ignore=ignore or [],
        group=flags.only("group", group),
        trusted=flags.only("trusted", trusted),
        time=flags.only("time", time),
        metric=metric,
        dry_run=dry_run,
        out=out,
        overwrite=overwrite,
        losses=losses or [],
        seeds=seeds,
        configfile=flags.only("configfile", configfile),
        cores=cores,
        kinds=flags.kinds_of(kind or []),
        embed=flags.only("embed", embed),
        image_size=image_size,
        first_year=first_year,
        date_order=cast(DateOrder | None, date_order),
        decimal=cast(Decimal | None, decimal),
        no_header=no_header,
        header_line=header_line,
        encoding=encoding,
        separator=separator,
        sheet=sheet,
    )
    print(found.summary if dry_run else f"\n{found.summary}\n{found.report}")


@_app.command(no_args_is_help=True)
def predict(
    folder: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="The results folder of `compare`, or its model/.")
    ],
    file: flags.File,
    out: Annotated[Path, flags.option("FILE", "The CSV to write: predictions and their probabilities.")],
    overwrite: Annotated[
        bool, flags.switch("--overwrite", "Replace that file even if it holds no predictions.")
    ] = False,
    precision: Annotated[
        float | None, flags.option("P", "Flag as many rows as leaves this share right, such as 0.8.")
    ] = None,
    alarms: Annotated[
        int | None, flags.option("N", "Flag the N rows with the highest scores.", min=0)
    ] = None,
    reasons: Annotated[
        bool, flags.switch("--reasons", "Name the columns that weigh most in each row's score.")
    ] = False,
    date_order: flags.DateOrder = None,
    decimal: flags.Decimal = None,
    no_header: flags.NoHeader = False,
    header_line: flags.HeaderLine = None,
    encoding: flags.Encoding = None,
    separator: flags.Separator = None,
    sheet: flags.Sheet = None,
) -> None:
    """Score new rows, in their order, with the model that `compare` saved."""
    from rollbench.cli.prediction import predict_file

    options = FileOptions.checked(
        date_order=date_order,
        decimal=decimal,
        no_header=no_header,
        header_line=header_line,
        encoding=encoding,
        separator=separator,
        sheet=sheet,
    )
    predict_file(folder, file, options, out, overwrite, precision, alarms, reasons)


_app.command(no_args_is_help=True)(review.review)

# Otherwise the list of commands cuts each sentence off at the end of its line.
for _command in _app.registered_commands:
    _command.short_help = (_command.callback.__doc__ or "").splitlines()[0]


def main() -> None:
    # A name in another script must not crash a console that cannot show it.
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        _app(prog_name="roll-bench")
    except UserError as error:
        sys.exit(f"Error: {error}")
    except ModuleNotFoundError as error:  # as in the serving install
        sys.exit(f"Error: This needs {error.name}, which is missing. In roll-bench's folder: pip install .")
