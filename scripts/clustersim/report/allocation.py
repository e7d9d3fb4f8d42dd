"""The allocation report, which describes one run."""

import numpy as np
import pandas as pd

from .. import overview, plot
from ..components import Table, render_template
from ..metrics import format_summary_metric, get_metric_title
from ..queries import get_billing_interval, get_calendar, get_measured_waits, has_rows
from ..result import Run
from ..sim_time import WEEK
from .images import Image, render_plot
from .outcome_tables import build_conflict_tables, build_promises_table, build_services_table
from .output_files import compute_results_id
from .policy_description import build_classes_table, build_teams_table, describe_policy
from .showback import BillingOptions, compute_usage_costs, filter_by_period
from .usage_tables import ADDITIVE_METRICS, UsageTableBuilder

# Limits on the size of the HTML. The showback CSV is always complete.
MAX_TEAMS = 300
MAX_PERIODS = 120
MAX_PERIOD_ROWS = 2400  # over all periods

# A period's name, date range and tables.
PeriodSection = tuple[str, str, list[Table]]


def build_total_tables(run: Run, builder: UsageTableBuilder, periods: pd.DataFrame,
                       usage: pd.DataFrame) -> list[Table]:
    """Returns the per-team tables for the billing interval. A row excludes the team's subteams."""
    teams = periods.groupby("team")[[*ADDITIVE_METRICS, "budget_gpu_hours", "tree_gpu_hours"]].sum(
        min_count=1)
    teams.loc[periods.team[periods.owed_gpu_hours.isna()].unique(), "owed_gpu_hours"] = np.nan
    teams["delivered_gpu_hours"] = np.minimum(teams.gpu_hours, teams.owed_gpu_hours)
    wait_times = pd.Series(get_measured_waits(run)).replace(np.inf, np.nan)
    waits_by_team = wait_times.groupby(run.jobs.team)
    teams = teams.assign(team=teams.index, wait_mean=waits_by_team.mean().rename(str),
                         wait_p95=waits_by_team.quantile(0.95).rename(str))
    total_waits = {metric: run.summary[metric] for metric in ("wait_mean", "wait_p95")}
    return builder.build_tables(teams.to_dict("records"), usage, MAX_TEAMS, total_waits)


def format_period_name(run: Run, period: str, start_time: float) -> str:
    calendar = get_calendar(run)
    if not calendar:
        return f"Week {int(start_time // WEEK) + 1}"
    date = calendar.to_datetime(start_time)
    year, week, _ = date.isocalendar()
    return f"{date:%B %Y}" if period == "month" else f"Week {week} of {year}"


def build_period_sections(run: Run, builder: UsageTableBuilder, periods: pd.DataFrame,
                          usage: pd.DataFrame) -> tuple[list[PeriodSection], str]:
    """Returns a section for each listed period, and a note if periods or teams are omitted."""
    period = builder.billing.period
    all_periods = list(periods.groupby("start"))
    listed_periods = all_periods[-MAX_PERIODS:]
    max_teams = min(MAX_PERIOD_ROWS // max(len(listed_periods), 1), MAX_TEAMS)
    sections = [
        (format_period_name(run, period, start_time),
         overview.format_date_range(run, start_time, rows.end.iloc[0]),
         builder.build_tables(rows.to_dict("records"), usage[usage.start == start_time], max_teams))
        for start_time, rows in listed_periods]
    limits = []
    if len(listed_periods) < len(all_periods):
        limits.append(f"the last {len(listed_periods)} of {len(all_periods):,} {period}s")
    if any(len(rows) > max_teams for _, rows in listed_periods):
        limits.append(f"the {max_teams} largest teams of each {period}")
    note = f"This report lists {' and '.join(limits)}; the showback table is complete."
    return sections, note if limits else ""


def get_time_range(run: Run) -> dict[str, float]:
    """Returns the `start` and `end` options that select the billing interval in a plot."""
    start_time, end_time = get_billing_interval(run)
    return {"start": start_time, "end": max(end_time, start_time + 1)}


def render_wait_images(run: Run) -> list[Image]:
    images = [render_plot(plot.waits, run, grouping) for grouping, table in
              (("team", run.teams), ("class", run.classes), ("size", run.sizes))
              if grouping == "team" or (table.jobs > 0).sum() > 1]
    # A recorded trace does not contain pending reasons.
    if run.team_waits.seconds.any() and run.policy != "recorded":
        images.append(render_plot(plot.wait_reasons, run))
    if run.summary["preemptions"]:
        images.append(render_plot(plot.evictions, run, **get_time_range(run)))
    if has_rows(run, "placements"):
        images.append(render_plot(plot.nodes, run))
    return images


def render_allocation_report(run: Run, billing: BillingOptions, title: str | None) -> str:
    periods = filter_by_period(run.periods, billing.period)
    usage = compute_usage_costs(run, billing)
    builder = UsageTableBuilder(run, billing, usage)
    period_sections, truncation_note = build_period_sections(run, builder, periods, usage)
    metric_cards = [(get_metric_title(metric), format_summary_metric(run, metric), description)
                    for metric, description in overview.select_main_metrics(run).items()
                    if metric not in ("wait_mean", "unserved_gpu_hours")]
    is_recorded = run.policy == "recorded"
    return render_template(
        "allocation.html",
        results=[run],
        results_id=compute_results_id([run]),
        report_type="Allocation report, " + ("as recorded" if is_recorded else "simulated"),
        title=title or (run.name if is_recorded else f"{run.name} under {run.policy}"),
        description=overview.describe_result(run),
        window_note=" ".join(overview.describe_window(run)),
        warnings=overview.collect_warnings(run),
        assumptions=overview.collect_assumptions(run),
        metric_cards=metric_cards,
        rules=describe_policy(run),
        rule_tables=[build_classes_table(run, MAX_TEAMS), build_teams_table(run, MAX_TEAMS)],
        usage_images=[render_plot(plot.allocation, run, **get_time_range(run)),
                      render_plot(plot.bins, run),
                      render_plot(plot.quotas, run, **get_time_range(run))],
        has_subteams=bool(run.teams.parent.notna().any()),
        has_budgets=bool(builder.budget_headers),
        price_note=billing.describe_prices(),
        total_tables=build_total_tables(run, builder, periods, usage),
        team_images=[render_plot(plot.fairness, run)],
        period=billing.period,
        period_sections=period_sections,
        truncation_note=truncation_note,
        wait_images=render_wait_images(run),
        services_table=build_services_table(run),
        promises_table=build_promises_table(run),
        conflict_tables=build_conflict_tables(run))
