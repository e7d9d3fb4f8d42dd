#!/usr/bin/python3
"""Runs a claim's sweep on each workload, and prints metrics with 95% confidence intervals.

Times are in hours and fractions in percent. The result files are written to results/.
"""

import argparse
import os
import subprocess
import sys
from pathlib import Path

import h5py

CLAIMS_DIRECTORY = Path(__file__).resolve().parent
# Jobs under 10 minutes are dropped: they would dominate the run time, but use few GPU-hours.
ACME_LIKE_TRACE = "{generate: {preset: acme, span: 28d}, drop: {duration: {under: 10m}}}"
FRACTION_METRICS = ("utilization", "goodput", "offered_load", "fairness", "jain")


def find_executable() -> str:
    built_path = CLAIMS_DIRECTORY.parents[1] / "build" / "clustersim"
    return os.environ.get("CLUSTERSIM", str(built_path) if built_path.exists() else "clustersim")


def run_sweep(claim: str, workload: str) -> Path:
    """Runs the claim's sweep on `workload`, and returns the path of the result file."""
    result_path = Path("results") / f"{claim}.{Path(workload).name}.h5"
    source = ACME_LIKE_TRACE if workload == "acme-like" else workload
    overrides = [] if workload == "generated" else ["--set", f"trace.0={source}"]
    process = subprocess.run([find_executable(), "sweep", CLAIMS_DIRECTORY / f"{claim}.yaml",
                              "-j", "1", "-o", result_path, *overrides], stdout=subprocess.DEVNULL)
    if process.returncode:
        sys.exit(process.returncode)
    return result_path


def format_interval(table: h5py.Group, row_index: int, metric: str) -> str:
    """Formats the mean of `metric` and the half-width of its confidence interval."""
    is_time = table[metric].attrs["units"] == "s"
    scale = 1 / 3600 if is_time else 100 if metric.startswith(FRACTION_METRICS) else 1
    mean, upper_bound = (table[name][row_index] * scale for name in (metric, f"{metric}_high"))
    decimals = 0 if abs(mean) >= 100 or upper_bound - mean >= 10 else 1
    rounded_mean = round(mean, decimals) + 0.0  # adding 0.0 turns -0.0 into 0.0
    return f"{rounded_mean:,.{decimals}f} ± {upper_bound - mean:,.{decimals}f}"


def read_cells(path: Path, metrics: list[str]) -> dict[tuple[str, str], str]:
    """Returns the formatted cells by `[team:]metric` and grid point label."""
    cells = {}
    with h5py.File(path) as result:
        if result["runs/never_started"][:].any():
            sys.exit(f"{path}: some jobs never started, so the waits would be underestimated")
        team_table = result["team_points"]
        team_names = result["teams/name"].asstr()[:][team_table["team"][:]]
        team_row_indices = {key: index for index, key
                            in enumerate(zip(team_table["point"][:], team_names))}
        for qualified_metric in metrics:
            team, _, metric = qualified_metric.rpartition(":")
            table = team_table if team else result["points"]
            for point_index, label in enumerate(result["points/label"].asstr()):
                row_index = team_row_indices.get((point_index, team)) if team else point_index
                if row_index is None or f"{metric}_high" not in table:
                    sys.exit(f"{path}: no metric {qualified_metric} at point {label}")
                cells[qualified_metric, label] = format_interval(table, row_index, metric)
    return cells


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("claim",
                        choices=sorted(path.stem for path in CLAIMS_DIRECTORY.glob("[0-9]*.yaml")))
    parser.add_argument("metrics", nargs="+", metavar="METRIC",
                        help="such as utilization, utilization_diff or research:wait_mean")
    parser.add_argument("--also", nargs="*", default=[], metavar="WORKLOAD",
                        help="additional workloads: acme-like, or a trace file")
    arguments = parser.parse_args()
    columns = {workload: read_cells(run_sweep(arguments.claim, workload), arguments.metrics)
               for workload in ["generated", *arguments.also]}
    print("| Metric | Point |", " | ".join(columns), "|")
    print("|---|---|" + "--:|" * len(columns))
    for row_key in columns["generated"]:
        print("|", " | ".join([*row_key, *(column[row_key] for column in columns.values())]), "|")


if __name__ == "__main__":
    main()
