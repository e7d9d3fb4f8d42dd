"""Plots the breakdown of the cluster's GPU-hours into bins."""

import numpy as np
from matplotlib.axes import Axes

from ..formatting import format_number, format_percent
from ..queries import get_values
from ..result import Run
from ..result_file import Array
from ..sim_time import HOUR
from . import scales, style
from .arguments import Runs, index_runs_by_name
from .charts import draw_stacked_bars

# The label and color of each row of /bins.
BIN_STYLES = {
    "kept": ("Useful work", style.BLUE),
    "lost": ("Lost work", style.RED),
    "checkpoint": ("Checkpoint and restore", style.YELLOW),
    "slowdown": ("Placement slowdown", style.PURPLE),
    "down": ("Out of service", style.TEXT_COLOR),
    "idle_held": ("Idle, reserved for a job", style.SKY_BLUE),
    "idle_fragmented": ("Idle, fragmented", style.GREEN),
    "idle_quota": ("Idle, blocked by a limit", style.ORANGE),
    "idle_no_demand": ("Idle, no demand", style.LIGHT_GRAY),
}


def get_bin_gpu_hours(run: Run) -> Array:
    """Returns the GPU-hours of each bin of `run`, in the order of BIN_STYLES."""
    gpu_seconds = dict(zip(get_values(run, "bins", "name"), get_values(run, "bins", "gpu_seconds")))
    return np.array([gpu_seconds[name] for name in BIN_STYLES]) / HOUR


def draw_bin_bars(ax: Axes, gpu_hours: Array) -> None:
    """Draws a bar for each non-empty bin in `gpu_hours`, which is for one run."""
    bars = [(label, color, value) for (label, color), value in zip(BIN_STYLES.values(), gpu_hours)
            if value > 0]
    style.set_row_labels(ax, [label for label, _, _ in bars])
    for row, (_, color, value) in enumerate(bars):
        ax.barh(row, value, 0.7, color=color)
        percentage = format_percent(value / gpu_hours.sum())
        style.add_value_label(ax, value, row, f"{percentage}  ({format_number(value)})")
    ax.set(xlim=(0, gpu_hours.max() * 1.25), xlabel="GPU-hours")
    scales.configure_count_axis(ax.xaxis)


def bins(runs: Runs, *, ax: Axes | None = None) -> Axes:
    """Plots the GPU-hours of the measurement window by bin, and returns the axes.

    If `runs` is one run, each bin has a bar. Otherwise each run has a stacked bar.
    """
    runs_by_name = index_runs_by_name(runs)
    run_count = len(runs_by_name)
    gpu_hours = np.array([get_bin_gpu_hours(run) for run in runs_by_name.values()])
    bin_count = int(gpu_hours.any(axis=0).sum())
    # With several runs, the figure must be tall enough for a legend of the bins.
    row_count = max(run_count, bin_count - 2 if run_count > 1 else bin_count)
    ax = style.prepare_axes(ax, style.compute_figure_height(row_count), "x")
    title = "Breakdown of GPU-hours"
    if not gpu_hours.any():
        return style.draw_placeholder(ax, title, "The measurement window is empty")
    if run_count == 1:
        draw_bin_bars(ax, gpu_hours[0])
    else:
        draw_stacked_bars(ax, runs_by_name, gpu_hours, BIN_STYLES.values())
    style.set_title(ax, title, "In the measurement window")
    return ax
