"""Tests that taints, tolerations and label selectors follow Kubernetes' matching rules."""

import h5py
import pytest
from manifests import (make_flavor, make_local_queue, make_object, make_queue, write_policy,
                       write_trace)

SPOT_TAINT = {"key": "spot", "value": "yes", "effect": "NoSchedule"}


@pytest.mark.parametrize("taint, toleration, is_tolerated", [
    (SPOT_TAINT, None, False),
    ({**SPOT_TAINT, "effect": "PreferNoSchedule"}, None, True),
    (SPOT_TAINT, SPOT_TAINT, True),
    (SPOT_TAINT, {"key": "spot", "value": "yes"}, True),
    (SPOT_TAINT, {"key": "spot", "value": "no"}, False),
    (SPOT_TAINT, {"key": "spot"}, False),
    (SPOT_TAINT, {"key": "spot", "operator": "Exists"}, True),
    (SPOT_TAINT, {"key": "other", "operator": "Exists"}, False),
    (SPOT_TAINT, {"key": "spot", "operator": "Exists", "effect": "NoExecute"}, False),
    (SPOT_TAINT, {"operator": "Exists"}, True),
    (SPOT_TAINT, {"key": "", "operator": "Exists"}, True),
])
def test_tainted_flavor_is_assigned_only_with_matching_toleration(clustersim, taint, toleration,
                                                                  is_tolerated):
    tainted_flavor = make_flavor("spot", nodeTaints=[taint],
                                 tolerations=[toleration] if toleration else [])
    options = write_policy(clustersim, tainted_flavor, make_flavor(),
                           make_queue("a", {"spot": 8, "h100": 8}))
    trace_options = write_trace(clustersim, "1,a,0,8,100", "2,a,0,8,100")
    summary = clustersim.run_json("run", *options, *trace_options)
    assert round(summary["wait_max"], -1) == (0 if is_tolerated else 100)


def make_selector(operator, *values, key="tier"):
    return {"matchExpressions": [{"key": key, "operator": operator, "values": values}]}


@pytest.mark.parametrize("selector, expected_namespaces", [
    ({"matchLabels": {"tier": "prod"}}, ["prod"]),
    (make_selector("In", "prod", "dev"), ["prod", "dev"]),
    (make_selector("NotIn", "prod"), ["dev", "unlabelled"]),
    (make_selector("Exists"), ["prod", "dev"]),
    (make_selector("DoesNotExist"), ["unlabelled"]),
    (make_selector("In", "unlabelled", key="kubernetes.io/metadata.name"), ["unlabelled"]),
    ({"matchLabels": {"tier": "dev"}, **make_selector("NotIn", "prod")}, ["dev"]),
])
def test_cluster_queue_admits_only_selected_namespaces(clustersim, selector, expected_namespaces):
    namespace_names = ["prod", "dev", "unlabelled"]
    namespaces = [make_object("Namespace", name, "v1") for name in namespace_names]
    for namespace in namespaces[:2]:
        namespace["metadata"]["labels"] = {"tier": namespace["metadata"]["name"]}
    options = write_policy(clustersim, make_flavor(), make_queue("a", namespaceSelector=selector),
                           *namespaces,
                           *(make_local_queue("q", "a", name) for name in namespace_names))
    trace_options = write_trace(clustersim, *(f"{name},{name}/q,0,1,9" for name in namespace_names))
    clustersim("run", *options, *trace_options, "-o", "out.h5")
    with h5py.File(clustersim.directory / "out.h5") as result:
        admitted_namespaces = [name for name, start_time
                               in zip(namespace_names, result["jobs/start"])
                               if start_time >= 0]
    assert admitted_namespaces == expected_namespaces
