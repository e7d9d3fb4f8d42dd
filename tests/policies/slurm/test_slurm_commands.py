"""Tests the commands run, verify, explain, compare, sweep and report with a Slurm policy."""

import json
import zlib

import h5py
import pytest
from slurm_site import (CONF, DUMP, QOS, QOS_PREEMPTION, TRACE_HEADER, TWO_VISION_JOBS,
                        make_set_arguments, run_verify, simulate_start_times, write_trace)


def test_result_embeds_site_without_password(site):
    expected_starts = simulate_start_times(site, TWO_VISION_JOBS, "add_nodes.gpu=1")
    with h5py.File(site.directory / "r.h5") as result:
        stored_scenario, checksums = result.attrs["scenario"], str(result.attrs["input_checksums"])
    assert "hunter2" not in stored_scenario and "site" not in stored_scenario
    assert all(f"{zlib.crc32(text.encode()):08x}" in checksums for text in (CONF, DUMP, QOS))
    site.write("rerun.yaml", stored_scenario)
    site("run", "rerun.yaml", "-o", "rerun.h5")
    with h5py.File(site.directory / "rerun.h5") as result:
        assert result.attrs["scenario"] == stored_scenario
        assert list(result["jobs/start"][:].round(-1)) == expected_starts
    set_arguments = make_set_arguments(["accounts.vision.GrpTRES=gres/gpu=12"])
    assert site.run_json("check", "rerun.yaml", *set_arguments)["teams"]["vision"]["ceiling"] == 12


@pytest.mark.parametrize("override, expected_fix", [
    ("conf.AccountingStorageEnforce=qos", "conf.AccountingStorageEnforce=qos,limits"),
    ("qos.normal.GrpTRES=gres/gpu=16", "qos.normal.GrpTRES.gres/gpu=-1"),
])
def test_verify_detects_unenforced_limit(site, override, expected_fix):
    promise_result = run_verify(site, override, status=1)["ceiling"]
    # A team ceiling would also fix the promise, but would equally block the 16-GPU test job.
    assert promise_result["verdict"] == "broken"
    assert promise_result["fix"]["set"] == [f"policy.slurm.{expected_fix}"]
    site("run", promise_result["counterexample"], status=1)
    site("run", promise_result["counterexample"], *make_set_arguments([expected_fix]))


def test_verify_generates_jobs_for_each_qos(site):
    extra_arguments = ["--set", "promises=[{notice: {at_least: 2m}}]"]
    promise_result = run_verify(site, *QOS_PREEMPTION, extra_arguments=extra_arguments, status=1,
                                run_count=200)["notice"]
    assert promise_result["fix"]["set"] == ["policy.slurm.qos.normal.GraceTime=120"]


# In both traces, a job of QOS high arrives while a job of QOS normal is using all GPUs.
SAME_ACCOUNT_JOBS = "1,0,9000,16,dana,product,normal, 2,600,100,16,dana,product,high,"
TWO_ACCOUNT_JOBS = "1,0,9000,16,ada,vision,normal, 2,600,100,16,dana,product,high,"
RESUME_PROMISE = "{resume: {max_lost: 5m}}"
FLOOR_PROMISE = "{floor: {team: product, gpus: 16, within: 2m}}"
# The account vision may use all 16 GPUs, and every job of the account product has QOS high.
COMPETING_ACCOUNTS = ["accounts.vision.GrpTRES=gres/gpu=16", "accounts.product.QOS=high",
                      "accounts.product.DefaultQOS=high"]


def verify_broken_promise(site, overrides, rows, promise):
    write_trace(site, rows)
    extra_arguments = ["--trace", "jobs.csv", "--set", f"promises=[{promise}]",
                       "--set", "checkpoint={interval: 1m, write: 1s, heeds_notice: 0}"]
    [promise_result] = run_verify(site, *overrides, extra_arguments=extra_arguments,
                                  status=1).values()
    return promise_result


@pytest.mark.parametrize("overrides, rows, promise, expected_fix", [
    ([*QOS_PREEMPTION, "conf.PreemptMode=CANCEL"], SAME_ACCOUNT_JOBS, RESUME_PROMISE,
     ["conf.PreemptMode=REQUEUE"]),
    ([*QOS_PREEMPTION, "qos.normal.PreemptMode=CANCEL"], SAME_ACCOUNT_JOBS, RESUME_PROMISE,
     ["qos.normal.PreemptMode=REQUEUE"]),
    ([*QOS_PREEMPTION, "conf.JobRequeue=0"], SAME_ACCOUNT_JOBS, RESUME_PROMISE,
     ["conf.JobRequeue=1"]),
    ([*QOS_PREEMPTION, *COMPETING_ACCOUNTS, "qos.normal.GraceTime=600"], TWO_ACCOUNT_JOBS,
     FLOOR_PROMISE, ["qos.normal.GraceTime=60"]),
    ([*QOS_PREEMPTION, *COMPETING_ACCOUNTS, "conf.PreemptExemptTime=60"], TWO_ACCOUNT_JOBS,
     FLOOR_PROMISE, ["conf.PreemptExemptTime=0"]),
    ([*COMPETING_ACCOUNTS, "qos.high.Preempt=normal"], TWO_ACCOUNT_JOBS, FLOOR_PROMISE,
     ["conf.PreemptType=preempt/qos", "conf.PreemptMode=REQUEUE"]),
])
def test_fix_uses_slurm_keys(site, overrides, rows, promise, expected_fix):
    promise_result = verify_broken_promise(site, overrides, rows, promise)
    assert promise_result["fix"]["set"] == [f"policy.slurm.{key}" for key in expected_fix]


@pytest.mark.parametrize("overrides, rows, promise, expected_key", [
    (QOS_PREEMPTION, SAME_ACCOUNT_JOBS, "{evictions: {max_per_job: 0}}", "conf.PreemptExemptTime"),
    ([], TWO_VISION_JOBS, "{floor: {team: vision, gpus: 16, within: 30s}}",
     "accounts.vision.GrpTRES.gres/gpu"),
])
def test_verify_reports_blame_key_without_fix(site, overrides, rows, promise, expected_key):
    promise_result = verify_broken_promise(site, overrides, rows, promise)
    assert promise_result["blame"]["key"] == f"policy.slurm.{expected_key}"


def test_verify_raises_limit_that_starves_large_jobs(site):
    extra_arguments = ["--set", "promises=[{overtaken: {max: 1d}}]"]
    promise_result = run_verify(site, "conf.PriorityType=basic", extra_arguments=extra_arguments,
                                status=1)["overtaken"]
    # The limit must cover 16 allocated GPUs plus a request for 16 more.
    assert promise_result["fix"]["set"] == ["policy.slurm.accounts.vision.GrpTRES.gres/gpu=32"]


def test_explain_reports_limit_reason(site):
    simulate_start_times(site, TWO_VISION_JOBS)
    explanation = site("explain", "--policy", "site", "--trace", "jobs.csv", 2).stdout
    assert "AssocGrpGRES" in explanation


@pytest.mark.parametrize("row, overrides, expected_message", [
    ("4,ada,vision,,", ["accounts.vision.MaxSubmitJobs=1"], "AssocMaxSubmitJobLimit"),
    ("4,ada,vision,,", ["qos.normal.MaxTRESPerJob=gres/gpu=2", "qos.normal.Flags=DenyOnLimit"],
     "QOSMaxGRESPerJob"),
    ("4,ada,vision,,undefined", [], "partition"),
    ("4,ada,vision,high,", [], "QOS"),
    ("4,ada,vision,,cpu", [], "BadConstraints")])
def test_explain_reports_rejection_reason(site, row, overrides, expected_message):
    site.write("jobs.csv", f"{TRACE_HEADER}1,0,100,1,ada,vision,,\n2,10,100,{row}\n")
    arguments = ["--policy", "site", "--trace", "jobs.csv", *make_set_arguments(overrides)]
    explanation = site.run_json("explain", *arguments, 2)
    assert (explanation["state"], explanation["waits"]) == ("never_started", [])
    assert expected_message in explanation["refusal"]
    output = " ".join(site("explain", *arguments, 2).stdout.split())
    assert f"was rejected: {explanation['refusal']}" in output and "pending" not in output
    assert site.run_json("explain", *arguments, 1)["refusal"] is None


def test_compare_runs_other_policies_on_same_site(site):
    simulate_start_times(site, TWO_VISION_JOBS + " 3,0,100,0,dana,product,,cpu")
    site.write("s.yaml", "{policy: site, trace: jobs.csv}")
    runs = site.run_json("compare", "s.yaml")["runs"]
    assert [(run["gpus"], round(run["wait_max"], -1)) for run in runs] == [(16, 100)] * 5


def test_compare_runs_slurm_and_kueue_on_one_trace(site, repository):
    examples_directory = repository / "examples/kueue"
    site.write("jobs.csv", "submit,duration,gpus,team\n0,100,8,serving\n0,100,8,serving\n")
    runs = site.run_json("compare", "--trace", "jobs.csv", "--nodes", 1,
                         "--policy", "site/slurm.conf",
                         "--policy", examples_directory / "queues.yaml")["runs"]
    assert [(run["gpus"], run["completed"]) for run in runs] == [(8, 2)] * 2


def test_override_applies_only_to_matching_policy(site, repository):
    site.write("jobs.csv", "submit,duration,gpus,team,cpus\n0,100,8,research,8\n")
    kueue_override = "policy.kueue.Configuration.resources.quotaCheckStrategy=IgnoreUndeclared"
    process = site("compare", "--trace", "jobs.csv", "--policy", "site", "--policy", "fifo",
                   "--policy", repository / "examples/kueue/queues.yaml", "--json",
                   *make_set_arguments(["add_nodes.gpu=1"]), "--set", kueue_override)
    runs = json.loads(process.stdout)["runs"]
    assert [(run["gpus"], run["completed"]) for run in runs] == [(24, 1), (24, 1), (64, 1)]


def test_compare_does_not_warn_about_parent_account_missing_from_kueue(site):
    site.write("jobs.csv", "submit,duration,gpus,team\n0,100,8,vision\n")
    site.write("s.yaml", """
        trace: jobs.csv
        cluster: {nodes: 2}""")
    site.write("q.yaml", """
        apiVersion: kueue.x-k8s.io/v1beta2
        kind: ClusterQueue
        metadata: {name: vision}""")
    process = site("compare", "s.yaml", "--policy", "site", "--policy", "q.yaml",
                   "--set", "measure.to=100")
    assert "not directly comparable" not in process.stderr


def test_example_sweep_varies_nodes_and_limit(clustersim, repository):
    process = clustersim("sweep", repository / "examples/slurm/sweep.yaml", "-o", "s.h5")
    assert "By policy.slurm.add_nodes.gpu, policy.slurm.accounts.vision.GrpTRES" in process.stdout
    with h5py.File(clustersim.directory / "s.h5") as result:
        offered_loads = result["runs/offered_load"][::2]
        assert offered_loads * [144, 160, 176] == pytest.approx([offered_loads[0] * 144] * 3)
        assert set(result["runs/completed"][:]) == {292}


def test_report_shows_accounts(site):
    simulate_start_times(site, TWO_VISION_JOBS)
    site("report", "r.h5", "-o", "r.html")
    assert "vision" in (site.directory / "r.html").read_text()


@pytest.mark.parametrize("policy", ["preempt", "kubernetes", "runai", "tiresias"])
def test_other_policies_skip_nodes_without_gpus(clustersim, policy):
    clustersim.write("s.yaml", """
        cluster: {pools: {c: {nodes: 2, gpus_per_node: 0}, g: {nodes: 2}}}
        trace: {jobs: [{submit: 0, duration: 100, gpus: 16, nodes: 2}]}""")
    assert clustersim.run_json("check", "s.yaml", "--policy", policy)["gpus"] == 16
    assert clustersim.run_json("run", "s.yaml", "--policy", policy)["completed"] == 1
