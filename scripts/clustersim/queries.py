"""Internal accessors for a result's raw columns, used by plots and reports."""

import numpy as np
import pandas as pd

from .result import Result, Run
from .result_file import Array
from .sim_time import HOUR, Calendar

# Values of /attempts/outcome. "cancelled" is a preemption that does not requeue the job.
PREEMPTION_OUTCOMES = ("preempted", "cancelled")
PREEMPTION_OR_DRAIN_OUTCOMES = (*PREEMPTION_OUTCOMES, "drained")


def get_calendar(result: Result) -> Calendar | None:
    """Returns the calendar of `result`, or None if its trace has no dates."""
    return result._calendar


def has_rows(result: Result, table: str, column_name: str | None = None) -> bool:
    """Returns whether `table` exists, is not empty, and has `column_name` if specified."""
    columns = result._columns.get(table, {})
    return any(len(column.values) for name, column in columns.items()
               if column_name in (None, name))


def get_values(result: Result, table: str, column_name: str) -> Array:
    """Returns a column of `table` as stored: row indexes, state codes and seconds."""
    return result.column(table, column_name).values


def get_state_mask(result: Result, table: str, column_name: str, *states: str) -> Array:
    """Returns a mask of the rows of `table` in which `column_name` is one of `states`."""
    column = result.column(table, column_name)
    codes = [code for code, state in column.states.items() if state in states]
    return np.isin(column.values, codes)


def get_subtree_mask(run: Run, team_index: int) -> Array:
    """Returns a mask of /teams that selects the team at `team_index` and its descendants."""
    parent_indexes = get_values(run, "teams", "parent")
    mask = np.zeros(len(parent_indexes), dtype=bool)
    level_indexes = np.array([team_index])
    while len(level_indexes):
        mask[level_indexes] = True
        level_indexes = np.flatnonzero(np.isin(parent_indexes, level_indexes))
    return mask


def sum_over_subtrees(run: Run, team_values: Array) -> Array:
    """Returns, for each row of /teams, the sum of `team_values` over the team's subtree."""
    parent_indexes = get_values(run, "teams", "parent")
    sums, ancestor_indexes = team_values.copy(), parent_indexes
    while (has_ancestor := ancestor_indexes >= 0).any():
        np.add.at(sums, ancestor_indexes[has_ancestor], team_values[has_ancestor])
        ancestor_indexes = np.where(has_ancestor, parent_indexes[ancestor_indexes], -1)
    return sums


def get_billing_interval(run: Run) -> tuple[float, float]:
    """Returns the start and end, in seconds, of the interval that /periods covers."""
    window_start, window_end = run.window
    stored_end_time = float(get_values(run, "periods", "end").max(initial=window_end))
    return window_start, run.table_attributes["periods"].get("end", stored_end_time)


def get_event_mask(run: Run, event_times: Array, start_time: float, end_time: float) -> Array:
    """Returns a mask of the `event_times` from `start_time` to `end_time`.

    As in /periods, an event at `end_time` is included only if no job runs after that time.
    """
    is_end_of_run = end_time >= get_values(run, "attempts", "end").max(initial=0)
    return (start_time <= event_times) & (
        event_times <= end_time if is_end_of_run else event_times < end_time)


def get_measured_waits(run: Run) -> Array:
    """Returns each job's wait in seconds: inf if it never started, NaN if the metrics exclude it.

    The metrics exclude service replicas, jobs without GPUs, and jobs submitted outside the
    measurement window.
    """
    submit_times, wait_times = get_values(run, "jobs", "submit"), get_values(run, "jobs", "wait")
    window_start, window_end = run.window
    is_measured = ((window_start <= submit_times) & (submit_times <= window_end)
                   & (get_values(run, "jobs", "gpus") > 0))
    if has_rows(run, "jobs", "service"):
        is_measured &= get_values(run, "jobs", "service") < 0
    return np.where(is_measured, np.where(np.isnan(wait_times), np.inf, wait_times), np.nan)


def get_attempt_gpu_hours(run: Run, start_time: float, end_time: float) -> Array:
    """Returns the GPU-hours that each attempt held from `start_time` to `end_time`."""
    start_times, end_times = (get_values(run, "attempts", column_name).clip(start_time, end_time)
                              for column_name in ("start", "end"))
    return np.array((end_times - start_times) * get_values(run, "attempts", "gpus") / HOUR)


def list_text_columns(result: Result) -> list[Array]:
    """Returns the values of every column of strings. Modifying them modifies `result`."""
    return [column.values for columns in result._columns.values() for column in columns.values()
            if column.values.dtype == object]


def replace_table(result: Result, table: str, frame: pd.DataFrame) -> None:
    """Sets the DataFrame that `result[table]` returns."""
    result._frame_cache[table] = frame
