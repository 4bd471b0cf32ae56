"""Counts and lists, as they stand in a sentence."""

from collections.abc import Iterable, Sequence


def counted(amount: int, noun: str) -> str:
    plural = "es" if noun.endswith("s") else "s"
    return f"{amount:,} {noun}{'' if amount == 1 else plural}"


def listed(names: Sequence[str], last: str = "and") -> str:
    return f" {last} ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def quoted(names: Iterable[str], limit: int = 8) -> str:
    """For a user's own names, which may be many, long, or hold commas."""
    names = list(names)
    rest = f" and {len(names) - limit:,} more" if len(names) > limit else ""
    return ", ".join(repr(name if len(name) <= 60 else f"{name[:57]}...") for name in names[:limit]) + rest


def aligned(lines: Sequence[Sequence[str]]) -> str:
    """A table for the terminal."""
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(f"  {'  '.join(map(str.ljust, line, widths))}".rstrip() for line in lines)


def as_size(megabytes: float) -> str:
    return f"{megabytes / 1000:,.1f} GB" if megabytes >= 1000 else f"{max(1, round(megabytes))} MB"


def how_to_install(*extras: str) -> str:
    return f"In roll-bench's folder: pip install '.[{','.join(sorted(set(extras)))}]'"
