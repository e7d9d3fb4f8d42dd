"""Detects changes of the names that users' programs depend on: scenario keys, command-line
options, JSON keys and HDF5 columns.

Many public names are derived from C field names, so renaming a field can change a public name.
After adding a name, run with UPDATE_SNAPSHOTS=1 and review the difference.
"""

import json
import os
import re
from pathlib import Path

import h5py
import pytest

SNAPSHOT_DIRECTORY = Path(__file__).parent / "public_keys"
COMMANDS = ["init", "run", "compare", "check", "explain", "backtest", "verify", "sweep",
            "sweep merge", "report", "trace info", "trace convert", "trace generate", "schema"]
MIXED_CLUSTER = "examples/mixed-cluster.yaml --set until=2d"
# Commands with --json, and their expected exit statuses.
JSON_COMMANDS = {
    f"run {MIXED_CLUSTER}": 0,
    "run examples/starvation.yaml": 0,
    "run examples/kueue/morning.yaml": 0,
    "run examples/slurm/scenario.yaml": 0,
    "compare examples/topology.yaml": 0,
    "check examples/short-notice.yaml": 0,
    "check examples/kueue/morning.yaml": 0,
    "check examples/slurm/scenario.yaml": 0,
    "explain examples/kueue/morning.yaml peak": 0,
    "verify examples/short-notice.yaml --runs 0": 1,
    "verify --policy examples/kueue/queues.yaml --runs 0": 1,
    "backtest --nodes 1 --trace tests/docs/files/sacct.txt": 0,
    "sweep grid.yaml": 0,
    "sweep find.yaml": 0,
    "trace info traces/sample.csv": 0,
    "trace info tests/docs/files/sacct.txt": 0,
}
HDF5_COMMANDS = [f"run {MIXED_CLUSTER}", "run examples/kueue/morning.yaml",
                 "run examples/slurm/scenario.yaml", "run examples/time-budgets.yaml",
                 "sweep grid.yaml", "sweep find.yaml"]


@pytest.fixture(autouse=True)
def input_files(clustersim, repository, tmp_path):
    for name in ["examples", "tests", "traces"]:
        (tmp_path / name).symlink_to(repository / name)
    clustersim.write("small.yaml", """
        cluster: 1
        trace: {generate: {jobs: 50, teams: 2, load: 1.5, gpus: 8, sizes: 4}}
        promises: [wait: {max: 30d}]""")
    clustersim.write("grid.yaml", "{scenario: small.yaml, grid: {policy: [fifo, sjf]}, seeds: 2}")
    clustersim.write("find.yaml", "{scenario: small.yaml, "
                                  "find: {smallest: cluster.nodes, between: [1, 30]}}")


def assert_matches_snapshot(name, keys):
    path = SNAPSHOT_DIRECTORY / f"{name}.txt"
    if os.environ.get("UPDATE_SNAPSHOTS"):
        path.write_text("".join(f"{key}\n" for key in sorted(set(keys))))
    assert set(keys) == set(path.read_text().splitlines())


def list_json_paths(value, prefix):
    if isinstance(value, dict):
        for key, child in value.items():
            yield f"{prefix}.{key}"
            yield from list_json_paths(child, f"{prefix}.{key}")
    elif isinstance(value, list):
        for child in value:
            yield from list_json_paths(child, f"{prefix}[]")


def list_schema_paths(schema, prefix):
    """Yields each property's dotted path, and `path=value` for each enumerated value."""
    if isinstance(schema, list):
        for child in schema:
            yield from list_schema_paths(child, prefix)
    elif isinstance(schema, dict):
        for key, child in schema.get("properties", {}).items():
            yield f"{prefix}.{key}"
            yield from list_schema_paths(child, f"{prefix}.{key}")
        yield from (f"{prefix}={value}" for value in schema.get("enum", []))
        for keyword, child in schema.items():
            if keyword != "properties":
                yield from list_schema_paths(child, prefix)


def list_hdf5_paths(file):
    yield from (f"/@{name}" for name in file.attrs)
    for table_name, table in file.items():
        yield from (f"/{table_name}@{name}" for name in table.attrs)
        for name, column in table.items():
            yield f"/{table_name}/{name} {column.dtype} {column.attrs.get('units', '')}".strip()
            if "flag_meanings" in column.attrs:
                yield f"/{table_name}/{name} = {column.attrs['flag_meanings']}"


def test_scenario_keys_match_snapshot(clustersim):
    schema = json.loads(clustersim("schema").stdout)
    assert_matches_snapshot("scenario", list(list_schema_paths(schema, "")))


def test_options_match_snapshot(clustersim):
    assert_matches_snapshot("options", [
        f"{command} {option}" for command in COMMANDS for option in re.findall(
            r"^  (-\w|--[\w-]+)", clustersim(*command.split(), "--help").stdout, re.M)])


def test_json_keys_match_snapshot(clustersim):
    assert_matches_snapshot("json", [
        path for command, status in JSON_COMMANDS.items() for path in list_json_paths(
            json.loads(clustersim(*command.split(), "--json", status=status).stdout),
            command.split()[0])])


def test_hdf5_columns_match_snapshot(clustersim, tmp_path):
    paths = []
    for index, command in enumerate(HDF5_COMMANDS):
        clustersim(*command.split(), "-o", f"{index}.h5")
        with h5py.File(tmp_path / f"{index}.h5") as file:
            paths += [f"{command.split()[0]} {path}" for path in list_hdf5_paths(file)]
    assert_matches_snapshot("hdf5", paths)
