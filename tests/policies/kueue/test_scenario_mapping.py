"""Tests how Kueue objects map to the scenario's teams, classes and nodes."""

import json

import h5py
import pytest
from manifests import (GPU, format_assumptions, make_flavor, make_local_queue, make_node,
                       make_object, make_queue, write_policy, write_trace)

OBJECTS = [make_flavor(), make_queue("a"), make_queue("b"), make_local_queue("la", "a", "red"),
           make_local_queue("main", "a", "red"), make_local_queue("main", "b", "blue"),
           make_local_queue("dangling", "missing")]


def run_simulation(clustersim, *options):
    """Returns the summary, and a map from job ids to each job's team and start time."""
    summary = clustersim.run_json("run", *options, "-o", "out.h5")
    with h5py.File(clustersim.directory / "out.h5") as result:
        teams = result["teams/name"].asstr()[:]
        return summary, {job_id: {"team": teams[result["jobs/team"][row_index]],
                                  "start": result["jobs/start"][row_index]}
                         for row_index, job_id in enumerate(result["jobs/id"].asstr()[:])}


def test_job_is_routed_by_queue_team_or_account(clustersim):
    # The keys are the columns queue, team and account.
    expected_queues = {"la,,": "a", "red/la,,": "a", "blue/main,,": "b", "main,blue,": "b",
                       "main,red,": "a", "la,b,": "a", "b,,": "b", ",la,": "a", ",b,": "b",
                       ",,la": "a", ",other,b": "b"}
    rows = [f"j{index},{names},{index},1,5" for index, names in enumerate(expected_queues)]
    trace_options = write_trace(clustersim, *rows,
                                columns="id,queue,team,account,submit,gpus,duration")
    summary, jobs = run_simulation(clustersim, *write_policy(clustersim, *OBJECTS), *trace_options)
    assert [job["team"] for job in jobs.values()] == list(expected_queues.values())
    assert summary["completed"] == len(expected_queues)


@pytest.mark.parametrize("queue_name, expected_hint", [
    ("main", "use namespace/name"),
    ("dangling", "default/dangling"),
    ("mian", "did you mean 'main'?"),
])
def test_job_without_cluster_queue_is_never_admitted(clustersim, queue_name, expected_hint):
    options = write_policy(clustersim, *OBJECTS)
    unrouted_row = f"y,{queue_name},1,1,5"
    trace_options = write_trace(clustersim, "x,la,0,1,5", unrouted_row)
    process = clustersim("run", *options, *trace_options, "--json")
    assert json.loads(process.stdout)["never_started"] == 1
    assert "1 of the jobs map to no ClusterQueue" in process.stderr
    assert expected_hint in process.stderr
    trace_options = write_trace(clustersim, unrouted_row)
    assert expected_hint in clustersim.expect_error("run", *options, *trace_options)


def test_priority_class_sets_priority_of_job_class(clustersim):
    options = write_policy(clustersim, make_flavor(), make_queue("a"),
                           make_object("WorkloadPriorityClass", "batch", value=70),
                           make_object("WorkloadPriorityClass", "urgent", value=90))
    trace_options = write_trace(clustersim, "first,a,,0,8,100", "training,a,training,1,8,100",
                                "batch,a,,2,8,100", "urgent,a,urgent,3,8,100",
                                columns="id,queue,class,submit,gpus,duration")
    _, jobs = run_simulation(clustersim, *options, *trace_options)
    start_order = sorted(jobs, key=lambda job_id: jobs[job_id]["start"])
    assert start_order == ["first", "urgent", "batch", "training"]


def test_team_settings_apply_except_quota(clustersim):
    scenario_path = clustersim.write("s.yaml", "teams: {la: {ceiling: 4, quota: 2, share: 3}}")
    report = clustersim.run_json("check", scenario_path, *write_policy(clustersim, *OBJECTS))
    assert [report["teams"]["a"][key] for key in ("at_most", "share")] == [4, 0.75]
    assert "quota for 'a' is overridden with 8, from its ClusterQueue" in report["ignored"][0]


def test_quota_only_cluster_runs_multi_node_job(clustersim):
    trace_options = write_trace(clustersim, "x,a,0,16,4,5",
                                columns="id,queue,submit,gpus,nodes,duration")
    summary, _ = run_simulation(clustersim, *write_policy(clustersim, *OBJECTS), *trace_options)
    assert summary["completed"] == 1 and "only quota is enforced" in format_assumptions(summary)


@pytest.mark.parametrize("pools", ["{old: {nodes: 1}, other: {nodes: 1}}",
                                   "{x: {nodes: 1, gpu_type: a100}, y: {nodes: 1}}"])
def test_flavor_maps_to_pool_by_name_or_gpu_type(clustersim, pools):
    flavor = make_flavor("old", nodeLabels={f"{GPU}.product": "NVIDIA-A100-SXM4-80GB"})
    options = write_policy(clustersim, flavor, make_queue("a", {"old": 16}))
    trace_options = write_trace(clustersim, "x,a,0,8,100", "y,a,0,8,100")
    summary, jobs = run_simulation(clustersim, *options, *trace_options,
                                   "--set", f"cluster.pools={pools}")
    assert jobs["y"]["start"] == 100
    assert summary["standby_gpu_hours"] == pytest.approx(800 / 3600)


GPU_TYPE_COLUMNS = "id,queue,submit,gpus,duration,gpu_type"


@pytest.mark.parametrize("nodes", [[], [make_node("n1", gpu="NVIDIA-H100-80GB-HBM3")]])
def test_gpu_type_variant_matches_only_flavor_of_its_model(clustersim, nodes):
    options = write_policy(clustersim, make_flavor(), make_queue("a"), *nodes)
    trace_options = write_trace(clustersim, "1,a,0,1,9,H100", "2,a,0,1,9,h100_80gb",
                                "3,a,0,1,9,NVIDIA-H100-80GB-HBM3", columns=GPU_TYPE_COLUMNS)
    summary = clustersim.run_json("run", *options, *trace_options)
    assert (summary["completed"], summary["wait_max"]) == (3, 0)


@pytest.mark.parametrize("gpu_type", ["v100", "a100_80gb"])
def test_absent_or_ambiguous_gpu_type_is_named_in_warning(clustersim, gpu_type):
    quotas = {"a100-40gb": 8, "a100-80gb": 8}
    options = write_policy(clustersim, *map(make_flavor, quotas), make_queue("a", quotas))
    trace_options = write_trace(clustersim, "1,a,0,1,9,a100", f"2,a,0,1,9,{gpu_type}",
                                columns=GPU_TYPE_COLUMNS)
    [warning] = clustersim.run_json("check", *options, *trace_options)["warnings"]
    assert warning["code"] == "missing-gpu-type"
    assert warning["message"].startswith(
        f"1 of the jobs in ClusterQueue 'a' request a gpu_type, such as '{gpu_type}'")


TOPOLOGY_OBJECTS = [
    make_object("Topology", "t", spec={"levels": [{"nodeLabel": "rack"},
                                                  {"nodeLabel": "kubernetes.io/hostname"}]}),
    make_flavor(nodeLabels={"gpu": "nvidia-h100"}, topologyName="t"),
    make_queue("a", 32),
]


@pytest.mark.parametrize("nodes, cluster_options, never_started_count", [
    ([make_node(f"n{index}", gpu="nvidia-h100", rack=f"r{index // 2}") for index in range(4)],
     [], 1),
    ([], ["--nodes", 4, "--set", "cluster.fabric.nodes_per_leaf=2"], 1),
    ([], [], 0),
])
def test_topology_domains_derive_from_node_labels_or_fabric(clustersim, nodes, cluster_options,
                                                            never_started_count):
    options = write_policy(clustersim, *TOPOLOGY_OBJECTS, *nodes)
    trace_options = write_trace(clustersim, "small,a,0,16,2,5,required:rack",
                                "large,a,9,24,3,5,required:rack",
                                columns="id,queue,submit,gpus,pods,duration,topology")
    summary, jobs = run_simulation(clustersim, *options, *trace_options, *cluster_options)
    assert (jobs["small"]["start"], summary["never_started"]) == (0, never_started_count)
