"""GPU type matching, and the cause that is reported for a job that can never be scheduled."""

import json

import h5py
import pytest

SACCT_V100 = """JobID|User|Account|Submit|Start|End|Elapsed|State|ReqTRES|AllocTRES
1|u1|a|2026-03-02T00:00:00|2026-03-02T00:00:00|2026-03-02T07:00:00|07:00:00|COMPLETED|\
cpu=1,gres/gpu:v100=1,gres/gpu=1,node=1|cpu=1,gres/gpu:v100=1,gres/gpu=1,node=1
"""
SLURM_CONF = """SelectType=select/cons_tres
GresTypes=gpu
NodeName=g[1-2] CPUs=64 Gres=gpu:8
PartitionName=main Nodes=g[1-2] Default=YES MaxTime=60
PartitionName=closed Nodes=g[1-2] State=DOWN
"""
KUEUE_MANIFESTS = """apiVersion: kueue.x-k8s.io/v1beta2
kind: ResourceFlavor
metadata: {name: h100}
---
apiVersion: kueue.x-k8s.io/v1beta2
kind: ClusterQueue
metadata: {name: a}
spec:
  namespaceSelector: {}
  resourceGroups:
  - coveredResources: [nvidia.com/gpu]
    flavors: [{name: h100, resources: [{name: nvidia.com/gpu, nominalQuota: 8}]}]
"""


def write_scenario(clustersim, job, **scenario):
    """Writes a scenario whose only job has the id `j` and the columns of `job`."""
    job = {"id": "j", "submit": 0, "duration": 60, "gpus": 1, "team": "a", "user": "u", **job}
    clustersim.write("jobs.csv", f"{','.join(job)}\n{','.join(map(str, job.values()))}\n")
    clustersim.write("slurm.conf", SLURM_CONF)
    clustersim.write("queues.yaml", KUEUE_MANIFESTS)
    return clustersim.write("scenario.yaml", json.dumps({"trace": "jobs.csv", **scenario}))


@pytest.mark.parametrize("policy", ["fifo", "preempt", "kubernetes", "volcano", "srtf"])
def test_typed_job_runs_on_cluster_without_gpu_type(clustersim, policy):
    clustersim.write("sacct.txt", SACCT_V100)
    summary = clustersim.run_json("run", "--trace", "sacct.txt", "--nodes", 4, "--policy", policy)
    assert summary["completed"] == 1
    assert "request one, such as v100" in json.dumps(summary["assumptions"])


def test_typed_job_runs_on_untyped_slurm_gres(clustersim):
    scenario = write_scenario(clustersim, {"gpu_type": "v100"}, policy="slurm.conf")
    assert clustersim.run_json("run", scenario)["completed"] == 1


@pytest.mark.parametrize("gpu_type, expected_node_index", [
    ("a100", 2), ("L40S", 1), ("v100", 0), ("h100", 0)])
def test_untyped_pool_runs_only_types_that_no_pool_has(clustersim, gpu_type, expected_node_index):
    pools = {"main": {"nodes": 1}, "l40s": {"nodes": 1}, "old": {"nodes": 1, "gpu_type": "A100"}}
    scenario = write_scenario(clustersim, {"gpu_type": gpu_type}, cluster={"pools": pools})
    clustersim("run", scenario, "-o", "out.h5")
    with h5py.File(clustersim.directory / "out.h5") as result:
        assert list(result["placements/node"]) == [expected_node_index]


TWO_NODES = {"cluster": {"nodes": 2}}
OBSTACLE_CASES = [
    ({"gpu_type": "v100"}, {"cluster": {"nodes": 4, "gpu_type": "h100"}},
     "requests GPU type v100, but the cluster has only h100"),
    ({"gpus": 24}, TWO_NODES, "needs 3 nodes for 24 GPUs, but the cluster has 2"),
    ({"gpus": 16, "nodes": 1}, TWO_NODES,
     "requests 16 GPUs on one node, but the cluster has at most 8 per node"),
    ({"cpus": 100}, {"cluster": {"nodes": 2, "cpus_per_node": 96}},
     "requests 100 CPUs for 1 GPU, but the cluster has at most 96 per node"),
    ({"gpus": 4, "nodes": 2, "memory_gib": 3000},
     {"cluster": {"nodes": 2, "memory_gib_per_node": 1000}},
     "requests 1500 GiB of memory for 2 GPUs, but the cluster has at most 1000 per node"),
    ({"gpus": 8, "cpus": 384}, {"cluster": {"nodes": 2, "cpus_per_node": 96}},
     "needs 4 nodes for 8 GPUs with their CPUs and memory, but the cluster has 2"),
    ({"gpus": 16}, {"cluster": {"nodes": 4}, "teams": {"a": {"nodes": 1}}},
     "needs 2 nodes for 16 GPUs, but team 'a' has 1"),
    ({"gpus": 24}, {"cluster": {"pools": {"x": {"nodes": 2}, "y": {"nodes": 1}}}},
     "needs 3 nodes for 24 GPUs, but the cluster has at most 2 with the same pool, owner and "
     "network"),
    ({"gpus": 24, "locality": "leaf"}, {"cluster": {"nodes": 4, "fabric": {"nodes_per_leaf": 2}}},
     "requires 3 nodes under one leaf switch, but the cluster has at most 2"),
    ({"gpus": 8}, {**TWO_NODES, "teams": {"org": {"ceiling": 4}, "a": {"parent": "org"}}},
     "requests 8 GPUs, but the ceiling of team 'org' is 4"),
    ({"gpus": 8}, {**TWO_NODES, "classes": {"batch": {"ceiling": 2}}},
     "requests 8 GPUs, but the ceiling of class 'batch' is 2"),
    ({"gpus": 8}, {**TWO_NODES, "teams": {"a": {"quota": 4}}, "policy": "static-quota"},
     "requests 8 GPUs, more than the policy can ever allocate to team 'a'"),
    ({"time_limit": "2h"}, {"policy": "slurm.conf"}, "is blocked by Slurm: PartitionTimeLimit"),
    ({"partition": "closed"}, {"policy": "slurm.conf"}, "is blocked by Slurm: PartitionDown"),
    ({"gpu_type": "v100"}, {"policy": "queues.yaml"},
     "is inadmissible: flavor h100 doesn't match node affinity"),
    ({"gpus": 16}, {"policy": "queues.yaml", "cluster": {"nodes": 4}},
     "is inadmissible: insufficient quota for nvidia.com/gpu in flavor h100, request > maximum "
     "capacity (16 > 8)"),
]


@pytest.mark.parametrize("job, scenario, expected_cause", OBSTACLE_CASES)
def test_explain_names_obstacle(clustersim, job, scenario, expected_cause):
    output = clustersim("explain", write_scenario(clustersim, job, **scenario), "j").stdout
    assert f"because it {expected_cause}" in " ".join(output.split())


def test_check_names_node_obstacle(clustersim):
    scenario = write_scenario(clustersim, {"gpu_type": "v100"},
                              cluster={"pools": {"main": {"nodes": 1, "gpu_type": "h100"}}})
    warnings = json.dumps(clustersim.run_json("check", scenario)["warnings"])
    assert "job j, which requests GPU type v100, but the cluster has only h100" in warnings


@pytest.mark.parametrize("job, scenario, expected_cause", OBSTACLE_CASES)
def test_run_and_stored_result_name_obstacle(clustersim, job, scenario, expected_cause):
    summary = clustersim.run_json("run", write_scenario(clustersim, job, **scenario), "-o", "o.h5")
    [unschedulable_jobs] = summary["can_never_run"].values()
    assert unschedulable_jobs["causes"] == [f"Job j {expected_cause}."]
    assert f"Job j {expected_cause}." in " ".join(clustersim("compare", "o.h5").stdout.split())


def test_report_lists_each_distinct_cause_once(clustersim):
    clustersim.write("jobs.csv", "id,submit,duration,gpus\n1,0,9,16\n2,0,9,16\n3,0,9,24\n4,0,9,1\n")
    clustersim("run", "--trace", "jobs.csv", "--nodes", 1, "-o", "o.h5")
    clustersim("report", "o.h5", "-o", "o.html")
    assert ("3 jobs can never be scheduled. Job 1 needs 2 nodes for 16 GPUs, but the cluster "
            "has 1. Job 3 needs 3 nodes") in (clustersim.directory / "o.html").read_text()
