"""The report of a sweep: its search results, plots, promise verdicts and points."""

from .. import overview, plot
from ..components import Cell, Row, Table, make_failure_cell, render_template
from ..formatting import MISSING
from ..plot.sweep_points import SweepPoints
from ..queries import has_rows
from ..result import Sweep
from .images import Image, render_plot
from .output_files import compute_results_id

MAX_TABLE_ROWS = 500
MAX_X_AXIS_KEYS = 3


def build_search_table(sweep: Sweep) -> Table | None:
    """Returns a table of /finds, or None if `sweep` has no `find` search."""
    if not has_rows(sweep, "finds"):
        return None
    key, goal = (sweep.table_attributes["finds"][name] for name in ("key", "goal"))
    points = SweepPoints(sweep)
    column_name = key.replace("/", "_")

    def format_key_value(point_index: int, default: str = MISSING) -> str:
        if point_index < 0:
            return default
        return points.format_value(column_name, sweep.points[column_name][point_index])

    rows = [[search.label or "all", Cell(format_key_value(search.answer, "none"), "best"),
             *map(format_key_value, (search.before, search.relapse, search.safe))]
            for search in sweep.finds.head(MAX_TABLE_ROWS).itertuples()]
    return Table(["Search", f"The {goal} {key} at which the promises hold", "Broken at",
                  "Broken again at", "Holds consistently from"], rows)


def build_verdict_counts_table(sweep: Sweep) -> Table | None:
    if not has_rows(sweep, "run_promises"):
        return None
    rows: list[Row] = []
    verdict_groups = sweep.run_promises.groupby(["kind", "subject"], observed=True).verdict
    for (kind, subject), verdicts in verdict_groups:
        held_count = int((verdicts == "held").sum())
        broken_count = int((verdicts == "broken").sum())
        rows.append([kind, subject, f"{held_count:,}",
                     make_failure_cell(f"{broken_count:,}", broken_count),
                     f"{len(verdicts) - held_count - broken_count:,}"])
    return Table(["Promise", "Subject", "Held", "Broken", "Not exercised"], rows,
                 text_column_count=2, column_groups=[("", 2), ("Runs", 3)])


def render_plot_sections(sweep: Sweep) -> list[tuple[str, list[Image]]]:
    """Returns the heading and images of each section of plots."""
    points = SweepPoints(sweep)
    keys = points.varying_keys
    metrics = [metric for metric in overview.SWEEP_METRICS if (sweep.points[metric] > 0).any()]
    x_keys = [key for key in keys if points.is_numeric(key)][:MAX_X_AXIS_KEYS] or keys[:1]
    sections = [(f"Metrics by {key}",
                 [render_plot(plot.curve, sweep, metric, key) for metric in metrics])
                for key in x_keys]
    if len(keys) > 1:
        sections.append(("Heat maps", [render_plot(plot.heatmap, sweep, metric)
                                       for metric in ("wait_p95", "goodput") if metric in metrics]))
    if keys:
        sections.append(("Trade-offs", [render_plot(plot.pareto, sweep)]))
    return sections


def render_sweep_report(sweep: Sweep, title: str | None) -> str:
    return render_template(
        "sweep.html",
        results=[sweep],
        results_id=compute_results_id([sweep]),
        report_type="Sweep",
        title=title or sweep.name,
        description=overview.describe_result(sweep),
        window_note="",
        warnings=overview.collect_warnings(sweep),
        assumptions=overview.collect_assumptions(sweep),
        search_table=build_search_table(sweep),
        plot_sections=render_plot_sections(sweep),
        promises_table=build_verdict_counts_table(sweep),
        points_table=overview.build_points_table(sweep, MAX_TABLE_ROWS))
