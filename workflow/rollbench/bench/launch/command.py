"""The workflow that is installed with the package, and how to start it from any folder."""

import re
import shlex
import sys
from collections.abc import Iterator, Sequence
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryFile

from platformdirs import user_cache_path

from rollbench.base.errors import UserError, suggest
from rollbench.base.layers import read_layer
from rollbench.base.locations import ROOT
from rollbench.bench.experiment.config import DEFAULT_CONFIG

_NO_SETTINGS = ROOT / "workflow/schemas/empty.json"
_DECIDES_CORES = re.compile(r"--(cores|jobs|profile|workflow-profile|executor)\b|-[npkfFq]*[cje]")


def find_config(name: str | Path) -> Path:
    """The user's file of that name, or else a preset: cpu, cpu.yaml and workflow/presets/cpu.yaml are one."""
    path = Path(name)
    if path.is_file():
        return path
    presets = {preset.stem: preset for preset in sorted((ROOT / "workflow/presets").glob("*.yaml"))}
    if path.stem in presets and path.parent in (Path(), Path("workflow/presets")):
        return presets[path.stem]
    if path.suffix or len(path.parts) > 1:
        raise UserError(f"There is no config file {name}.")
    raise UserError(
        f"{str(name)!r} is neither a config file nor a preset. {suggest(name, presets)} "
        "(A target must stand before --configfile.)"
    )


def _find_profile(name: str) -> str:
    packaged = ROOT / "profiles" / name.removeprefix("profiles/")
    if Path(name).exists() or not packaged.is_dir():
        return name
    if packaged.name == "slurm" and not find_spec("snakemake_executor_plugin_slurm"):
        raise UserError("The slurm profile needs a plugin: pip install snakemake-executor-plugin-slurm")
    return str(packaged)


def _with_packaged_paths(arguments: Sequence[str]) -> Iterator[str]:
    option = ""
    for argument in arguments:
        prefix, value = "", argument
        if argument.startswith("-"):
            option, equals, value = argument.partition("=")
            prefix = option + equals
        if value and option in ("--configfile", "--configfiles"):
            # Snakemake refuses a file with nothing in it.
            value = str(path if read_layer(path := find_config(value)) else _NO_SETTINGS)
        elif value and option in ("--profile", "--workflow-profile"):
            value, option = _find_profile(value), ""
        # Only an option written without `=` takes more than one value.
        option = "" if prefix.endswith("=") else option
        yield prefix + value


def snakemake_command(arguments: Sequence[str]) -> list[str]:
    """By this interpreter's path, so that its environment need not be activated."""
    cores = [] if any(map(_DECIDES_CORES.match, arguments)) else ["--cores", "all"]
    start = [sys.executable, "-P", "-m", "snakemake", "--snakefile", str(ROOT / "Snakefile")]
    return [*start, *cores, *_with_packaged_paths(arguments)]


def copy_config(path: Path) -> str:
    """Copy the default config, and say how to use the copy."""
    try:
        with path.open("xb") as file:
            file.write(DEFAULT_CONFIG.read_bytes())
    except FileExistsError:
        raise UserError(f"{path} exists already. Name another file.") from None
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}.") from None
    return f"Wrote {path}. Edit it, then run: roll-bench run --configfile {shlex.quote(str(path))}"


def check_cache() -> None:
    """Snakemake does not start without its cache, and says so by a traceback."""
    cache = user_cache_path("snakemake")
    try:
        cache.mkdir(parents=True, exist_ok=True)
        TemporaryFile(dir=cache).close()
    except OSError as error:
        raise UserError(
            f"Cannot write to {cache}, where Snakemake keeps its cache: {error.strerror}. "
            "Set XDG_CACHE_HOME or HOME to a folder that you can write to."
        ) from None
