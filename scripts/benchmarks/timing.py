"""Measures the CPU time and memory of a process, and prints measurements with their targets."""

import gzip
import math
import os
import resource
import shutil
import signal
import subprocess
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

REPOSITORY_ROOT = Path(__file__).resolve().parents[2]
BLUE_LOG = "SDSC-BLUE-2000-4.2-cln.swf.gz"
RICC_LOG = "RICC-2010-2.swf.gz"
MAX_REPEATED_CPU_SECONDS = 4  # a slower command is measured only once

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Measurement:
    cpu_seconds: float
    peak_megabytes: float
    is_timed_out: bool


def measure_once(command: Command, timeout: float | None = None) -> Measurement:
    """Runs `command` for up to `timeout` CPU seconds, and returns its resource usage.

    A child inherits its parent's peak resident set size, so this process must use little memory.
    """
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          text=True) as process:
        assert process.stderr
        if timeout:
            resource.prlimit(process.pid, resource.RLIMIT_CPU, (math.ceil(timeout),) * 2)
        error_output = process.stderr.read()
        _, wait_status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(wait_status)
    is_timed_out = bool(timeout) and process.returncode == -signal.SIGKILL
    if process.returncode != 0 and not is_timed_out:
        sys.exit(f"{' '.join(map(str, command))} exited with status {process.returncode}\n"
                 f"{error_output}")
    return Measurement(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6, is_timed_out)


@dataclass(frozen=True)
class BenchmarkRunner:
    program: Path
    work_directory: Path  # caches generated traces between invocations
    log_directory: Path
    repeat_count: int
    timeout_factor: float  # a run is killed after this multiple of its target time
    cpu_ids: list[int]

    @property
    def result_path(self) -> Path:
        return self.work_directory / "result.h5"

    def measure_command(self, command: Command, timeout: float | None = None) -> Measurement:
        """Returns the fastest of up to `repeat_count` runs. `timeout` applies to the first."""
        measurements = [measure_once(command, timeout)]
        if (measurements[0].cpu_seconds < MAX_REPEATED_CPU_SECONDS
                and not measurements[0].is_timed_out):
            measurements += [measure_once(command) for _ in range(self.repeat_count - 1)]
        return min(measurements, key=lambda measurement: measurement.cpu_seconds)

    def measure_simulation(self, arguments: Command, timeout: float | None = None) -> Measurement:
        """Measures `clustersim run` with `arguments`, which writes to `result_path`."""
        return self.measure_command([self.program, "run", *arguments, "-o", self.result_path],
                                    timeout)

    def measure_calibration_time(self) -> float | None:
        """Returns the CPU seconds of one calibration unit, or None if BLUE_LOG is missing.

        Each benchmark case repeats the calibration, because CPU speed varies over time.
        """
        log_path = self.log_directory / BLUE_LOG
        if not log_path.is_file():
            return None
        uncompressed_path = self.work_directory / log_path.stem
        with gzip.open(log_path) as source, open(uncompressed_path, "wb") as destination:
            shutil.copyfileobj(source, destination)
        return min(measure_once(["gzip", "-6", "-c", uncompressed_path]).cpu_seconds
                   for _ in range(min(self.repeat_count, 2)))


# Benchmark functions by case name.
Cases = dict[str, Callable[[BenchmarkRunner], None]]


def format_target_status(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def print_metric(label: str, value: float, minimum: float = 0, maximum: float = math.inf) -> None:
    """Prints `value`, and whether it meets its target if `minimum` or `maximum` is specified."""
    line = f"{label:<58}{value:>11,.2f}"
    if minimum or maximum < math.inf:
        target = f"at least {minimum:,}" if minimum else f"at most {maximum:,}"
        line += f"  {target:<18}{format_target_status(minimum <= value <= maximum)}"
    print(line, flush=True)
