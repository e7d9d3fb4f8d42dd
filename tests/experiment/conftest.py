"""Fixtures for the tests of `sweep`."""

import h5py
import numpy as np
import pytest

GENERATED_SCENARIO = """cluster: {nodes: 4}
trace: {generate: {jobs: 300, teams: 3, load: 0.9, gpus: 32}}
policy: cohort
"""


def decode_column(column):
    """Returns the values of an HDF5 column, with enums and text as strings."""
    if "flag_meanings" in column.attrs:
        return np.array(column.attrs["flag_meanings"].split())[column[:]]
    return column.asstr()[:] if column.dtype == object else column[:]


@pytest.fixture
def read_table(clustersim):
    """Returns a function that reads a table of a result file as a dict of columns."""
    def read_columns(table_name, file_name="out.h5"):
        with h5py.File(clustersim.directory / file_name) as file:
            return {name: decode_column(column) for name, column in file[table_name].items()}
    return read_columns


@pytest.fixture
def write_sweep(clustersim):
    """Returns a function that writes a sweep and its scenario, and returns the sweep's path."""
    def write_files(sections, scenario=GENERATED_SCENARIO):
        clustersim.write("base.yaml", scenario)
        clustersim.write("sweep.yaml", "scenario: base.yaml\n" + sections)
        return "sweep.yaml"
    return write_files


@pytest.fixture
def backlog_scenario(clustersim):
    """Six jobs that are submitted at time 0, each for one node and 100 s. On n nodes, the maximum
    wait is 100 * (ceil(6 / n) - 1) s."""
    clustersim.write("jobs.csv", "team,submit,duration,gpus\n" + "a,0,100,8\n" * 6)
    return "cluster: {nodes: 1}\ntrace: jobs.csv\npolicy: fifo\n"
