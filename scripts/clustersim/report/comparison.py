"""The comparison report, which describes several runs."""

import json
import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from .. import overview, plot
from ..components import Cell, Row, Table, render_template
from ..formatting import MISSING, format_duration
from ..plot.arguments import index_runs_by_name
from ..queries import get_billing_interval
from ..result import Run
from ..runner import run_program
from .images import render_plot
from .outcome_tables import build_promise_comparison_table
from .output_files import compute_results_id
from .policy_description import describe_policy
from .redaction import remove_directories
from .showback import BillingOptions, compute_usage_costs

MAX_TEAMS = 300
IMPROVEMENT_SYMBOL = "\N{BLACK DOWN-POINTING TRIANGLE}"
REGRESSION_SYMBOL = "\N{BLACK UP-POINTING TRIANGLE}"

# One element of "runs" in the output of `clustersim compare --json`.
RunJson = Mapping[str, Any]


def deduplicate_texts(texts_by_run: Mapping[str, list[str]]) -> list[tuple[str, str]]:
    """Returns each distinct text with the names of its runs, or with "" if all runs have it."""
    run_names_by_text: dict[str, list[str]] = {}
    for name, texts in texts_by_run.items():
        for text in texts:
            run_names_by_text.setdefault(text, []).append(name)
    return [(text, ", ".join(names) if len(names) < len(texts_by_run) else "")
            for text, names in run_names_by_text.items()]


def merge_messages(runs: Mapping[str, Run], get_messages: Callable[[Run], list[str]]) -> list[str]:
    """Returns the distinct messages of `runs`, prefixed with run names unless common to all."""
    messages_by_run = {name: get_messages(run) for name, run in runs.items()}
    return [f"{run_names}: {message}" if run_names else message
            for message, run_names in deduplicate_texts(messages_by_run)]


def compare_policies(runs: Mapping[str, Run]) -> dict[str, list[tuple[str, str]]]:
    """Returns the distinct rules of `runs` by topic, in the form of `deduplicate_texts`."""
    rules_by_run = {name: dict(describe_policy(run)) for name, run in runs.items()}
    topics = dict.fromkeys(topic for rules in rules_by_run.values() for topic in rules)
    return {topic: deduplicate_texts({name: [rules[topic]] if topic in rules else []
                                      for name, rules in rules_by_run.items()})
            for topic in topics}


def make_impact_cell(team: str, baseline: RunJson, run: RunJson) -> Cell:
    """Returns the mean wait of `team` in `run`, marked if it is better or worse than `baseline`."""
    baseline_metrics, metrics = baseline["teams"][team], run["teams"].get(team)
    if metrics is None:
        return Cell(MISSING)
    text = format_duration(math.nan if metrics["wait_mean"] is None else metrics["wait_mean"])
    incomplete_count = metrics["jobs"] - metrics["completed"]
    if incomplete_count or baseline_metrics["jobs"] > baseline_metrics["completed"]:
        text += f", {incomplete_count:,} incomplete"
    if team in run["teams_that_gain"]:
        return Cell(f"{text} {IMPROVEMENT_SYMBOL}", "success")
    if team in run["teams_that_lose"]:
        return Cell(f"{text} {REGRESSION_SYMBOL}", "failure")
    return Cell(text)


def build_impact_table(run_names: list[str], runs: list[RunJson]) -> Table:
    """Returns a table of each team's mean wait in each of `runs`. The first is the baseline."""
    baseline = runs[0]
    teams = sorted((team for team, metrics in baseline["teams"].items() if metrics["jobs"]),
                   key=lambda team: -float(baseline["teams"][team]["gpu_hours"]))
    rows: list[Row] = [[team, *(make_impact_cell(team, baseline, run) for run in runs)]
                       for team in teams[:MAX_TEAMS]]
    total_row = ["All teams", "", *(f"{len(run['teams_that_gain'])} better, "
                                    f"{len(run['teams_that_lose'])} worse" for run in runs[1:])]
    caption = (f"Each team's mean wait. {IMPROVEMENT_SYMBOL} marks an improvement over "
               f"{run_names[0]}, and {REGRESSION_SYMBOL} a regression. Incomplete jobs are counted "
               "over the whole run, and a change of at least 1% of the team's jobs takes "
               "precedence over the wait.")
    if len(teams) > MAX_TEAMS:
        caption += f" The {MAX_TEAMS} largest teams are listed."
    return Table(["Team", *run_names], rows, total_row, caption)


def find_common_end_time(run: Run, runs: Sequence[Run]) -> float:
    """Returns the latest billing end among the `runs` that have the window of `run`."""
    return max(get_billing_interval(other_run)[1] for other_run in runs
               if other_run.window == run.window)


def render_comparison_report(runs: Sequence[Run], billing: BillingOptions,
                             title: str | None) -> str:
    runs_by_name = index_runs_by_name(runs)
    # `compare` classifies each team's change, and warns if the runs are not comparable.
    compare_output, compare_warnings = run_program("compare", "--json", "--",
                                                   *(run.path for run in runs))
    metrics_table = overview.build_metrics_table(runs_by_name)
    if billing.price_by_pool:
        costs = (compute_usage_costs(run, billing).cost.sum() for run in runs)
        metrics_table.total_row = [billing.format_cost_header(),
                                   *(f"{cost:,.2f}" for cost in costs)]
    metrics_table.caption = f"The best value in each row is bold. {billing.describe_prices()}"
    descriptions = merge_messages(
        runs_by_name, lambda run: [overview.describe_run(run, find_common_end_time(run, runs))])
    return render_template(
        "comparison.html",
        results=runs,
        results_id=compute_results_id(runs),
        report_type="Comparison",
        title=title or ", ".join(runs_by_name),
        description=". ".join(descriptions),
        window_note=" ".join(dict.fromkeys(
            note for run in runs for note in overview.describe_window(run))),
        warnings=[*map(remove_directories, compare_warnings),
                  *merge_messages(runs_by_name, overview.collect_warnings)],
        assumptions=merge_messages(runs_by_name, overview.collect_assumptions),
        metrics_table=metrics_table,
        metric_images=[render_plot(plot.compare, runs_by_name),
                       render_plot(plot.bins, runs_by_name),
                       render_plot(plot.wait_curves, runs_by_name)],
        impact_table=build_impact_table(list(runs_by_name), json.loads(compare_output)["runs"]),
        team_images=[render_plot(plot.team_changes, runs_by_name, metric)
                     for metric in ("wait_mean", "fairness")],
        promises_table=build_promise_comparison_table(runs_by_name),
        rules_by_topic=compare_policies(runs_by_name))
