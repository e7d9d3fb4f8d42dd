"""The package's exceptions, and validation of an argument against its allowed values."""

import difflib
from collections.abc import Iterable

MAX_LISTED_CHOICES = 12


class Error(Exception):
    """The clustersim program could not be run, or failed with a system error."""


class InputError(Error, ValueError):
    """A file, a scenario or an argument is invalid."""


def check_choice(description: str, value: str, choices: Iterable[str]) -> None:
    """Raises InputError unless `value` is in `choices`.

    The message refers to `value` by `description`, and suggests the closest choice.
    """
    names = list(choices)
    if value in names:
        return
    if matches := difflib.get_close_matches(str(value), names, n=1):
        hint = f"did you mean {matches[0]!r}?"
    else:
        ellipsis = ", ..." if len(names) > MAX_LISTED_CHOICES else ""
        hint = f"valid values: {', '.join(names[:MAX_LISTED_CHOICES]) or 'none'}{ellipsis}"
    raise InputError(f"unknown {description} {value!r}; {hint}")
