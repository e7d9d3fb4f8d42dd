"""Completes the showback tables of a stored result in which they end at the last submit.

clustersim 0.1.0 wrote such results, which have no checksums. /attempts covers the whole run.
"""

import numpy as np
import pandas as pd

from ..queries import (PREEMPTION_OUTCOMES, get_attempt_gpu_hours, get_calendar, get_event_mask,
                       get_state_mask, get_values, has_rows, replace_table)
from ..result import Run
from ..result_file import Array
from ..sim_time import HOUR, WEEK

TRUNCATION_WARNING = (
    "The result's showback tables end at the last submit, so the later usage is computed "
    "from its attempts. Entitlements and budgets are unknown for those periods, and their "
    "lost work counts in each team's last period. Rerun the scenario to obtain them.")
# The columns of /periods that require the scenario's limits over time.
UNRECOVERABLE_COLUMNS = ["queued_gpu_hours", "owed_gpu_hours", "delivered_gpu_hours",
                         "budget_gpu_hours", "tree_gpu_hours"]
PERIOD_FREQUENCIES = {"week": "W-MON", "month": "MS"}


def is_showback_truncated(run: Run) -> bool:
    """Returns whether /periods ends at the default `measure.to`, before the last attempt ends."""
    if not has_rows(run, "attempts") or run.column("attempts", "end").has_checksum:
        return False
    submit_times = get_values(run, "jobs", "submit")
    default_end_time = submit_times.max()
    if has_rows(run, "jobs", "service"):
        end_times = submit_times + get_values(run, "jobs", "duration")
        is_replica = get_values(run, "jobs", "service") >= 0
        default_end_time = end_times[is_replica].max(initial=default_end_time)
    return bool(run.scenario["measure"]["to"] == f"{default_end_time:.14g}"
                and get_values(run, "attempts", "end").max() > run.window[1])


def list_period_boundaries(run: Run, kind: str, start_time: float, end_time: float) -> Array:
    """Returns `start_time`, the start of each later period of `kind`, and `end_time`."""
    if calendar := get_calendar(run):
        dates = pd.date_range(calendar.to_datetime(start_time).date(),
                              calendar.to_datetime(end_time).date(), freq=PERIOD_FREQUENCIES[kind])
        times = np.array([date.to_pydatetime().replace(tzinfo=calendar.time_zone).timestamp()
                          for date in dates]) - calendar.epoch
    else:
        times = np.arange(0, end_time, WEEK)
    return np.array([start_time, *times[(start_time < times) & (times < end_time)], end_time])


def compute_usage(run: Run, boundaries: Array) -> pd.DataFrame:
    """Returns the GPU-hours and preemptions by period start, team, pool and class."""
    pool_indexes = np.zeros(len(run.attempts), int)
    pool_indexes[get_values(run, "placements", "attempt")] = (
        get_values(run, "nodes", "pool")[get_values(run, "placements", "node")])
    attempts = run.jobs[["team", "class"]].take(get_values(run, "attempts", "job")).assign(
        pool=pd.Categorical.from_codes(pool_indexes, run.pools.name))
    is_preempted = get_state_mask(run, "attempts", "outcome", *PREEMPTION_OUTCOMES)
    frames = []
    for start_time, end_time in zip(boundaries, boundaries[1:]):
        gpu_hours = get_attempt_gpu_hours(run, start_time, end_time)
        preemptions = is_preempted & get_event_mask(run, get_values(run, "attempts", "end"),
                                                    start_time, end_time)
        mask = (gpu_hours > 0) | preemptions
        frames.append(attempts[mask]
                      .assign(gpu_hours=gpu_hours[mask], preemptions=preemptions[mask].astype(int))
                      .groupby(["team", "pool", "class"], observed=True).sum()
                      .reset_index().assign(start=start_time))
    return pd.concat(frames, ignore_index=True).astype({"team": str})


def complete_periods(run: Run, kind: str, boundaries: Array, usage: pd.DataFrame) -> pd.DataFrame:
    """Returns the rows of /periods of `kind`, with the GPU-hours and preemptions of `usage`."""
    stored_rows = run.periods[run.periods.kind == kind].astype({"team": str})
    # A stored period can start up to an hour after its boundary.
    stored_rows["start"] = boundaries[boundaries.searchsorted(stored_rows.start, "right") - 1]
    usage_columns = ["gpu_hours", "preemptions"]
    rows = stored_rows.drop(columns=usage_columns).merge(
        usage.groupby(["start", "team"])[usage_columns].sum().reset_index(), "outer", sort=True)
    rows = rows.fillna({"gpu_hours": 0, "lost_gpu_hours": 0})
    for column_name in ("jobs", "never_started", "preemptions"):
        rows[column_name] = rows[column_name].fillna(0).astype(int)
    rows = rows.assign(kind=kind, end=boundaries[boundaries.searchsorted(rows.start, "right")])
    rows.loc[rows.end > run.window[1], UNRECOVERABLE_COLUMNS] = np.nan

    jobs = run.jobs[get_values(run, "jobs", "submit") >= boundaries[0]]
    unlisted_lost_hours = (jobs.lost_gpu_seconds.groupby(jobs.team.astype(str)).sum() / HOUR
                           - rows.groupby("team").lost_gpu_hours.sum()).clip(lower=0)
    last_rows = rows.sort_values("start").drop_duplicates("team", keep="last")
    rows.loc[last_rows.index, "lost_gpu_hours"] += last_rows.team.map(unlisted_lost_hours).fillna(0)
    return rows.sort_values(["start", "team"])


def complete_showback(run: Run) -> None:
    """Extends /periods and /usage of `run`, which was loaded without dates, to its last attempt."""
    start_time, end_time = run.window[0], float(get_values(run, "attempts", "end").max())
    period_frames, usage_frames = [], []
    for kind in run.periods.kind.unique():
        boundaries = list_period_boundaries(run, kind, start_time, end_time)
        usage = compute_usage(run, boundaries)
        period_frames.append(complete_periods(run, kind, boundaries, usage))
        usage_frames.append(usage[usage.gpu_hours > 0].assign(kind=kind))
    replace_table(run, "periods", pd.concat(period_frames, ignore_index=True))
    replace_table(run, "usage", pd.concat(usage_frames, ignore_index=True))
    run.table_attributes["periods"] = {"end": end_time, "warning": TRUNCATION_WARNING}
