"""Selects the points of a sweep, and maps their keys and metrics to plot axes."""

from collections.abc import Mapping
from typing import Any

import pandas as pd
from matplotlib import ticker
from matplotlib.axes import Axes

from ..errors import InputError, check_choice
from ..formatting import format_sweep_value
from ..metrics import get_metric_title
from ..result import Sweep
from . import scales, style

MAX_KEY_TICKS = 8

# The required values of some of the varied keys.
PointFilter = Mapping[str, object] | None


class SweepPoints:
    """The points of `sweep` that match `point_filter`, with the metrics of `team` or of all jobs.

    `varying_keys` lists the keys with several values in `rows`, in order of preference for the
    x axis: numeric keys before text keys, then by descending number of values.
    """

    def __init__(self, sweep: Sweep, point_filter: PointFilter = None,
                 team: str | None = None) -> None:
        if not isinstance(sweep, Sweep):
            raise InputError("this plot requires a Sweep, as returned by `load` or `sweep`")
        self.sweep = sweep
        self.table_name = "points" if team is None else "team_points"
        self.rows = sweep[self.table_name]
        if team is not None:
            check_choice("team", team, sweep.teams.name)
            self.rows = self.rows[self.rows.team == team]
        for key, value in (point_filter or {}).items():
            check_choice("key", key, sweep.varied)
            self.rows = self.rows[self.rows[key] == value]
            if self.rows.empty:
                raise InputError(f"no point has {key} = {value!r}; durations are in seconds")
        self.varying_keys = sorted(
            (key for key in sweep.varied if self.count_values(key) > 1),
            key=lambda key: (not self.is_numeric(key), -self.count_values(key)))

    def count_values(self, key: str) -> int:
        """Returns the number of distinct values of `key`."""
        return int(self.rows[key].nunique(dropna=False))

    def list_values(self, column_name: str) -> list[Any]:
        """Returns the distinct values of `column_name`, sorted if they are numeric."""
        values = self.rows[column_name].drop_duplicates()
        return list(values.sort_values() if self.is_numeric(column_name) else values)

    def is_numeric(self, column_name: str) -> bool:
        return bool(pd.api.types.is_numeric_dtype(self.rows[column_name]))

    def get_units(self, column_name: str) -> str:
        return self.sweep.column(self.table_name, column_name).units

    def select_key(self, requested_key: str | None, excluded_key: str | None = None) -> str:
        """Returns `requested_key`, or if it is None, the first key other than `excluded_key`."""
        if requested_key is not None:
            check_choice("key", requested_key, self.sweep.varied)
            return requested_key
        for key in (*self.varying_keys, *self.sweep.varied):
            if key != excluded_key:
                return key
        raise InputError("the sweep varies too few keys for this plot")

    def format_value(self, column_name: str, value: Any) -> str:
        return format_sweep_value(value, self.get_units(column_name))

    def describe_point(self, row: pd.Series, keys: list[str]) -> str:
        """Returns a label with the values of `keys` in `row`. Numbers follow their key's name."""
        labels = []
        for key in keys:
            prefix = f"{key.rpartition('.')[2]} " if self.is_numeric(key) else ""
            labels.append(style.format_label(prefix + self.format_value(key, row[key])))
        return ", ".join(labels)

    def map_to_axis(self, ax: Axes, axis_name: str, column_name: str) -> pd.Series:
        """Configures axis "x" or "y" for a key or metric, and returns each point's coordinate."""
        axis, units = getattr(ax, f"{axis_name}axis"), self.get_units(column_name)
        values, distinct_values = self.rows[column_name], self.list_values(column_name)
        axis.set_label_text(style.format_label(get_metric_title(column_name), 60))
        is_key = column_name in self.sweep.varied
        if not self.is_numeric(column_name) or (is_key and values.isna().any()):
            labels = [style.format_label(self.format_value(column_name, value), 20)
                      for value in distinct_values]
            axis.set_ticks(range(len(distinct_values)), labels)
            if axis_name == "x" and sum(map(len, labels)) > 60:
                ax.tick_params(axis="x", labelrotation=30)
            return pd.Series(pd.Index(distinct_values).get_indexer(values), values.index)
        use_log_scale = is_key and 0 < 20 * values.min() <= values.max()
        if use_log_scale:
            ax.set(**{f"{axis_name}scale": "log"})
            axis.set_minor_locator(ticker.NullLocator())
        has_tick_per_value = is_key and len(distinct_values) <= MAX_KEY_TICKS
        if has_tick_per_value or use_log_scale:
            ticks = (distinct_values if has_tick_per_value
                     else scales.select_log_ticks(values.min(), values.max(), units))
            axis.set_ticks(ticks, [self.format_value(column_name, tick) for tick in ticks])
        else:
            scales.configure_metric_axis(axis, column_name, units)
        return values
