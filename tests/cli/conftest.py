"""Fixtures shared by the command-line tests."""

import pytest


@pytest.fixture
def small_scenario(clustersim):
    """Writes a one-node scenario with three full-node jobs, and returns its file name. The waits
    are 0, 100 and 1,100 s under fifo, and 10, 110 and 0 s under sjf."""
    clustersim.write("jobs.csv", "id,team,submit,duration,gpus\n"
                     "a,big,0,100,8\nb,big,0,1000,8\nc,quick,0,10,8\n")
    clustersim.write("small.yaml", "cluster: {nodes: 1}\ntrace: jobs.csv\npolicy: fifo\n")
    return "small.yaml"
