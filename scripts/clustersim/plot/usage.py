"""Plots allocated and pending GPUs over time."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from ..errors import check_choice
from ..queries import get_subtree_mask, get_values, has_rows
from ..result import Run
from ..result_file import Array
from ..sim_time import TimeLike
from . import groups, scales, style
from .arguments import check_single_run, to_list

PENDING_COLOR = "#cfe3f2"
LIMIT_STYLES: dict[str, dict[str, Any]] = {
    "quota": {"color": style.TEXT_COLOR, "linestyle": "--", "linewidth": 1.1},
    "floor": {"color": style.ORANGE, "linestyle": "-", "linewidth": 1.4},
    "ceiling": {"color": style.RED, "linestyle": ":", "linewidth": 1.6},
}


class Downsampler:
    """Averages the rows of /series that overlap `time_axis` into at most `max_steps` steps."""

    def __init__(self, run: Run, time_axis: scales.TimeAxis, max_steps: int) -> None:
        times = get_values(run, "series", "time")
        interval = times[1] - times[0] if len(times) > 1 else time_axis.end - time_axis.start
        self.rows = np.flatnonzero((times + interval > time_axis.start) & (times < time_axis.end))
        rows_per_step = max(1, math.ceil(len(self.rows) / max_steps))
        self.step_offsets = np.arange(0, len(self.rows), rows_per_step)
        shown_times = times[self.rows]
        self.x_edges = time_axis.to_x(
            np.append(shown_times[self.step_offsets], shown_times[-1:] + interval))

    def compute_means(self, values: Array) -> Array:
        """Returns the mean of `values` in each step, with the last repeated to match `x_edges`."""
        row_counts = np.diff(self.step_offsets, append=len(self.rows))
        means = np.add.reduceat(values[self.rows], self.step_offsets) / row_counts
        return np.append(means, means[-1:])


def allocation(run: Run, *, start: TimeLike | None = None, end: TimeLike | None = None,
               ax: Axes | None = None) -> Axes:
    """Plots the GPUs allocated to each team of `run` as stacked areas, and returns the axes.

    A line shows the GPUs in service. `start` and `end` default to the measurement window.
    """
    check_single_run(run)
    ax = style.prepare_axes(ax)
    time_axis = scales.TimeAxis(run, start, end)
    sampler = Downsampler(run, time_axis, 400)
    series = groups.assign_series(run, "team")
    allocated_gpus = get_values(run, "series", "team_allocated")
    layers = [sampler.compute_means(allocated_gpus[:, series.index_by_group == index].sum(axis=1))
              for index in range(len(series.names))]
    if layers:
        ax.stackplot(sampler.x_edges, layers, colors=series.colors, step="post", linewidth=0)
    available_gpus = sampler.compute_means(get_values(run, "series", "available"))
    [line] = ax.step(sampler.x_edges, available_gpus, where="post", color=style.TEXT_COLOR,
                     linewidth=1.1)
    time_axis.configure_axes(ax)
    ax.set(ylim=(0, None), ylabel="GPUs")
    scales.configure_count_axis(ax.yaxis)
    style.set_title(ax, "Allocated GPUs by team")
    style.add_legend(ax, [(line, "in service"), *reversed(series.make_legend_entries())])
    return ax


def get_limit_values(run: Run, limit: str, team_index: int) -> Array:
    """Returns the team's `limit`, a key of LIMIT_STYLES, for each row of /series."""
    if has_rows(run, "series", f"team_{limit}"):
        return get_values(run, "series", f"team_{limit}")[:, team_index]
    constant_limit = float(get_values(run, "teams", limit)[team_index])
    return np.full(len(get_values(run, "series", "time")), constant_limit)


def draw_team_usage(ax: Axes, run: Run, team_index: int, sampler: Downsampler) -> set[str]:
    """Draws the usage and limits of the team at `team_index`, and returns the limits' names.

    The usage includes the team's descendants, because its limits apply to the whole subtree.
    """
    subtree_mask = get_subtree_mask(run, team_index)
    allocated_gpus, pending_gpus = (
        sampler.compute_means(get_values(run, "series", column_name)[:, subtree_mask].sum(axis=1))
        for column_name in ("team_allocated", "team_queued"))
    demand = allocated_gpus + pending_gpus
    ax.fill_between(sampler.x_edges, demand, step="post", color=PENDING_COLOR, linewidth=0)
    ax.fill_between(sampler.x_edges, allocated_gpus, step="post", color=style.BLUE, linewidth=0)
    y_max, drawn_limits = allocated_gpus.max(initial=1), set()
    for limit, line_style in LIMIT_STYLES.items():
        values = sampler.compute_means(get_limit_values(run, limit, team_index))
        if (values > 0).any():
            ax.step(sampler.x_edges, values, where="post", **line_style)
            y_max = max(y_max, np.nanmax(values))
            drawn_limits.add(limit)
    # Pending demand can be 100 times the quota, so the y axis ends at 1.5 times `y_max`.
    ax.set_ylim(0, np.clip(demand.max(initial=0), y_max, 1.5 * y_max) * 1.06)
    scales.configure_count_axis(ax.yaxis, 4)
    return drawn_limits


def make_usage_legend_entries(limits: set[str]) -> list[style.LegendEntry]:
    return [(style.make_patch_handle(style.BLUE), "allocated"),
            (style.make_patch_handle(PENDING_COLOR), "pending (clipped at the top)"),
            *((Line2D([], [], **line_style), limit) for limit, line_style in LIMIT_STYLES.items()
              if limit in limits)]


def find_team_index(run: Run, name: str) -> int:
    team_names = list(get_values(run, "teams", "name"))
    check_choice("team", name, team_names)
    return team_names.index(name)


def team(run: Run, name: str, *, start: TimeLike | None = None, end: TimeLike | None = None,
         ax: Axes | None = None) -> Axes:
    """Plots the allocated and pending GPUs of the team `name` in `run`, and returns the axes.

    Lines show its quota, floor and ceiling. `start` and `end` default to the measurement window.
    """
    check_single_run(run)
    team_index = find_team_index(run, name)
    time_axis = scales.TimeAxis(run, start, end)
    ax = style.prepare_axes(ax, 3.2)
    limits = draw_team_usage(ax, run, team_index, Downsampler(run, time_axis, 700))
    style.add_legend(ax, make_usage_legend_entries(limits), loc="lower right",
                     bbox_to_anchor=(1, 1.02), ncol=5, columnspacing=1)
    time_axis.configure_axes(ax)
    ax.set_ylabel("GPUs")
    style.set_title(ax, style.format_label(name, 20))
    return ax


def quotas(run: Run, teams: Sequence[str] | None = None, *, most: int = 12,
           start: TimeLike | None = None, end: TimeLike | None = None,
           axes: Iterable[Axes] | None = None) -> list[Axes]:
    """Draws the `team` plot for each of `teams` in `run`, and returns the axes, one per team.

    `teams` defaults to the teams with the most GPU-hours, up to `most` of them. `start` and `end`
    default to the measurement window.
    """
    check_single_run(run)
    team_names = get_values(run, "teams", "name")
    team_indexes = ([find_team_index(run, name) for name in to_list(teams)] if teams else
                    list(groups.find_largest_indexes(get_values(run, "teams", "gpu_hours"), most)))
    team_count = len(team_indexes)
    column_count = 1 if team_count <= 5 else 2 if team_count <= 12 else 3
    time_axis = scales.TimeAxis(run, start, end)
    sampler = Downsampler(run, time_axis, 600 // column_count)
    subplots = style.prepare_subplots(axes, team_count, column_count, 1.35, "y")
    limits: set[str] = set()
    for index, (ax, team_index) in enumerate(zip(subplots, team_indexes)):
        limits |= draw_team_usage(ax, run, team_index, sampler)
        is_bottom = index >= team_count - column_count
        time_axis.configure_axes(ax, 12 // column_count, show_label=is_bottom)
        ax.set_title(style.format_label(team_names[team_index]), loc="left", size=style.FONT_SIZE,
                     weight="bold", color=style.TEXT_COLOR, pad=3)
    if axes is not None:
        style.add_legend(subplots[0], make_usage_legend_entries(limits))
        return subplots
    title = "GPU usage against quotas"
    subset_description = style.describe_subset(team_count, len(team_names), "team",
                                               "with the most GPU-hours")
    if subset_description and not teams:
        title += f". {subset_description}"
    figure = subplots[0].figure
    # The title's empty second line reserves space for the legend.
    figure.suptitle(title + "\n", x=0.005, ha="left", size=style.TITLE_FONT_SIZE, weight="bold",
                    color=style.TEXT_COLOR, linespacing=2.2)
    style.add_legend(figure, make_usage_legend_entries(limits), loc="upper left", ncol=5,
                     bbox_to_anchor=(0, 1 - 0.3 / figure.get_figheight()))
    return subplots
