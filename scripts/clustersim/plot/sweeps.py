"""Plots a sweep's metrics against the keys that it varies."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import Normalize

from ..metrics import FRACTION_METRICS, HIGHER_IS_BETTER, format_metric, get_metric_title
from ..result import Sweep
from ..result_file import Array
from . import scales, style
from .charts import COLORMAP, draw_heatmap
from .sweep_points import PointFilter, SweepPoints

MAX_CURVES = 14
MAX_HEATMAP_SIZE = 30  # rows or columns
POINT_LABELS = "ABCDEFGHIJKL"


def format_title(metric: str, team: str | None) -> str:
    return get_metric_title(metric) + (f" of {style.format_label(team)}" if team else "")


def curve(sweep: Sweep, figure: str = "wait_p95", x: str | None = None, *, team: str | None = None,
          where: PointFilter = None, ax: Axes | None = None) -> Axes:
    """Plots the metric `figure` of `sweep` against the key `x`, and returns the axes.

    Each combination of the other keys has a curve, with the 95% confidence interval over the seeds.
    If there are too many combinations, as in a random sample, the points are not connected. `where`
    maps keys to fixed values, and `team` selects one team's metric.
    """
    metric = figure
    points = SweepPoints(sweep, where, team)
    x, units = points.select_key(x), points.get_units(metric)
    series_keys = [key for key in points.varying_keys if key != x]
    is_grid = not series_keys or len(points.rows.drop_duplicates(series_keys)) <= MAX_CURVES
    if not is_grid:
        series_keys = [key for key in series_keys
                       if points.count_values(key) <= len(style.PALETTE)][-1:]
    ax = style.prepare_axes(ax)
    x_coordinates = points.map_to_axis(ax, "x", x).sort_values(kind="stable")
    rows = points.rows.loc[x_coordinates.index]
    # The constant column makes the grouping valid when `series_keys` is empty.
    grouping = [*(rows[key].astype(str) for key in series_keys), np.zeros(len(rows))]
    series_by_row = rows.groupby(grouping, sort=False).ngroup()
    series_count = series_by_row.max() + 1
    upper_bound = 1 if metric in FRACTION_METRICS - {"offered_load"} else np.inf
    legend_entries = []
    for index in range(series_count):
        series_rows, line_style = rows[series_by_row == index], style.get_line_style(index)
        # On a categorical axis each series has an offset, so that the error bars do not overlap.
        x_offset = 0 if points.is_numeric(x) else 0.5 * ((index + 0.5) / series_count - 0.5)
        series_x = x_coordinates[series_rows.index] + x_offset
        intervals = series_rows[[f"{metric}_low", f"{metric}_high"]].to_numpy()
        lower_bounds, upper_bounds = intervals.T.clip(0, upper_bound)
        if is_grid and points.is_numeric(x):
            ax.fill_between(series_x, lower_bounds, upper_bounds, color=line_style["color"],
                            alpha=0.16, linewidth=0)
        else:
            ax.vlines(series_x, lower_bounds, upper_bounds, line_style["color"], alpha=0.5)
            line_style["linestyle"] = ""
        [line] = ax.plot(series_x, series_rows[metric], marker=style.get_marker(index),
                         markersize=4.5, **line_style)
        legend_entries.append((line, points.describe_point(series_rows.iloc[0], series_keys)))
    scales.configure_metric_axis(ax.yaxis, metric, units)
    if metric not in FRACTION_METRICS:
        ax.set_ylim(0, max(ax.get_ylim()[1], 1))
    if series_keys:
        style.add_legend(ax, legend_entries)
    seed_count = sweep.attributes["seeds"]
    style.set_title(ax, format_title(metric, team),
                    f"Mean of {seed_count} seeds, with its 95% confidence interval"
                    if seed_count > 1 else "One seed")
    return ax


def heatmap(sweep: Sweep, figure: str = "wait_p95", x: str | None = None, y: str | None = None, *,
            team: str | None = None, where: PointFilter = None, ax: Axes | None = None) -> Axes:
    """Plots the metric `figure` of `sweep` over the keys `x` and `y`, and returns the axes.

    The metric is averaged over the other keys. A grid is drawn as cells, and a random sample as a
    scatter plot. `where` and `team` are as for `curve`.
    """
    metric = figure
    points = SweepPoints(sweep, where, team)
    x = points.select_key(x, y)
    y, units = points.select_key(y, x), points.get_units(metric)
    values = points.rows[metric]
    averaged_keys = [key for key in points.varying_keys if key not in (x, y)]
    if max(points.count_values(x), points.count_values(y)) > MAX_HEATMAP_SIZE:
        ax = style.prepare_axes(ax, 4.2, "both")
        coordinates = [points.map_to_axis(ax, "x", x), points.map_to_axis(ax, "y", y)]
        means = values.groupby(coordinates).mean()
        mappable = ax.scatter(*zip(*means.index), 70, means, cmap=COLORMAP,
                              edgecolor=style.DARK_GRAY, linewidth=0.5)
        # A randomly sampled key has a different value at every point, so it is not averaged.
        averaged_keys = [key for key in averaged_keys if points.count_values(key) < len(means)]
    else:
        x_values, y_values = points.list_values(x), points.list_values(y)
        cell_indexes = [pd.Index(y_values).get_indexer(points.rows[y]),
                        pd.Index(x_values).get_indexer(points.rows[x])]
        means = values.groupby(cell_indexes).mean().unstack().to_numpy()
        ax = style.prepare_axes(ax, min(1.6 + 0.4 * len(y_values), 6), None)
        mappable = draw_heatmap(ax, means, [points.format_value(y, value) for value in y_values],
                                [points.format_value(x, value) for value in x_values],
                                lambda value: format_metric(metric, value, units),
                                Normalize(values.min(), values.max()))
        ax.set(xlabel=style.format_label(x, 60), ylabel=style.format_label(y, 40))
    colorbar = ax.figure.colorbar(mappable, ax=ax, pad=0.015, aspect=18)
    colorbar.outline.set_visible(False)
    colorbar.ax.tick_params(labelsize=style.FONT_SIZE, labelcolor=style.TEXT_COLOR,
                            color=style.LIGHT_GRAY)
    scales.configure_metric_axis(colorbar.ax.yaxis, metric, units)
    key_list = ", ".join(map(style.format_label, averaged_keys))
    style.set_title(ax, format_title(metric, team), f"Mean over {key_list}" if key_list else "")
    return ax


def find_pareto_front(x_costs: Array, y_costs: Array) -> Array:
    """Returns the indexes of the non-dominated points, by ascending `x_costs`. Lower is better."""
    order = np.lexsort((y_costs, x_costs))
    min_previous_y = np.minimum.accumulate(np.append(np.inf, y_costs[order]))[:-1]
    return np.array(order[y_costs[order] < min_previous_y])


def select_labeled_points(front: pd.DataFrame, coordinates: pd.DataFrame) -> pd.DataFrame:
    """Returns points of `front` that are far enough apart, within `coordinates`, to be labeled."""
    # Each axis is normalized to 1, so the Manhattan length of the whole front is at most 2.
    distances = (front.diff().abs() / (coordinates.max() - coordinates.min())).sum(axis=1)
    segment_indexes = (distances.cumsum() * (len(POINT_LABELS) - 1) / 2).round()
    return front[~segment_indexes.duplicated()]


def pareto(sweep: Sweep, x: str | None = None, y: str = "wait_p95", *,
           maximize: Collection[str] = HIGHER_IS_BETTER, where: PointFilter = None,
           ax: Axes | None = None) -> Axes:
    """Plots the points of `sweep` with their Pareto front in `x` and `y`, and returns the axes.

    `x` and `y` are metrics or keys, and lower is better unless they are in `maximize`. `x` defaults
    to "cluster.nodes" if that varies, and otherwise to "goodput". `where` is as for `curve`. A
    point with a broken promise is drawn hollow.
    """
    points = SweepPoints(sweep, where)
    x = x or ("cluster.nodes" if "cluster.nodes" in points.varying_keys else "goodput")
    ax = style.prepare_axes(ax, 4.2, "both")
    coordinates = pd.DataFrame({"x": points.map_to_axis(ax, "x", x),
                                "y": points.map_to_axis(ax, "y", y)}).dropna()
    title = "Pareto front"
    if coordinates.empty:
        return style.draw_placeholder(ax, title, "No point has a value for both metrics")
    x_sign, y_sign = (-1 if name in maximize else 1 for name in (x, y))
    front = coordinates.iloc[find_pareto_front(x_sign * coordinates.x.to_numpy(),
                                               y_sign * coordinates.y.to_numpy())]
    has_broken_promise = points.rows.runs_broken > 0
    for subset, color in ((coordinates.drop(front.index), style.LIGHT_GRAY), (front, style.BLUE)):
        fill_colors = ["white" if is_broken else color
                       for is_broken in has_broken_promise[subset.index]]
        ax.scatter(subset.x, subset.y, 42, fill_colors, edgecolor=color, linewidth=1.3, zorder=3)
    [line] = ax.step(front.x, front.y, where="post", color=style.BLUE, linewidth=1.2)
    legend_entries = [(line, "Pareto front"),
                      (style.make_marker_handle("o", style.LIGHT_GRAY), "dominated")]
    if has_broken_promise.any():
        hollow_handle = style.make_marker_handle("o", style.DARK_GRAY, markerfacecolor="white")
        legend_entries.append((hollow_handle, "promise broken"))
    for label, point in zip(POINT_LABELS, select_labeled_points(front, coordinates).itertuples()):
        ax.annotate(label, (point.x, point.y), (-8 * x_sign, -8 * y_sign),
                    textcoords="offset points", ha="center", va="center", size=style.FONT_SIZE,
                    weight="bold", color=style.TEXT_COLOR)
        description = points.describe_point(points.rows.loc[point.Index], points.varying_keys[:3])
        legend_entries.append((style.make_patch_handle("none"), f"{label}: {description}"))
    style.add_legend(ax, legend_entries)
    style.set_title(ax, title, "No other point is better on both axes than a point on the front")
    return ax
