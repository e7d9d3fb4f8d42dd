"""Tests how reservations and topology/block are loaded, and how they affect job start times."""

import pytest
from slurm_site import CONF, make_set_arguments, simulate_start_times


def test_reservation_loads_from_scontrol_output_or_override(site):
    site.write("scontrol.txt", "ReservationName=r StartTime=2026-01-01T00:00:00 "
               "EndTime=2026-01-01T00:05:00 Duration=00:05:00\n   Nodes=g1 NodeCnt=1 Flags=\n"
               "   Users=root Accounts=(null) Comment=planned maintenance\n")
    rows = "1,2026-01-01T00:00:00,10,16,dana,product,,"
    assert simulate_start_times(site, rows, "reservations=scontrol.txt") == [300]
    override = "reservations.r={Nodes: g1, StartTime: 0, Duration: 2}"
    assert simulate_start_times(site, "1,0,10,16,dana,product,,", override) == [120]


@pytest.mark.parametrize("fields, expected_starts", [
    ("Nodes: ALL, StartTime: 0, Duration: 2", [120, 120]),
    ("Nodes: ALL, PartitionName: gpu, StartTime: 0, EndTime: 5m", [300, 0]),
    ("Nodes: 'c[1-2]', StartTime: 0, Duration: '1:00:00'", [0, 3600]),
    ("Nodes: ALL, StartTime: 2026-01-01T00:00:00, Duration: 2", [0, 0]),  # the trace has no dates
    ("StartTime: 0, Duration: 2", [0, 0]),
])
def test_reservation_blocks_only_its_nodes(site, fields, expected_starts):
    rows = "1,0,10,8,dana,product,, 2,0,10,0,dana,product,,cpu"
    assert simulate_start_times(site, rows, f"reservations.r={{{fields}}}") == expected_starts


@pytest.mark.parametrize("fields, expected_message", [
    ("StartTime: 0", "requires StartTime, and EndTime or Duration"),
    ("StartTime: invalid, Duration: 2", "StartTime must be a date"),
    ("StartTime: 2h, EndTime: 1h", "ends before it starts"),
    ("StartTime: 0, Duration: 2, PartitionName: gpus", "gpus"),
])
def test_invalid_reservation_is_rejected(site, fields, expected_message):
    arguments = make_set_arguments([f"reservations.r={{Nodes: ALL, {fields}}}"])
    assert expected_message in site.expect_error("check", "--policy", "site", *arguments)


BLOCK_TOPOLOGY = "".join(f"BlockName=b{index} Nodes=n[{2 * index}-{2 * index + 1}]\n"
                         for index in range(4))


@pytest.fixture
def block_site(site):
    """A site with four base blocks of two nodes each."""
    site.write("site/slurm.conf", CONF[:CONF.index("NodeName")] + "TopologyPlugin=topology/block\n"
               "NodeName=n[0-7] CPUs=64 Gres=gpu:8\nPartitionName=gpu Nodes=ALL Default=YES\n")
    site.write("site/topology.conf", BLOCK_TOPOLOGY)
    return site


@pytest.mark.parametrize("block_sizes, reserved_nodes, gpus, expected_start", [
    ("", "n[0,2,4,6]", 16, 120),  # four nodes are free, but no two in one block
    ("", "n[0,2,4]", 16, 0),
    ("", "n[0-1,6-7]", 32, 120),  # the two free blocks are not in the same four-node block
    ("BlockSizes=2,4", "n[0-3]", 32, 0),
    ("BlockSizes=2,8", "n[0-1,6-7]", 32, 0),
])
def test_job_is_pending_until_enough_blocks_are_free(block_site, block_sizes, reserved_nodes, gpus,
                                                     expected_start):
    block_site.write("site/topology.conf", BLOCK_TOPOLOGY + block_sizes)
    reservation = f"reservations.r={{Nodes: '{reserved_nodes}', StartTime: 0, Duration: 2}}"
    rows = f"1,0,10,{gpus},dana,product,,"
    assert simulate_start_times(block_site, rows, reservation) == [expected_start]


@pytest.mark.parametrize("topology, expected_message", [
    (BLOCK_TOPOLOGY + "BlockSizes=2,6", "power-of-two multiple"),
    (BLOCK_TOPOLOGY + "BlockSizes=2,5", "BlockSizes"),
    (BLOCK_TOPOLOGY + "BlockSizes=4,2", "BlockSizes"),
    (BLOCK_TOPOLOGY + "BlockSizes=0", "BlockSizes"),
    ("SwitchName=s Nodes=n[0-7]", "defines switches, but TopologyPlugin is topology/block"),
])
def test_invalid_block_topology_is_rejected(block_site, topology, expected_message):
    block_site.write("site/topology.conf", topology)
    assert expected_message in block_site.expect_error("check", "--policy", "site")
