"""Tests of `verify`: applicability of test cases, counterexamples, fixes and exit status."""

import json
import os
import shlex
from xml.etree import ElementTree

import pytest

TWO_TEAMS = """
cluster: {nodes: 1, gpus_per_node: 32}
teams: {prod: {quota: 16}, research: {quota: 16}}
policy: {admission: cohort, backfill: greedy}
"""
FLOOR_PROMISE = "promises: [floor: {team: prod, gpus: 16, within: 5m}]\n"


@pytest.fixture
def run_verify(clustersim):
    def run_scenario(scenario, *arguments, status):
        clustersim.write("scenario.yaml", scenario)
        process = clustersim("verify", "scenario.yaml", "--runs", 400, *arguments, "--json",
                             status=status)
        return json.loads(process.stdout)
    return run_scenario


def get_verdicts(report):
    return [promise["verdict"] for promise in report["promises"]]


def test_unexercised_specified_promise_fails_unless_allowed(run_verify):
    scenario = TWO_TEAMS + "promises: [notice: {at_least: 1m}]"
    assert get_verdicts(run_verify(scenario, status=1)) == ["not exercised"]
    assert run_verify(scenario, "--allow-unexercised", status=0)["passed"]


def test_scenario_without_promises_uses_implied_promises(run_verify):
    promises = run_verify(TWO_TEAMS, status=1)["promises"]
    assert all(promise["implied"] for promise in promises)
    assert {"floor", "overtaken"} == {promise["kind"] for promise in promises
                                      if promise["verdict"] == "broken"}


def test_scenario_file_is_optional(clustersim):
    report = clustersim.run_json("verify", "--nodes", 4, "--policy", "fifo", "--runs", 100)
    assert report["passed"] and report["runs"]["trace"] == 0


def test_generated_cases_do_not_apply_to_wait_promise(run_verify):
    promise = "promises: [wait: {max: 1h}]\n"
    assert get_verdicts(run_verify(TWO_TEAMS + promise, status=1)) == ["not exercised"]
    trace = "trace: {jobs: [{submit: 0, duration: 10m, gpus: 32, team: prod}], " \
            "repeat: {every: 5m, times: 3}}"
    [result] = run_verify(TWO_TEAMS + promise + trace, status=0)["promises"]
    assert result["runs"] == {"trace": 1, "drills": 0, "search": 0}
    assert result["worst"] == 600  # the third job is submitted at 10m and starts at 20m


def test_generated_outages_preserve_quota_capacity(run_verify):
    report = run_verify(TWO_TEAMS + FLOOR_PROMISE, "--set", "cluster={nodes: 32, gpus_per_node: 1}",
                        "--set", "policy.preemption=requeue", status=0)
    assert get_verdicts(report) == ["held"]


def test_generated_jobs_respect_ceilings_and_time_limits(run_verify):
    report = run_verify(TWO_TEAMS + FLOOR_PROMISE, "--set", "teams.research.ceiling=16", status=0)
    assert get_verdicts(report) == ["held"]
    limits = "classes: {batch: &b {time_limit: 1m}, training: *b, interactive: *b, serving: *b}\n"
    [promise] = run_verify(TWO_TEAMS + FLOOR_PROMISE + limits, status=0)["promises"]
    assert 0 < promise["worst"] <= 300


def test_result_is_independent_of_worker_count(run_verify, clustersim):
    scenario = "cluster: {nodes: 4}\nteams: {a: {floor: 8}, b: {}, c: {}}\npolicy: preempt\n"

    def collect_outputs(worker_count):
        report = run_verify(scenario, "-j", worker_count, "-o", "out", status=1)
        return report, {path.name: path.read_text() for path in clustersim.directory.glob("out/*")}
    assert collect_outputs(1) == collect_outputs(5)


def test_long_trace_is_shrunk_with_pinned_quotas(run_verify, clustersim):
    # b has three times the GPU-hours of a, so the quotas are 8 and 24.
    rows = [f"a{i},{i * 1000},100,8,a\nb{i},{i * 1000},100,24,b" for i in range(5000)]
    rows.append("blocker1,2000500,450,16,b\nblocker2,2000500,450,16,b\ndelayed,2000510,600,8,a")
    clustersim.write("jobs.csv", "id,submit,duration,gpus,team\n" + "\n".join(rows))
    [promise] = run_verify("cluster: {nodes: 1, gpus_per_node: 32}\ntrace: jobs.csv\n"
                           "policy: {admission: cohort}\n"
                           "promises: [floor: {team: a, gpus: 8, within: 5m}]",
                           status=1)["promises"]
    assert (promise["source"], promise["jobs"]) == ("trace", 3)
    text = (clustersim.directory / promise["counterexample"]).read_text()
    assert "a: {quota: 8}" in text and "b: {quota: 24}" in text and "jobs.csv" not in text


def test_fix_without_regressions_is_preferred(run_verify):
    # Immediate preemption would also satisfy the floor promise, but would break the notice promise.
    report = run_verify(TWO_TEAMS + "promises: [floor: {team: prod, gpus: 16, within: 0}, "
                        "notice: {at_least: 1m}]", status=1)
    # Without preemption the floor is reserved, so the counterexample's 32-GPU job cannot run.
    assert report["promises"][0]["fix"] == {"set": ["teams.prod.floor=16"], "also_breaks": [],
                                            "can_never_run": 1}


def test_fix_lists_regressed_promises(run_verify):
    report = run_verify(TWO_TEAMS + "promises: [floor: {team: prod, gpus: 16, within: 5m}, "
                        "notice: {at_least: 10m}]", "--set", "checkpoint.write=20m",
                        "--set", "policy.preemption={checkpoint: {notice: 2m}}", status=1)
    assert report["promises"][1]["fix"] == {"set": ["policy.preemption.checkpoint.notice=10m"],
                                            "also_breaks": [0]}


@pytest.mark.parametrize("trace, job_count, warning", [
    ("", 1, "With this fix, 1 job in the counterexample can never be scheduled."),
    ("trace: {jobs: [{submit: 0, duration: 1h, gpus: 17, team: prod}], "
     "repeat: {every: 1d, times: 3}}", 3,
     "With this fix, 3 jobs in the trace can never be scheduled.")])
def test_fix_counts_unschedulable_jobs(clustersim, run_verify, trace, job_count, warning):
    # Borrowers can starve. Static quotas prevent starvation by rejecting jobs over 16 GPUs.
    scenario = TWO_TEAMS.replace("greedy", "easy") + "promises: [overtaken: {max: 1d}]\n" + trace
    [promise] = run_verify(scenario, status=1)["promises"]
    assert "policy.admission=static-quota" in promise["fix"]["set"]
    assert promise["fix"]["can_never_run"] == job_count
    assert warning in clustersim("verify", "scenario.yaml", "--runs", 400, status=1).stdout


def test_fix_combines_changes_if_no_single_change_suffices(run_verify):
    [promise] = run_verify("cluster: {nodes: 3}\nteams: {prod: {floor: 20}, research: {}}\n"
                           "promises: [floor: {team: prod, gpus: 20, within: 5m}]",
                           status=1)["promises"]
    assert promise["fix"]["set"] == ["policy.preemption=checkpoint",
                                     "classes.serving.preemptible=true"]


def test_fix_without_unschedulable_jobs_is_preferred(run_verify):
    # Setting only the floor would also hold, but would make a 32-GPU job unschedulable.
    [promise] = run_verify(TWO_TEAMS.replace("cohort", "none") + FLOOR_PROMISE,
                           status=1)["promises"]
    assert promise["fix"] == {"set": ["policy.preemption=checkpoint", "teams.prod.floor=16"],
                              "also_breaks": []}
    assert promise["blame"]["key"] == "policy.preemption"


def test_fix_has_no_redundant_change(run_verify):
    # Preemption is tried first, but its 20-minute notice exceeds the 1-minute bound.
    scenario = ("cluster: {nodes: 3, gpus_per_node: 16}\nteams: {prod: {}, research: {}}\n"
                "classes: {batch: {notice: 20m}}\npolicy: {backfill: easy}\n"
                "promises: [floor: {team: prod, gpus: 12, within: 1m}]")
    [promise] = run_verify(scenario, status=1)["promises"]
    changes = promise["fix"]["set"]
    assert changes and changes[0].startswith(promise["blame"]["key"])
    for omitted_change in [None, *changes]:
        options = [f"--set={change}" for change in changes if change != omitted_change]
        run_verify(scenario, *options, "--allow-unexercised", status=1 if omitted_change else 0)


def test_special_characters_in_names_are_escaped(clustersim):
    name = "../a.b <&'$(x)"
    clustersim.write("scenario.yaml", f"""
cluster: {{nodes: 1}}
teams: {{"{name}": {{}}, "\\e[31m\\uffff": {{}}}}
promises:
  - ceiling: {{team: "{name}", gpus: 4}}
  - ceiling: {{team: "\\e[31m\\uffff", gpus: 8}}
""")
    output = clustersim("verify", "scenario.yaml", "--junit", "junit.xml", "-o", "out",
                        "--runs", 50, "--allow-unexercised", status=1).stdout
    assert "\x1b" not in output
    assert [path.name for path in (clustersim.directory / "out").iterdir()
            ] == ["ceiling-a-b-x.yaml"]

    suite = ElementTree.parse(clustersim.directory / "junit.xml").find("testsuite")
    assert [suite.get(key) for key in ("tests", "failures", "skipped")] == ["2", "1", "1"]
    assert [case[0].tag for case in suite.iter("testcase")] == ["failure", "skipped"]
    assert name in suite[0].get("name")

    commands = {fields[0]: shlex.split(fields[1]) for line in output.splitlines()
                if (fields := line.split(maxsplit=1)) and fields[0] in ("Fix", "Replay")}
    clustersim("verify", "scenario.yaml", "--runs", 50, "--allow-unexercised", *commands["Fix"])
    clustersim(*commands["Replay"][1:])


@pytest.mark.parametrize("arguments, message", [
    (["--runs", "many"], "--runs"),
    (["-j", "0"], "-j"),
    (["-o", "scenario.yaml/inside"], "is a file"),
    (["--junit", "scenario.yaml"], "is an input"),
    (["--policy", "fifo", "--policy", "sjf"], "one --policy"),
])
def test_invalid_options_are_rejected(clustersim, arguments, message):
    clustersim.write("scenario.yaml", TWO_TEAMS)
    assert message in clustersim.expect_error("verify", "scenario.yaml", *arguments)


def test_piped_trace_is_rejected(clustersim):
    read_fd, write_fd = os.pipe()
    os.write(write_fd, b"submit,duration,gpus\n0,1,1\n")
    os.close(write_fd)
    process = clustersim("verify", "--nodes", 1, "--trace", "/dev/stdin", stdin=read_fd, status=2)
    os.close(read_fd)
    assert "is a pipe" in process.stderr


def test_counterexample_merges_many_blocking_jobs(run_verify, clustersim):
    """Only the trace applies to a `wait` promise, and the violation requires all 32 small jobs."""
    clustersim.write("jobs.csv", "id,team,submit,duration,gpus\n"
                     + "".join(f"small{n},research,0,{7200 + n},1\n" for n in range(32))
                     + "delayed,prod,600,60,1\n")
    report = run_verify("cluster: {nodes: 1, gpus_per_node: 32}\ntrace: jobs.csv\npolicy: fifo\n"
                        "promises: [wait: {team: prod, max: 1h}]", status=1)
    [promise] = report["promises"]
    assert (promise["jobs"], promise["job"]) == (2, "delayed")
    clustersim("run", promise["counterexample"], status=1)


@pytest.mark.parametrize("policy, promise, fix", [
    ("{requeue: {warn_only: true}}", FLOOR_PROMISE, "policy.preemption.requeue.warn_only=false"),
    ("{requeue: {max_victims: 1}}", FLOOR_PROMISE, "policy.preemption.requeue.max_victims=null"),
    ("requeue", "promises: [evictions: {max_per_job: 1}]",
     "policy.preemption.requeue.max_evictions=1"),
])
def test_fix_changes_responsible_preemption_setting(run_verify, policy, promise, fix):
    report = run_verify(TWO_TEAMS + promise, "--set", f"policy.preemption={policy}", status=1)
    assert report["promises"][0]["fix"]["set"] == [fix]
