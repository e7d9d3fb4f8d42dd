"""Plots the allocation of each node's GPUs over time, as an image with one row per node."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba_array

from ..queries import PREEMPTION_OR_DRAIN_OUTCOMES, get_state_mask, get_values
from ..result import Run
from ..result_file import Array
from ..sim_time import DAY, TimeLike
from . import groups, style
from .arguments import check_single_run
from .scales import TimeAxis

SAMPLE_COUNT = 1000  # the image's width in pixels
MAX_IMAGE_HEIGHT = 1024  # pixels
MAX_SEPARATED_ROWS = 64
DEFAULT_DURATION = DAY
# (legend label, marker, values of /attempts/outcome)
OUTCOME_MARKERS = (("preempted or drained", "x", PREEMPTION_OR_DRAIN_OUTCOMES),
                   ("node failed", "v", ("node_failed",)))


def find_busiest_interval(run: Run) -> tuple[float, float]:
    """Returns the start and end of the window's DEFAULT_DURATION with the most preemptions.

    Drains count as preemptions. If `run` has neither, job starts are counted instead.
    """
    window_start, window_end = run.window
    if window_end - window_start <= DEFAULT_DURATION:
        return window_start, window_end
    is_preempted = get_state_mask(run, "attempts", "outcome", *PREEMPTION_OR_DRAIN_OUTCOMES)
    event_times = np.sort(get_values(run, "attempts", "end")[is_preempted] if is_preempted.any()
                          else get_values(run, "attempts", "start"))
    candidate_starts = np.linspace(window_start, window_end - DEFAULT_DURATION, 500)
    event_counts = (np.searchsorted(event_times, candidate_starts + DEFAULT_DURATION)
                    - np.searchsorted(event_times, candidate_starts))
    start = float(candidate_starts[event_counts.argmax()])
    return start, start + DEFAULT_DURATION


def sample_allocations(run: Run, time_axis: TimeAxis, row_by_placement: Array, series_by_job: Array,
                       series_count: int) -> Array:
    """Returns the allocated GPUs, indexed by series, row and time sample.

    `row_by_placement` has the plot row for each row of /placements, or -1 if its node is not shown.
    """
    is_shown = row_by_placement >= 0
    attempt_indexes = get_values(run, "placements", "attempt")[is_shown]
    duration = time_axis.end - time_axis.start
    sample_times = time_axis.start + (np.arange(SAMPLE_COUNT) + 0.5) * duration / SAMPLE_COUNT
    start_samples, end_samples = (
        np.searchsorted(sample_times, get_values(run, "attempts", column_name))[attempt_indexes]
        for column_name in ("start", "end"))
    is_sampled = start_samples < end_samples
    series_indexes = series_by_job[get_values(run, "attempts", "job")[attempt_indexes[is_sampled]]]
    rows = row_by_placement[is_shown][is_sampled]
    gpus = get_values(run, "placements", "gpus")[is_shown][is_sampled]
    row_count = row_by_placement.max(initial=0) + 1
    deltas = np.zeros((series_count, row_count, SAMPLE_COUNT + 1), np.int32)
    np.add.at(deltas, (series_indexes, rows, start_samples[is_sampled]), gpus)
    np.add.at(deltas, (series_indexes, rows, end_samples[is_sampled]), -gpus)
    return deltas.cumsum(axis=2)[:, :, :-1]


def render_image(allocated_gpus: Array, node_gpus: Array, colors: list[str]) -> Array:
    """Returns RGBA pixels for `allocated_gpus`, the output of `sample_allocations`.

    Each node is a horizontal band that represents its `node_gpus`. The series fill the band from
    the top, in their `colors`, and the remainder is white.
    """
    band_height = int(np.clip(MAX_IMAGE_HEIGHT // len(node_gpus), 1, node_gpus.max()))
    cumulative_gpus = np.zeros((len(allocated_gpus), len(node_gpus), SAMPLE_COUNT), np.int32)
    cumulative_gpus[:, :allocated_gpus.shape[1]] = allocated_gpus.cumsum(axis=0)
    gpu_by_pixel = node_gpus[:, None] * (np.arange(band_height) + 0.5) / band_height
    color_indexes = (cumulative_gpus[:, :, None, :] <= gpu_by_pixel[None, :, :, None]).sum(axis=0)
    palette = (to_rgba_array([*colors, "white"]) * 255).astype(np.uint8)
    return np.array(palette[color_indexes.reshape(-1, SAMPLE_COUNT)])


def draw_outcome_markers(ax: Axes, run: Run, time_axis: TimeAxis,
                         row_by_placement: Array) -> list[style.LegendEntry]:
    """Marks the attempts that end with one of OUTCOME_MARKERS, and returns the legend entries."""
    attempt_indexes = get_values(run, "placements", "attempt")
    end_times = get_values(run, "attempts", "end")[attempt_indexes]
    is_shown = ((row_by_placement >= 0)
                & (time_axis.start <= end_times) & (end_times <= time_axis.end))
    legend_entries = []
    for label, marker, outcomes in OUTCOME_MARKERS:
        mask = is_shown & get_state_mask(run, "attempts", "outcome", *outcomes)[attempt_indexes]
        if marker_count := int(mask.sum()):
            marker_size = float(np.clip(14000 / marker_count, 4, 24))
            ax.scatter(time_axis.to_x(end_times[mask]), row_by_placement[mask], marker_size,
                       "black", marker=marker, linewidth=marker_size ** 0.5 / 4.5,
                       rasterized=marker_count > 2000, zorder=3)
            legend_entries.append((style.make_marker_handle(marker, "black"), label))
    return legend_entries


def nodes(run: Run, by: str = "team", *, start: TimeLike | None = None, end: TimeLike | None = None,
          most: int = 64, ax: Axes | None = None) -> Axes:
    """Plots the allocation of each node of `run`, with preemptions marked, and returns the axes.

    Jobs are colored according to `by`. Without `start` and `end`, the plot covers the 24 hours with
    the most preemptions. It shows up to `most` evenly spaced nodes. Time is sampled at 1,000
    points, so a job that runs entirely between two samples is not visible.
    """
    check_single_run(run)
    use_default_range = start is None and end is None
    time_axis = TimeAxis(run, start, end, find_busiest_interval(run) if use_default_range else None)
    node_names = get_values(run, "nodes", "name")
    shown_nodes = np.arange(0, len(node_names), math.ceil(len(node_names) / most))
    row_count = len(shown_nodes)
    row_by_node = np.full(len(node_names), -1)
    row_by_node[shown_nodes] = np.arange(row_count)
    row_by_placement = row_by_node[get_values(run, "placements", "node")]

    series = groups.assign_series(run, by)
    series_by_job = series.index_by_group[groups.get_job_group_indexes(run, by)]
    allocated_gpus = sample_allocations(run, time_axis, row_by_placement, series_by_job,
                                        len(series.names))
    ax = style.prepare_axes(ax, float(np.clip(2 + 0.08 * row_count, 3, 7)), None)
    x_min, x_max = time_axis.to_x(time_axis.start), time_axis.to_x(time_axis.end)
    image = render_image(allocated_gpus, get_values(run, "nodes", "gpus")[shown_nodes],
                         series.colors)
    ax.imshow(image, aspect="auto", extent=(x_min, x_max, row_count - 0.5, -0.5),
              interpolation="nearest")
    if row_count <= MAX_SEPARATED_ROWS:
        ax.hlines(np.arange(row_count) + 0.5, x_min, x_max, "white", linewidth=0.9)
    outcome_entries = draw_outcome_markers(ax, run, time_axis, row_by_placement)

    time_axis.configure_axes(ax)
    tick_step = math.ceil(row_count / 16)
    ax.set_yticks(range(0, row_count, tick_step),
                  [style.format_label(name) for name in node_names[shown_nodes[::tick_step]]])
    idle_handle = style.make_patch_handle("white", edgecolor=style.LIGHT_GRAY, linewidth=1)
    style.add_legend(ax, [*series.make_legend_entries(), (idle_handle, "idle or down"),
                          *outcome_entries])
    is_cropped = use_default_range and (time_axis.start, time_axis.end) != run.window
    style.set_title(ax, "Node allocation over time", "The busiest 24 hours" if is_cropped else "",
                    style.describe_subset(row_count, len(node_names), "node", "at even intervals"))
    return ax
