"""Fixtures for the tests of the Slurm policy."""

import pytest
from slurm_site import CONF, DUMP, QOS


@pytest.fixture
def site(clustersim):
    """The clustersim runner, with the files of slurm_site in its subdirectory site/."""
    for name, text in {"slurm.conf": CONF, "dump": DUMP, "qos": QOS}.items():
        clustersim.write(f"site/{name}", text)
    return clustersim
