"""`clustersim explain`, and the verdicts and wait reasons that `clustersim run` reports."""

import json

import h5py
import pytest

# Job `low` receives the preemption signal at 100 s. Its checkpoint write (200 s) exceeds the notice
# (120 s), so it resumes from the checkpoint taken at 70 s.
PREEMPTION_SCENARIO = """\
cluster: 1
trace:
  jobs:
    - {id: low, team: lab, submit: 0, duration: 1000, gpus: 8}
    - {id: high, team: prod, class: training, submit: 100, duration: 50, gpus: 8}
    - {id: oversized, team: lab, submit: 100, duration: 50, gpus: 9}
checkpoint: {interval: 70, write: 200, restore: 10}
policy: {order: priority, preemption: {checkpoint: {notice: 120}}}
"""


@pytest.fixture(autouse=True)
def write_scenario(clustersim):
    clustersim.write("s.yaml", PREEMPTION_SCENARIO)


def get_wait_intervals(explanation):
    return [(wait["from"], wait["to"], wait["reason"]) for wait in explanation["waits"]]


def test_preempted_attempt_reports_preemptor_notice_and_lost_work(clustersim):
    explanation = clustersim.run_json("explain", "s.yaml", "low")
    first_attempt, second_attempt = explanation["attempts"]
    keys = ("outcome", "by", "notice", "end", "lost", "lost_gpu_seconds")
    assert [first_attempt[key] for key in keys] == ["preempted", "high", 100, 220, 30, 240]
    assert (second_attempt["start"], second_attempt["end"]) == (270, 1210)
    assert get_wait_intervals(explanation) == [(220, 270, "capacity")]
    preemptor_explanation = clustersim.run_json("explain", "s.yaml", "high")
    assert get_wait_intervals(preemptor_explanation) == [(100, 220, "eviction")]

    output = " ".join(clustersim("explain", "s.yaml", "low").stdout.split())
    assert "0:01:40 receives the preemption signal on behalf of job high (prod, 8 GPUs)." in output
    assert "notice of 2 min expires, with no checkpoint written, and loses 30 s of work." in output
    assert "spends 10 s restoring" in output


def test_unschedulable_job_reports_obstacle(clustersim):
    explanation = clustersim.run_json("explain", "s.yaml", "oversized")
    assert (explanation["state"], explanation["obstacle"]) == ("never_started", "nodes")
    assert explanation["attempts"] == []
    output = " ".join(clustersim("explain", "s.yaml", "oversized").stdout.split())
    assert "because it needs" in output


def test_alternating_wait_reasons_are_grouped_in_text_but_not_in_json(clustersim):
    # Two recurring jobs change the number of free GPUs within every minute, so the wait reason of
    # job x alternates.
    clustersim.write("s.yaml", """\
cluster: {nodes: 2, gpus_per_node: 4}
policy: {backfill: greedy, placement: spread}
trace:
  - jobs: [{id: x, submit: 1, duration: 10, gpus: 4}]
  - repeat: {every: 60, times: 100}
    jobs:
      - {submit: 0, duration: 70, gpus: 2, nodes: 2}
      - {submit: 0, duration: 30, gpus: 4, nodes: 2}
""")
    explanation = clustersim.run_json("explain", "s.yaml", "x")
    intervals = get_wait_intervals(explanation)
    assert len(intervals) >= 200
    assert (intervals[0][0], intervals[-1][1]) == (1, explanation["attempts"][0]["start"])
    assert all(previous[1] == current[0] for previous, current in zip(intervals, intervals[1:]))
    assert len(clustersim("explain", "s.yaml", "x").stdout.splitlines()) < 25


def test_job_exceeding_quota_reports_limit(clustersim):
    clustersim.write("s.yaml", "{cluster: {nodes: 1}, teams: {a: {quota: 4}}, policy: static-quota,"
                     " trace: {jobs: [{id: x, team: a, submit: 0, duration: 9, gpus: 8}]}}")
    assert "limit of 4 GPUs" in clustersim.run_json("explain", "s.yaml", "x")["refusal"]


def test_unknown_or_missing_job_id_is_rejected(clustersim):
    assert "no job has the id 'lo'" in clustersim.expect_error("explain", "s.yaml", "lo")
    assert "SCENARIO JOB" in clustersim.expect_error("explain", "s.yaml")


@pytest.mark.parametrize("promise, options, verdict, status", [
    ("notice: {at_least: 2m}", [], "held", 0),
    ("notice: {at_least: 3m}", ["--allow-unexercised"], "broken", 1),
    ("notice: {team: prod, at_least: 3m}", [], "not exercised", 1),
    ("notice: {team: prod, at_least: 3m}", ["--allow-unexercised"], "not exercised", 0),
])
def test_run_stores_verdicts_and_sets_exit_status(clustersim, promise, options, verdict, status):
    command = ["run", "s.yaml", "--set", f"promises=[{promise}]", "-o", "r.h5", *options]
    assert f": {verdict}\n" in clustersim(*command, status=status).stdout
    [promise_result] = json.loads(clustersim(*command, "--json", status=status).stdout)["promises"]
    assert (promise_result["kind"], promise_result["verdict"]) == ("notice", verdict)
    with h5py.File(clustersim.directory / "r.h5") as result:
        column = result["promises/verdict"]
        assert column.attrs["flag_meanings"].split()[column[0]] == verdict.replace(" ", "_")


def test_run_stores_wait_time_by_team_and_reason(clustersim):
    teams = clustersim.run_json("run", "s.yaml", "-o", "r.h5")["teams"]
    nonzero_waits = {(name, reason): seconds for name, team in teams.items()
                     for reason, seconds in team["wait_by_reason"].items() if seconds}
    assert nonzero_waits == {("lab", "capacity"): 50, ("prod", "eviction"): 120}
    assert clustersim.run_json("compare", "r.h5", "r.h5")["runs"][0]["teams"] == teams
    assert "All teams: 71% eviction, 29% capacity" in clustersim("run", "s.yaml").stdout


def test_immediately_deadlocked_job_reports_wait_reason(clustersim):
    """Each job binds two of its three pods at time 0, after which no event is pending."""
    clustersim.write("gangs.csv", "id,submit,duration,gpus,pods\nA,0,1h,12,3\nB,0,1h,12,3\n")
    output = " ".join(clustersim("explain", "--trace", "gangs.csv", "--nodes", 2, "--set",
                                 "policy.kubernetes.quotas=false", "A").stdout.split())
    assert "at the end of the run (capacity)" in output and "3 created, 2 bound" in output
    assert "it was in a livelock or deadlock" in output


def test_text_output_does_not_label_preemptions_as_evictions(clustersim):
    for process in (clustersim("run", "s.yaml"), clustersim("compare", "s.yaml")):
        assert "Preemptions" in process.stdout
        assert "Evictions" not in process.stdout and "evicted" not in process.stdout
