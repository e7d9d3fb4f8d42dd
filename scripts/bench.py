#!/usr/bin/python3
"""Benchmarks clustersim on one core, and prints each measurement next to its target.

Times are CPU times; a short case is run several times, and the fastest run is reported. To make
machines comparable, times are also printed in calibration units. One unit is the CPU time of
`gzip -6` on the uncompressed SDSC-BLUE log, measured immediately before each case.
"""

import argparse
import fnmatch
import os
import sys
from pathlib import Path

from benchmarks import runs, stress, sweep, tools
from benchmarks.timing import BLUE_LOG, REPOSITORY_ROOT, RICC_LOG, BenchmarkRunner

DATA_DIRECTORY = Path(os.environ.get("CLUSTERSIM_DATA", REPOSITORY_ROOT.parent / "shared"))
# (name, table header, cases)
GROUPS = [
    ("runs", runs.TABLE_HEADER, runs.CASES),
    ("stress", runs.TABLE_HEADER, stress.CASES),
    ("others", "", {**runs.RATE_CASES, **tools.CASES, **sweep.CASES}),
]


def is_selected(patterns: list[str], group: str, case: str) -> bool:
    return any(pattern == group or fnmatch.fnmatchcase(case, pattern) for pattern in patterns)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, epilog=" ".join(
        f"Group {group}: {', '.join(cases)}." for group, _, cases in GROUPS))
    parser.add_argument("program", type=Path, help="the clustersim executable to benchmark")
    parser.add_argument("--case", action="append",
                        help="run only this case, group or pattern ('blue-*'); may be repeated")
    parser.add_argument("--logs", type=Path, default=DATA_DIRECTORY / "traces/swf",
                        metavar="DIRECTORY",
                        help=f"the directory with {BLUE_LOG} and {RICC_LOG} from the Parallel "
                        "Workloads Archive (default: $CLUSTERSIM_DATA/traces/swf)")
    parser.add_argument("--repeats", type=int, default=3, choices=range(1, 100), metavar="N",
                        help="report the fastest of N runs of a short case (default: 3)")
    parser.add_argument("--timeout-factor", type=float, default=2, metavar="X",
                        help="kill a run after X times its target time (default: 2)")
    arguments = parser.parse_args()
    for pattern in arguments.case or []:
        if not any(is_selected([pattern], group, case)
                   for group, _, cases in GROUPS for case in cases):
            parser.error(f"no case matches {pattern}; --help lists the cases")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    program = arguments.program.resolve()
    runner = BenchmarkRunner(program, program.parent / "bench", arguments.logs, arguments.repeats,
                             arguments.timeout_factor, sorted(os.sched_getaffinity(0)))
    runner.work_directory.mkdir(exist_ok=True)
    os.sched_setaffinity(0, runner.cpu_ids[-1:])
    if not (runner.log_directory / BLUE_LOG).is_file():
        print(f"{runner.log_directory / BLUE_LOG} does not exist (see --logs), so times are in "
              "seconds only.", file=sys.stderr)
    for group, header, cases in GROUPS:
        names = [name for name in cases if is_selected(arguments.case or ["*"], group, name)]
        if names:
            print(f"\n{group.capitalize()}{header[len(group):]}".rstrip(), flush=True)
        for name in names:
            cases[name](runner)


if __name__ == "__main__":
    main()
