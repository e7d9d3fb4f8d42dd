"""Removes from a loaded result what a shared report must omit: directories, and inactive users.

An inactive user is named in the scenario, but has no job in the run.
"""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from ..queries import get_values, list_text_columns, sum_over_subtrees
from ..result import Result, Run
from ..result_file import Array

# The directories of an absolute path within a text.
DIRECTORY_PATTERN = re.compile(r"""(?<![\w./~-])~?(?:/[^\s/'",;]+)+/(?=[^\s/])""")
QUOTED_NAME_PATTERN = re.compile(r"(?<!\w)(user )?'([^']*)'")


def remove_directories(text: str) -> str:
    """Returns `text` with each absolute path reduced to its last component."""
    return DIRECTORY_PATTERN.sub("", text)


def shorten_paths(texts: Array) -> None:
    """Applies `remove_directories` to `texts` in place, unless two paths would become equal.

    If two paths have the same file name, only the common parent directory of all paths is removed.
    """
    short_texts = {text: remove_directories(text) for text in set(texts)}
    paths = [text for text in short_texts if text.startswith("/")]
    if len({short_texts[path] for path in paths}) < len(paths):
        common_directory = os.path.commonpath([os.path.dirname(path) for path in paths])
        short_texts.update({path: os.path.relpath(path, common_directory) for path in paths})
    texts[:] = [short_texts[text] for text in texts]


def list_mappings(parent: Any, key: str) -> list[dict[str, Any]]:
    """Returns the values of the mapping `parent[key]` that are mappings themselves."""
    children = parent.get(key) if isinstance(parent, dict) else None
    if not isinstance(children, dict):
        return []
    return [child for child in children.values() if isinstance(child, dict)]


def list_slurm_sites(result: Result) -> list[dict[str, Any]]:
    sections = (result.scenario.get(key) for key in ("policy", "site"))
    return [section["slurm"] for section in sections
            if isinstance(section, dict) and isinstance(section.get("slurm"), dict)]


def list_scenario_users(result: Result) -> Iterator[str]:
    """Yields the users that have settings in a team, or an association in a Slurm account."""
    for team in list_mappings(result.scenario, "teams"):
        yield from team.get("users") or ()
    for site in list_slurm_sites(result):
        for account in list_mappings(site, "accounts"):
            # The key of an association with a partition is USER/PARTITION.
            yield from (key.partition("/")[0] for key in account.get("Users") or ())


def replace_texts(texts: Array, replace_text: Callable[[str], str]) -> None:
    texts[:] = [replace_text(text) for text in texts]


def remove_keys(mapping: Any, keys: Iterable[str]) -> None:
    if isinstance(mapping, dict):
        for key in mapping.keys() & keys:
            del mapping[key]


def redact_settings(run: Run, inactive_users: set[str]) -> None:
    """Removes the settings of `inactive_users`, and the partitions and QOS named after them."""
    for team in list_mappings(run.scenario, "teams"):
        remove_keys(team.get("users"), inactive_users)
        if not team.get("users"):
            team.pop("users", None)
    for site in list_slurm_sites(run):
        remove_keys(site.get("qos"), inactive_users)
        remove_keys(site.get("conf", {}).get("PartitionName"), inactive_users)


def redact_personal_teams(run: Run, inactive_users: set[str]) -> None:
    """Renames the teams that have no job and whose name contains one of `inactive_users`."""
    team_names = get_values(run, "teams", "name")
    job_counts = sum_over_subtrees(
        run, np.bincount(get_values(run, "jobs", "team"), minlength=len(team_names)))
    personal_teams = [name for name in team_names[job_counts == 0]
                      if not inactive_users.isdisjoint([name, *re.split(r"[\W_]", name)])]
    aliases = {name: f"(inactive team {ordinal})" for ordinal, name in enumerate(personal_teams, 1)}
    for texts in (team_names, get_values(run, "promises", "subject")):
        replace_texts(texts, lambda name: aliases.get(name, name))
    for team in list_mappings(run.scenario, "teams"):
        if team.get("parent") in aliases:
            team["parent"] = aliases[team["parent"]]
    run.scenario["teams"] = {aliases.get(name, name): settings
                             for name, settings in (run.scenario.get("teams") or {}).items()}


def redact_result(result: Result) -> None:
    """Modifies `result` in place. Call this before accessing any table as a DataFrame."""
    active_users: set[str] = set()
    if isinstance(result, Run):
        user_indexes = np.unique(get_values(result, "jobs", "user"))
        active_users.update(get_values(result, "users", "name")[user_indexes])
    inactive_users = set(list_scenario_users(result)) - active_users

    def redact_name(match: re.Match[str]) -> str:
        prefix, name = match[1] or "", match[2].partition("/")[0]
        is_inactive = name not in active_users if prefix else name in inactive_users
        return f"{prefix}'\N{HORIZONTAL ELLIPSIS}'" if is_inactive else match[0]

    replace_texts(get_values(result, "assumptions", "text"),
                  lambda text: QUOTED_NAME_PATTERN.sub(redact_name, remove_directories(text)))
    if isinstance(result, Run):
        redact_settings(result, inactive_users)
        redact_personal_teams(result, inactive_users)
    else:
        # The values of a sweep's keys, and the errors of its runs, can contain paths.
        for texts in list_text_columns(result):
            shorten_paths(texts)
