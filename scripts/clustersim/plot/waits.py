"""Plots wait times and the reasons for which jobs were pending."""

import numpy as np
from matplotlib.axes import Axes

from ..queries import get_measured_waits, sum_over_subtrees
from ..result import Run
from ..sim_time import MINUTE
from . import groups, scales, style
from .arguments import Runs, check_single_run, index_runs_by_name
from .charts import draw_stacked_bars

# Lines that extend from the median: (metric at the other end, line width, color, legend label).
PERCENTILE_LINES = (("wait_p95", 7, style.BLUE, "to the 95th percentile"),
                    ("wait_p99", 3.5, style.SKY_BLUE, "to the 99th percentile"),
                    ("wait_max", 1, style.DARK_GRAY, "to the maximum"))
# The label and color for each value of /team_waits/reason.
REASON_STYLES = {
    "capacity": ("Insufficient free GPUs", style.BLUE),
    "fragmentation": ("Free GPUs fragmented", style.GREEN),
    "order": ("Behind a blocked job", style.SKY_BLUE),
    "reserved": ("Would delay a reservation", style.PURPLE),
    "eviction": ("Preemption in progress", style.YELLOW),
    "quota": ("Quota limit", style.ORANGE),
    "floors": ("Reserved for other teams", style.RED),
    "ceiling": ("Ceiling limit", style.TEXT_COLOR),
    "budget": ("Budget exhausted", style.DARK_GRAY),
    "held": ("Job held", style.LIGHT_GRAY),
    "window": ("Outside its start window", style.LIGHT_GRAY),
}


def waits(run: Run, by: str = "team", *, most: int = 20, ax: Axes | None = None) -> Axes:
    """Plots the median and upper percentiles of the wait times in `run`, and returns the axes.

    The jobs submitted in the measurement window are grouped according to `by`. Except for sizes, it
    shows up to `most` groups, by descending count of never-started jobs, then by 95th percentile.
    """
    check_single_run(run)
    group_table = run[groups.get_group_table_name(by)]
    measured_waits, group_indexes = get_measured_waits(run), groups.get_job_group_indexes(run, by)
    for column_name, mask in (("jobs", ~np.isnan(measured_waits)),
                              ("never_started", np.isinf(measured_waits))):
        job_counts = np.bincount(group_indexes[mask], minlength=len(group_table))
        group_table = group_table.assign(
            **{column_name: sum_over_subtrees(run, job_counts) if by == "team" else job_counts})
    active_groups = group_table[group_table.jobs > 0]
    shown_groups = active_groups if by == "size" else active_groups.sort_values(
        ["never_started", "wait_p95", "wait_max"], ascending=False, kind="stable").head(most)
    ax = style.prepare_axes(ax, style.compute_figure_height(len(shown_groups)), "x")
    title = f"Wait time by {by}"
    if shown_groups.empty:
        return style.draw_placeholder(ax, title, "There are no jobs")
    names = shown_groups.name
    if by == "size":
        names = ["1 GPU" if name == "1" else f"{name} GPUs" for name in names]
    rows = style.set_row_labels(ax, names)
    wait_times = shown_groups.filter(like="wait_").fillna(0)
    line_entries = [(ax.hlines(rows, wait_times.wait_p50, wait_times[metric], color,
                               linewidth=width, zorder=2 + width / 10), label)
                    for metric, width, color, label in PERCENTILE_LINES]
    [median_handle] = ax.plot(shown_groups.wait_p50, rows, "o", color="white",
                              markeredgecolor=style.TEXT_COLOR, markersize=7, zorder=3)
    for row, job_count, max_wait in zip(rows, shown_groups.never_started, wait_times.wait_max):
        if job_count:
            style.add_value_label(ax, max_wait, row, f" {job_count:,} never started", style.RED)
    # The logarithmic axis is extended to leave space for the "never started" labels.
    margin_factor = 40 if shown_groups.never_started.any() else 1
    scales.configure_wait_axis(ax, wait_times.wait_max.max() * margin_factor)
    style.add_legend(ax, [(median_handle, "median"), *line_entries])
    style.set_title(ax, title, style.describe_subset(len(shown_groups), len(active_groups), by,
                                                     "with the longest waits"))
    return ax


def wait_curves(runs: Runs, by: str = "team", *, ax: Axes | None = None) -> Axes:
    """Plots the cumulative distribution of wait times, and returns the axes.

    If `runs` is one run, each of its largest groups according to `by` has a curve. Otherwise each
    run has one. A curve stays below 100% if some jobs never started.
    """
    runs_by_name = index_runs_by_name(runs)
    title = "Cumulative distribution of wait time"
    if len(runs_by_name) == 1:
        [run] = runs_by_name.values()
        series, wait_times = groups.assign_series(run, by), get_measured_waits(run)
        series_by_job = series.index_by_group[groups.get_job_group_indexes(run, by)]
        curves = [(name, wait_times[series_by_job == index], {"color": series.colors[index]})
                  for index, name in enumerate(series.names)]
        title += f", by {by}"
    else:
        curves = [(name, get_measured_waits(run), style.get_line_style(index))
                  for index, (name, run) in enumerate(runs_by_name.items())]
    ax = style.prepare_axes(ax, grid_axis="both")
    max_wait = max((sample[np.isfinite(sample)].max(initial=0) for _, sample, _ in curves),
                   default=0)
    x_values = np.append(0, np.geomspace(0.1, max(max_wait, MINUTE) * 1.5, 400))
    legend_entries = []
    for name, sample, line_style in curves:
        sorted_waits = np.sort(sample[~np.isnan(sample)])
        if len(sorted_waits):
            fractions = np.searchsorted(sorted_waits, x_values, side="right") / len(sorted_waits)
            [line] = ax.plot(x_values, fractions, linewidth=1.8, **line_style)
            legend_entries.append((line, style.format_label(name)))
    scales.configure_wait_axis(ax, max_wait)
    scales.configure_fraction_axis(ax.yaxis)
    ax.set(ylim=(0, 1.02), ylabel="Jobs")
    style.add_legend(ax, legend_entries)
    style.set_title(ax, title)
    return ax


def wait_reasons(run: Run, *, most: int = 20, ax: Axes | None = None) -> Axes:
    """Plots each team's pending time in `run` by reason, and returns the axes.

    It shows up to `most` teams: those with the most total pending time.
    """
    check_single_run(run)
    pending_seconds = run.team_waits.pivot_table("seconds", "team", "reason", "sum", observed=True)
    team_totals = pending_seconds.sum(axis=1)
    shown_seconds = pending_seconds.loc[team_totals[team_totals > 0].nlargest(most).index]
    # The figure must be tall enough for a legend of the reasons.
    row_count = max(len(shown_seconds), shown_seconds.any().sum() - 2)
    ax = style.prepare_axes(ax, style.compute_figure_height(row_count), "x")
    title = "Pending reasons"
    if shown_seconds.empty:
        return style.draw_placeholder(ax, title, "No pending time was recorded")
    # Files from older versions lack some of the reasons.
    shown_seconds = shown_seconds.reindex(columns=list(REASON_STYLES), fill_value=0)
    draw_stacked_bars(ax, shown_seconds.index, shown_seconds.to_numpy(), REASON_STYLES.values())
    style.set_title(ax, title, "Percentage of each team's pending time in the whole run",
                    style.describe_subset(len(shown_seconds), (team_totals > 0).sum(), "team",
                                          "with the most pending time"))
    return ax
