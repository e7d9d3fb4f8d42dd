"""End-to-end benchmarks of `clustersim run`, from reading the trace to writing the HDF5 result."""

import json
from dataclasses import replace
from functools import partial

from .timing import (BLUE_LOG, REPOSITORY_ROOT, RICC_LOG, BenchmarkRunner, Cases, Command,
                     Measurement, format_target_status, print_metric)
from .workloads import MILLION, Workload, generate_trace

ROW_FORMAT = "{:<30}{:>8}{:>19}{:>8}{:>9}{:>8}  {}"
TABLE_HEADER = ROW_FORMAT.format("", "CPU s", "calibration units", "target", "peak MB", "target",
                                 "")
MAX_MEGABYTES = 400
MAX_SCALING_FACTOR = 12  # of time and memory, for ten times the jobs
DEFAULT_CALIBRATION_TIME = 0.8  # CPU seconds; used for timeouts if BLUE_LOG is missing
SLURM_TARGET = 23  # calibration units for a million jobs: 50,000 jobs per second

NORMAL_WORKLOAD, OVERLOADED_WORKLOAD = Workload(0.9), Workload(1.5)
LARGE_WORKLOAD = Workload(0.9, gpus=100_000, team_count=200)
CONSERVATIVE_POLICY = "{preset: fair-share, backfill: conservative}"


def print_row(name: str, measurement: Measurement, calibration_time: float | None,
              target: float | None) -> None:
    """Prints the table row of the case `name`. `target` is in calibration units."""
    seconds, megabytes = measurement.cpu_seconds, measurement.peak_megabytes
    if measurement.is_timed_out or megabytes > MAX_MEGABYTES:
        status = format_target_status(False)
    elif calibration_time and target:
        status = format_target_status(seconds <= target * calibration_time)
    else:
        status = "-"
    prefix = ">" if measurement.is_timed_out else ""
    units_text = f"{prefix}{seconds / calibration_time:.2f}" if calibration_time else "-"
    print(ROW_FORMAT.format(name, f"{prefix}{seconds:.2f}", units_text, target or "-",
                            f"{megabytes:.0f}", MAX_MEGABYTES, status), flush=True)


def benchmark_simulation(runner: BenchmarkRunner, name: str, arguments: Command,
                         target: float) -> Measurement:
    """Measures `clustersim run` with `arguments` against `target`, in calibration units."""
    calibration_time = runner.measure_calibration_time()
    timeout = runner.timeout_factor * target * (calibration_time or DEFAULT_CALIBRATION_TIME) + 1
    measurement = runner.measure_simulation(arguments, timeout)
    print_row(name, measurement, calibration_time, target)
    return measurement


def benchmark_loading(runner: BenchmarkRunner, name: str, arguments: Command) -> None:
    """Measures `clustersim check` with `arguments`, which loads the input without simulating."""
    calibration_time = runner.measure_calibration_time()
    measurement = runner.measure_command([runner.program, "check", *arguments, "--policy", "fifo"])
    print_row(name, measurement, calibration_time, None)


def benchmark_log(name: str, log_name: str, gpus: int, backfill: str | None, target: float,
                  runner: BenchmarkRunner) -> None:
    """Replays `log_name` on one node of `gpus` GPUs, or only loads it if `backfill` is None."""
    log_path = runner.log_directory / log_name
    arguments: Command = ["--trace", log_path, "--nodes", "1",
                          "--set", f"cluster.gpus_per_node={gpus}"]
    if not log_path.is_file():
        print(f"{name:<30}skipped: {log_path} does not exist")
    elif backfill:
        policy_options = ["--policy", "fifo", "--set", f"policy.backfill={backfill}"]
        benchmark_simulation(runner, name, [*arguments, *policy_options], target)
    else:
        benchmark_loading(runner, name, arguments)


def benchmark_workload(name: str, workload: Workload, policy: str, target: float,
                       runner: BenchmarkRunner) -> None:
    arguments: Command = [workload.write_scenario(runner), "--set", f"policy={policy}"]
    benchmark_simulation(runner, name, arguments, target)


def benchmark_workload_loading(runner: BenchmarkRunner) -> None:
    benchmark_loading(runner, "million-read", [NORMAL_WORKLOAD.write_scenario(runner)])


def benchmark_slurm(name: str, overestimate: int | None, runner: BenchmarkRunner) -> None:
    trace_path = generate_trace(runner, {"jobs": MILLION, "teams": 20, "load": 1.2, "gpus": 8000,
                                         "overestimate": overestimate})
    config_path = REPOSITORY_ROOT / "scripts/benchmarks/slurm.conf"
    benchmark_simulation(runner, name, ["--trace", trace_path, "--policy", config_path],
                         SLURM_TARGET)


def format_kueue_manifests(queue_count: int, gpus_per_queue: int) -> str:
    """Returns the manifests of one cohort with fair sharing, in which every queue preempts."""
    def make_manifest(kind: str, name: str, **fields: object) -> dict[str, object]:
        return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": kind, "metadata": {"name": name},
                **fields}

    flavor = {"name": "h100",
              "resources": [{"name": "nvidia.com/gpu", "nominalQuota": gpus_per_queue}]}
    spec = {"cohortName": "all", "namespaceSelector": {},
            "preemption": {"withinClusterQueue": "LowerPriority", "reclaimWithinCohort": "Any"},
            "resourceGroups": [{"coveredResources": ["nvidia.com/gpu"], "flavors": [flavor]}]}
    return "\n---\n".join(map(json.dumps, [
        {"apiVersion": "config.kueue.x-k8s.io/v1beta2", "kind": "Configuration", "fairSharing":
         {"preemptionStrategies": ["LessThanOrEqualToFinalShare", "LessThanInitialShare"]}},
        make_manifest("ResourceFlavor", "h100"),
        *(make_manifest("ClusterQueue", f"team{index + 1:02}", spec=spec)
          for index in range(queue_count))]))


def benchmark_kueue(runner: BenchmarkRunner) -> None:
    job_count, queue_count, gpus_per_queue = 200_000, 50, 20
    trace_path = generate_trace(runner, {"jobs": job_count, "teams": queue_count, "load": 1.2,
                                         "gpus": queue_count * gpus_per_queue})
    manifest_path = runner.work_directory / "kueue.yaml"
    manifest_path.write_text(format_kueue_manifests(queue_count, gpus_per_queue))
    measurement = runner.measure_simulation(["--trace", trace_path, "--policy", manifest_path])
    print_metric("kueue: jobs per CPU-second", job_count / measurement.cpu_seconds, minimum=100_000)


def benchmark_scaling(runner: BenchmarkRunner) -> None:
    """Compares the time and memory for ten million jobs with those for one million."""
    baseline_run = runner.measure_simulation(
        [NORMAL_WORKLOAD.write_scenario(runner), "--policy", "fair-share"])
    scaled_workload = replace(NORMAL_WORKLOAD, job_count=10 * MILLION)
    timeout = runner.timeout_factor * MAX_SCALING_FACTOR * baseline_run.cpu_seconds
    scaled_run = runner.measure_simulation(
        [scaled_workload.write_scenario(runner), "--policy", "fair-share"], timeout)
    prefix = ">" if scaled_run.is_timed_out else ""
    print_metric(
        f"ten-million: {prefix}{scaled_run.cpu_seconds:.1f} CPU s, relative to a million jobs",
        scaled_run.cpu_seconds / baseline_run.cpu_seconds, maximum=MAX_SCALING_FACTOR)
    print_metric(f"ten-million: {scaled_run.peak_megabytes:,.0f} MB, relative to a million jobs",
                 scaled_run.peak_megabytes / baseline_run.peak_megabytes,
                 maximum=MAX_SCALING_FACTOR)


# The arguments of benchmark_log.
LOG_CASES = [
    ("blue-read", BLUE_LOG, 1152, None, 0),
    ("blue-easy", BLUE_LOG, 1152, "easy", 0.6),
    ("blue-conservative", BLUE_LOG, 1152, "conservative", 1),
    ("ricc-read", RICC_LOG, 8192, None, 0),
    ("ricc-easy", RICC_LOG, 8192, "easy", 1.2),
    ("ricc-conservative", RICC_LOG, 8192, "conservative", 20),
]
# The arguments of benchmark_workload.
WORKLOAD_CASES = [
    ("fair-share-0.9", NORMAL_WORKLOAD, "fair-share", 3),
    ("fair-share-1.5", OVERLOADED_WORKLOAD, "fair-share", 4),
    ("cohort-1.5", OVERLOADED_WORKLOAD, "cohort", 6),
    ("preempt-1.5", OVERLOADED_WORKLOAD, "preempt", 8),
    ("conservative-1.5", OVERLOADED_WORKLOAD, CONSERVATIVE_POLICY, 13),
    ("large-200-teams-0.9", LARGE_WORKLOAD, "fair-share", 6),
    ("large-1000-teams-0.9", replace(LARGE_WORKLOAD, team_count=1000), "fair-share", 7),
    ("large-1000-teams-3", replace(LARGE_WORKLOAD, team_count=1000, load=3), "fair-share", 17),
    ("large-cohort-1.5", replace(LARGE_WORKLOAD, load=1.5), "cohort", 15),
]
# The arguments of benchmark_slurm.
SLURM_CASES = [("slurm-1.2", None), ("slurm-1.2-limits", 3)]

CASES: Cases = {
    **{case[0]: partial(benchmark_log, *case) for case in LOG_CASES},
    "million-read": benchmark_workload_loading,
    **{case[0]: partial(benchmark_workload, *case) for case in WORKLOAD_CASES},
    **{case[0]: partial(benchmark_slurm, *case) for case in SLURM_CASES},
}
# The cases that print rates and ratios instead of a table row.
RATE_CASES: Cases = {"kueue": benchmark_kueue, "ten-million": benchmark_scaling}
