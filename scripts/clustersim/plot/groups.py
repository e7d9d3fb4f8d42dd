"""Groups jobs by team, class, user or size, and assigns the groups to a plot's series."""

from dataclasses import dataclass

import numpy as np

from ..errors import check_choice
from ..formatting import format_count
from ..queries import get_values
from ..result import Run
from ..result_file import Array
from . import style

TABLE_BY_GROUPING = {"team": "teams", "class": "classes", "user": "users", "size": "sizes"}


def get_group_table_name(grouping: str) -> str:
    check_choice("grouping", grouping, TABLE_BY_GROUPING)
    return TABLE_BY_GROUPING[grouping]


def get_job_group_indexes(run: Run, grouping: str) -> Array:
    """Returns each job's row index in the table of `grouping`."""
    if grouping != "size":
        return get_values(run, "jobs", grouping)
    min_gpus = [int(name.partition("-")[0]) for name in get_values(run, "sizes", "name")]
    return np.searchsorted(min_gpus, get_values(run, "jobs", "gpus"), side="right") - 1


def find_largest_indexes(values: Array, max_count: int) -> Array:
    """Returns the indexes of the `max_count` largest `values`, in descending order, NaN last."""
    return np.argsort(-values, kind="stable")[:max_count]


@dataclass(frozen=True)
class GroupSeries:
    """A plot's series: one for each of the largest groups, and a last one for all the others."""

    names: list[str]
    colors: list[str]
    index_by_group: Array  # the series index for each row of the group table

    def make_legend_entries(self) -> list[style.LegendEntry]:
        return [(style.make_patch_handle(color), style.format_label(name))
                for name, color in zip(self.names, self.colors)]


def assign_series(run: Run, grouping: str, weights: Array | None = None,
                  max_groups: int = len(style.PALETTE)) -> GroupSeries:
    """Returns a series for each of the `max_groups` groups with the largest `weights`.

    The default weight is the submitted work. It does not depend on the policy, so a team has the
    same color in the plots of different policies.
    """
    group_names = get_values(run, get_group_table_name(grouping), "name")
    if weights is None:
        gpu_seconds = get_values(run, "jobs", "gpus") * get_values(run, "jobs", "duration")
        weights = np.bincount(get_job_group_indexes(run, grouping), gpu_seconds, len(group_names))
    active_count = np.count_nonzero(weights)
    top_indexes = find_largest_indexes(weights, min(max_groups, active_count))
    names = list(group_names[top_indexes])
    colors = [style.get_color(index) for index in range(len(top_indexes))]
    if active_count > max_groups:
        names.append(format_count(active_count - max_groups, f"other {grouping}"))
        colors.append(style.LIGHT_GRAY)
    index_by_group = np.full(len(weights), max(len(names) - 1, 0))
    index_by_group[top_indexes] = np.arange(len(top_indexes))
    return GroupSeries(names, colors, index_by_group)
