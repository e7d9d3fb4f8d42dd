"""Compares schedules of public traces with the results of the pyss and Lucid simulators."""

import csv
import gzip
import json

import h5py
import pytest

# The backfill module that corresponds to each pyss algorithm.
BACKFILL_MODULES = {"fcfs": "none", "easy": "easy", "conservative": "{conservative: {depth: 0}}"}
CLUSTER_GPUS = {"kth": 100, "sdsc-blue": 1152}


def read_reference_times(path):
    """Return seconds by job id, from a gzipped CSV file with the columns job id and seconds."""
    with gzip.open(path, "rt") as file:
        return {int(job): float(seconds) for job, seconds in list(csv.reader(file))[1:]}


def read_simulated_times(path, column):
    with h5py.File(path) as result:
        return dict(zip(result["jobs/id"][:].tolist(), result["jobs"][column][:].tolist()))


def assert_same_times(actual_times, expected_times):
    """Report only the earliest mismatch, which usually causes the later mismatches."""
    assert len(actual_times) == len(expected_times)
    mismatches = [(min(actual_times[job], expected_time), job)
                  for job, expected_time in expected_times.items()
                  if actual_times[job] != expected_time]
    if mismatches:
        _, job = min(mismatches)
        pytest.fail(f"{len(mismatches)} jobs differ; "
                    f"job {job} has {actual_times[job]}, expected {expected_times[job]}")


@pytest.mark.parametrize("algorithm", BACKFILL_MODULES)
@pytest.mark.parametrize("trace", CLUSTER_GPUS)
def test_start_times_match_pyss(clustersim, public_data, trace, algorithm):
    case_directory = public_data / "conformance/peers" / f"{trace}-{algorithm}"
    clustersim("run", "--trace", case_directory / "jobs.csv.gz", "--nodes", 1, "-o", "out.h5",
               "--set", f"cluster.gpus_per_node={CLUSTER_GPUS[trace]}",
               "--set", f"policy={{order: fifo, backfill: {BACKFILL_MODULES[algorithm]}}}")
    assert_same_times(read_simulated_times(clustersim.directory / "out.h5", "start"),
                      read_reference_times(case_directory / "expected.csv.gz"))


@pytest.fixture
def venus_scenario(clustersim, public_data):
    """The Helios Venus cluster, in which each team owns its nodes."""
    directory = public_data / "traces/helios"
    with open(directory / "venus_vc_config.csv") as file:
        node_counts = {team: int(count) for team, count in list(csv.reader(file))[1:]}
    return clustersim.write("venus.yaml", json.dumps({
        "cluster": {"nodes": sum(node_counts.values())},
        "trace": str(directory / "venus_2020-09.csv.gz"),
        "teams": {team: {"nodes": count} for team, count in node_counts.items()},
        "measure": {"from": 0, "to": "end"},
    }))


def test_venus_fifo_waits_match_lucid(clustersim, public_data, venus_scenario):
    summary = clustersim.run_json("run", venus_scenario, "--policy", "fifo", "-o", "out.h5")
    reference_path = public_data / "traces/helios/venus_2020-09_fifo_reference.csv.gz"
    assert_same_times(read_simulated_times(clustersim.directory / "out.h5", "wait"),
                      read_reference_times(reference_path))
    assert summary["jobs"] == 23859
    assert summary["wait_mean"] == pytest.approx(53951.27, abs=0.005)


def test_venus_sjf_mean_waits_match_lucid(clustersim, public_data, venus_scenario):
    summary = clustersim.run_json("run", venus_scenario, "--policy", "sjf")
    assert summary["wait_mean"] == pytest.approx(9325.75, abs=0.005)
    with open(public_data / "traces/helios/venus_2020-09_reference_mean_wait.csv") as file:
        truncated_mean_waits = {row[""]: int(row["sjf_consolidate"])
                                for row in csv.DictReader(file) if row[""] != "all"}
    assert {name: int(team["wait_mean"])
            for name, team in summary["teams"].items()} == truncated_mean_waits


@pytest.mark.parametrize("policy, column, metrics", [
    ("srtf", "srtf_consolidate", ["jct", "wait"]),
    # Lucid runs Tiresias once a minute, and the mean wait varies by 10% with the phase of that
    # interval, so only the completion time is compared.
    ("{tiresias: {threshold: 5}}", "tiresias_consolidate", ["jct"]),
])
def test_venus_preemptive_means_match_lucid(clustersim, public_data, venus_scenario, policy, column,
                                            metrics):
    summary = clustersim.run_json("run", venus_scenario, "--set", f"policy={policy}",
                                  "--set", "checkpoint={write: 0, restore: 40s}")
    for metric in metrics:
        with open(public_data / f"traces/helios/venus_2020-09_reference_mean_{metric}.csv") as file:
            [expected_mean] = [int(row[column])
                               for row in csv.DictReader(file) if row[""] == "all"]
        assert summary[f"{metric}_mean"] == pytest.approx(expected_mean, rel=0.03)
