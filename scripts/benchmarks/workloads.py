"""Seeded workloads: heavy tails, time limits, four classes, and unequal teams with equal quotas."""

import csv
import json
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from .timing import BenchmarkRunner, measure_once

MILLION = 1_000_000
# Relative frequencies, by GPU count or by class.
SIZE_WEIGHTS = {1: 50, 2: 14, 4: 12, 8: 15, 16: 5, 32: 3, 64: 1}
LARGE_SIZE_WEIGHTS = {**SIZE_WEIGHTS, 32: 2.4, 128: 0.35, 256: 0.15, 512: 0.07, 1024: 0.03}
CLASS_WEIGHTS = {"serving": 2, "training": 18, "interactive": 30, "batch": 50}

JobRows = Iterator[dict[str, object]]
TraceTransform = Callable[[JobRows], JobRows]


def generate_trace(runner: BenchmarkRunner, spec: dict[str, object]) -> Path:
    """Returns the path of the cached output of `clustersim trace generate` for `spec`."""
    spec_json = json.dumps(spec)
    trace_path = runner.work_directory / f"jobs-{zlib.crc32(spec_json.encode()):08x}.csv"
    if not trace_path.exists():
        spec_path = trace_path.with_suffix(".spec.yaml")
        spec_path.write_text(spec_json)
        measure_once([runner.program, "trace", "generate", spec_path, "-o", trace_path])
    return trace_path


def transform_trace(trace_path: Path, transform: TraceTransform) -> Path:
    """Returns the path of a cached copy of `trace_path` with `transform` applied to its rows.

    The copy has a `priority` column. Where `transform` leaves it empty, the class priority applies.
    """
    output_path = trace_path.with_name(f"{trace_path.stem}-{transform.__name__}.csv")
    if not output_path.exists():
        temporary_path = output_path.with_suffix(".tmp")
        with open(trace_path) as source, open(temporary_path, "w") as destination:
            reader = csv.DictReader(source)
            writer = csv.DictWriter(destination, [*(reader.fieldnames or []), "priority"],
                                    lineterminator="\n")
            writer.writeheader()
            writer.writerows(transform(dict(row) for row in reader))
        temporary_path.rename(output_path)
    return output_path


@dataclass(frozen=True)
class Workload:
    load: float
    gpus: int = 1024
    team_count: int = 20
    job_count: int = MILLION
    duration: str | None = None  # of the whole trace; overrides `job_count`
    users_per_team: int | None = None
    transform: TraceTransform | None = None

    def list_team_names(self) -> list[str]:
        return [f"t{rank}" for rank in range(1, self.team_count + 1)]

    def write_trace(self, runner: BenchmarkRunner) -> Path:
        """Writes the trace unless it is cached, and returns its path."""
        trace_path = generate_trace(runner, {
            "span" if self.duration else "jobs": self.duration or self.job_count,
            "teams": {name: {"weight": float(f"{1 / rank:.6g}")}
                      for rank, name in enumerate(self.list_team_names(), 1)},
            "load": self.load, "gpus": self.gpus, "users": self.users_per_team, "overestimate": 4,
            "sizes": LARGE_SIZE_WEIGHTS if self.gpus > 2000 else SIZE_WEIGHTS,
            "classes": CLASS_WEIGHTS})
        return transform_trace(trace_path, self.transform) if self.transform else trace_path

    def write_scenario(self, runner: BenchmarkRunner) -> Path:
        """Writes the trace and a scenario that uses it, and returns the scenario's path."""
        trace_path = self.write_trace(runner)
        scenario_path = trace_path.with_suffix(".yaml")
        quota = self.gpus // self.team_count
        scenario_path.write_text(json.dumps({
            "cluster": self.gpus // 8, "trace": trace_path.name,
            "teams": {name: {"quota": quota} for name in self.list_team_names()}}))
        return scenario_path
