"""`clustersim check`: effective limits, and each warning with and without its cause."""

import pytest

VALID_SCENARIO = """\
cluster: {nodes: 4}
trace:
  jobs:
    - {id: a, team: prod, class: serving, submit: 0, duration: 2h, gpus: 8}
    - {id: b, team: lab, submit: 1h, duration: 5h, gpus: 24}
teams:
  prod: {quota: 16, floor: 8}
  lab: {quota: 50%, ceiling: 24}
checkpoint: {interval: 30m, write: 60s}
policy: preempt
"""


def get_warning_codes(clustersim, *assignments):
    clustersim.write("s.yaml", VALID_SCENARIO)
    options = [argument for assignment in assignments for argument in ("--set", assignment)]
    warnings = clustersim.run_json("check", "s.yaml", *options)["warnings"]
    return [warning["code"] for warning in warnings]


def test_valid_scenario_has_no_warnings_and_writes_no_file(clustersim):
    clustersim.write("s.yaml", VALID_SCENARIO)
    report = clustersim.run_json("check", "s.yaml")
    assert (report["nodes"], report["gpus"]) == (4, 32)
    assert report["warnings"] == report["ignored"] == []
    limits = {name: [team[key] for key in ("floor", "quota", "ceiling", "at_most")]
              for name, team in report["teams"].items()}
    assert limits == {"prod": [8, 16, None, 32], "lab": [0, 16, 24, 24]}
    assert clustersim("check", "s.yaml").stderr == ""
    assert [path.name for path in clustersim.directory.iterdir()] == ["s.yaml"]


def test_limits_reflect_parent_ceiling_and_policy_without_trace(clustersim):
    clustersim.write("s.yaml", "cluster: 4\npolicy: static-quota\n"
                     "teams: {org: {ceiling: 12}, a: {parent: org, quota: 8}}\n")
    team = clustersim.run_json("check", "s.yaml")["teams"]["a"]
    assert (team["ceiling"], team["at_most"], team["parent"]) == (12, 8, "org")


@pytest.mark.parametrize("expected_codes, assignments", [
    (["floor-not-reclaimable", "quota-not-reclaimable"], ["policy.preemption=none"]),
    ([], ["policy.preemption=none", "teams={prod: {nodes: 1, floor: 8}}"]),
    (["floor-slower-than-promised"],
     ["classes.batch.protected=1h", "promises=[floor: {team: prod, within: 5m}]"]),
    ([], ["classes.batch.protected=4m", "promises=[floor: {team: prod, within: 5m}]"]),
    (["quotas-beyond-cluster"], ["teams.prod.quota=24"]),
    (["notice-shorter-than-write"], ["checkpoint.write=200s"]),
    ([], ["checkpoint.write=200s", "classes.batch.notice=200s"]),
    (["eviction-before-checkpoint"], ["policy.preemption=requeue"]),
    ([], ["policy.preemption=requeue", "classes.batch.protected=30m"]),
    (["eviction-without-checkpoints"], ["checkpoint=none"]),
    (["job-never-runs"], ["trace.jobs.0.gpus=33"]),
    (["job-never-runs"], ["trace.jobs.0.gpus=17"]),
    (["job-never-runs"], ["trace.jobs.1.gpus=25"]),
    (["job-never-runs"], ["classes.batch.ceiling=16"]),
    (["floor-not-reclaimable", "job-never-runs"], ["policy=fifo", "teams.prod.floor=9"]),
    (["weight-too-small"], ["policy.order={fair-share: {usage: 0.001}}"]),
    (["weight-too-small"], ["policy.order={fair-share: {usage: 100000, tier: 1000}}"]),
    ([], ["policy.order={fair-share: {usage: 0}}"]),
    (["demand-beyond-capacity"], ["trace.repeat={every: 1h, times: 48}"]),
    ([], ["trace.repeat={every: 5h, times: 48}"]),
])
def test_warning_is_reported_only_for_misconfiguration(clustersim, expected_codes, assignments):
    assert get_warning_codes(clustersim, *assignments) == expected_codes


def test_warning_includes_file_line_and_code(clustersim):
    clustersim.write("s.yaml", VALID_SCENARIO.replace("60s", "200s"))
    [warning] = clustersim.run_json("check", "s.yaml")["warnings"]
    assert warning["where"] == "s.yaml:10"
    assert "180 s" in warning["message"] and "200 s" in warning["message"]
    stderr = clustersim("check", "s.yaml").stderr
    assert "s.yaml:10: " in stderr and "[notice-shorter-than-write]" in stderr


def test_unmodelled_columns_are_listed_as_ignored(clustersim):
    clustersim.write("jobs.csv", "submit,duration,gpus,colour\n0,10,1,red\n")
    [message] = clustersim.run_json("check", "--trace", "jobs.csv", "--nodes", 1)["ignored"]
    assert "colour" in message


def test_team_name_typo_is_detected_when_correct_name_also_exists(clustersim):
    clustersim.write("s.yaml", "cluster: {nodes: 2}\nteams: {nlp: {quota: 8}, nlp2: {quota: 4}}\n"
                     "trace: {jobs: [{submit: 0, duration: 1, gpus: 1, team: nlp}]}\n")
    assert clustersim.run_json("check", "s.yaml")["warnings"] == []
    [warning] = clustersim.run_json("check", "s.yaml", "--set", "teams.npl.quota=4")["warnings"]
    assert (warning["code"], warning["where"]) == ("team-misspelt", "--set")
