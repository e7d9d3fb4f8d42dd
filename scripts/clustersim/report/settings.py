"""Parses and formats the values of `Result.scenario`, whose scalars are all strings."""

import re
from typing import Any

from .redaction import remove_directories

# The duration suffixes that are displayed differently from the scenario's syntax.
UNIT_SYMBOLS = {"m": "min", "w": "wk"}


def parse_bool(text: str) -> bool:
    return text.lower() in ("true", "yes", "on")


def format_setting(value: Any) -> str:
    """Returns `value`, a scalar, list or mapping, as one line of text."""
    if isinstance(value, dict):
        return ", ".join(
            f"{key} {format_setting(child)}" if isinstance(child, str)
            else f"{key} ({format_setting(child)})"
            for key, child in value.items())
    if isinstance(value, list):
        return ", ".join(map(format_setting, value))
    if duration_match := re.fullmatch(r"([\d.]+)([smhdw])", value):
        amount, suffix = duration_match.groups()
        return f"{amount}\N{NO-BREAK SPACE}{UNIT_SYMBOLS.get(suffix, suffix)}"
    return remove_directories(str(value))
