"""Benchmarks of trace parsing, plugin modules, `clustersim verify` and the Python package."""

import re
import subprocess
import sys
from dataclasses import replace

from .runs import OVERLOADED_WORKLOAD
from .timing import REPOSITORY_ROOT, BenchmarkRunner, Cases, Command, measure_once, print_metric
from .workloads import MILLION, generate_trace

# Prints the CPU time to load a result and build its main tables.
LOAD_SCRIPT = ("import sys, time, clustersim; start = time.process_time(); "
               "result = clustersim.load(sys.argv[1]); result.jobs, result.attempts, result.teams, "
               "result.series; print(time.process_time() - start)")

# (built-in order, a preset that uses it, the source of an equivalent plugin module)
MODULES = [("sjf", "sjf", "policies/modules/sjf.c"),
           ("priority", "cohort", "tests/policies/plugin/modules/priority.c"),
           ("fair-share", "fair-share", "tests/policies/plugin/modules/fair_share.c")]
MAX_PLUGIN_COST_RATIO = 1.2


def benchmark_trace_parsing(runner: BenchmarkRunner) -> None:
    trace_path = generate_trace(runner, {"jobs": MILLION, "teams": 20, "users": 10, "gpus": 1024})
    measurement = runner.measure_command([runner.program, "check", "--trace", trace_path,
                                          "--nodes", "128", "--policy", "fifo"])
    print_metric("reading: millions of six-column rows per CPU-second",
                 1 / measurement.cpu_seconds, minimum=1.5)


def count_instructions(command: Command) -> int:
    valgrind_log = subprocess.run(["valgrind", "--tool=cachegrind", "--cache-sim=no",
                                   "--cachegrind-out-file=/dev/null", *command],
                                  capture_output=True, text=True, check=True).stderr
    return int(re.findall(r"I +refs: +([\d,]+)", valgrind_log)[0].replace(",", ""))


def benchmark_modules(runner: BenchmarkRunner) -> None:
    large_scenario = replace(OVERLOADED_WORKLOAD, job_count=200_000).write_scenario(runner)
    # Instructions are counted on fewer jobs, because valgrind is slow.
    small_scenario = replace(OVERLOADED_WORKLOAD, job_count=50_000).write_scenario(runner)
    for order, preset, source_path in MODULES:
        library_path = runner.work_directory / f"{order}.so"
        measure_once(["cc", "-O2", "-shared", "-fPIC", f"-I{REPOSITORY_ROOT / 'include'}",
                      REPOSITORY_ROOT / source_path, "-lm", "-o", library_path])
        builtin_command: Command = [runner.program, "run", "--policy", preset,
                                    "-o", runner.result_path]
        plugin_command: Command = [*builtin_command, "--allow-modules",
                                   "--set", f"modules.custom={library_path}",
                                   "--set", "policy.order=custom"]
        commands = (builtin_command, plugin_command)
        costs_by_metric = {
            "time": [runner.measure_command([*command, large_scenario]).cpu_seconds
                     for command in commands],
            "instructions": [float(count_instructions([*command, small_scenario]))
                             for command in commands]}
        for metric, (builtin_cost, plugin_cost) in costs_by_metric.items():
            print_metric(f"modules: {order}, plugin / built-in {metric}",
                         plugin_cost / builtin_cost, maximum=MAX_PLUGIN_COST_RATIO)


def benchmark_verify(runner: BenchmarkRunner) -> None:
    # The shell accepts exit status 1, which means that `verify` found a broken promise.
    command: Command = ["sh", "-c", '"$@"; [ $? -le 1 ]', "sh", runner.program, "verify", "-j", "1",
                        "-o", runner.work_directory / "verify"]
    example_path = REPOSITORY_ROOT / "examples/short-notice.yaml"
    print_metric("verify: CPU s for examples/short-notice.yaml",
                 runner.measure_command([*command, example_path]).cpu_seconds)
    scenario_path = replace(OVERLOADED_WORKLOAD, job_count=20_000).write_scenario(runner)
    measurement = runner.measure_command([*command, scenario_path, "--policy", "preempt"])
    print_metric("verify: CPU s for 20 teams and 20,000 jobs", measurement.cpu_seconds)


def benchmark_python(runner: BenchmarkRunner) -> None:
    result_path, report_path = runner.result_path, runner.work_directory / "result.html"
    measure_once([runner.program, "run", OVERLOADED_WORKLOAD.write_scenario(runner),
                  "--policy", "cohort", "-o", result_path])
    load_command: Command = [sys.executable, "-c", LOAD_SCRIPT, result_path]
    load_seconds = min(float(subprocess.check_output(load_command, cwd=REPOSITORY_ROOT / "scripts"))
                       for _ in range(runner.repeat_count))
    print_metric("python: CPU s to load a million jobs", load_seconds, maximum=1)
    measurement = runner.measure_command([runner.program, "report", result_path, "-o", report_path])
    print_metric("python: CPU s to write the report", measurement.cpu_seconds, maximum=15)
    print_metric("python: report size in MB", report_path.stat().st_size / 1e6, maximum=5)


CASES: Cases = {"reading": benchmark_trace_parsing, "modules": benchmark_modules,
                "verify": benchmark_verify, "python": benchmark_python}
