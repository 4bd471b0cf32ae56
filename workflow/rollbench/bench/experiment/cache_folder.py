"""The folder in which Snakemake keeps its cache. Light enough for `roll-bench run`."""

from tempfile import TemporaryFile

from platformdirs import user_cache_path

from rollbench.base.errors import UserError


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
