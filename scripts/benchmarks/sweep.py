"""Benchmarks a sweep of 1,000 runs of a 20,000-job trace, on one core and on two.

Times are wall-clock times, so the machine must be otherwise idle. The CPU utilization of each sweep
is also printed, because the speedup is meaningless if other processes used the cores.
"""

import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from .timing import BenchmarkRunner, Cases, print_metric
from .workloads import generate_trace

SWEEP_TEMPLATE = """scenario: {{cluster: {{nodes: 64}}, trace: {trace}}}
grid:
  policy: [static-quota, fair-share, cohort, preempt]
  cluster.nodes: [60, 64, 68, 72, 76]
seeds: {seed_count}
resample: weeks
"""
POINT_COUNT = 20  # in the grid of SWEEP_TEMPLATE


@dataclass(frozen=True)
class SweepMeasurement:
    wall_seconds: float
    peak_worker_megabytes: float


def read_peak_worker_megabytes(parent_pid: int) -> float:
    """Returns the largest peak memory of a child of `parent_pid`, or 0 if a child just exited."""
    try:
        worker_pids = Path(f"/proc/{parent_pid}/task/{parent_pid}/children").read_text().split()
        lines = [line for pid in worker_pids
                 for line in Path(f"/proc/{pid}/status").read_text().splitlines()]
    except OSError:
        return 0
    return max((int(line.split()[1]) * 1024 / 1e6 for line in lines if line.startswith("VmHWM")),
               default=0)


def get_child_cpu_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure_sweep(runner: BenchmarkRunner, run_count: int, core_count: int) -> SweepMeasurement:
    trace_path = generate_trace(runner, {"jobs": 20_000, "teams": 10, "load": 0.9, "gpus": 512})
    sweep_path = runner.work_directory / "sweep.yaml"
    sweep_path.write_text(SWEEP_TEMPLATE.format(trace=trace_path.name,
                                                seed_count=run_count // POINT_COUNT))
    # The sweep would resume from the journal of an earlier sweep.
    for stale_path in runner.work_directory.glob("sweep.h5*"):
        stale_path.unlink()
    cpu_ids = runner.cpu_ids[:core_count]
    peak_megabytes, start_time, start_cpu_seconds = 0.0, time.monotonic(), get_child_cpu_seconds()
    with subprocess.Popen([runner.program, "sweep", sweep_path,
                           "-o", runner.work_directory / "sweep.h5"], stdout=subprocess.DEVNULL,
                          preexec_fn=lambda: os.sched_setaffinity(0, cpu_ids)) as process:
        while process.poll() is None:
            peak_megabytes = max(peak_megabytes, read_peak_worker_megabytes(process.pid))
            time.sleep(0.05)
    if process.returncode != 0:
        sys.exit(f"the sweep exited with status {process.returncode}")
    cpu_seconds = get_child_cpu_seconds() - start_cpu_seconds
    wall_seconds = time.monotonic() - start_time
    print(f"sweep: {run_count} runs in {wall_seconds:.1f} s, using {cpu_seconds / wall_seconds:.2f}"
          f" of {core_count} cores and {peak_megabytes:.1f} MB per worker", flush=True)
    return SweepMeasurement(wall_seconds, peak_megabytes)


def benchmark_sweep(runner: BenchmarkRunner) -> None:
    if len(runner.cpu_ids) < 2:
        print("sweep: skipped, because it requires two cores")
        return
    small_sweep = measure_sweep(runner, run_count=100, core_count=2)
    parallel_sweep = measure_sweep(runner, run_count=1000, core_count=2)
    serial_sweep = measure_sweep(runner, run_count=1000, core_count=1)
    print_metric("sweep: seconds on two cores", parallel_sweep.wall_seconds, maximum=60)
    print_metric("sweep: speedup over one core",
                 serial_sweep.wall_seconds / parallel_sweep.wall_seconds, minimum=1.8)
    print_metric("sweep: memory ratio for ten times the runs",
                 parallel_sweep.peak_worker_megabytes / small_sweep.peak_worker_megabytes,
                 maximum=1.1)


CASES: Cases = {"sweep": benchmark_sweep}
