"""Plots each team's delivered GPU-hours against its entitlement."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..formatting import format_percent
from ..queries import get_attempt_gpu_hours, get_values, sum_over_subtrees
from ..result import Run
from . import scales, style
from .arguments import check_single_run

LABELED_TEAM_COUNT = 5


def draw_fairness_bars(ax: Axes, teams: pd.DataFrame) -> None:
    teams = teams.sort_values("fairness", kind="stable")
    rows = style.set_row_labels(ax, teams.name)
    bar_ends = np.maximum(teams.owed_gpu_hours, teams.window_gpu_hours)
    legend_entries = []
    # Each bar is drawn over the previous one, which is at least as long.
    for widths, color, label in ((bar_ends, style.SKY_BLUE, "above entitlement"),
                                 (teams.owed_gpu_hours, style.ORANGE, "not delivered"),
                                 (teams.delivered_gpu_hours, style.BLUE, "delivered")):
        ax.barh(rows, widths, 0.7, color=color)
        legend_entries.append((style.make_patch_handle(color), label))
    for row, bar_end, fraction in zip(rows, bar_ends, teams.fairness):
        style.add_value_label(ax, bar_end, row, format_percent(fraction))
    ax.set(xlim=(0, bar_ends.max() * 1.12), xlabel="GPU-hours")
    scales.configure_count_axis(ax.xaxis)
    style.add_legend(ax, legend_entries[::-1])


def draw_fairness_scatter(ax: Axes, teams: pd.DataFrame) -> None:
    ax.scatter(teams.owed_gpu_hours, teams.fairness, 22, style.BLUE, alpha=0.6, linewidth=0)
    legend_entries = []
    for index, team in enumerate(teams.nsmallest(LABELED_TEAM_COUNT, "fairness").itertuples()):
        handle = ax.scatter(team.owed_gpu_hours, team.fairness, 36, style.RED,
                            marker=style.get_marker(index))
        label = f"{style.format_label(team.name)}: {format_percent(team.fairness)}"
        legend_entries.append((handle, label))
    use_log_scale = teams.owed_gpu_hours.max() > 100 * teams.owed_gpu_hours.min()
    ax.set(xscale="log" if use_log_scale else "linear", xlabel="Entitlement, GPU-hours",
           ylabel="Delivered", ylim=(-0.03, 1.05))
    scales.configure_metric_axis(ax.xaxis, "gpu_hours", "GPU h")
    ax.tick_params(axis="x", which="minor", labelbottom=False)
    scales.configure_fraction_axis(ax.yaxis)
    style.add_legend(ax, legend_entries)


def fairness(run: Run, *, most: int = 25, ax: Axes | None = None) -> Axes:
    """Plots delivered against entitled GPU-hours for each team of `run`, and returns the axes.

    Up to `most` teams are drawn as bars, and more as a scatter plot.
    """
    check_single_run(run)
    attempt_teams = get_values(run, "jobs", "team")[get_values(run, "attempts", "job")]
    gpu_hours = np.bincount(attempt_teams, get_attempt_gpu_hours(run, *run.window), len(run.teams))
    teams = run.teams.assign(window_gpu_hours=sum_over_subtrees(run, gpu_hours))
    teams = teams[teams.owed_gpu_hours > 0]
    use_bars = len(teams) <= most
    ax = (style.prepare_axes(ax, style.compute_figure_height(len(teams)), "x") if use_bars
          else style.prepare_axes(ax, grid_axis="both"))
    title = "Delivered against entitled GPU-hours"
    if teams.empty:
        return style.draw_placeholder(ax, title, "No team was entitled to any GPU time")
    if use_bars:
        draw_fairness_bars(ax, teams)
        style.set_title(ax, title,
                        "The percentage of its entitlement that each team received in the "
                        "measurement window")
    else:
        draw_fairness_scatter(ax, teams)
        style.set_title(ax, title, f"One point for each of {len(teams):,} teams",
                        "The teams with the lowest fairness are labeled")
    return ax
