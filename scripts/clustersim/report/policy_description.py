"""Describes a run's policy in English, and tabulates the settings of its classes and teams."""

import math
from collections.abc import Mapping
from typing import Any

from ..components import Table
from ..formatting import MISSING, format_number
from ..queries import has_rows
from ..result import Run
from .kueue_description import describe_kueue_policy
from .settings import format_setting, parse_bool
from .slurm_description import describe_slurm_policy

# For each stage of a staged policy: its topic, and the description of each built-in module.
STAGE_DESCRIPTIONS: dict[str, tuple[str, dict[str, str]]] = {
    "admission": ("Quotas", {
        "none": "Quotas are not enforced: any team may use any free GPUs.",
        "static-quota": "No team may exceed its quota, even when other GPUs are idle.",
        "cohort": "Each team is entitled to its quota. Other teams may borrow unused quota for "
                  "preemptible jobs."}),
    "order": ("Order", {
        "fifo": "Jobs are scheduled in submission order.",
        "priority": "Jobs with higher priority are scheduled first.",
        "sjf": "The shortest jobs are scheduled first.",
        "fair-share": "Teams whose recent usage is below their share are scheduled first. Wait "
                      "time, priority and job size also affect the order.",
        "fair-tree": "At each level of the team hierarchy, the team with the lowest usage relative "
                     "to its share is scheduled first.",
        "time-budget": "The team that has used the smallest fraction of its budget is scheduled "
                       "first, and may preempt jobs of teams that have used more.",
        "time-aware": "Each team's share is adjusted for its past usage, and the team furthest "
                      "below its share is scheduled first."}),
    "backfill": ("Backfill", {
        "none": "A job that does not fit blocks the jobs behind it.",
        "greedy": "Any job that fits may start ahead of a blocked job.",
        "easy": "A job may start out of order if it does not delay the first blocked job.",
        "conservative": "A job may start out of order if it does not delay any blocked job."}),
    "preemption": ("Preemption", {
        "none": "The policy does not preempt jobs.",
        "requeue": "A preempted job gets no notice. It is requeued, and resumes from its last "
                   "checkpoint.",
        "checkpoint": "A preempted job gets {notice} of notice to write a checkpoint, and is "
                      "requeued.",
        "cancel": "A preempted job gets no notice, and is cancelled."}),
    "placement": ("Placement", {
        "pack": "A job is placed on the most heavily allocated nodes on which it fits.",
        "spread": "A job is placed on the least allocated nodes.",
        "topology": "A job is placed in the smallest network domain in which it fits."}),
}
RECORDED_DESCRIPTION = ("No policy is simulated: each job starts at the time recorded in the "
                        "trace, if it fits.")
FLOORS_DESCRIPTION = ("Each team is entitled to its floor on demand. Unused GPUs within a floor "
                      "are lent only to preemptible jobs.")
BUDGET_PERIOD_NAMES = {"1d": "day", "1w": "week", "7d": "week"}
# Default (key, value) pairs that the report omits.
OMITTED_DEFAULTS = [("locality", "any"), ("warn_only", "false"), ("exceed_share", "true")]


def format_other_settings(settings: Mapping[str, Any], *excluded_keys: str) -> str:
    return format_setting({key: value for key, value in settings.items()
                           if key not in excluded_keys and (key, value) not in OMITTED_DEFAULTS})


def describe_stage(stage: str, config: Any) -> tuple[str, str]:
    """Returns the topic and description of `stage`, whose `config` is MODULE or {MODULE: settings}.

    A stage or module that is not in STAGE_DESCRIPTIONS is shown as written in the scenario.
    """
    topic, descriptions = STAGE_DESCRIPTIONS.get(stage, (stage.replace("_", " ").capitalize(), {}))
    if config and isinstance(config, dict):
        module, module_settings = next(iter(config.items()))
    else:
        module, module_settings = format_setting(config), {}
    if module not in descriptions:
        return topic, format_setting(config)
    settings, description = dict(module_settings or {}), descriptions[module]
    if "{notice}" in description:
        description = description.format(notice=format_setting(settings.pop("notice")))
    if parse_bool(settings.pop("warn_only", "")):
        description = f"No job is preempted, because warn_only is set. Without it: {description}"
    if other_settings := format_other_settings(settings):
        description += f" Settings: {other_settings}."
    return topic, description


def describe_checkpoints(checkpoint: Any) -> str:
    if not isinstance(checkpoint, dict):
        return "Jobs write no checkpoints, so a preempted job restarts from the beginning."
    interval = checkpoint["interval"]
    is_zero_interval = interval.strip("0.smhd") == ""
    frequency = ("only when it receives the preemption signal" if is_zero_interval else
                 "at the optimal interval" if interval == "optimal" else
                 f"after every {format_setting(interval)} of work")
    write_cost = (f"Its size is {checkpoint['gb_per_gpu']} GB per GPU" if "gb_per_gpu" in checkpoint
                  else f"Writing takes {format_setting(checkpoint['write'])}")
    return (f"By default, a job writes a checkpoint {frequency}. {write_cost}, and restoring takes "
            f"{format_setting(checkpoint['restore'])}.")


def describe_arbiter(arbiter: str | None) -> str:
    if not arbiter:
        return "No arbiter is specified for conflicts between rules."
    return f"Conflicts between rules are referred to {arbiter}."


def describe_policy(run: Run) -> list[tuple[str, str]]:
    """Returns the rules of the policy of `run`, as (topic, description) pairs."""
    arbiter_rule = ("Arbiter", describe_arbiter(run.scenario.get("arbiter")))
    if run.policy == "recorded":
        return [("Start times", RECORDED_DESCRIPTION), arbiter_rule]
    policy = run.scenario["policy"]
    if "kueue" in policy:
        rules = describe_kueue_policy(policy["kueue"])
    elif "slurm" in policy:
        rules = describe_slurm_policy(policy["slurm"], set(run.teams.name[run.teams.jobs > 0]))
    else:
        rules = [describe_stage(stage, config) for stage, config in policy.items()]
        if run.teams.floor.any() or has_rows(run, "series", "team_floor"):
            rules.insert(1, ("Floors", FLOORS_DESCRIPTION))
    return [*rules, ("Checkpoints", describe_checkpoints(run.scenario["checkpoint"])), arbiter_rule]


def format_budget(budget: Any) -> str:
    if not isinstance(budget, dict):
        return MISSING
    enforcement = "hard" if parse_bool(budget.get("hard", "")) else "soft"
    gpu_hours = budget["gpu_hours"]
    amount = f"{int(gpu_hours):,}" if gpu_hours.isdecimal() else gpu_hours
    period = BUDGET_PERIOD_NAMES.get(budget["per"], format_setting(budget["per"]))
    return f"{amount} per {period}, {enforcement}"


def format_limit(specified_limit: Any, initial_gpus: float) -> str:
    """Returns `specified_limit` if it is a schedule of time windows, or else `initial_gpus`."""
    if isinstance(specified_limit, dict):
        return "; ".join(f"{gpus} {'otherwise' if window == 'else' else window}"
                         for window, gpus in specified_limit.items())
    return format_number(initial_gpus)


def build_text_table(headers: list[str], rows: list[list[str]], caption: str = "") -> Table:
    """Returns a table of `rows`, without the columns that are empty in every row."""
    indexes = [index for index in range(len(headers))
               if any(row[index] not in ("", MISSING) for row in rows)]
    return Table([headers[index] for index in indexes],
                 [[row[index] for index in indexes] for row in rows], caption=caption,
                 text_column_count=len(indexes))


def build_classes_table(run: Run, max_rows: int) -> Table:
    used_classes = run.classes[run.classes.jobs + run.classes.gpu_hours > 0]
    rows = []
    for name in used_classes.nlargest(max_rows, "gpu_hours").name:
        settings = run.scenario["classes"].get(name) or {}
        preemptibility = "yes" if parse_bool(settings.get("preemptible", "true")) else "no"
        if "evicted_by" in settings:
            preemptors = settings["evicted_by"]
            preemptibility = f"by {format_setting(preemptors)}" if preemptors else "no"
        rows.append([name, settings.get("priority", "0"), preemptibility,
                     format_other_settings(settings, "priority", "preemptible", "evicted_by")])
    return build_text_table(["Class", "Priority", "Preemptible", "Other settings"],
                            sorted(rows, key=lambda row: -float(row[1])))


def build_teams_table(run: Run, max_rows: int) -> Table:
    settings_by_team = run.scenario.get("teams") or {}
    teams = run.teams.assign(is_specified=run.teams.name.isin(settings_by_team)).sort_values(
        ["is_specified", "quota", "name"], ascending=[False, False, True])
    rows = []
    for team in teams.head(max_rows).itertuples():
        settings = settings_by_team.get(team.name) or {}
        rows.append([
            team.name, format_limit(settings.get("quota"), team.quota),
            format_limit(settings.get("floor"), team.floor or math.nan),
            format_limit(settings.get("ceiling"), team.ceiling),
            f"{team.weight:,.2f}".removesuffix(".00"), format_budget(settings.get("budget")),
            format_other_settings(settings, "quota", "floor", "ceiling", "share", "budget")])
    caption = "Limits are in GPUs."
    if any("set" in event for event in run.scenario.get("events") or []):
        caption += " These are the initial values, before any event changed them."
    if len(teams) > max_rows:
        caption += f" {max_rows} of {len(teams):,} teams are listed."
    return build_text_table(
        ["Team", "Quota", "Floor", "Ceiling", "Weight", "Budget, GPU-hours", "Other settings"],
        rows, caption)
