"""The per-team tables of one period: usage and cost, and fairness, waits and preemptions."""

import math
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import pandas as pd

from ..components import Cell, Row, Table, make_failure_cell
from ..formatting import MISSING, format_count, format_duration, format_number, format_percent
from ..result import Run
from .showback import BillingOptions

MAX_CLASS_COLUMNS = 5
MAX_JOINED_COLUMNS = 13
OVER_BUDGET_THRESHOLD = 1.0005  # a smaller fraction is displayed as 100.0%
ADDITIVE_METRICS = ("gpu_hours", "owed_gpu_hours", "delivered_gpu_hours", "jobs", "never_started",
                    "preemptions", "lost_gpu_hours")

# A row of /periods, or its aggregate over several periods or teams.
TeamMetrics = dict[str, Any]


class UsageRecord(NamedTuple):
    """A row of /usage, with its cost."""

    team: str
    pool: str
    job_class: str
    gpu_hours: float
    cost: float


def divide_or_nan(numerator: float, denominator: float) -> float:
    return numerator / denominator if denominator > 0 else math.nan


def sum_team_metrics(label: str, teams: list[TeamMetrics]) -> TeamMetrics:
    """Returns the sum of `teams`, named `label`. Waits and budgets are not additive, so are NaN."""
    sums = {metric: sum(team[metric] for team in teams) for metric in ADDITIVE_METRICS}
    return defaultdict(lambda: math.nan, team=label, **sums)


def join_tables(left: Table, right: Table) -> Table:
    """Returns `left` and `right` side by side. Their first columns must be identical."""
    rows = [[*left_row, *right_row[1:]] for left_row, right_row in zip(left.rows, right.rows)]
    return Table([*left.headers, *right.headers[1:]], rows, [*left.total_row, *right.total_row[1:]],
                 column_groups=[*left.column_groups, *right.column_groups[1:]])


def build_scheduling_row(metrics: TeamMetrics) -> Row:
    fairness = divide_or_nan(metrics["delivered_gpu_hours"], metrics["owed_gpu_hours"])
    return [metrics["team"], format_number(metrics["owed_gpu_hours"]), format_percent(fairness),
            format_number(metrics["jobs"]),
            make_failure_cell(format_number(metrics["never_started"]), metrics["never_started"]),
            format_duration(metrics["wait_mean"]), format_duration(metrics["wait_p95"]),
            format_number(metrics["preemptions"]), format_number(metrics["lost_gpu_hours"])]


def build_scheduling_table(teams: list[TeamMetrics], total_metrics: TeamMetrics) -> Table:
    return Table(["Team", "GPU-hours", "Delivered", "Submitted", "Never started", "Mean",
                  "95th percentile", "Preemptions", "Lost GPU-hours"],
                 [build_scheduling_row(metrics) for metrics in teams],
                 build_scheduling_row(total_metrics),
                 column_groups=[("", 1), ("Entitlement", 2), ("Jobs", 2), ("Wait", 2), ("", 2)])


class UsageTableBuilder:
    """Builds the tables for the periods of `run`, all with the same columns.

    `usage` is the output of `compute_usage_costs` for the whole billing interval.
    """

    def __init__(self, run: Run, billing: BillingOptions, usage: pd.DataFrame) -> None:
        self.billing = billing
        # The classes with their own column, by descending usage. Any others share the last column.
        self.classes = list(
            usage.groupby("class").gpu_hours.sum().sort_values(ascending=False).index)
        self.class_headers = self.classes if len(self.classes) > 1 else []
        if len(self.classes) > MAX_CLASS_COLUMNS:
            self.classes = self.classes[:MAX_CLASS_COLUMNS - 1]
            self.class_headers = [*self.classes, "others"]
        self.has_pool_column = len(run.pools) > 1
        budgeted_teams = run.periods[run.periods.budget_gpu_hours.notna()].team
        self.budget_headers = [] if budgeted_teams.empty else ["GPU-hours", "Used"]
        if budgeted_teams.isin(run.teams.parent.dropna()).any():
            self.budget_headers.append("Allocated, with subteams")

    def format_gpu_hours_cells(self, records: list[UsageRecord]) -> list[str]:
        if not self.class_headers:
            return [format_number(sum(record.gpu_hours for record in records))]
        class_gpu_hours = [0.0] * len(self.class_headers)
        for record in records:
            index = self.classes.index(record.job_class) if record.job_class in self.classes else -1
            class_gpu_hours[index] += record.gpu_hours
        return [*(format_number(value) if value else MISSING for value in class_gpu_hours),
                format_number(sum(class_gpu_hours))]

    def format_budget_cells(self, metrics: TeamMetrics) -> Row:
        budget = metrics["budget_gpu_hours"]
        used_fraction = divide_or_nan(metrics["tree_gpu_hours"], budget)
        css_class = "failure" if used_fraction > OVER_BUDGET_THRESHOLD else ""
        cells: Row = [format_number(budget), Cell(format_percent(used_fraction), css_class),
                      format_number(used_fraction * budget)]
        return cells[:len(self.budget_headers)]

    def format_cost_cells(self, records: list[UsageRecord]) -> list[str]:
        if not self.billing.price_by_pool:
            return []
        return [f"{sum(record.cost for record in records):,.2f}"]

    def build_usage_rows(self, metrics: TeamMetrics, records: list[UsageRecord]) -> list[Row]:
        """Returns a team's row, followed by a row for each pool if `records` cover several."""
        pools = sorted({record.pool for record in records})
        pool_label = "all" if len(pools) > 1 else pools[0] if pools else ""
        label_cells = [metrics["team"], pool_label] if self.has_pool_column else [metrics["team"]]
        rows: list[Row] = [[*label_cells, *self.format_gpu_hours_cells(records),
                            *self.format_budget_cells(metrics), *self.format_cost_cells(records)]]
        if len(pools) > 1:
            for pool in pools:
                pool_records = [record for record in records if record.pool == pool]
                texts = ["", pool, *self.format_gpu_hours_cells(pool_records),
                         *[""] * len(self.budget_headers), *self.format_cost_cells(pool_records)]
                rows.append([Cell(text, "subrow") for text in texts])
        return rows

    def build_usage_table(self, rows: list[Row], total_row: Row) -> Table:
        label_headers = ["Team", "Pool"] if self.has_pool_column else ["Team"]
        usage_title, usage_headers = (("GPU-hours, by class", [*self.class_headers, "Total"])
                                      if self.class_headers else ("Allocated", ["GPU-hours"]))
        cost_headers = [self.billing.format_cost_header()] if self.billing.price_by_pool else []
        groups = [("", label_headers), (usage_title, usage_headers),
                  ("Budget", self.budget_headers), ("", cost_headers)]
        return Table([header for _, headers in groups for header in headers], rows, total_row,
                     text_column_count=len(label_headers),
                     column_groups=[(title, len(headers)) for title, headers in groups])

    def build_tables(self, teams: Iterable[TeamMetrics], usage: pd.DataFrame, max_teams: int,
                     total_waits: TeamMetrics | None = None) -> list[Table]:
        """Returns the usage and scheduling tables for `teams`, joined into one if they fit.

        `usage` has the period's rows of `compute_usage_costs`. Teams beyond the `max_teams` largest
        share one row. `total_waits` supplies the wait metrics of the total row.
        """
        sorted_teams = sorted(teams, key=lambda metrics: -float(metrics["gpu_hours"]))
        total_metrics = sum_team_metrics("All teams", sorted_teams)
        total_metrics.update(total_waits or {})
        listed_teams, other_teams = sorted_teams[:max_teams], sorted_teams[max_teams:]

        records = list(map(UsageRecord, usage.team, usage.pool, usage["class"], usage.gpu_hours,
                           usage.cost))
        records_by_team: dict[str, list[UsageRecord]] = {
            metrics["team"]: [] for metrics in listed_teams}
        other_records: list[UsageRecord] = []
        for record in records:
            records_by_team.get(record.team, other_records).append(record)

        usage_rows = [row for metrics in listed_teams
                      for row in self.build_usage_rows(metrics, records_by_team[metrics["team"]])]
        if other_teams:
            other_metrics = sum_team_metrics(format_count(len(other_teams), "other team"),
                                             other_teams)
            listed_teams.append(other_metrics)
            usage_rows += self.build_usage_rows(other_metrics, other_records)
        usage_table = self.build_usage_table(usage_rows,
                                             self.build_usage_rows(total_metrics, records)[0])
        scheduling_table = build_scheduling_table(listed_teams, total_metrics)
        joined_column_count = len(usage_table.headers) + len(scheduling_table.headers) - 1
        if joined_column_count > MAX_JOINED_COLUMNS or self.has_pool_column:
            return [usage_table, scheduling_table]
        return [join_tables(usage_table, scheduling_table)]
