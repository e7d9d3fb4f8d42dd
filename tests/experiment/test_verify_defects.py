"""Tests that `verify` finds known policy defects without a trace, minimizes their
counterexamples, and passes the corrected policies."""

import json
from typing import NamedTuple

import pytest


class DefectCase(NamedTuple):
    scenario: str
    expected_source: str
    expected_cause: str
    correction: str


DEFECTS = {
    # research borrows all 32 GPUs, and without preemption prod cannot reclaim its 16.
    "quota lent and never reclaimed": DefectCase("""
cluster: {nodes: 1, gpus_per_node: 32}
teams: {prod: {quota: 16}, research: {quota: 16}}
policy: {admission: cohort, order: priority, backfill: greedy}
promises: [floor: {team: prod, gpus: 16, within: 5m}]
""", "burst", "policy.preemption", "policy.preemption=requeue"),

    # A borrowing job cannot be preempted during its first hour.
    "floor lent to protected jobs": DefectCase("""
cluster: {nodes: 4}
teams: {prod: {quota: 16, floor: 16}, research: {quota: 16}}
classes: {training: {protected: 1h}, serving: {preemptible: true}}
policy: cohort
promises: [floor: {team: prod, gpus: 16, within: 5m}]
""", "burst", "classes.training.protected", "classes.training.protected=0"),

    "notice shorter than checkpoint write": DefectCase("""
cluster: {nodes: 4}
teams: {prod: {quota: 16, floor: 16}, research: {quota: 16}}
checkpoint: {interval: 1h, write: 200s, restore: 60s}
policy: {preset: cohort, preemption: {checkpoint: {notice: 120s}}}
promises: [resume: {max_lost: 1m}]
""", "burst", "policy.preemption.checkpoint.notice", "policy.preemption.checkpoint.notice=240s"),

    "large job starved by greedy backfill": DefectCase("""
cluster: {nodes: 8}
policy: {order: fifo, backfill: greedy}
promises: [overtaken: {min_gpus: 64, max: 12h}]
""", "stream", "policy.backfill", "policy.backfill=easy"),

    # research may be allocated 16 of the 32 GPUs, which is enough to fragment every node.
    "floor free in GPUs but not in whole nodes": DefectCase("""
cluster: {nodes: 4}
teams: {prod: {quota: 16, floor: 16}, research: {quota: 16}}
classes: {serving: {preemptible: true}}
policy: {order: priority, backfill: easy}
promises: [floor: {team: prod, gpus: 16, within: 5m}]
""", "whole-nodes", "policy.preemption", "policy.preemption=requeue"),

    # Single-GPU nodes cannot be fragmented, so only a drain can break this floor.
    "floor broken by a drain": DefectCase("""
cluster: {nodes: 8, gpus_per_node: 1}
teams: {prod: {quota: 4, floor: 4}, research: {quota: 4}}
classes: {serving: {preemptible: true}}
policy: {order: priority, backfill: easy}
promises: [floor: {team: prod, gpus: 4, within: 5m}]
""", "drain", "policy.preemption", "policy.preemption=requeue"),
}


def run_verify(clustersim, *arguments, status):
    process = clustersim("verify", *arguments, "--json", status=status)
    [promise] = json.loads(process.stdout)["promises"]
    return promise


@pytest.fixture(params=DEFECTS)
def defect(request, clustersim):
    clustersim.write("defect.yaml", DEFECTS[request.param].scenario)
    return DEFECTS[request.param]


@pytest.fixture
def violation(defect, clustersim):
    return run_verify(clustersim, "defect.yaml", "--runs", 400, status=1)


def test_defect_is_found_shrunk_and_attributed(defect, violation):
    assert violation["verdict"] == "broken"
    assert violation["source"] == defect.expected_source
    assert violation["rows"] <= 3
    assert violation["jobs"] <= 6 or defect.expected_source == "stream"
    assert violation["blame"]["key"] == defect.expected_cause


def test_counterexample_is_self_contained(violation, clustersim):
    (clustersim.directory / "defect.yaml").unlink()
    path = violation["counterexample"]
    summary = json.loads(clustersim("run", path, "--json", status=1).stdout)
    assert [promise["verdict"] for promise in summary["promises"]] == ["broken"]
    assert "attempts" in clustersim.run_json("explain", path, violation["job"])
    replayed_promise = run_verify(clustersim, path, "--runs", 0, status=1)
    assert replayed_promise["verdict"] == "broken"
    assert replayed_promise["on_trace"] == violation["message"]


def test_suggested_fix_is_single_change_that_holds(violation, clustersim):
    [change] = violation["fix"]["set"]
    fixed_promise = run_verify(clustersim, "defect.yaml", "--set", change, "--runs", 400, status=0)
    assert fixed_promise["verdict"] == "held"


def test_corrected_policy_is_exercised_and_holds(defect, clustersim):
    promise = run_verify(clustersim, "defect.yaml", "--set", defect.correction, "--seed", 7,
                         status=0)
    assert promise["verdict"] == "held"
    assert promise["runs"]["drills"] > 0 and promise["runs"]["search"] > 0
    assert promise["worst"] <= promise["bound"]


def test_protected_runtime_within_bound_satisfies_floor(clustersim):
    clustersim.write("scenario.yaml", DEFECTS["floor lent to protected jobs"].scenario)
    clustersim("verify", "scenario.yaml", "--set", "classes.training.protected=2m", "--runs", 400)


def test_demo_fix_matches_makefile(clustersim, repository):
    example_path = repository / "examples" / "short-notice.yaml"
    process = clustersim("verify", example_path, "--runs", 400, "--json", status=1)
    floor_promise, resume_promise = json.loads(process.stdout)["promises"]
    assert floor_promise["verdict"] == "held"
    fix = "policy.preemption.checkpoint.notice=200s"  # equal to checkpoint.write
    assert resume_promise["fix"] == {"set": [fix], "also_breaks": []}
    assert f"--set {fix}" in (repository / "Makefile").read_text()
    clustersim("verify", example_path, "--set", fix, "--runs", 400)
