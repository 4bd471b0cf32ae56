"""How many cores a command may use."""

from rollbench.base.errors import UserError


def usable_cores(wanted: int | None) -> int:
    """By default all that this process has, within a container's or a batch job's limit."""
    if wanted is None:
        from joblib import cpu_count

        return int(cpu_count())
    if not isinstance(wanted, int) or wanted < 1:
        raise UserError(f"--cores cannot be {wanted!r}. It must be at least 1.")
    return wanted
