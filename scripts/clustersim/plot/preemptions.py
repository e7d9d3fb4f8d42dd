"""Plots the matrix of preemption counts between groups of jobs."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm

from ..formatting import format_count, format_number
from ..queries import PREEMPTION_OUTCOMES, get_event_mask, get_state_mask, get_values
from ..result import Run
from ..sim_time import TimeLike
from . import groups, style
from .arguments import check_single_run
from .charts import draw_heatmap
from .scales import TimeAxis


def evictions(run: Run, by: str = "team", *, most: int = 12, start: TimeLike | None = None,
              end: TimeLike | None = None, ax: Axes | None = None) -> Axes:
    """Plots the preemptions of `run` as a matrix of preemptor by victim, and returns the axes.

    Jobs are grouped according to `by`. The `most` groups involved in the most preemptions have
    their own row and column, and the other groups share one. `start` and `end` default to the whole
    run.
    """
    check_single_run(run)
    group_table = groups.get_group_table_name(by)
    end_times = get_values(run, "attempts", "end")
    time_axis = TimeAxis(run, start, end, (0, end_times.max(initial=0)))
    is_preempted = (get_event_mask(run, end_times, time_axis.start, time_axis.end)
                    & get_state_mask(run, "attempts", "outcome", *PREEMPTION_OUTCOMES)
                    & (get_values(run, "attempts", "by") >= 0))
    title = f"Preemptions by {by}"
    if not is_preempted.any():
        return style.draw_placeholder(style.prepare_axes(ax, 1.6, None), title,
                                      "No job preempted another")

    group_by_job = groups.get_job_group_indexes(run, by)
    preemptor_groups = group_by_job[get_values(run, "attempts", "by")[is_preempted]]
    victim_groups = group_by_job[get_values(run, "attempts", "job")[is_preempted]]
    weights = np.bincount(np.concatenate([preemptor_groups, victim_groups]),
                          minlength=len(get_values(run, group_table, "name")))
    series = groups.assign_series(run, by, weights, most)
    series_count = len(series.names)
    cell_indexes = (series.index_by_group[preemptor_groups] * series_count
                    + series.index_by_group[victim_groups])
    counts = np.bincount(cell_indexes, minlength=series_count ** 2).reshape(series_count, -1)

    ax = style.prepare_axes(ax, 1.6 + 0.36 * series_count, None)
    # The color scale excludes the shared row and column, whose sums would dominate it.
    max_count = max(counts[:most, :most].max(), 1)
    draw_heatmap(ax, np.where(counts > 0, counts, np.nan), series.names, series.names,
                 format_number, PowerNorm(0.5, 0, max_count, clip=True))
    ax.set(xlabel="Victim", ylabel="Preemptor")
    scope = " in the whole run" if start is None and end is None else ""
    style.set_title(ax, title, format_count(int(is_preempted.sum()), "preemption") + scope)
    return ax
