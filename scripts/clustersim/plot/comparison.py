"""Plots that compare the metrics of several runs."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from ..errors import check_choice
from ..metrics import format_metric, get_metric_title
from . import scales, style
from .arguments import Runs, index_runs_by_name, to_list
from .groups import find_largest_indexes

DEFAULT_METRICS = ("goodput", "backlog_gpu_hours", "fairness_worst", "wait_mean", "wait_p95",
                   "never_started", "wait_weighted", "preemptions", "lost_gpu_hours")
SUBPLOT_COLUMN_COUNT = 3


def compare(runs: Runs, figures: Sequence[str] = DEFAULT_METRICS, *,
            axes: Iterable[Axes] | None = None) -> list[Axes]:
    """Plots each summary metric in `figures` with a bar for each of `runs`.

    Returns the axes, one per metric.
    """
    runs_by_name = index_runs_by_name(runs)
    metrics = to_list(figures)
    first_run = next(iter(runs_by_name.values()))
    for metric in metrics:
        check_choice("metric", metric, first_run.summary)
    subplots = style.prepare_subplots(axes, len(metrics), SUBPLOT_COLUMN_COUNT,
                                      0.45 + 0.25 * len(runs_by_name), None)
    for index, (ax, metric) in enumerate(zip(subplots, metrics)):
        values = np.array([run.summary[metric] for run in runs_by_name.values()], dtype=float)
        widths = np.nan_to_num(values)
        rows = style.set_row_labels(ax, runs_by_name)
        ax.barh(rows, widths, 0.72, color=[style.get_color(row) for row in rows])
        for row in rows:
            text = format_metric(metric, values[row], first_run.figures.unit[metric])
            style.add_value_label(ax, widths[row], row, text)
        ax.set(xticks=[], xlim=(0, 1.4 * widths.max() or 1))
        ax.spines["bottom"].set_visible(False)
        ax.spines["left"].set_visible(True)
        ax.tick_params(labelleft=axes is not None or index % SUBPLOT_COLUMN_COUNT == 0)
        ax.set_title(get_metric_title(metric), loc="left", size=style.FONT_SIZE + 1, weight="bold",
                     color=style.TEXT_COLOR)
    return subplots


def team_changes(runs: Runs, figure: str = "wait_mean", *, most: int = 20,
                 ax: Axes | None = None) -> Axes:
    """Plots the metric `figure` of each team in each of `runs`, and returns the axes.

    It shows up to `most` teams: those whose values differ most between the runs.
    """
    metric = figure
    runs_by_name = index_runs_by_name(runs)
    units = next(iter(runs_by_name.values())).column("teams", metric).units
    values = pd.concat({name: run.teams[metric] for name, run in runs_by_name.items()}, axis=1)
    values = values.dropna(how="all")
    ranges = (values.max(axis=1) - values.min(axis=1)).to_numpy()
    shown_values = values.iloc[find_largest_indexes(ranges, most)]
    ax = style.prepare_axes(ax, style.compute_figure_height(len(shown_values)) + 0.3, "x")
    title = f"{get_metric_title(metric)}, by team"
    if shown_values.empty:
        return style.draw_placeholder(ax, title, "The metric is undefined for every team")
    rows = style.set_row_labels(ax, shown_values.index)
    ax.hlines(rows, shown_values.min(axis=1), shown_values.max(axis=1), style.LIGHT_GRAY,
              linewidth=1)
    # Each run has a small y offset, so that the markers of equal values do not overlap.
    y_offsets = np.linspace(-0.14, 0.14, len(runs_by_name) + 2)[1:-1] * 1.6
    legend_entries = []
    for index, name in enumerate(runs_by_name):
        handle = ax.scatter(shown_values[name], rows + y_offsets[index], 38, style.get_color(index),
                            marker=style.get_marker(index), edgecolor="white", linewidth=0.5,
                            zorder=3)
        legend_entries.append((handle, style.format_label(name)))
    if units == "s":
        scales.configure_wait_axis(ax, shown_values.max().max())
    else:
        scales.configure_metric_axis(ax.xaxis, metric, units)
    style.add_legend(ax, legend_entries)
    style.set_title(ax, title, style.describe_subset(len(shown_values), len(values), "team",
                                                     "with the largest differences"))
    return ax
