"""Validates and normalizes the arguments of the plot functions."""

from collections.abc import Iterable, Mapping
from typing import Any

from ..errors import InputError
from ..result import Run
from .style import MAX_LABEL_LENGTH

Runs = Run | Iterable[Run] | Mapping[str, Run]


def check_single_run(run: object) -> None:
    if not isinstance(run, Run):
        raise InputError("this plot requires one Run, as returned by `load` or `run`")


def to_list(names: Iterable[Any]) -> list[Any]:
    """Returns `names` as a list. A str is one name, not a sequence of characters."""
    return [names] if isinstance(names, str) else list(names)


def index_runs_by_name(runs: Runs) -> dict[str, Run]:
    """Returns `runs` as a dict with a unique display name for each run.

    The keys of a mapping are the names. Otherwise the names are the first of the policies, scenario
    names and file names to be unique, preferring names that fit in a label without truncation.
    """
    run_list = list(runs.values() if isinstance(runs, Mapping) else
                    [runs] if isinstance(runs, Run) else runs)
    if not run_list or not all(isinstance(run, Run) for run in run_list):
        raise InputError("this plot requires one or more Run results")
    if isinstance(runs, Mapping):
        return {str(name): run for name, run in runs.items()}
    name_lists = ([run.policy for run in run_list], [run.name for run in run_list],
                  [run.path.stem for run in run_list])
    candidates = [names for names in name_lists if len(set(names)) == len(run_list)]
    if not candidates:
        return {f"{run.policy} #{ordinal}": run for ordinal, run in enumerate(run_list, 1)}
    best_names = min(candidates, key=lambda names: max(map(len, names)) > MAX_LABEL_LENGTH)
    return dict(zip(best_names, run_list))
