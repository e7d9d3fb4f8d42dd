"""The titles and display formats of a result's metrics."""

from .formatting import format_duration, format_number, format_percent
from .result import Run

METRIC_TITLES = {
    "offered_load": "Offered load", "utilization": "Utilization", "goodput": "Goodput",
    "backlog_gpu_hours": "Backlog, GPU-hours", "wait_mean": "Mean wait", "wait_p50": "Median wait",
    "wait_p95": "95th percentile wait", "wait_p99": "99th percentile wait",
    "wait_max": "Maximum wait", "wait_weighted": "Wait, weighted by work",
    "never_started": "Jobs never started", "completed": "Jobs completed", "fairness": "Fairness",
    "fairness_worst": "Fairness, worst team", "preemptions": "Preemptions",
    "lost_gpu_hours": "Lost work, GPU-hours", "gpu_hours": "GPU-hours",
    "unserved_gpu_hours": "Unserved, GPU-hours", "jct_mean": "Mean completion time",
    "jct_p99": "99th percentile completion time",
}
FRACTION_METRICS = {"offered_load", "utilization", "goodput", "fairness", "fairness_worst",
                    "true_fairness", "true_fairness_worst", "served"}
HIGHER_IS_BETTER = {"utilization", "goodput", "fairness", "fairness_worst", "jain", "completed",
                    "gpu_hours", "true_fairness", "true_fairness_worst"}


def get_metric_title(metric: str) -> str:
    return METRIC_TITLES.get(metric, metric)


def format_metric(metric: str, value: float, units: str) -> str:
    if metric in FRACTION_METRICS:
        return format_percent(value)
    if units == "s":
        return format_duration(value)
    return f"{value:.3g}" if units == "1" and abs(value) < 100 else format_number(value)


def format_summary_metric(run: Run, metric: str) -> str:
    return format_metric(metric, run.summary[metric], run.figures.unit[metric])
