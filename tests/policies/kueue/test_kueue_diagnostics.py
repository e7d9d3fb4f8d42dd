"""Tests the limits and warnings that `check` reports for Kueue manifests."""

import pytest
from manifests import (RECLAIM_ANY, check_objects, get_warning_codes, make_flavor,
                       make_local_queue, make_object, make_queue, make_resource_groups,
                       write_policy, write_trace)

SPOT_TAINTS = [{"key": "spot", "effect": "NoSchedule"}]


def test_check_reports_borrowable_and_lendable_quota(clustersim):
    """The Cohort `child` has a subtree quota of 4 + 6 + 4 and lends 5, so the subtree quota of
    `root` is 2 + 5 + 16."""
    child_groups = make_resource_groups(4, lendingLimit=5, borrowingLimit=3)
    report = check_objects(
        clustersim, make_flavor(),
        make_object("Cohort", "root", spec={"resourceGroups": make_resource_groups(2)}),
        make_object("Cohort", "child", spec={"parentName": "root", "resourceGroups": child_groups}),
        make_queue("a", 8, {"lendingLimit": 6}, cohortName="child"),
        make_queue("b", 4, {"borrowingLimit": 1}, cohortName="child"),
        make_queue("c", 16, cohortName="root", preemption=RECLAIM_ANY),
        make_queue("d", 1, cohortName=None))
    assert report["gpus"] == 35
    assert {name: [team[key] for key in ("quota", "at_most", "borrow", "reclaim", "cohort")]
            for name, team in report["teams"].items()} == {
        "a": [8, 2 + 14 + 3, 11, "Never", "child"], "b": [4, 5, 1, "Never", "child"],
        "c": [16, 23, 7, "Any", "root"], "d": [1, 1, 0, "Never", None]}
    assert [report["teams"][name]["lend"] for name in "abd"] == [6, 4, 0]


def make_queue_with_selector(labels):
    return make_queue("a", preemption=RECLAIM_ANY, namespaceSelector={"matchLabels": labels})


@pytest.mark.parametrize("objects, expected_codes", [
    ([make_queue("a", preemption=RECLAIM_ANY)], []),
    ([make_queue("a")], ["no-reclaim"]),
    ([make_queue("a", 8, {"lendingLimit": 0})], []),
    ([make_queue("a", preemption={"reclaimWithinCohort": "LowerPriority"})],
     ["reclaim-lower-only"]),
    ([make_queue("a", namespaceSelector=None)], ["no-namespace-selector"]),
    ([make_queue("a", {"h10": 8})], ["missing-flavor"]),
    ([make_queue("a", stopPolicy="Hold")], ["queue-stopped"]),
    ([make_queue("a", preemption=RECLAIM_ANY, queueingStrategy="StrictFIFO")],
     ["strict-fifo-blocks"]),
    ([make_queue("a", preemption={**RECLAIM_ANY, "withinClusterQueue": "LowerPriority"})],
     ["preemption-ring"]),
    ([make_queue("a", cohortName="evryone"),
      make_queue("c", 0, cohortName="everyone"), make_local_queue("lc", "c"),
      make_queue("d", 0, cohortName="everyone"), make_local_queue("ld", "d")],
     ["cohort-misspelt"]),
    ([make_queue("alpha", 0)], ["missing-cluster-queue", "no-local-queue"]),
    ([make_queue_with_selector({"kubernetes.io/metadata.name": "blue"})],
     ["namespace-not-selected"]),
    ([make_queue_with_selector({"kubernetes.io/metadata.name": "red"})], []),
    ([make_queue_with_selector({"tier": "prod"})], []),
    ([make_queue_with_selector({"tier": "prod"}), make_object("Namespace", "red", "v1")],
     ["namespace-not-selected"]),
    ([make_queue("a", {"spot": 8}), make_flavor("spot", nodeTaints=SPOT_TAINTS)],
     ["flavor-tainted"]),
    ([make_queue("a", {"spot": 8}),
      make_flavor("spot", nodeTaints=SPOT_TAINTS, tolerations=[{"operator": "Exists"}])],
     []),
    ([make_queue("a", 0, admissionScope={"admissionMode": "UsageBasedAdmissionFairSharing"})],
     ["admission-fair-sharing-off"]),
])
def test_check_reports_exactly_the_expected_warnings(clustersim, objects, expected_codes):
    base_objects = [make_flavor(), make_queue("b", preemption=RECLAIM_ANY),
                    make_local_queue("lb", "b"), make_local_queue("la", "a", "red")]
    assert get_warning_codes(check_objects(clustersim, *base_objects, *objects)) == expected_codes


def test_check_warns_about_inadmissible_jobs(clustersim):
    options = write_policy(clustersim, make_flavor(),
                           make_queue("a", queueingStrategy="StrictFIFO"))
    trace_options = write_trace(clustersim, "x,a,0,9,,5", "y,a,1000,1,4,5",
                                columns="id,queue,submit,gpus,cpus,duration")
    report = clustersim.run_json("check", *options, *trace_options)
    assert get_warning_codes(report) == ["job-beyond-quota", "resource-not-covered"]
    assert all("blocks the queue permanently" in warning["message"]
               for warning in report["warnings"])
