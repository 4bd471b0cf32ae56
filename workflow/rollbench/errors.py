"""The error that users are meant to read."""

import difflib
from collections.abc import Iterable


class UserError(Exception):
    """Bad input. Its message names the cause, and is shown without a traceback."""


def suggest(name: object, valid: Iterable[str]) -> str:
    """A sentence that names the valid name nearest to `name`."""
    by_folded = {option.casefold(): option for option in valid}
    nearest = difflib.get_close_matches(str(name).casefold(), by_folded, n=1, cutoff=0)
    return f"The nearest valid name is {by_folded[nearest[0]]!r}." if nearest else "There is none to choose."
