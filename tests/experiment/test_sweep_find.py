"""Tests of promise checks in a sweep, and of `find` searches."""

import h5py
import pytest


def test_promises_are_checked_in_every_run(clustersim, write_sweep, backlog_scenario, read_table):
    sweep_file = write_sweep("grid: {cluster.nodes: [2, 3]}",
                             backlog_scenario + "promises: [wait: {max: 150s}]")
    assert "broken in 1" in clustersim("sweep", sweep_file, "-o", "out.h5", status=1).stdout
    assert list(read_table("runs")["promises_broken"]) == [1, 0]
    assert list(read_table("points")["runs_broken"]) == [1, 0]
    promises = read_table("run_promises")
    assert list(promises["verdict"]) == ["broken", "held"] and list(promises["worst"]) == [200, 100]


def test_sweep_and_run_store_same_promise_enums(clustersim, write_sweep, backlog_scenario,
                                                read_table):
    scenario = backlog_scenario + "promises: [notice: {at_least: 1m}, wait: {max: 150s}]"
    sweep_file = write_sweep("", scenario)
    clustersim("sweep", sweep_file, "-o", "sweep.h5", status=1)
    clustersim("run", "base.yaml", "-o", "run.h5", status=1)
    for file_name, table_name in [("sweep.h5", "run_promises"), ("run.h5", "promises")]:
        with h5py.File(clustersim.directory / file_name) as result:
            assert result[table_name]["kind"].dtype == result[table_name]["verdict"].dtype == "int8"
        assert list(read_table(table_name, file_name)["kind"]) == ["notice", "wait"]
        assert list(read_table(table_name, file_name)["verdict"]) == ["not_exercised", "broken"]


def test_unexercised_promise_fails_sweep_unless_allowed(clustersim, write_sweep, backlog_scenario):
    sweep_file = write_sweep("grid: {cluster.nodes: [2, 3]}",
                             backlog_scenario + "promises: [notice: {at_least: 1m}]")
    assert "No run exercised the promise notice" in clustersim("sweep", sweep_file, status=1).stdout
    clustersim("sweep", sweep_file, "--allow-unexercised")
    clustersim("sweep", sweep_file, "--shard", "1/1", "-o", "part.h5")
    clustersim("sweep", "merge", "part.h5", status=1)
    clustersim("sweep", "merge", "part.h5", "--allow-unexercised")


@pytest.mark.parametrize("probe_count", [2, 3, 65])
def test_find_reports_minimum_and_preceding_value(clustersim, write_sweep, backlog_scenario,
                                                  read_table, probe_count):
    sweep_file = write_sweep(f"find: {{smallest: cluster.nodes, between: [1, 500], "
                             f"tries: {probe_count}}}",
                             backlog_scenario + "promises: [wait: {max: 150s}]")
    [search] = clustersim.run_json("sweep", sweep_file, "-o", "out.h5")["finds"]
    assert (search["value"], search["monotonic"], search["values"]) == (3, True, 500)
    assert (search["before"]["value"], search["before"]["runs_broken"]) == (2, 1)
    finds, points = read_table("finds"), read_table("points")
    assert list(points["wait_max"][[finds["before"][0], finds["answer"][0]]]) == [200, 100]
    assert search["tried"] == len(points["point"]) < probe_count + 22


def test_find_searches_each_case_separately_across_shards(clustersim, write_sweep,
                                                          backlog_scenario):
    sweep_file = write_sweep("cases: {relaxed: {}, strict: {promises.0.wait.max: 50s}}\n"
                             "find: {smallest: cluster.nodes, between: [1, 40], tries: 2}",
                             backlog_scenario + "promises: [wait: {max: 150s}]")
    unsharded_summary = clustersim.run_json("sweep", sweep_file, "-o", "unsharded.h5")
    values_by_case = {search["label"]: search["value"] for search in unsharded_summary["finds"]}
    assert values_by_case == {"relaxed": 3, "strict": 6}
    for shard_id in "123":
        clustersim("sweep", sweep_file, "--shard", f"{shard_id}/3", "-o", shard_id)
    clustersim("sweep", "merge", *"123", "-o", "merged.h5")
    assert len({path.read_bytes() for path in clustersim.directory.glob("*.h5")}) == 1


def test_minimum_notice_equals_checkpoint_write_time(clustersim, write_sweep):
    find_section = "find: {smallest: policy.preemption.checkpoint.notice, between: [0s, 10m]}"
    sweep_file = write_sweep(find_section, """
cluster: {nodes: 1}
checkpoint: {interval: 0, write: 77s, restore: 0}
policy: preempt
trace:
  jobs: [{submit: 0, duration: 5h, gpus: 8}, {submit: 1h, duration: 1h, gpus: 8, class: serving}]
promises: [resume: {max_lost: 1m}]
""")
    assert "notice at which the promises hold is 77s." in clustersim("sweep", sweep_file).stdout


def test_find_largest_searches_in_descending_order(clustersim, write_sweep, backlog_scenario):
    """With more than six nodes, the additional nodes are idle."""
    sweep_file = write_sweep("find: {largest: cluster.nodes, between: [1, 20]}",
                             backlog_scenario + "promises: [metric: {name: utilization, min: 0.7}]")
    [search] = clustersim.run_json("sweep", sweep_file)["finds"]
    assert (search["value"], search["before"]["value"]) == (8, 9)


def test_non_monotonic_response_is_reported(clustersim, write_sweep, backlog_scenario):
    """On 4 to 8 nodes, utilization is 6/8, 6/10, 6/6, 6/7 and 6/8."""
    sweep_file = write_sweep("find: {smallest: cluster.nodes, between: [4, 8]}",
                             backlog_scenario + "promises: [metric: {name: utilization, min: 0.7}]")
    [search] = clustersim.run_json("sweep", sweep_file)["finds"]
    assert (search["value"], search["relapse"]["value"], search["safe"]) == (4, 5, 6)
    output = clustersim("sweep", sweep_file).stdout
    assert "not monotonic" in output and "a smaller value may also pass" in output


def test_find_without_answer_fails(clustersim, write_sweep, backlog_scenario):
    sweep_file = write_sweep("find: {smallest: cluster.nodes, between: [1, 5]}",
                             backlog_scenario + "promises: [wait: {max: 50s}]")
    output = clustersim("sweep", sweep_file, status=1).stdout
    assert "do not hold at any tested value of cluster.nodes" in output
    assert "At 5, 1 of 1 run broke" in output
