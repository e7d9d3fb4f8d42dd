"""Tests the commands verify, explain, compare and sweep with a Kueue policy."""

import json

import h5py
import pytest
from manifests import RECLAIM_ANY, make_flavor, make_queue, write_policy, write_trace

HOUR = 3600
RECLAIM_KEY = "policy.kueue.ClusterQueue.serving.spec.preemption.reclaimWithinCohort"


@pytest.fixture
def example_directory(repository):
    return repository / "examples/kueue"


def run_verify(clustersim, *options, status, run_count=0):
    """Returns the promise results, keyed by kind and subject."""
    process = clustersim("verify", *options, "--runs", run_count, "--json", "-o", "counterexamples",
                         status=status)
    return {(result["kind"], result["subject"]): result
            for result in json.loads(process.stdout)["promises"]}


def get_floor_result(results, team):
    return results["floor", f"{team}'s quota"]


def test_verify_detects_missing_reclaim_without_trace(clustersim, example_directory):
    results = run_verify(clustersim, "--policy", example_directory / "queues.yaml", status=1)
    result = get_floor_result(results, "serving")
    assert result["verdict"] == "broken"
    assert [result["blame"][key] for key in ("key", "value", "line")] == [RECLAIM_KEY, "Never", 13]
    assert result["blame"]["file"].endswith("queues.yaml")
    assert result["fix"]["set"] == [f"{RECLAIM_KEY}=Any"]
    scenario_path = result["counterexample"]
    assert clustersim.run_json("check", scenario_path)["jobs"] == 2
    summary = json.loads(clustersim("run", scenario_path, "--json", status=1).stdout)
    assert summary["wait_max"] > HOUR
    summary = clustersim.run_json("run", scenario_path, "--set", f"{RECLAIM_KEY}=Any")
    assert summary["preemptions"] == 1


def test_verify_passes_on_fixed_example(clustersim, example_directory):
    results = run_verify(clustersim, "--policy", example_directory / "queues-fixed.yaml", status=0,
                         run_count=200)
    assert get_floor_result(results, "serving")["verdict"] == "held"


def test_verify_detects_missing_reclaim_in_published_guide(clustersim, public_data):
    def verify_production_floor(case_name, status, run_count):
        path = public_data / "conformance/kueue" / case_name / "manifests.yaml"
        results = run_verify(clustersim, "--policy", path, status=status, run_count=run_count)
        return get_floor_result(results, "production-inference-cluster-queue")

    result = verify_production_floor("two-teams-as-written", status=1, run_count=0)
    assert result["verdict"] == "broken" and result["blame"]["key"].endswith("reclaimWithinCohort")
    assert clustersim.run_json("check", result["counterexample"])["jobs"] <= 3
    result = verify_production_floor("two-teams-corrected", status=0, run_count=400)
    assert result["verdict"] == "held"


@pytest.mark.parametrize("misconfigured_queue, expected_fix", [
    (make_queue("a", preemption={"reclaimWithinCohort": "LowerPriority"}),
     "ClusterQueue.a.spec.preemption.reclaimWithinCohort=Any"),
    (make_queue("a", preemption=RECLAIM_ANY, namespaceSelector=None),
     "ClusterQueue.a.spec.namespaceSelector={}"),
    (make_queue("a", {"h10": 8}), "ResourceFlavor.h10.apiVersion=kueue.x-k8s.io/v1beta2"),
])
def test_floor_fix_sets_kueue_field(clustersim, misconfigured_queue, expected_fix):
    options = write_policy(clustersim, make_flavor(), misconfigured_queue,
                           make_queue("b", preemption=RECLAIM_ANY))
    result = get_floor_result(run_verify(clustersim, *options, status=1), "a")
    assert result["fix"]["set"] == [f"policy.kueue.{expected_fix}"]


@pytest.mark.parametrize("objects, rows", [
    # Job 3 is blocked by job 2, the queue's head, which does not fit until job 1 ends.
    ([make_flavor(), make_queue("a", queueingStrategy="StrictFIFO")],
     ["1,a,0,4,999", "2,a,1,8,9", "3,a,2,1,9"]),
    # Eight jobs reclaim quota serially, each after a grace period of 30 s.
    ([make_flavor(), make_queue("a", preemption=RECLAIM_ANY), make_queue("b", 0)],
     [f"{index},{'ba'[index // 8]},{index},1,999" for index in range(16)]),
    # A job cannot combine the quotas of two flavors.
    ([make_flavor(), make_flavor("a100"), make_queue("a", {"h100": 4, "a100": 4}),
      make_queue("b", 8, {"lendingLimit": 0})],
     ["1,a,0,6,9"]),
])
def test_queue_discipline_weakens_quota_floor_but_not_numeric_floor(clustersim, objects, rows):
    promises = [{"floor": {"team": "a", "gpus": gpus, "within": "2m"}} for gpus in ("quota", 8)]
    scenario_path = clustersim.write(
        "s.yaml", json.dumps({"checkpoint": "none", "promises": promises}))
    options = *write_policy(clustersim, *objects), *write_trace(clustersim, *rows)
    summary = json.loads(clustersim("run", scenario_path, *options, "--json", status=1).stdout)
    assert [result["verdict"] == "broken" for result in summary["promises"]] == [False, True]


SPEC_KEY_PREFIX = "policy.kueue.ClusterQueue.a.spec."
GPU_QUOTA_KEY_PREFIX = SPEC_KEY_PREFIX + 'resourceGroups.0.flavors.h100.resources."nvidia.com/gpu".'
RECLAIM_ROWS = ["1,b,0,16,999,0", "2,a,9,8,9,0"]
NO_PREEMPTION_PROMISE = "{evictions: {max_per_job: 0}}"


def verify_broken_promise(clustersim, spec, rows, promise):
    """Returns the result of `promise` for the ClusterQueues a and b, which have 8 GPUs each.
    `spec` applies to a."""
    options = write_policy(clustersim, make_flavor(), make_queue("a", **spec), make_queue("b"))
    trace_options = write_trace(clustersim, *rows, columns="id,queue,submit,gpus,duration,priority")
    [result] = run_verify(clustersim, *options, *trace_options, "--set", f"promises=[{promise}]",
                          status=1).values()
    return result


@pytest.mark.parametrize("spec, rows, promise, expected_key", [
    ({"stopPolicy": "Hold"}, ["1,a,0,8,9,0"], "{floor: {team: a, gpus: 8}}",
     SPEC_KEY_PREFIX + "stopPolicy"),
    ({"preemption": RECLAIM_ANY}, RECLAIM_ROWS, NO_PREEMPTION_PROMISE,
     GPU_QUOTA_KEY_PREFIX + "lendingLimit"),
    ({"preemption": {"withinClusterQueue": "LowerPriority"}, "cohortName": None},
     ["1,a,0,8,999,0", "2,a,9,8,9,5"], NO_PREEMPTION_PROMISE,
     SPEC_KEY_PREFIX + "preemption.withinClusterQueue"),
])
def test_verify_reports_field_that_causes_violation(clustersim, spec, rows, promise, expected_key):
    assert verify_broken_promise(clustersim, spec, rows, promise)["blame"]["key"] == expected_key


def test_ceiling_fix_sets_borrowing_limit(clustersim):
    result = verify_broken_promise(clustersim, {}, ["1,a,0,16,9,0"],
                                   "{ceiling: {team: a, gpus: 12}}")
    assert result["fix"]["set"] == [GPU_QUOTA_KEY_PREFIX + "borrowingLimit=4"]


def test_notice_fix_sets_notice_of_every_class(clustersim):
    """Every class is preemptible under Kueue."""
    result = verify_broken_promise(clustersim, {"preemption": RECLAIM_ANY}, RECLAIM_ROWS,
                                   "{notice: {at_least: 45s}}")
    assert sorted(result["fix"]["set"]) == [
        f"classes.{name}.notice=45s" for name in ("batch", "interactive", "serving", "training")]


def test_verify_selects_competitors_from_same_cohort(clustersim):
    unrelated_queues = [make_queue(f"other{index}", preemption=RECLAIM_ANY) for index in range(3)]
    options = write_policy(clustersim, make_flavor(), *unrelated_queues,
                           make_queue("a", cohortName="separate"),
                           make_queue("b", 0, cohortName="separate"))
    assert get_floor_result(run_verify(clustersim, *options, status=1), "a")["verdict"] == "broken"


def test_fragmentation_fix_sets_dedicated_nodes(clustersim, example_directory):
    results = run_verify(clustersim, "--policy", example_directory / "queues-fixed.yaml",
                         "--nodes", 8, status=1)
    assert get_floor_result(results, "serving")["fix"]["set"] == ["teams.serving.nodes=6"]


def test_reservation_fix_sets_reclaim_policy_of_blocked_queue(clustersim):
    """Job 3 requests all 8 GPUs of queue b. While job 1 uses one, job 3 reserves the other 7."""
    options = write_policy(clustersim, make_flavor(), make_queue("a", 4),
                           make_queue("b", 8, {"borrowingLimit": 0}, queueingStrategy="StrictFIFO"))
    trace_options = write_trace(clustersim, "1,b,0,1,9999", "2,a,1,5,100", "3,b,2,8,9",
                                "4,a,3,5,9999", "5,a,200,3,9")
    scenario_path = clustersim.write(
        "s.yaml", "promises: [floor: {team: a, gpus: quota, within: 2m}]")
    results = run_verify(clustersim, scenario_path, *options, *trace_options, status=1)
    result = get_floor_result(results, "a")
    assert result["fix"]["set"] == [RECLAIM_KEY.replace("serving", "b") + "=Any"]


def test_preemption_loop_fix_disables_preemption_within_queue(clustersim):
    """`small` reclaims quota from `borrowing`, `large` preempts `small`, and `borrowing` preempts
    `large` in order to borrow."""
    preemption = {**RECLAIM_ANY, "borrowWithinCohort": {"policy": "LowerPriority"}}
    options = write_policy(
        clustersim, make_flavor(), make_queue("pool", 4, preemption=RECLAIM_ANY),
        make_queue("owner", 4, preemption={**preemption, "withinClusterQueue": "LowerPriority"}),
        make_queue("borrower", 0, preemption=preemption))
    trace_options = write_trace(clustersim, "small,owner,0,0,4,1000",
                                "borrowing,borrower,100,100,8,1000", "large,owner,50,200,8,1000",
                                columns="id,queue,priority,submit,gpus,duration")
    result = run_verify(clustersim, *options, *trace_options, status=1)["evictions", "all jobs"]
    assert result["fix"]["set"] == [
        "policy.kueue.ClusterQueue.owner.spec.preemption.withinClusterQueue=Never"]


def test_explain_reports_quota_as_wait_reason(clustersim, example_directory):
    waits = clustersim.run_json("explain", example_directory / "morning.yaml", "peak")["waits"]
    assert {wait["reason"] for wait in waits} <= {"quota"}
    assert (waits[0]["from"], waits[-1]["to"]) == (8 * HOUR, 20 * HOUR + 1)


@pytest.mark.parametrize("job_fields, expected_reason", [
    ("queue: missing, gpus: 1", "the job's LocalQueue or ClusterQueue doesn't exist"),
    ("queue: models, gpus: 1, cpus: 1", "resource cpu unavailable"),
])
def test_explain_reports_rejection_reason_of_last_job(clustersim, example_directory, job_fields,
                                                      expected_reason):
    """The run ends when the job is submitted, so the job has no wait interval."""
    rows = ("{submit: 0, duration: 1h, queue: models, gpus: 1}, "
            f"{{id: x, submit: 2h, duration: 1h, {job_fields}}}")
    explanation = clustersim.run_json("explain", example_directory / "morning.yaml", "x",
                                      "--set", f"trace={{jobs: [{rows}]}}")
    assert explanation["waits"] == [] and expected_reason in explanation["refusal"]


def test_compare_names_runs_after_manifest_files(clustersim, example_directory):
    """Without reclaim, the job is pending for 12 hours plus Kueue's requeue delay of one second.
    With reclaim, the job is pending for one checkpoint write."""
    runs = clustersim.run_json("compare", example_directory / "morning.yaml",
                               "--policy", example_directory / "queues.yaml",
                               "--policy", example_directory / "queues-fixed.yaml")["runs"]
    assert {run["name"]: run["teams"]["serving"]["wait_max"] for run in runs} == {
        "queues": 12 * HOUR + 1, "queues-fixed": 60}


def test_compare_runs_presets_with_same_teams_and_quotas(clustersim, example_directory):
    runs = clustersim.run_json("compare", example_directory / "morning.yaml")["runs"]
    max_waits = {run["name"]: run["teams"]["serving"]["wait_max"] for run in runs}
    assert (max_waits["morning"], max_waits["static-quota"], max_waits["cohort"]) == (
        12 * HOUR + 1, 0, 0)


def test_sweep_varies_manifest_field(clustersim, example_directory):
    sweep_path = clustersim.write("sweep.yaml", json.dumps(
        {"scenario": str(example_directory / "morning.yaml"),
         "grid": {RECLAIM_KEY: ["Never", "Any"]}}))
    clustersim("sweep", sweep_path, "-o", "out.h5", "-j", 1)
    with h5py.File(clustersim.directory / "out.h5") as result:
        assert list(result["runs/preemptions"]) == [0, 2]


def test_counterexample_omits_trace_teams_without_cluster_queue(clustersim, example_directory):
    """The 64 borrowing jobs exceed a witness's maximum job count, so the whole time range is
    sliced. The slice includes jobs whose teams exist only in the trace."""
    rows = [*(["research,0,1,9000"] * 64), "serving,1,1,9",
            *(f"unknown{index},2,8,100" for index in range(40))]
    clustersim.write("jobs.csv", "\n".join(["team,submit,gpus,duration", *rows]))
    clustersim.write("s.yaml", "promises: [wait: {team: serving, max: 1h}]")
    process = clustersim("verify", "s.yaml", "--policy", example_directory / "queues.yaml",
                         "--trace", "jobs.csv", "--runs", 0, "--json", status=1)
    [result] = json.loads(process.stdout)["promises"]
    report = clustersim.run_json("check", result["counterexample"])
    assert set(report["teams"]) == {"research", "serving"}
