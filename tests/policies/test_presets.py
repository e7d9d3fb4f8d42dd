"""Command-line tests of the presets that model other schedulers."""

import json
import shutil

import h5py
import pytest

PRESETS = ["kubernetes", "volcano", "runai", "srtf", "tiresias"]
RECLAIM_SCENARIO = """
cluster: {nodes: 2}
teams: {owner: {quota: 8}, borrower: {quota: 8}}
checkpoint: {write: 10s, restore: 0}
measure: {to: end}
trace:
  jobs:
    - {id: first, team: borrower, submit: 0, gpus: 8, duration: 2h}
    - {id: second, team: borrower, submit: 0, gpus: 8, duration: 2h}
    - {id: reclaimer, team: owner, submit: 1h, gpus: 8, duration: 10m}
"""


@pytest.fixture
def scenario_path(clustersim):
    return clustersim.write("reclaim.yaml", RECLAIM_SCENARIO)


def test_compare_accepts_all_presets(clustersim, scenario_path):
    options = [argument for preset in PRESETS for argument in ("--policy", preset)]
    runs = clustersim.run_json("compare", scenario_path, *options)["runs"]
    # Under tiresias, the reclaimer is demoted after 450 s, and its victim then preempts it.
    assert {run["name"]: run["preemptions"] for run in runs} == {
        "kubernetes": 0, "volcano": 1, "runai": 1, "srtf": 1, "tiresias": 2}


@pytest.mark.parametrize("preset, job, expected_reasons", [
    ("kubernetes", "second", ["quota"]),
    ("tiresias", "reclaimer", ["eviction", "capacity"]),
    *((preset, "reclaimer", ["eviction"]) for preset in PRESETS[1:-1])])
def test_explain_reports_wait_reason(clustersim, scenario_path, preset, job, expected_reasons):
    explanation = clustersim.run_json("explain", scenario_path, job, "--policy", preset)
    assert [wait["reason"] for wait in explanation["waits"]] == expected_reasons


def test_help_lists_preset_settings(clustersim):
    help_text = clustersim("--help").stdout
    for line in [*(f"policy.{preset}:" for preset in PRESETS), "reclaim_min_runtime (0)"]:
        assert line in help_text


@pytest.mark.parametrize("options, expected_message", [
    (["--policy", "kubernets"], "'kubernetes'"),
    (["--policy", "runai", "--set", "policy.runai.histroy=0"], "'history'"),
    (["--policy", "runai", "--set", "policy.runai.history=-1"], "history"),
    (["--policy", "runai", "--set", "policy.runai.queues=owner"], "queues must be a map"),
    (["--policy", "runai", "--set", "policy.runai.queues.owner.weight=2"], "'weight'"),
    (["--policy", "volcano", "--set", "policy.volcano.reclaim=true"], "gangs"),
    (["--policy", "volcano", "--set", "policy.backfill=easy"], "has no stages"),
    (["--policy", "tiresias", "--set", "policy.tiresias.levels=1"], "levels"),
])
def test_invalid_setting_is_rejected_with_cause(
        clustersim, scenario_path, options, expected_message):
    assert expected_message in clustersim.expect_error("check", scenario_path, *options)


@pytest.mark.parametrize("options, expected_code", [
    (["--policy", "kubernetes", "--set", "cluster.gpus_per_node=4"], "gangs-can-deadlock"),
    (["--policy", "volcano", "--set", "teams.owner.share=3"], "job-beyond-share"),
    (["--policy", "runai", "--set", "classes.batch.priority=100"], "unpreemptible-by-priority"),
    (["--policy", "runai", "--set", "policy.runai.queues.ownr.priority=1"], "unknown-queue"),
    (["--policy", "runai", "--set", "checkpoint.write=1m"], "notice-shorter-than-write"),
])
def test_check_reports_warning_code(clustersim, scenario_path, options, expected_code):
    warnings = clustersim.run_json("check", scenario_path, *options)["warnings"]
    assert expected_code in [warning["code"] for warning in warnings]


def test_policy_file_names_run_and_accepts_overrides(clustersim, scenario_path):
    clustersim.write("min-runtime.yaml", "runai: {reclaim_min_runtime: 90m}")
    run = clustersim.run_json("run", scenario_path, "--policy", "min-runtime.yaml", "--set",
                              "policy.runai.notice=0", "--set", "checkpoint.interval=30m")
    assert (run["policy"], run["wait_max"]) == ("min-runtime", 1800)


def test_verify_suggests_reclaim_when_volcano_breaks_floor(clustersim, scenario_path):
    report = clustersim("verify", scenario_path, "--policy", "volcano", "--runs", 20, "--set",
                        "policy.volcano={plugin: capacity, reclaim: none}", "--set",
                        "classes.serving.preemptible=true", "--set",
                        "cluster={nodes: 1, gpus_per_node: 16}", "--set",
                        "promises=[floor: {team: owner, gpus: 8, within: 5m}]", status=1).stdout
    assert "--set policy.volcano.reclaim=gangs" in report


def test_sweep_varies_preset_setting(clustersim, scenario_path):
    clustersim.write("sweep.yaml", "scenario: reclaim.yaml\ncases: {kai: {policy: runai}}\n"
                     "grid: {policy.runai.reclaim_min_runtime: [0, 90m]}\n")
    clustersim("sweep", "sweep.yaml", "-o", "sweep.h5")
    with h5py.File(clustersim.directory / "sweep.h5") as result:
        assert list(result["runs/wait_max"]) == [600, 1810]


def test_deadlock_report_lists_jobs_and_wasted_gpu_hours(clustersim):
    clustersim.write("pair.csv", "id,submit,duration,gpus,pods\na,0,100,12,3\nb,0,100,12,3\n")
    process = clustersim("run", "--trace", "pair.csv", "--nodes", 2, "--policy", "kubernetes",
                         "--set", "measure.to=10h")
    assert "hold 16 GPUs, wasting 160 GPU-hours by the end" in process.stderr
    assert "deadlock" in process.stdout and "a, b" in process.stdout


EXAMPLE_POLICIES = {"kubernetes": "kubernetes.yaml", "volcano": "volcano.yaml",
                    "runai": "runai", "kueue": "kueue.yaml", "slurm": "slurm"}


@pytest.fixture
def example_runner(clustersim, repository):
    """Runs clustersim in a copy of examples/five-schedulers."""
    shutil.copytree(repository / "examples/five-schedulers",
                    clustersim.directory, dirs_exist_ok=True)
    return clustersim


def test_five_schedulers_example_compares_same_workload(example_runner):
    options = [argument for policy in EXAMPLE_POLICIES.values()
               for argument in ("--policy", policy)]
    runs = {run["name"]: run for run in example_runner.run_json(
        "compare", "scenario.yaml", *options)["runs"]}
    assert list(runs) == list(EXAMPLE_POLICIES)
    assert len({run["jobs"] for run in runs.values()}) == 1
    assert all(run["completed"] == run["jobs"] for run in runs.values())
    # Only Kubernetes does not lend idle quota, and holds GPUs for partially placed jobs.
    assert min(runs, key=lambda name: runs[name]["utilization"]) == "kubernetes"
    assert [name for name, run in runs.items() if run["standby_gpu_hours"]] == ["kubernetes"]


@pytest.mark.parametrize("name", EXAMPLE_POLICIES)
def test_five_schedulers_example_verifies_same_promises(example_runner, name):
    process = example_runner("verify", "scenario.yaml", "--policy", EXAMPLE_POLICIES[name],
                             "--runs", 200, "--json",
                             "--set", "trace.1.generate.span=1d", status=1)
    promises = json.loads(process.stdout)["promises"]
    assert sorted(promise["kind"] for promise in promises) == [
        "floor", "floor", "notice", "overtaken", "wait"]
    verdicts = {promise["kind"]: promise["verdict"] for promise in promises}
    assert verdicts["notice"] == "held"
    # When training has exhausted a ResourceQuota, a notebook is rejected regardless of priority.
    assert verdicts["wait"] == ("broken" if name == "kubernetes" else "held")
