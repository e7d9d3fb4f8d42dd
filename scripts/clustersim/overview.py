"""A result's description, warnings, assumptions and main metrics, for reports and notebooks."""

import copy
from collections.abc import Mapping

from .components import Cell, Row, Table, make_failure_cell, render_template
from .formatting import (MISSING, format_count, format_duration, format_number, format_percent,
                         format_sweep_value)
from .metrics import HIGHER_IS_BETTER, format_metric, format_summary_metric, get_metric_title
from .queries import get_billing_interval, get_calendar, get_state_mask, has_rows
from .result import Result, Run, Sweep
from .sim_time import DAY

MAX_NOTEBOOK_POINTS = 12
MAX_DISTINCT_ERRORS = 5

MAIN_METRIC_DESCRIPTIONS = {
    "offered_load": "submitted work / capacity",
    "utilization": "allocated / available GPU time",
    "goodput": "useful work / available GPU time",
    "backlog_gpu_hours": "submitted work that is unfinished at the end of the window",
    "wait_p50": "total time pending, of jobs that started",
    "wait_mean": "",
    "wait_p95": "5% of jobs were pending for longer",
    "wait_weighted": "mean wait, weighted by each job's GPU-hours",
    "never_started": "excluded from the wait metrics",
    "fairness": "delivered / entitled GPU time, over all teams",
    "fairness_worst": "the lowest fairness of any team",
    "preemptions": "times that the policy preempted a job",
    "lost_gpu_hours": "work that was done and then discarded",
    "unserved_gpu_hours": "service demand that was not met",
}
# The summary metrics that cover the whole run, and that /periods has for the billing interval.
PERIOD_COUNTS = ("jobs", "never_started", "preemptions", "lost_gpu_hours")
SWEEP_METRICS = ("goodput", "wait_mean", "wait_p95", "never_started", "fairness_worst",
                 "preemptions")

# By the file's `stop` attribute.
STOP_WARNINGS = {
    "until": "The run was stopped at its time limit, regardless of unfinished jobs.",
    "livelock": "The run was stopped by a livelock: jobs were repeatedly interrupted, and none "
                "made progress.",
    "deadlock": "The run ended in a deadlock: each blocked job held part of its resources.",
}
# By the value of /jobs/obstacle, for a result that has no /obstacles table.
UNSCHEDULABLE_CAUSES = {
    "nodes": "the request does not fit the nodes that the team may use",
    "ceiling": "the request exceeds a ceiling",
    "quota": "the request exceeds the maximum that the policy allows the team",
}


def select_main_metrics(*runs: Run) -> dict[str, str]:
    """Returns the main metrics that apply to `runs`, each with its description."""
    has_services = any(has_rows(run, "services") for run in runs)
    return {metric: description for metric, description in MAIN_METRIC_DESCRIPTIONS.items()
            if has_services or metric != "unserved_gpu_hours"}


def format_date_range(run: Run, start_time: float, end_time: float) -> str:
    """Returns the first and last day from `start_time` to `end_time`, in seconds."""
    last_time = max(start_time, end_time - 0.001)
    if calendar := get_calendar(run):
        day_labels = [f"{date.day} {date:%b %Y}"
                      for date in map(calendar.to_datetime, (start_time, last_time))]
    else:
        day_labels = [f"day {int(time // DAY) + 1}" for time in (start_time, last_time)]
    return " to ".join(dict.fromkeys(day_labels))


def restrict_counts_to_billing_interval(run: Run) -> Run:
    """Returns a shallow copy of `run` whose summary has the PERIOD_COUNTS of /periods."""
    weeks = run.periods[run.periods.kind == "week"]
    restricted_run = copy.copy(run)
    restricted_run.summary = {**run.summary, **{name: weeks[name].sum() for name in PERIOD_COUNTS}}
    return restricted_run


def describe_run(run: Run, end_time: float) -> str:
    """Returns one line on the jobs and cluster of `run`, from its billing start to `end_time`."""
    start_time, _ = get_billing_interval(run)
    active_teams = run.periods.team[run.periods.jobs + run.periods.gpu_hours > 0]
    date_range = f": {format_date_range(run, start_time, end_time)}" if get_calendar(run) else ""
    return (f"{format_count(run.summary['jobs'], 'job')} from "
            f"{format_count(active_teams.nunique(), 'team')} on "
            f"{format_count(run.attributes['cluster_gpus'], 'GPU')} "
            f"({format_count(run.attributes['cluster_nodes'], 'node')}), over "
            f"{format_duration(end_time - start_time)}{date_range}")


def describe_result(result: Result) -> str:
    """Returns one line on the size of `result`: its runs, or its jobs, cluster and duration."""
    if isinstance(result, Run):
        return describe_run(result, get_billing_interval(result)[1])
    assert isinstance(result, Sweep)
    varied_keys = f", varying {', '.join(result.varied)}" if result.varied else ""
    return (f"{format_count(len(result.runs), 'run')}, with "
            f"{format_count(result.attributes['seeds'], 'seed')} at each point{varied_keys}")


def describe_window(run: Run) -> list[str]:
    """Returns a note on the measurement window if it ends before the billing interval."""
    start_time, end_time = run.window
    if end_time >= get_billing_interval(run)[1]:
        return []
    date_range = f" ({format_date_range(run, start_time, end_time)})" if get_calendar(run) else ""
    return ["Load, utilization, goodput, backlog and fairness cover the measurement window: the "
            f"{format_duration(end_time - start_time)} up to the last submit{date_range}."]


def collect_warnings(result: Result) -> list[str]:
    if isinstance(result, Sweep):
        error_counts = result.runs[result.runs.status != "ok"].error.value_counts()
        return [f"{format_count(count, 'run')} failed (excluded from the means): {error}"
                for error, count in error_counts.head(MAX_DISTINCT_ERRORS).items()]
    periods_warning = result.table_attributes["periods"].get("warning")
    warnings = [periods_warning] if periods_warning else []
    if result.attributes["stop"] in STOP_WARNINGS:
        warnings.append(STOP_WARNINGS[result.attributes["stop"]])
    for obstacle, cause in UNSCHEDULABLE_CAUSES.items():
        if job_count := int(get_state_mask(result, "jobs", "obstacle", obstacle).sum()):
            detail = f": {cause}."
            if "obstacles" in result.tables:
                row_mask = get_state_mask(result, "obstacles", "obstacle", obstacle)
                detail = ". " + " ".join(result.obstacles.text[row_mask])
            warnings.append(f"{format_count(job_count, 'job')} can never be scheduled{detail}")
    if result.summary["would_evict"]:
        warnings.append("The policy is in warn-only mode. In the whole run, it would have made "
                        f"{format_count(result.summary['would_evict'], 'preemption')}, at a cost "
                        f"of {format_number(result.summary['would_cost_gpu_hours'])} GPU-hours.")
    billed_fairness = format_percent(result.summary["fairness"])
    true_fairness = format_percent(result.summary["true_fairness"])
    if true_fairness not in (billed_fairness, MISSING):
        warnings.append("Some jobs are billed to a team other than their owner. Fairness is "
                        f"{billed_fairness} by billed team, and {true_fairness} by owner.")
    return warnings


def collect_assumptions(result: Result) -> list[str]:
    if not isinstance(result, Sweep):
        return list(result.assumptions.text)
    # An assumption can differ at every point, so only the first text of each topic is listed.
    return [texts.iloc[0] + (" Other runs make similar assumptions." if len(texts) > 1 else "")
            for _, texts in result.assumptions.groupby("topic", sort=False).text]


def build_metrics_table(runs: Mapping[str, Run]) -> Table:
    """Returns a table with a column for each of `runs`, and each row's best value highlighted."""
    rows: list[Row] = []
    for metric in select_main_metrics(*runs.values()):
        texts = [format_summary_metric(run, metric) for run in runs.values()]
        candidates = [(run.summary[metric], text) for run, text in zip(runs.values(), texts)
                      if text != MISSING]
        best_text = None
        if metric != "offered_load" and len({text for _, text in candidates}) > 1:
            _, best_text = max(candidates) if metric in HIGHER_IS_BETTER else min(candidates)
        rows.append([get_metric_title(metric),
                     *(Cell(text, "best" if text == best_text else "") for text in texts)])
    return Table(["", *runs], rows)


def format_estimate(sweep: Sweep, point: Mapping[str, float], metric: str) -> str:
    """Returns the mean of `metric` at `point`, with the half-width of its confidence interval."""
    units, margin = sweep.column("points", metric).units, point[f"{metric}_high"] - point[metric]
    mean_text = format_metric(metric, point[metric], units)
    if margin > 0:
        return f"{mean_text} ±\N{NO-BREAK SPACE}{format_metric(metric, margin, units)}"
    return mean_text


def build_points_table(sweep: Sweep, max_rows: int) -> Table:
    points = sweep.points
    has_promises = has_rows(sweep, "run_promises")
    # The zero-width spaces let the browser wrap a dotted key.
    headers = [key.replace(".", ".\N{ZERO WIDTH SPACE}") for key in sweep.varied]
    headers += map(get_metric_title, SWEEP_METRICS)
    if has_promises:
        headers.append("Runs that broke a promise")
    rows: list[Row] = []
    for point in points.head(max_rows).to_dict("records"):
        row: list[str | Cell] = [format_sweep_value(point[key], sweep.column("points", key).units)
                                 for key in sweep.varied]
        row += (format_estimate(sweep, point, metric) for metric in SWEEP_METRICS)
        if has_promises:
            broken_count = point["runs_broken"]
            row.append(make_failure_cell(f"{broken_count} of {point['runs']}", broken_count))
        rows.append(row)
    caption = f"The first {max_rows} of {len(points):,} points." if len(points) > max_rows else ""
    return Table(headers, rows, caption=caption, text_column_count=len(sweep.varied))


def render_notebook_html(result: Result) -> str:
    table, notes = None, []
    if isinstance(result, Run):
        result = restrict_counts_to_billing_interval(result)
        notes = describe_window(result)
        table = build_metrics_table({result.policy: result})
    elif isinstance(result, Sweep):
        table = build_points_table(result, MAX_NOTEBOOK_POINTS)
    return render_template("notebook.html", result=result, description=describe_result(result),
                           table=table, notes=notes, warnings=collect_warnings(result),
                           assumptions=collect_assumptions(result))
