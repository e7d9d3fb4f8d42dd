"""Fixtures that build policy modules and run scenarios that load them."""

import math
from pathlib import Path

import h5py
import pytest

MODULE_DIRECTORY = Path(__file__).parent / "modules"


@pytest.fixture(scope="session")
def build_module(compile_c):
    """Returns a function that compiles `source`, a Path or a file's stem in MODULE_DIRECTORY, and
    returns the path of the shared object."""
    def compile_module(source):
        path = MODULE_DIRECTORY / f"{source}.c" if isinstance(source, str) else source
        return compile_c(path, "-shared", "-fPIC", "-lm")
    return compile_module


@pytest.fixture
def build_inline_module(clustersim, build_module):
    """Returns a function that compiles the C source `text` and returns the shared object's path."""
    def compile_source_text(text):
        return build_module(
            clustersim.write("custom.c", f"#include <clustersim_module.h>\n{text}\n"))
    return compile_source_text


@pytest.fixture
def write_scenario(clustersim):
    """Writes a scenario that loads `library` as the module `custom`. Returns the arguments with
    which to run it."""
    def write_files(library, policy, jobs="0,10,1\n", extra_yaml="cluster: {nodes: 1}",
                    header="submit,duration,gpus"):
        clustersim.write("jobs.csv", f"{header}\n{jobs}")
        clustersim.write("s.yaml", f"modules: {{custom: '{library}'}}\ntrace: jobs.csv\n"
                                   f"policy: {policy}\n{extra_yaml}\n")
        return "s.yaml", "--allow-modules"
    return write_files


def read_column(dataset):
    """Returns `dataset` as a list, with NaN as None so that equal columns compare equal."""
    return [None if isinstance(value, float) and math.isnan(value) else value
            for value in dataset[:].tolist()]


@pytest.fixture
def run_to_tables(clustersim):
    """Runs a scenario, and returns its schedule as {table: {column: list}}."""
    def run_scenario(*arguments):
        clustersim("run", *arguments, "-o", "out.h5")
        with h5py.File(clustersim.directory / "out.h5") as result_file:
            return {table: {name: read_column(dataset)
                            for name, dataset in result_file[table].items()}
                    for table in ("jobs", "attempts", "placements")}
    return run_scenario
