"""Checks that the manual mentions every option, key, HDF5 column and warning code."""

import json
import re

import h5py
import pytest
from manual import PAGES, ROOT, SUBCOMMANDS, read_page

# JSON objects whose keys are data, such as team or class names, and require no documentation.
USER_KEYED_OBJECTS = re.compile(r"teams|classes|services|values|by_\w+|skipped|conflicts_by_kind")


def find_undocumented_names(names):
    """Returns the `names` that occur in no code block or inline code of the manual."""
    manual_text = "\n".join(map(read_page, PAGES))
    code_spans = " ".join(re.findall(r"```.*?```|`[^`]+`", manual_text, re.S))
    names = set(names)
    assert names
    return sorted(names - set(re.findall(r"[\w-]+", code_spans)))


def list_json_keys(value, has_user_keys=False):
    if isinstance(value, dict):
        for key, child in value.items():
            yield from () if has_user_keys else [key]
            yield from list_json_keys(
                child, not has_user_keys and USER_KEYED_OBJECTS.fullmatch(key))
    elif isinstance(value, list):
        for child in value:
            yield from list_json_keys(child)


def list_schema_properties(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        for key, child in schema.items():
            yield from list_schema_properties(
                list(child.values()) if key == "properties" else child)
    elif isinstance(schema, list):
        for child in schema:
            yield from list_schema_properties(child)


def list_dimension_scales(table):
    """Dimension scales contain only row indices, and require no documentation."""
    return [name for name in table if table[name].attrs.get("CLASS") == b"DIMENSION_SCALE"]


@pytest.fixture
def example_runner(clustersim):
    """Runs clustersim in a directory that contains examples/ and a small sweep."""
    (clustersim.directory / "examples").symlink_to(ROOT / "examples")
    clustersim.write("sweep.yaml", "{scenario: examples/topology.yaml, grid: {policy: [sjf]}}")
    return clustersim


def test_options_are_documented(clustersim):
    help_text = "".join(clustersim(*command.split(), "--help").stdout for command in SUBCOMMANDS)
    options = re.findall(r"^  (-\w|--[\w-]+)", help_text, re.M)
    assert find_undocumented_names(set(options) - {"-h"}) == []


def test_scenario_keys_are_documented(clustersim):
    schema = json.loads(clustersim("schema").stdout)
    assert find_undocumented_names(list_schema_properties(schema)) == []


@pytest.mark.parametrize("command, status", [
    ("run examples/mixed-cluster.yaml --set until=2d", 0),
    ("compare examples/topology.yaml", 0),
    ("check examples/short-notice.yaml", 0),
    ("explain examples/kueue/morning.yaml peak", 0),
    ("verify examples/short-notice.yaml --runs 0", 1),
    (f"backtest --nodes 1 --trace {ROOT}/tests/docs/files/sacct.txt", 0),
    ("sweep sweep.yaml", 0),
    (f"trace info {ROOT}/traces/sample.csv", 0)], ids=lambda value: str(value).split()[0])
def test_json_keys_are_documented(example_runner, command, status):
    output = example_runner(*command.split(), "--json", status=status).stdout
    assert find_undocumented_names(list_json_keys(json.loads(output))) == []


@pytest.mark.parametrize("command", ["run examples/mixed-cluster.yaml --set until=2d",
                                     "sweep sweep.yaml"], ids=["run", "sweep"])
def test_hdf5_columns_are_documented(example_runner, command):
    example_runner(*command.split(), "-o", "out.h5")
    with h5py.File(example_runner.directory / "out.h5") as file:
        names = [*file.attrs, *file, *(name for table in file.values() for name in (
            *table.attrs, *(name for name in table if name not in list_dimension_scales(table))))]
    base_names = [re.sub(r"(_diff)?(_low|_high)?$", "", name) for name in names]
    assert find_undocumented_names(base_names) == []


def test_warning_codes_are_documented():
    sources = "".join(path.read_text() for directory in ("sim", "policies")
                      for path in (ROOT / directory).rglob("*.c"))
    warning_codes = re.findall(r'warn\w*\([^";]*"([a-z]+(?:-[a-z]+)+)"', sources)
    assert find_undocumented_names(warning_codes) == []
