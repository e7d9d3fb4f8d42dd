"""Tests reading, overriding and validating Kueue manifests."""

import json
import zlib

import h5py
import pytest
from manifests import (GPU, check_objects, format_assumptions, get_warning_codes,
                       make_configuration, make_flavor, make_local_queue, make_node, make_object,
                       make_queue, make_resource_groups, serialize_objects, write_policy,
                       write_trace)

OBJECTS = [make_flavor(), make_queue("a", 8), make_queue("b", 24), make_local_queue("la", "a")]
GPU_QUOTA_KEY = f'policy.kueue.ClusterQueue.a.spec.resourceGroups.0.flavors.h100.resources."{GPU}"'
FAIR_SHARING = {"preemptionStrategies": ["LessThanInitialShare"]}


def get_quotas(report):
    return {name: team["quota"] for name, team in report["teams"].items()}


def check_published_manifest(clustersim, public_data, name):
    return clustersim.run_json("check", "--policy", public_data / "formats/kueue" / f"{name}.yaml")


@pytest.mark.parametrize("text", [
    serialize_objects(*OBJECTS),
    "\ufeff---\n# empty\n---\n" + serialize_objects(*OBJECTS).replace("\n", "\r\n") + "---\n",
    json.dumps({"apiVersion": "v1", "kind": "List", "items": OBJECTS}, indent="\t"),
    json.dumps(OBJECTS),
    serialize_objects(*OBJECTS).replace('"namespace": "default"', '"namespace": ""'),
    serialize_objects(*[{**item, "status": {"conditions": []}} for item in OBJECTS]),
    serialize_objects(*OBJECTS).replace("v1beta2", "v1beta1").replace("cohortName", "cohort"),
])
def test_equivalent_file_formats_yield_same_quotas(clustersim, text):
    report = clustersim.run_json("check", "--policy", clustersim.write("m.yaml", text))
    assert (report["gpus"], get_quotas(report), report["ignored"]) == (32, {"a": 8, "b": 24}, [])
    assert report["teams"]["a"]["at_most"] == 32


@pytest.mark.parametrize("policy",
                         ["{kueue: k}", "{kueue: [k/1.yaml, k/2.json]}", "k", "policy.yaml"])
def test_override_applies_to_objects_from_files_and_directories(clustersim, policy):
    clustersim.write("in/k/1.yaml", serialize_objects(*OBJECTS[:2], OBJECTS[3]))
    clustersim.write("in/k/2.json", json.dumps(OBJECTS[2]))
    clustersim.write("in/k/values.yaml", "replicas: 2")
    clustersim.write("in/k/README.md", "Not: [YAML")
    clustersim.write("in/policy.yaml", "kueue: k")
    scenario_path = clustersim.write("in/s.yaml", f"policy: {policy}")
    report = clustersim.run_json("check", scenario_path,
                                 "--set", f"{GPU_QUOTA_KEY}.nominalQuota=16")
    assert (report["gpus"], get_quotas(report)) == (40, {"a": 16, "b": 24})


def test_overrides_remove_fields_and_objects_and_create_cohort(clustersim):
    options = write_policy(clustersim, make_flavor(), make_queue("a", 8, {"borrowingLimit": 0}),
                           make_queue("b"), make_queue("c"))
    cohort_groups = json.dumps(make_resource_groups(4))
    report = clustersim.run_json(
        "check", *options, "--set", f"{GPU_QUOTA_KEY}.borrowingLimit=null",
        "--set", "policy.kueue.ClusterQueue.c=null",
        "--set", f"policy.kueue.Cohort.all.spec.resourceGroups={cohort_groups}")
    assert get_quotas(report) == {"a": 8, "b": 8}
    assert report["teams"]["a"]["at_most"] == 20


@pytest.mark.parametrize("override, expected_message", [
    ("policy.kueue.ClusterQueue.alpah.spec.stopPolicy=Hold", "did you mean 'alpha'"),
    ("policy.kueue.ClusterQeue.alpha.spec.stopPolicy=Hold", "did you mean 'ClusterQueue'"),
    ("policy.kueue.ClusterQueue.alpha.spec.stopPolicy=Hald", "did you mean 'Hold'"),
    ("policy.kueue.ClusterQueue.alpha.spec.resourceGroups.0.flavors.x.name=y", "no item 'x'"),
    ("policy.backfill=easy", "unknown key 'backfill' in a Kueue policy"),
])
def test_invalid_override_is_rejected(clustersim, override, expected_message):
    options = write_policy(clustersim, make_flavor(), make_queue("alpha"))
    message = clustersim.expect_error("check", *options, "--set", override)
    assert "--set" in message and expected_message in message


def test_result_file_embeds_manifests_and_checksum(clustersim):
    trace_options = write_trace(clustersim, "1,la,0,32,100", "2,b,1,8,100")
    options = write_policy(clustersim, *OBJECTS)
    first_summary = clustersim.run_json("run", *options, *trace_options, "-o", "1.h5")
    with h5py.File(clustersim.directory / "1.h5") as result:
        scenario_text, attributes = result.attrs["scenario"], str(dict(result.attrs))
    assert f"{zlib.crc32(serialize_objects(*OBJECTS).encode()):08x}" in attributes
    (clustersim.directory / "m.yaml").unlink()
    clustersim.write("rerun.yaml", scenario_text)
    rerun_summary = clustersim.run_json("run", "rerun.yaml", "-o", "2.h5")
    with h5py.File(clustersim.directory / "2.h5") as result:
        assert result.attrs["scenario"] == scenario_text
    assert first_summary["wait_max"] == rerun_summary["wait_max"] == 100
    assert first_summary["teams"] == rerun_summary["teams"]
    report = clustersim.run_json("check", "rerun.yaml", "--set", f"{GPU_QUOTA_KEY}.nominalQuota=9")
    assert report["gpus"] == 33


MISORDERED_RESOURCE_GROUPS = [{
    "coveredResources": ["cpu", GPU],
    "flavors": [{"name": "h100", "resources": [{"name": GPU, "nominalQuota": 1},
                                               {"name": "cpu", "nominalQuota": 1}]}]}]


@pytest.mark.parametrize("invalid_object, expected_message", [
    (make_queue("x", preemptoin={}),
     "spec: unknown field 'preemptoin'; did you mean 'preemption'?"),
    (make_queue("x", preemption={"reclaimWithinCohort": "any"}),
     "reclaimWithinCohort: unknown value 'any'"),
    (make_queue("x", cohortName=None, cohort="all"), "spec.cohort: is a field of v1beta1"),
    (make_queue("x", flavorFungibility={"whenCanBorrow": "Borrow"}),
     "whenCanBorrow: unknown value"),
    (make_queue("x", -1), "flavors[0].resources[0].nominalQuota: must be at least 0"),
    (make_queue("x", "8 GPUs"), "nominalQuota: must be a quantity"),
    (make_queue("x", None), "nominalQuota: is required"),
    (make_queue("x", 8, {"lendingLimit": 9}), "lendingLimit: 9 exceeds the nominalQuota of 8"),
    (make_queue("x", 8, {"borrowingLimit": 0}, cohortName=None),
     "borrowingLimit: must be omitted"),
    (make_queue("x", preemption={"borrowWithinCohort": {"policy": "LowerPriority"}}),
     "policy: must be Never"),
    (make_queue("x", flavorFungibility={"preference": "PreemptionOverBorrowing"}),
     "preference: requires both"),
    (make_queue("x", resourceGroups=make_resource_groups(1) + make_resource_groups({"a100": 1})),
     f"'{GPU}' is listed twice"),
    (make_queue("x", resourceGroups=MISORDERED_RESOURCE_GROUPS), "in the same order"),
    (make_queue("x", resourceGroups={}), "resourceGroups: must be a list"),
    (make_queue("x", fairSharing={"weight": "1n"}), "weight: must be 0 or greater than 1e-9"),
    (make_queue("x", namespaceSelector={"matchExpressions": [{"key": "a", "operator": "In"}]}),
     "at least one"),
    (make_queue("Team_X"), "lower-case"),
    (make_object("ClusterQeue", "x"), "did you mean 'ClusterQueue'?"),
    (make_object("ClusterQueue", "x", "kueue.x-k8s.io/v1alpha2"), "does not serve the version"),
    (make_object("Cohort", "x", spec={"parentName": "x"}), "cycle"),
    (make_object("Cohort", "x", spec={"resourceGroups": make_resource_groups(1, lendingLimit=1)}),
     "no parent"),
    (make_object("WorkloadPriorityClass", "x", value=2 ** 31), "value: must be a 32-bit integer"),
    (make_object("Topology", "x", spec={"levels": [{"nodeLabel": "kubernetes.io/hostname"},
                                                   {"nodeLabel": "rack"}]}),
     "the last level"),
    (make_flavor("x", topologyName="t"), "at least one entry in nodeLabels"),
    (make_flavor("x", tolerations=[{"value": "v"}]), "must be Exists"),
    (make_flavor("x", tolerations=[{"key": "k", "operator": ""}]), "Equal, Exists"),
    (make_configuration(fairSharing={}), "preemptionStrategies: is required"),
    (make_configuration(fairSharing={"enable": True, **FAIR_SHARING}),
     "enable: is a field of v1beta1"),
    (make_configuration(fairSharing={"preemptionStrategies": ["LessThanInitialShare"] * 2}),
     "in that order"),
    (make_configuration(admissionFairSharing={"usageHalfLifeTime": "7d"}),
     "a duration in h, m and s"),
    (make_object("WorkloadPriorityClass", "x", value="100"), "value: '100' is a YAML string"),
    (make_flavor("x", nodeLabels={"spot": True}),
     "nodeLabels.spot: 'true' is a YAML boolean"),
    (make_flavor("x", nodeLabels={"rack": 7}), "nodeLabels.rack: '7' is a YAML number"),
    (make_queue(2024), "metadata.name: '2024' is a YAML number"),
    (make_configuration("v1beta1", fairSharing={"enable": "true"}),
     "enable: 'true' is a YAML string"),
    (make_configuration(resources={"quotaCheckStrategy": "IgnoreUndeclared",
                                   "excludeResourcePrefixes": ["cpu"]}),
     "must be omitted"),
    ({"kind": "ClusterQueue"}, "'apiVersion' is missing"),
    ({**make_queue("x"), "metadata": {"nmae": "x"}}, "did you mean 'name'?"),
])
def test_invalid_object_is_rejected_with_line_and_field(clustersim, invalid_object,
                                                        expected_message):
    options = write_policy(clustersim, make_flavor(), make_queue("a"), invalid_object)
    message = clustersim.expect_error("check", *options)
    assert "m.yaml:5: " in message and expected_message in message


@pytest.mark.parametrize("prefix, suffix", [
    ("", " // comment"),
    ("// Queue definitions\n", ""),
    ("// File: queues.yaml\n", ""),
    ("// Line 1\n// Line 2\n", ""),
])
def test_c_style_comment_is_reported_at_its_line(clustersim, repository, prefix, suffix):
    lines = (repository / "examples/kueue/queues.yaml").read_text().splitlines()
    for line_number in [*range(4, 8), *range(9, 22)]:
        edited_lines = lines.copy()
        edited_lines[line_number - 1] = prefix + lines[line_number - 1] + suffix
        path = clustersim.write("m.yaml", "\n".join(edited_lines))
        message = clustersim.expect_error("check", "--policy", path)
        assert f"m.yaml:{line_number}: " in message and "begin with #" in message


def test_numeric_and_boolean_label_strings_round_trip_through_result_file(clustersim):
    """The label `spot` also shows that --set needs no quotes around a string value."""
    options = write_policy(clustersim, make_flavor(nodeLabels={"rack": "7"}), make_queue("a"))
    clustersim("run", *options, *write_trace(clustersim, "1,a,0,1,1"), "-o", "1.h5",
               "--set", "policy.kueue.ResourceFlavor.h100.spec.nodeLabels.spot=true")
    with h5py.File(clustersim.directory / "1.h5") as result:
        clustersim.write("rerun.yaml", result.attrs["scenario"])
    assert clustersim.run_json("run", "rerun.yaml")["completed"] == 1


@pytest.mark.parametrize("old_text, new_text",
                         [("kind: ", "kind:\xa0"), ("  name", "\xa0\xa0name")])
def test_no_break_space_is_reported(clustersim, repository, old_text, new_text):
    text = (repository / "examples/kueue/queues.yaml").read_text().replace(old_text, new_text)
    path = clustersim.write("m.yaml", text)
    assert "no-break space" in clustersim.expect_error("check", "--policy", path)


@pytest.mark.parametrize("text", ["\n".join(map(json.dumps, OBJECTS)),
                                  "apiVersion: v1\nkind: List\nitems: []\n" * 2])
def test_concatenated_objects_are_rejected_with_separator_hint(clustersim, text):
    scenario_path = clustersim.write("s.yaml", "policy: {kueue: m.yaml}")
    clustersim.write("m.yaml", text)
    assert "separate objects with a line of ---" in clustersim.expect_error("check", scenario_path)


def test_items_of_typed_list_inherit_kind_and_api_version(clustersim):
    items = [{key: node[key] for key in ("metadata", "status")}
             for node in (make_node("n1"), make_node("n2", 4))]
    report = check_objects(clustersim, *OBJECTS,
                           {"apiVersion": "v1", "kind": "NodeList", "items": items})
    assert (report["nodes"], report["gpus"]) == (2, 12)


def test_empty_policy_file_is_rejected(clustersim):
    clustersim.write("m.yaml", "")
    message = clustersim.expect_error("check", "--policy", "m.yaml", "--nodes", 1)
    assert "m.yaml: the policy file is empty" in message


@pytest.mark.parametrize("resources, expected_count", [
    ({}, 0),
    ({"excludeResourcePrefixes": ["cpu"]}, 1),
    ({"excludeResourcePrefixes": ["cpu", "mem"]}, 3),
    ({"quotaCheckStrategy": "IgnoreUndeclared"}, 3),
])
def test_configuration_excludes_cpu_and_memory_from_quota(clustersim, resources, expected_count):
    options = write_policy(clustersim, make_flavor(), make_queue("a"),
                           make_configuration(resources=resources))
    trace_options = write_trace(clustersim, "1,a,0,8,100,4,", "2,a,0,4,100,4,64",
                                "3,a,0,4,100,4,64", "4,a,0,0,100,4,64",
                                columns="id,queue,submit,gpus,duration,cpus,memory_gib")
    process = clustersim("run", *options, *trace_options, "--json")
    summary = json.loads(process.stdout)
    assert summary["completed"] == expected_count
    assert ("missing from its coveredResources" in process.stderr) == (expected_count < 3)
    # GPU quota is still enforced: jobs 2 and 3 are requeued one second after job 1 ends.
    assert expected_count < 3 or summary["wait_max"] == 101


def test_unmodelled_kinds_and_fields_are_listed(clustersim):
    batch_job = {"apiVersion": "batch/v1", "kind": "Job", "spec": {"script": "a // b"}}
    checks_strategy = {"admissionChecks": [{"name": "provision"}]}
    configuration = make_configuration(waitForPodsReady={"timeout": "5m"}, health={},
                                       featureGates={"X": True})
    report = check_objects(clustersim, make_flavor(), batch_job,
                           make_queue("a", admissionChecksStrategy=checks_strategy), configuration)
    assert len(report["ignored"]) == 4
    for name in ["Job", "admissionChecks", "waitForPodsReady", "featureGates"]:
        assert name in " ".join(report["ignored"])


@pytest.mark.parametrize("configuration, is_enabled", [
    (make_configuration(fairSharing=FAIR_SHARING), True),
    (make_configuration("v1beta1", fairSharing={"enable": True}), True),
    (make_configuration("v1beta1", fairSharing={"enable": False, **FAIR_SHARING}), False),
    (make_object("ConfigMap", "kueue-manager-config", "v1", data={
        "controller_manager_config.yaml": json.dumps(make_configuration(fairSharing=FAIR_SHARING))
    }), True),
])
def test_weights_apply_only_if_fair_sharing_is_enabled(clustersim, configuration, is_enabled):
    report = check_objects(clustersim, make_flavor(),
                           make_queue("a", 8, fairSharing={"weight": "3000m"}),
                           make_queue("b", 24), configuration)
    assert report["teams"]["a"]["share"] == (0.75 if is_enabled else 0.25)
    assert ("weights-without-fair-sharing" in get_warning_codes(report)) != is_enabled


def test_check_lists_cohorts_flavors_and_local_queues(clustersim):
    assert check_objects(clustersim, *OBJECTS)["read"] == {
        "Cohort": {"all": {"queues": 2}},
        "ResourceFlavor": {"h100": {"quota": 32, "gpu_type": "h100"}},
        "LocalQueue": {"default/la": {"clusterQueue": "a"}}}


def test_duplicate_object_replaces_earlier_object(clustersim):
    report = check_objects(clustersim, make_flavor(), make_queue("a", 8), make_queue("a", "1.6e1"))
    assert (get_quotas(report), get_warning_codes(report)) == ({"a": 16}, ["object-repeated"])


def test_cluster_defaults_to_ready_nodes_with_gpus(clustersim):
    options = write_policy(clustersim, make_flavor(), make_queue("a", 8), make_node("n1"),
                           make_node("n2", 4), make_node("not-ready", ready="False"),
                           make_node("cpu-only", 0))
    report = clustersim.run_json("check", *options)
    assert (report["nodes"], report["gpus"]) == (2, 12)
    assert "are excluded: not-ready" in format_assumptions(report)
    report = clustersim.run_json("check", *options, "--nodes", 3)
    assert report["gpus"] == 24 and "Node objects are ignored" in report["ignored"][0]


@pytest.mark.parametrize("name, queue_count, local_queue_count, flavor_count, gpus", [
    ("gke-refarch-v1beta1", 12, 12, 4, 88),
    ("odh-v1beta1", 2, 2, 2, 20),
    ("odh-list-v1beta1", 2, 2, 2, 20),
    ("tas-v1beta2", 1, 1, 1, 16),
    ("hami-v1beta2", 1, 1, 1, 20),
    ("provisioning-v1beta2", 1, 1, 1, 9),
    ("kueueviz-v1beta2", 4, 3, 3, 0),
])
def test_published_manifest_yields_expected_counts(clustersim, public_data, name, queue_count,
                                                   local_queue_count, flavor_count, gpus):
    report = check_published_manifest(clustersim, public_data, name)
    assert len(report["teams"]) == queue_count
    assert report["gpus"] == sum(get_quotas(report).values()) == gpus
    assert len(report["read"]["LocalQueue"]) == local_queue_count
    assert len(report["read"]["ResourceFlavor"]) == flavor_count


def test_published_manifests_yield_expected_fields(clustersim, public_data):
    def check_manifest(name):
        return check_published_manifest(clustersim, public_data, name)

    teams = check_manifest("gke-refarch-v1beta1")["teams"]
    assert sum(team["quota"] for team in teams.values() if team["cohort"] == "team-a-b") == 44
    assert [[teams[f"cq-team-c-{suffix}"][key] for key in ("quota", "borrow", "reclaim")]
            for suffix in ("hp", "lp", "compact")] == [
                [8, 4, "LowerPriority"], [12, 8, "Never"], [2, 0, "LowerPriority"]]
    assert check_manifest("odh-v1beta1")["teams"] == check_manifest("odh-list-v1beta1")["teams"]
    assert "nvidia.com/total-gpumem" in " ".join(check_manifest("hami-v1beta2")["ignored"])
    assert "admission checks" in " ".join(check_manifest("provisioning-v1beta2")["ignored"])
    topologies = check_manifest("tas-v1beta2")["read"]["Topology"].values()
    assert [topology["levels"] for topology in topologies] == [3]
    report = check_manifest("kueueviz-v1beta2")
    assert "no-gpu-quota" in get_warning_codes(report)
    cohorts = report["read"]["Cohort"].values()
    assert sorted(cohort["queues"] for cohort in cohorts) == [0, 0, 0, 0, 3]
    assert sum("parentName" in cohort for cohort in cohorts) == 2
    classes = report["read"]["WorkloadPriorityClass"].values()
    assert sorted(priority_class["value"] for priority_class in classes) == [1, 1000, 1000000]


def test_published_manifest_with_removed_api_version_is_rejected(clustersim, public_data):
    path = public_data / "formats/kueue/cpu-only-v1alpha2.yaml"
    assert "does not serve the version" in clustersim.expect_error("check", "--policy", path)


@pytest.mark.parametrize("objects", [OBJECTS, OBJECTS[:1]])
def test_manifests_passed_as_scenario_are_rejected(clustersim, objects):
    _, path = write_policy(clustersim, *objects)
    assert "pass Kueue manifests with --policy" in clustersim.expect_error("check", path)


def test_removing_api_version_is_rejected(clustersim, repository):
    message = clustersim.expect_error(
        "check", "--policy", repository / "examples/kueue/queues.yaml",
        "--set", "policy.kueue.ClusterQueue.serving.apiVersion=null")
    assert "queues.yaml:9: ClusterQueue 'serving': apiVersion: is required" in message
