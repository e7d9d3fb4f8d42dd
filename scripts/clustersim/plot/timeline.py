"""Plots a Gantt chart of a few jobs, such as those of a counterexample."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..errors import InputError
from ..formatting import format_count
from ..queries import PREEMPTION_OR_DRAIN_OUTCOMES, get_state_mask, get_values, has_rows
from ..result import Run
from ..result_file import Array
from ..sim_time import TimeLike
from . import groups, style
from .arguments import check_single_run, to_list
from .scales import TimeAxis

# (legend label, marker, values of /attempts/outcome)
OUTCOME_MARKERS = (("preempted or drained", "X", PREEMPTION_OR_DRAIN_OUTCOMES),
                   ("node failed", "v", ("node_failed",)),
                   ("timed out", "s", ("timeout",)))
PENDING_STYLE: dict[str, Any] = {"color": style.DARK_GRAY, "linewidth": 1.3, "linestyle": ":"}
NOTICE_STYLE: dict[str, Any] = {"edgecolor": style.TEXT_COLOR, "hatch": "/////", "linewidth": 0.5}
ARROW_STYLE = {"arrowstyle": "-|>", "color": style.TEXT_COLOR, "linewidth": 0.8, "shrinkB": 5}
VIOLATION_COLOR = "#fbe3d4"
BAR_HEIGHT = 0.56
MAX_ARROWS = 30


def find_broken_promises(run: Run) -> Array:
    """Returns the indexes of the broken promises in /promises."""
    if not has_rows(run, "promises"):
        return np.array([], dtype=int)
    return np.flatnonzero(get_state_mask(run, "promises", "verdict", "broken"))


def select_default_jobs(run: Run, max_count: int) -> Array:
    """Returns the indexes of up to `max_count` consecutively submitted jobs.

    The range is centered on the job of the first broken promise that names a job. Without such a
    promise, the range starts at index 0.
    """
    job_count = len(get_values(run, "jobs", "id"))
    promise_jobs = (get_values(run, "promises", "job")[row] for row in find_broken_promises(run))
    center_index = next((job_index for job_index in promise_jobs if job_index >= 0), 0)
    first_index = max(min(center_index - max_count // 2, job_count - max_count), 0)
    return np.arange(first_index, min(first_index + max_count, job_count))


def find_jobs_by_id(run: Run, ids: Sequence[object]) -> Array:
    """Returns the indexes of the jobs with the specified `ids`. An unknown id raises InputError."""
    all_ids = get_values(run, "jobs", "id").astype(str)
    requested_ids = list(map(str, to_list(ids)))
    job_indexes = np.flatnonzero(np.isin(all_ids, requested_ids))
    if unknown_ids := set(requested_ids) - set(all_ids[job_indexes]):
        raise InputError(f"no job has the id {min(unknown_ids)!r}")
    return job_indexes


def compute_default_range(run: Run, submit_times: Array, end_times: Array,
                          promise_index: int | None) -> tuple[float, float]:
    """Returns a time range that covers `submit_times` and `end_times`, with a margin.

    `promise_index` is the broken promise that the plot highlights, if any.
    """
    start = submit_times.min()
    end = max(np.nanmax(end_times, initial=0), submit_times.max() + 1)
    if np.isnan(end_times).any():
        end = max(end, get_values(run, "attempts", "end").max(initial=0))
    if promise_index is not None:
        # Long jobs would make the violation too narrow to see, so the range is limited to four
        # times the interval from `start` to the end of the violation.
        violation_end = get_values(run, "promises", "end")[promise_index]
        if violation_end > start:
            end = min(end, max(4 * violation_end - 3 * start, submit_times.max()))
    margin = 0.02 * (end - start)
    return start - margin, end + margin


def draw_attempts(ax: Axes, run: Run, time_axis: TimeAxis, row_by_job: Array,
                  color_by_row: Array) -> list[style.LegendEntry]:
    """Draws a bar for each attempt of the shown jobs, and returns the legend entries.

    `row_by_job` has each job's plot row, or -1 if the job is not shown.
    """
    attempt_indexes = np.flatnonzero(row_by_job[get_values(run, "attempts", "job")] >= 0)
    job_indexes, preemptor_indexes, start_times, end_times, notice_times = (
        get_values(run, "attempts", column_name)[attempt_indexes]
        for column_name in ("job", "by", "start", "end", "notice"))
    rows = row_by_job[job_indexes]
    start_x, end_x = time_axis.to_x(start_times), time_axis.to_x(end_times)
    ax.barh(rows, end_x - start_x, BAR_HEIGHT, start_x, color=color_by_row[rows],
            edgecolor=color_by_row[rows], linewidth=0.6, zorder=2)
    legend_entries: list[style.LegendEntry] = []
    has_notice = notice_times < end_times
    if has_notice.any():
        notice_x = time_axis.to_x(notice_times[has_notice])
        ax.barh(rows[has_notice], end_x[has_notice] - notice_x, BAR_HEIGHT, notice_x,
                facecolor="white", zorder=3, **NOTICE_STYLE)
        legend_entries.append((style.make_patch_handle("white", **NOTICE_STYLE), "notice period"))
    for label, marker, outcomes in OUTCOME_MARKERS:
        mask = get_state_mask(run, "attempts", "outcome", *outcomes)[attempt_indexes]
        if mask.any():
            handle = ax.scatter(end_x[mask], rows[mask], 55, style.TEXT_COLOR, marker=marker,
                                edgecolor="white", linewidth=0.6, zorder=5)
            legend_entries.append((handle, label))
    preemptor_rows = np.where(preemptor_indexes >= 0, row_by_job[preemptor_indexes], -1)
    for index in np.flatnonzero(preemptor_rows >= 0)[:MAX_ARROWS]:
        ax.annotate("", (end_x[index], rows[index]), (end_x[index], preemptor_rows[index]),
                    zorder=4, arrowprops=dict(ARROW_STYLE))
    return legend_entries


def draw_violation(ax: Axes, run: Run, time_axis: TimeAxis,
                   promise_index: int) -> list[style.LegendEntry]:
    """Shades the interval in which the promise was broken, and returns its legend entry, if any."""
    start = get_values(run, "promises", "start")[promise_index]
    end = np.fmin(get_values(run, "promises", "end")[promise_index], time_axis.end)
    if np.isnan(start):
        return []
    handle = ax.axvspan(time_axis.to_x(start), time_axis.to_x(end), color=VIOLATION_COLOR, zorder=0)
    return [(handle, "promise broken")]


def timeline(run: Run, jobs: Sequence[object] | None = None, *, start: TimeLike | None = None,
             end: TimeLike | None = None, most: int = 30, ax: Axes | None = None) -> Axes:
    """Plots when jobs of `run` were pending, running and preempted, and returns the axes.

    `jobs` lists job ids; by default up to `most` jobs are selected. `start` and `end` default to a
    range that covers those jobs. An arrow points from a preemptor to its victim, and the violation
    of the first broken promise is shaded.
    """
    check_single_run(run)
    job_indexes = select_default_jobs(run, most) if jobs is None else find_jobs_by_id(run, jobs)
    ax = style.prepare_axes(ax, 1.7 + 0.32 * max(len(job_indexes), 4), "x")
    if not len(job_indexes):
        return style.draw_placeholder(ax, "Timeline", "There are no jobs")
    ids, team_indexes, gpu_counts, submit_times, end_times = (
        get_values(run, "jobs", column_name)[job_indexes]
        for column_name in ("id", "team", "gpus", "submit", "end"))
    promise_index = next(iter(find_broken_promises(run)), None)
    time_axis = TimeAxis(run, start, end,
                         compute_default_range(run, submit_times, end_times, promise_index))

    rows = style.set_row_labels(ax, [
        f"{style.truncate_name(job_id, 16)} ({format_count(int(gpu_count), 'GPU')})"
        for job_id, gpu_count in zip(ids, gpu_counts)])
    row_by_job = np.full(len(get_values(run, "jobs", "id")), -1)
    row_by_job[job_indexes] = rows
    series = groups.assign_series(run, "team")
    if len(series.names) > len(style.PALETTE):
        # There are more teams than colors, so colors are assigned to the teams of the shown jobs.
        job_counts = np.bincount(team_indexes, minlength=len(series.index_by_group))
        series = groups.assign_series(run, "team", job_counts)
    series_by_row = series.index_by_group[team_indexes]

    submit_x = time_axis.to_x(submit_times)
    end_x = time_axis.to_x(np.where(np.isnan(end_times), time_axis.end, end_times))
    ax.hlines(rows, submit_x, end_x, **PENDING_STYLE)
    [submit_handle] = ax.plot(submit_x, rows, "o", color="white", markeredgecolor=style.TEXT_COLOR,
                              markersize=5, zorder=4)
    team_entries = series.make_legend_entries()
    legend_entries = [
        *(team_entries[index] for index in np.unique(series_by_row)),
        (submit_handle, "submitted"), (Line2D([], [], **PENDING_STYLE), "pending"),
        *draw_attempts(ax, run, time_axis, row_by_job, np.array(series.colors)[series_by_row])]
    if promise_index is None:
        subtitle = style.describe_subset(len(rows), len(row_by_job), "job",
                                         "selected" if jobs else "submitted first")
    else:
        legend_entries += draw_violation(ax, run, time_axis, promise_index)
        sentence = get_values(run, "promises", "sentence")[promise_index]
        subtitle = textwrap.fill(style.format_label(sentence, 300), 100)
    time_axis.configure_axes(ax)
    style.add_legend(ax, legend_entries)
    style.set_title(ax, f"Timeline of {style.format_label(run.name, 50)}", subtitle)
    return ax
