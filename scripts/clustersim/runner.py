"""Runs the clustersim program as a subprocess."""

import datetime
import json
import os
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from .errors import Error, InputError
from .result import Run, Sweep, load

PathLike = str | os.PathLike[str]

# Status 1 means a broken promise or a failed run of a sweep; the result file is still written.
EXIT_STATUSES_WITH_RESULT = (0, 1)
EXIT_INPUT_ERROR = 2
EXIT_SYSTEM_ERROR = 3


def find_program() -> str:
    """Returns $CLUSTERSIM, or else the program of this source tree, installation or PATH."""
    package_directory = Path(__file__).resolve().parent
    candidates = [f"{package_directory}/../../build/clustersim",
                  f"{package_directory}/../../../../bin/clustersim", "clustersim"]
    program = (os.environ.get("CLUSTERSIM")
               or next(filter(None, map(shutil.which, candidates)), None))
    if not program:
        raise Error("the clustersim program was not found; build it with `make`, and add it to "
                    "PATH or set the environment variable CLUSTERSIM to its path")
    return program


def run_program(*arguments: PathLike) -> tuple[str, list[str]]:
    """Runs clustersim with `arguments`, and returns its standard output and its warnings."""
    program = find_program()
    try:
        process = subprocess.run([program, *arguments], capture_output=True, encoding="utf-8",
                                 errors="replace")
    except OSError as error:
        raise Error(f"cannot run {program}: {error.strerror}") from None
    lines = process.stderr.splitlines()
    if process.returncode not in EXIT_STATUSES_WITH_RESULT:
        message = lines[-1] if lines else f"{program} exited with status {process.returncode}"
        error_type = InputError if process.returncode == EXIT_INPUT_ERROR else Error
        raise error_type(message.removeprefix("clustersim: error: "))
    return process.stdout, [line.split(": ", 2)[2] for line in lines
                            if line.startswith(("clustersim: warning: ", "clustersim: error: "))]


def encode_json_value(value: object) -> Any:
    """Returns a serializable equivalent of a `value` whose type `json.dumps` does not support."""
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, datetime.timedelta):
        return value.total_seconds()
    if isinstance(value, datetime.date):
        return value.isoformat()
    if isinstance(value, (np.generic, np.ndarray)):
        return value.tolist()
    raise InputError(f"cannot convert {value!r} to a scenario value")


def format_set_options(overrides: Mapping[str, object]) -> list[str]:
    return [f"--set={key}={json.dumps(value, default=encode_json_value, ensure_ascii=False)}"
            for key, value in overrides.items()]


def run_and_load(command: str, options: list[str], input_path: PathLike | None,
                 output_path: PathLike | None, *, use_dates: bool,
                 allow_modules: bool) -> Run | Sweep:
    """Runs `clustersim COMMAND` and returns its result, which is kept only in `output_path`."""
    if allow_modules:
        options = [*options, "--allow-modules"]
    operands = [] if input_path is None else ["--", input_path]
    with tempfile.TemporaryDirectory(prefix="clustersim-") as directory:
        path = Path(directory, "result.h5") if output_path is None else Path(output_path)
        _, warning_messages = run_program(command, *options, f"--output={path}", *operands)
        for message in warning_messages:
            warnings.warn(message, stacklevel=3)
        return load(path, dates=use_dates)


def run(scenario: PathLike | None = None, set: Mapping[str, object] | None = None, *,
        policy: PathLike | None = None, trace: PathLike | Sequence[PathLike] = (),
        nodes: int | None = None, seed: int | None = None, output: PathLike | None = None,
        dates: bool = True, allow_modules: bool = False) -> Run:
    """Simulates the file `scenario` with `clustersim run`, and returns the loaded result.

    `set` maps dotted scenario keys to values, which may be lists, dicts, dates and timedeltas.
    `policy`, `trace`, `nodes` and `seed` are the command's options of those names. The result file
    is kept only if `output` specifies its path. `dates` is as for `load`. The shared objects in the
    scenario's `modules` are loaded only if `allow_modules` is true. The program's warnings are
    issued as Python warnings.
    """
    trace_paths = [trace] if isinstance(trace, (str, os.PathLike)) else trace
    option_values = [("policy", policy), ("nodes", nodes), ("seed", seed),
                     *(("trace", path) for path in trace_paths)]
    options = [f"--{name}={value}" for name, value in option_values if value is not None]
    result = run_and_load("run", options + format_set_options(set or {}), scenario, output,
                          use_dates=dates, allow_modules=allow_modules)
    assert isinstance(result, Run)
    return result


def sweep(plan: PathLike, *, workers: int | None = None, output: PathLike | None = None,
          allow_modules: bool = False) -> Sweep:
    """Runs the sweep file `plan` with `clustersim sweep`, and returns the loaded result.

    `workers` is the number of worker processes. `output` and `allow_modules` are as for `run`.
    """
    options = [] if workers is None else ["-j", str(workers)]
    result = run_and_load("sweep", options, plan, output, use_dates=True,
                          allow_modules=allow_modules)
    assert isinstance(result, Sweep)
    return result
