"""The entry point that `clustersim report` executes after validating options and output paths."""

import argparse
import os
import signal
import sys
from pathlib import Path

import matplotlib

from ..errors import Error, InputError
from ..formatting import escape_unprintable
from ..overview import restrict_counts_to_billing_interval
from ..result import Sweep, load
from ..runner import EXIT_INPUT_ERROR, EXIT_SYSTEM_ERROR
from .allocation import render_allocation_report
from .comparison import render_comparison_report
from .output_files import (HTML_REPORT, SHOWBACK_CSV, check_replaceable, choose_report_path,
                           replace_file)
from .redaction import redact_result
from .showback import parse_billing_options, render_showback_csv
from .sweep import render_sweep_report
from .truncated_showback import complete_showback, is_showback_truncated


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="clustersim report")
    parser.add_argument("--result", type=Path, action="append", required=True)
    parser.add_argument("--output", type=Path)
    parser.add_argument("--csv", type=Path)
    parser.add_argument("--price", action="append", default=[])
    for name in ("--by", "--currency", "--title"):
        parser.add_argument(name)
    return parser.parse_args()


def check_sweep_arguments(sweep: Sweep, arguments: argparse.Namespace) -> None:
    if len(arguments.result) > 1:
        raise InputError(f"{sweep.path}: a sweep cannot be reported together with other results")
    if arguments.csv or arguments.price or arguments.by or arguments.currency:
        raise InputError(f"{sweep.path}: a sweep has no showback table; "
                         "--csv, --by, --price and --currency apply only to runs")


def render_output_files(arguments: argparse.Namespace) -> dict[Path, str]:
    """Returns the text of each file that `arguments` request, by path."""
    results = [load(path, dates=False) for path in arguments.result]
    report_path = arguments.output or choose_report_path(results)
    check_replaceable(report_path, HTML_REPORT)
    if arguments.csv:
        if arguments.csv.resolve() == report_path.resolve():
            raise InputError(f"{arguments.csv}: --csv and --output must be different files")
        check_replaceable(arguments.csv, SHOWBACK_CSV)

    runs = []
    for result in results:
        redact_result(result)
        if isinstance(result, Sweep):
            check_sweep_arguments(result, arguments)
            return {report_path: render_sweep_report(result, arguments.title)}
        if is_showback_truncated(result):
            complete_showback(result)
        runs.append(restrict_counts_to_billing_interval(result))

    billing = parse_billing_options(runs, arguments.by, arguments.price, arguments.currency)
    html = (render_allocation_report(runs[0], billing, arguments.title) if len(runs) == 1
            else render_comparison_report(runs, billing, arguments.title))
    files = {report_path: html}
    if arguments.csv:
        files[arguments.csv] = render_showback_csv(runs, billing)
    return files


def report_error(message: object, exit_status: int) -> int:
    """Prints `message` to standard error, and returns `exit_status`."""
    print(f"clustersim: error: {escape_unprintable(message)}", file=sys.stderr)
    return exit_status


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    matplotlib.use("svg")
    arguments = parse_arguments()
    try:
        for path, text in render_output_files(arguments).items():
            replace_file(path, text, arguments.result)
            os.write(sys.stdout.fileno(), f"Wrote {escape_unprintable(path)}\n".encode())
    except InputError as error:
        return report_error(error, EXIT_INPUT_ERROR)
    except (Error, OSError) as error:
        return report_error(error, EXIT_SYSTEM_ERROR)
    except MemoryError:
        return report_error("out of memory", EXIT_SYSTEM_ERROR)
    return 0


if __name__ == "__main__":
    sys.exit(main())
