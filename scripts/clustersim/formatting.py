"""Formats numbers, durations and names for plots and reports."""

import math
import unicodedata

from .sim_time import DAY, HOUR, MINUTE

MISSING = "\N{EN DASH}"

# (seconds per unit, symbol, minimum count of units). The thresholds match the terminal output.
DURATION_UNITS = ((DAY, "d", 47.95 / 24), (HOUR, "h", 59.95 / 60), (MINUTE, "min", 59.95 / 60))


def escape_unprintable(value: object) -> str:
    """Returns `str(value)` with control and bidirectional formatting characters escaped."""
    def needs_escape(character: str) -> bool:
        return (unicodedata.category(character) in ("Cc", "Cs") or character in "\ufffe\uffff"
                or "\u202a" <= character <= "\u202e" or "\u2066" <= character <= "\u2069")

    text = str(value)
    return text if text.isprintable() else "".join(
        ascii(character)[1:-1] if needs_escape(character) else character for character in text)


def format_number(value: float) -> str:
    if not math.isfinite(value):
        return MISSING if math.isnan(value) else "\N{INFINITY}"
    if abs(value) >= 9.95 or value == round(value):
        return f"{value:,.0f}"
    return "<0.1" if 0 < value < 0.05 else f"{value:.1f}"


def format_percent(fraction: float) -> str:
    return f"{fraction:,.1%}" if math.isfinite(fraction) else MISSING


def format_duration(seconds: float) -> str:
    if not math.isfinite(seconds):
        return format_number(seconds)
    unit_seconds, symbol = next(
        ((unit_seconds, symbol) for unit_seconds, symbol, min_count in DURATION_UNITS
         if abs(seconds) >= min_count * unit_seconds), (1, "s"))
    unit_count = seconds / unit_seconds
    decimal_count = 3 if abs(unit_count) < 1 else 1 if abs(unit_count) < 100 else 0
    return f"{round(unit_count, decimal_count):,g}\N{NO-BREAK SPACE}{symbol}"


def format_sweep_value(value: str | float, units: str) -> str:
    """Returns the text for one `value` of a key that a sweep varies."""
    if isinstance(value, str):
        return value or "unset"
    if math.isnan(value):
        return "unset"
    if units == "s":
        return format_duration(value)
    text = f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"
    return f"{text}%" if units == "%" else text


def format_count(count: int, noun: str) -> str:
    """Returns `count` followed by `noun`, in the plural unless `count` is 1."""
    plural = noun + ("es" if noun.endswith("s") else "s")
    return f"{count:,} {noun if count == 1 else plural}"
