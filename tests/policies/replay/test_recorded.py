"""The recorded policy starts each job at the start time in the trace."""

import json

import h5py
import pytest


def replay_trace(clustersim, rows, node_count, *options):
    """Returns the start times of the jobs, and the assumptions of the run as text."""
    trace = clustersim.write("jobs.csv", "submit,start,duration,gpus\n" + rows)
    summary = clustersim.run_json("run", "--trace", trace, "--nodes", node_count,
                                  "--policy", "recorded", "-o", "out.h5", *options)
    with h5py.File(clustersim.directory / "out.h5") as result:
        return result["jobs/start"][:].tolist(), str(summary["assumptions"])


def test_jobs_start_at_recorded_times_on_idle_cluster(clustersim):
    start_times, assumptions = replay_trace(clustersim, "0,500,100,8\n10,20,100,4\n", 1)
    assert start_times == [500, 20]
    assert "later than recorded" not in assumptions


def test_job_is_scattered_when_nodes_are_fragmented(clustersim):
    start_times, _ = replay_trace(clustersim, "0,0,100,5\n0,0,100,5\n0,7,100,6\n", 2)
    assert start_times == [0, 0, 7]


@pytest.mark.parametrize("min_gpus", [16, 8])
@pytest.mark.parametrize("class_yaml, expected_nodes", [
    ("{}", [1, 2]), ("{locality: leaf}", [2, 3]), ("{locality: leaf, locality_wait: 1h}", [2, 3])])
def test_placement_respects_locality(clustersim, min_gpus, class_yaml, expected_nodes):
    """The first job occupies node 0, so only the leaf of nodes 2 and 3 has 16 free GPUs."""
    clustersim.write("jobs.csv",
                     f"submit,start,duration,gpus,min_gpus\n0,0,100,8,\n0,5,100,16,{min_gpus}\n")
    clustersim("run", "--trace", "jobs.csv", "--nodes", 4, "--policy", "recorded", "-o", "out.h5",
               "--set", "cluster.fabric.nodes_per_leaf=2", "--set", f"classes.batch={class_yaml}")
    with h5py.File(clustersim.directory / "out.h5") as result:
        assert result["placements/node"][:].tolist() == [0, *expected_nodes]


def test_undersized_cluster_delays_jobs_and_reports_delay(clustersim):
    start_times, assumptions = replay_trace(clustersim, "0,0,100,8\n0,30,100,8\n", 1)
    assert start_times == [0, 100]
    assert "later than recorded" in assumptions and "(count: 1)" in assumptions


def test_trace_without_start_times_is_rejected(clustersim):
    trace = clustersim.write("jobs.csv", "submit,duration,gpus\n0,1,1\n")
    assert "`start`" in clustersim.expect_error("run", "--trace", trace, "--nodes", 1,
                                                "--policy", "recorded")


def test_kth_trace_reproduces_recorded_mean_wait(clustersim, public_data):
    """The recorded mean is 15,348 s. The recorded jobs slightly oversubscribe the real machine, so
    the simulated one has 200 processors instead of 100."""
    summary = clustersim.run_json("run", "--trace",
                                  public_data / "traces/swf/KTH-SP2-1996-2.1-cln.swf.gz",
                                  "--nodes", 1, "--set", "cluster.gpus_per_node=200",
                                  "--policy", "recorded")
    assert round(summary["wait_mean"]) == 15348


def test_job_that_exceeded_time_limit_completes(clustersim):
    trace = clustersim.write("jobs.csv", "submit,start,duration,gpus,time_limit\n0,0,100,1,60\n")
    process = clustersim("run", "--trace", trace, "--nodes", 1, "--policy", "recorded", "--json")
    assert json.loads(process.stdout)["completed"] == 1
    assert process.stderr == ""


def test_cancelled_pending_jobs_do_not_block_later_jobs(clustersim):
    """Job `early` is cancelled before its recorded start, and `delayed` after that start."""
    clustersim.write("jobs.csv", "id,submit,start,duration,gpus,cancel_after\nfirst,0,0,100,8,\n"
                     "early,0,50,10,8,20\ndelayed,0,10,10,8,30\nlast,0,40,10,8,\n")
    clustersim("run", "--trace", "jobs.csv", "--nodes", 1, "--policy", "recorded", "-o", "out.h5")
    with h5py.File(clustersim.directory / "out.h5") as result:
        assert result["jobs/end"][:].tolist() == [100, 20, 30, 110]


def test_job_is_delayed_until_drained_node_returns(clustersim):
    start_times, assumptions = replay_trace(clustersim, "0,20,100,8\n", 1, "--set",
                                            "events=[{at: 10, drain: 1, for: 50}]")
    assert start_times == [60] and "later than recorded" in assumptions
