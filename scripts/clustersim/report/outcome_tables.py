"""The tables of a run's promise verdicts, rule conflicts and service shortfalls."""

import datetime
from collections.abc import Mapping

from ..components import Cell, Row, Table
from ..formatting import MISSING, format_duration, format_number, format_percent
from ..queries import get_billing_interval, get_calendar, get_event_mask, get_values, has_rows
from ..result import Run
from ..sim_time import DAY

MAX_CONFLICT_GROUPS = 50
MAX_LISTED_CONFLICTS = 20
VERDICT_CSS_CLASSES = {"held": "success", "broken": "failure"}
# By the value of /conflicts/kind.
CONFLICT_CAUSES = {
    "ceiling": "A ceiling took precedence over a floor",
    "budget": "A hard budget took precedence over a floor",
    "window": "A start window took precedence over a floor",
    "unpreemptible": "The blocking job was not preemptible",
    "protected": "The blocking job was within its protected run time",
    "cascade": "A preemption limit prevented the required preemptions",
    "floors": "The blocking job was within another floor",
    "reservation": "A job within its floor bypassed a reservation",
    "starvation": "A job yielded to a job of its team under a starvation guard",
}


def make_verdict_cell(verdict: str) -> Cell:
    return Cell(verdict.replace("_", "\N{NO-BREAK SPACE}"), VERDICT_CSS_CLASSES.get(verdict, ""))


def build_promises_table(run: Run) -> Table | None:
    if not has_rows(run, "promises"):
        return None
    rows = [[promise.kind, promise.subject, make_verdict_cell(promise.verdict), promise.sentence]
            for promise in run.promises.itertuples()]
    return Table(["Promise", "Subject", "Verdict", "Details"], rows, text_column_count=4,
                 caption="Verdicts apply to this run only. A promise is not exercised if the run "
                         "contained no situation that tests it.")


def build_promise_comparison_table(runs: Mapping[str, Run]) -> Table | None:
    """Returns a table with a row for each promise, and its verdict in each of `runs`."""
    # Promises are matched across runs by kind, subject and occurrence of that pair.
    verdicts_by_promise: dict[tuple[str, str, int], dict[str, str]] = {}
    for name, run in runs.items():
        if has_rows(run, "promises"):
            occurrences = run.promises.groupby(["kind", "subject"], observed=True).cumcount()
            for promise, occurrence in zip(run.promises.itertuples(), occurrences):
                key = (promise.kind, promise.subject, occurrence)
                verdicts_by_promise.setdefault(key, {})[name] = promise.verdict
    rows: list[Row] = [
        [kind, subject, *(make_verdict_cell(verdicts.get(name, MISSING)) for name in runs)]
        for (kind, subject, _), verdicts in verdicts_by_promise.items()]
    return Table(["Promise", "Subject", *runs], rows, text_column_count=2) if rows else None


def format_timestamp(run: Run, seconds: float) -> str:
    if calendar := get_calendar(run):
        return f"{calendar.to_datetime(seconds):%Y-%m-%d %H:%M}"
    days, remainder = divmod(int(seconds), DAY)
    time_of_day = str(datetime.timedelta(seconds=remainder))
    return f"{days}d {time_of_day}" if days > 0 else time_of_day


def build_conflict_tables(run: Run) -> list[Table]:
    """Returns a table of conflict counts by cause and team, and a table of the first conflicts."""
    conflicts = run.conflicts[
        get_event_mask(run, get_values(run, "conflicts", "time"), *get_billing_interval(run))]
    if conflicts.empty:
        return []
    counts = conflicts.groupby(["kind", "job_team"], observed=True).size()
    summary_table = Table(["Cause", "Affected team", "Count"],
                          [[CONFLICT_CAUSES.get(kind, kind), team, f"{count:,}"]
                           for (kind, team), count in counts.nlargest(MAX_CONFLICT_GROUPS).items()],
                          ["All conflicts", "", f"{len(conflicts):,}"], text_column_count=2)
    rows: list[Row] = [
        [format_timestamp(run, conflict.time), f"{conflict.job_id} ({conflict.job_team})",
         f"{conflict.other_id} ({conflict.other_team})" if conflict.other >= 0 else MISSING,
         CONFLICT_CAUSES.get(conflict.kind, conflict.kind)]
        for conflict in conflicts.head(MAX_LISTED_CONFLICTS).itertuples()]
    detail_table = Table(["Time", "Affected job", "Blocking job", "Cause"], rows,
                         text_column_count=4)
    if len(rows) < len(conflicts):
        detail_table.caption = f"The first {len(rows)} conflicts. The result file lists all."
    return [summary_table, detail_table]


def build_services_table(run: Run) -> Table | None:
    if not has_rows(run, "services"):
        return None
    rows = [
        [service.name, format_number(service.wanted_replica_hours),
         format_number(service.unserved_replica_hours), format_percent(service.served),
         format_duration(service.longest_shortfall),
         format_timestamp(run, service.shortfall_start) if service.longest_shortfall > 0
         else MISSING]
        for service in run.services.itertuples()]
    return Table(["Service", "Requested", "Unserved", "Served", "Duration", "Start"], rows,
                 column_groups=[("", 1), ("Replica-hours", 3), ("Longest shortfall", 2)])
