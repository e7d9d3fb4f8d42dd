"""Tests reading the output of `kubectl get workloads -o json` as a trace."""

import csv
import json

import pytest

GPU_RESOURCE = "nvidia.com/gpu"


def format_time(minute):
    return f"2026-03-02T10:{minute:02}:00Z"


def make_container(requests=None, limits=None, **fields):
    return {"resources": {"requests": requests or {}, "limits": limits or {}}, **fields}


def make_pod_set(pod_count, *containers, topology=None, **pod_spec):
    return {"count": pod_count, "template": {"spec": {"containers": containers, **pod_spec}},
            **({"topologyRequest": topology} if topology else {})}


def make_workload(name, creation_minute=0, admission_minute=1, finish_minute=11,
                  pod_sets=None, **spec):
    conditions = [
        {"type": condition_type, "status": "True", "lastTransitionTime": format_time(minute)}
        for condition_type, minute in [("Admitted", admission_minute), ("Finished", finish_minute)]
        if minute]
    return {"apiVersion": "kueue.x-k8s.io/v1beta2", "kind": "Workload",
            "metadata": {"name": name, "namespace": "nlp",
                         "creationTimestamp": format_time(creation_minute)},
            "spec": {"queueName": "main",
                     "podSets": pod_sets or [make_pod_set(1, make_container({GPU_RESOURCE: "1"}))],
                     **spec},
            "status": {"conditions": conditions}}


def write_export(clustersim, *items):
    return clustersim.write("w.json", json.dumps({"apiVersion": "v1", "items": items,
                                                  "kind": "List"}, indent=4))


def convert_workloads(clustersim, *items):
    clustersim("trace", "convert", write_export(clustersim, *items), "-o", "out.csv")
    with open(clustersim.directory / "out.csv") as rows:
        return list(csv.DictReader(rows))


def test_pod_set_requests_are_summed_as_in_kubernetes(clustersim):
    """Including its sidecar, a worker requests 4 + 0.5 CPUs, and 6 + 0.5 during initialisation."""
    worker = make_container({"cpu": "4"}, {GPU_RESOURCE: "8", "cpu": "9", "memory": "16Gi"})
    workers = make_pod_set(4, worker,
                           initContainers=[make_container({"cpu": "500m"}, restartPolicy="Always"),
                                           make_container({"cpu": 6})],
                           terminationGracePeriodSeconds=120, topology={"required": "rack"})
    launcher = make_pod_set(1, make_container({"cpu": "1", "memory": "512Mi"}))
    workload = make_workload("train", pod_sets=[launcher, workers], priority=-5,
                             priorityClassRef={"name": "low"}, maximumExecutionTimeSeconds=900)
    [job] = convert_workloads(clustersim, workload)
    expected_cells = {
        "id": "nlp/train", "team": "nlp", "queue": "main", "class": "low", "priority": "-5",
        "gpus": "32", "pods": "4", "cpus": "27", "memory_gib": "64.5", "duration": "600",
        "grace": "120", "time_limit": "900", "topology": "required:rack"}
    assert {key: job[key] for key in expected_cells} == expected_cells
    assert "10:00:00" in job["submit"] and "10:01:00" in job["start"]


def test_unfinished_workloads_are_counted(clustersim):
    items = [make_workload("running", finish_minute=None), {"kind": "Job"},
             make_workload("finished", 2, 3, 31),
             make_workload("pending", 4, None, None), make_workload("deleted", 5, None, 6)]
    assert [job["duration"] for job in convert_workloads(clustersim, *items)] == ["1800", "1680"]
    summary = clustersim.run_json("trace", "info", "w.json")
    assert (summary["format"], summary["jobs"], summary["skipped"]) == (
        "kueue", 2, {"no duration": 2})
    report = clustersim.run_json("check", "--trace", "w.json", "--nodes", 1)
    assumptions = json.dumps(report["assumptions"])
    assert "still running (1)" in assumptions and "still pending (1)" in assumptions


@pytest.mark.parametrize("pod_sets, expected_message", [
    ([make_pod_set(1, make_container({"cpu": "lots"}))], "'lots' is not a quantity"),
    ([make_pod_set(-1, make_container({GPU_RESOURCE: "1"}))], "podSets[].count must be"),
    ([make_pod_set(10 ** 9, make_container({GPU_RESOURCE: "8"}))], "gpus"),
])
def test_invalid_workload_is_rejected_with_line_number(clustersim, pod_sets, expected_message):
    path = write_export(clustersim, make_workload("x", pod_sets=pod_sets))
    message = clustersim.expect_error("trace", "info", path)
    assert "w.json:4: " in message and expected_message in message


def test_yaml_export_error_suggests_json(clustersim):
    text = "items:\n- apiVersion: kueue.x-k8s.io/v1beta2\n  spec:\n    podSets:\n    - count: 1\n"
    assert "-o json" in clustersim.expect_error("trace", "info", clustersim.write("w.yaml", text))
