"""Scales, ticks and tick labels for axes of time, wait time, counts and metrics."""

from typing import Any

import matplotlib.dates
from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from ..errors import InputError
from ..formatting import format_duration
from ..metrics import FRACTION_METRICS
from ..queries import get_calendar
from ..result import Run
from ..sim_time import DAY, HOUR, MINUTE, TimeLike, parse_time
from . import style

WAIT_TICKS = (0, 10, MINUTE, 10 * MINUTE, HOUR, 8 * HOUR, 2 * DAY, 7 * DAY, 30 * DAY, 365 * DAY)
LOG_DURATION_TICKS = (0.1, 1, 3, 10, 30, MINUTE, 3 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR,
                      3 * HOUR, 12 * HOUR, 2 * DAY, 7 * DAY, 30 * DAY, 365 * DAY)
LOG_NUMBER_TICKS = tuple(digit * 10.0 ** power for power in range(-9, 13) for digit in (1, 3))
TICK_STEPS = (1, 2, 5, 10)


class TimeAxis:
    """An interval of a run on the x axis, labeled with dates if the trace has them."""

    def __init__(self, run: Run, start: TimeLike | None, end: TimeLike | None,
                 default_range: tuple[float, float] | None = None) -> None:
        """`start` and `end` default to `default_range`, or else to the measurement window."""
        default_start, default_end = default_range or run.window
        self.calendar = get_calendar(run)
        self.start = default_start if start is None else parse_time(start, self.calendar)
        self.end = (max(default_end, default_start + 1) if end is None
                    else parse_time(end, self.calendar))
        if self.end <= self.start:
            raise InputError(f"start ({format_duration(self.start)}) must be before end "
                             f"({format_duration(self.end)})")
        self.unit_seconds, self.unit_name = next(
            ((seconds, name) for seconds, name in
             ((DAY, "Days"), (HOUR, "Hours"), (MINUTE, "Minutes"))
             if self.end >= 3 * seconds and self.end - self.start >= seconds / 2), (1, "Seconds"))

    def to_x(self, seconds: Any) -> Any:
        """Returns the x coordinate of `seconds`, a simulation time or an array of them."""
        if self.calendar:
            return matplotlib.dates.date2num(self.calendar.to_datetime(0)) + seconds / DAY
        return seconds / self.unit_seconds

    def configure_axes(self, ax: Axes, max_ticks: int = 10, show_label: bool = True) -> None:
        ax.set_xlim(self.to_x(self.start), self.to_x(self.end))
        if self.calendar:
            time_zone = self.calendar.time_zone
            locator = matplotlib.dates.AutoDateLocator(time_zone, 2, max_ticks + 1)
            ax.xaxis.set_major_locator(locator)
            ax.xaxis.set_major_formatter(
                matplotlib.dates.ConciseDateFormatter(locator, time_zone, show_offset=show_label))
            ax.xaxis.get_offset_text().set(size=style.FONT_SIZE, color=style.DARK_GRAY)
        else:
            ax.xaxis.set_major_locator(ticker.MaxNLocator(max_ticks, steps=TICK_STEPS))
            ax.ticklabel_format(axis="x", useOffset=False)
            ax.set_xlabel(f"{self.unit_name} from the start" if show_label else "")


def configure_wait_axis(ax: Axes, max_wait: float) -> None:
    """Sets an x axis for waits up to `max_wait` seconds. The scale is symlog, to include zero."""
    x_max = max(max_wait, MINUTE) * 1.5
    ticks = [tick for tick in WAIT_TICKS if tick <= x_max]
    ax.set_xscale("symlog", linthresh=10, linscale=0.5)
    ax.set_xticks(ticks, [format_duration(tick) for tick in ticks])
    ax.xaxis.set_minor_locator(ticker.NullLocator())
    ax.set_xlim(-2, x_max)


def select_log_ticks(min_value: float, max_value: float, units: str) -> list[float]:
    """Returns up to 9 round ticks from `min_value` to `max_value`, for a logarithmic axis."""
    ticks = [tick for tick in (LOG_DURATION_TICKS if units == "s" else LOG_NUMBER_TICKS)
             if min_value <= tick <= max_value]
    return ticks[::1 + len(ticks) // 9]


def configure_count_axis(axis: Axis, max_ticks: int = 6) -> None:
    axis.set_major_locator(ticker.MaxNLocator(max_ticks, steps=TICK_STEPS, integer=True))
    axis.set_major_formatter(lambda value, _: f"{value:,.10g}")


class DurationLocator(ticker.MaxNLocator):  # type: ignore[misc]
    """Locates ticks at round numbers of days, hours, minutes or seconds, and formats them."""

    def tick_values(self, vmin: float, vmax: float) -> Any:
        self.unit_seconds = next((unit for unit in (DAY, HOUR, MINUTE) if abs(vmax) >= 2 * unit), 1)
        ticks = super().tick_values(vmin / self.unit_seconds, vmax / self.unit_seconds)
        return ticks * self.unit_seconds

    def format_tick(self, seconds: float, _: object) -> str:
        symbol = {DAY: "d", HOUR: "h", MINUTE: "min", 1: "s"}[self.unit_seconds]
        return f"{seconds / self.unit_seconds:,.6g} {symbol}" if seconds else "0"


def configure_fraction_axis(axis: Axis) -> None:
    axis.set_major_formatter(lambda value, _: f"{100 * value:.6g}%")


def configure_metric_axis(axis: Axis, metric: str, units: str) -> None:
    if metric in FRACTION_METRICS:
        configure_fraction_axis(axis)
    elif units == "%":
        axis.set_major_formatter(lambda value, _: f"{value:.6g}%")
    elif units == "s":
        locator = DurationLocator(6, steps=TICK_STEPS)
        axis.set_major_locator(locator)
        axis.set_major_formatter(locator.format_tick)
    else:
        axis.set_major_formatter(lambda value, _: f"{value:,.10g}")
