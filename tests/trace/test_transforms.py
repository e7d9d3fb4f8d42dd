"""Tests trace transformations: filters, rules, time limits, warm-up, copies and anonymisation."""

import csv

import pytest

JOBS = """id,submit,duration,gpus,team,user,qos
a,0,30m,1,ml-vision,ann,
b,1d,2h,1,ml-nlp,bo,high
c,2d,1h,8,ops,bo,
d,3d,3h,16,,cy,low
"""


def convert_trace(clustersim, *options, text=JOBS):
    clustersim.write("in.csv", text)
    clustersim("trace", "convert", "in.csv", "-o", "out.csv", *options)
    with open(clustersim.directory / "out.csv") as file:
        return list(csv.DictReader(file))


def get_column(clustersim, name, *settings, text=JOBS):
    options = [f"--set={setting}" for setting in settings]
    return [job[name] for job in convert_trace(clustersim, *options, text=text)]


@pytest.mark.parametrize("setting, expected_ids", [
    ("keep={team: ml-*}", "ab"),
    ("keep={team: [ops, default]}", "cd"),
    ("keep={gpus: 1, duration: {under: 2h}}", "a"),
    ("keep={duration: {min: 1h, max: 2h}}", "bc"),
    ("keep=[{user: ann}, {gpus: {over: 8}}]", "ad"),
    ("drop={qos: '*'}", "ac"),
    ("drop={priority: {max: 5}}", "abcd"),
])
def test_filter_selects_matching_jobs(clustersim, setting, expected_ids):
    assert get_column(clustersim, "id", setting) == list(expected_ids)


def test_first_matching_rule_takes_precedence(clustersim):
    rules = ("rules=[{if: {gpus: 1, duration: {under: 2h}}, set: {class: interactive}},"
             "{if: {gpus: {max: 8}}, set: {class: training, priority: -2}}, {set: {qos: any}}]")
    jobs = convert_trace(clustersim, "--set", rules)
    assert [(job["class"], job["priority"], job["qos"]) for job in jobs] == [
        ("interactive", "-2", "any"), ("training", "-2", "any"), ("training", "-2", "any"),
        ("batch", "", "any")]


def test_rules_match_original_values(clustersim):
    swap_rules = "rules=[{if: {user: bo}, set: {user: cy}}, {if: {user: cy}, set: {user: bo}}]"
    assert get_column(clustersim, "user", swap_rules) == ["ann", "cy", "cy", "bo"]


def test_unmatched_condition_produces_warning(clustersim):
    clustersim.write("in.csv", JOBS)
    process = clustersim("trace", "info", "in.csv", "--set", "drop={team: opps}")
    assert "this condition matches no job in the trace" in process.stderr


@pytest.mark.parametrize("setting, expected_message", [
    ("keep={gpu: 1}", "did you mean 'gpus'"),
    ("keep={gpus: {below: 2}}", "unknown key 'below'"),
    ("keep={gpus: 3}", "no jobs remain after applying"),
    ("rules=[{if: {gpus: 1}}]", "a rule requires 'set'"),
    ("rules=[{set: {gpus: 1}}]", "unknown key 'gpus'"),
    ("time_limits=real", "unknown time_limits 'real'"),
    ("warmup=soon", "warmup must be a duration"),
])
def test_invalid_transformation_is_rejected(clustersim, setting, expected_message):
    clustersim.write("in.csv", JOBS)
    assert expected_message in clustersim.expect_error("trace", "info", "in.csv", "--set", setting)


def test_exact_time_limits_equal_durations(clustersim):
    assert get_column(clustersim, "time_limit", "time_limits=exact") == [
        "1800", "7200", "3600", "10800"]


@pytest.mark.parametrize("setting, accuracy", [("realistic", 0.3), ("{accuracy: 0.5}", 0.5)])
def test_drawn_time_limits_are_round_sufficient_and_match_accuracy(clustersim, setting, accuracy):
    text = "submit,duration,gpus\n" + "".join(f"0,{60 + 7 * n},1\n" for n in range(3000))
    jobs = convert_trace(clustersim, "--set", f"time_limits={setting}", text=text)
    used_fractions = [int(job["duration"]) / int(job["time_limit"]) for job in jobs]
    limits = {int(job["time_limit"]) for job in jobs}
    assert max(used_fractions) <= 1
    assert sum(used_fractions) / len(used_fractions) == pytest.approx(accuracy, abs=0.01)
    assert len(limits) <= 20 and max(limits) == 7 * 86400
    assert all(limit % 300 == 0 for limit in limits)


def test_warmup_is_simulated_but_not_measured(clustersim):
    """The job submitted at 9 h occupies the node until 12 h. The 9-day job submitted at 0 h
    precedes the warm-up, so it is dropped."""
    clustersim.write("in.csv", "submit,duration,gpus\n0,9d,8\n9h,3h,8\n11h,1h,8\n20h,1h,8\n")
    summary = clustersim.run_json("run", "--trace", "in.csv", "--nodes", 1, "--policy", "fifo",
                                  "--set", "trace.from=10h", "--set", "trace.warmup=2h")
    assert (summary["window_start"], summary["wait_mean"], summary["wait_max"]) == (
        36000, 1800, 3600)


def test_anonymization_preserves_name_equality(clustersim):
    text = ("id,submit,duration,gpus,team,user,class,account,true_team,qos,dependency,gpu_type\n"
            "secret,0,1,1,lab,ann,urgent,lab,,gold,,h100\n"
            "7_1,1,1,1,ops,bo,training,grant,lab,gold,afterok:secret:3+10,\n")
    assert [list(job.values()) for job in convert_trace(clustersim, "--anonymous", text=text)] == [
        ["job1", "0", "1", "1", "team01", "user01", "class01", "h100", "team01", "qos1", "", ""],
        ["7_1", "1", "1", "1", "team02", "user02", "training", "", "team03", "qos1", "team01",
         "afterok:job1:3+10"]]


DEPENDENT_JOBS = 'id,submit,duration,gpus,dependency\na,0,1,1,\nb,1,1,1,"after:a+5,singleton:x"\n'


@pytest.mark.parametrize("setting, target", [("repeat={every: 1d, times: 2}", "a#2"),
                                             ("scale=2", "a")])
def test_copied_dependency_refers_to_job_in_same_repetition(clustersim, setting, target):
    assert get_column(clustersim, "dependency", setting, text=DEPENDENT_JOBS)[-1] == (
        f"after:{target}+5,singleton:x")


def test_resampled_dependency_refers_to_job_in_same_week(clustersim):
    weekly_rows = "".join(f"a{week},{week}w,1,1,\nb{week},{week}w,1,1,afterok:a{week}\n"
                          for week in range(8))
    jobs = convert_trace(clustersim, "--set=resample=weeks",
                         text=DEPENDENT_JOBS.split("\n")[0] + "\n" + weekly_rows)
    dependents = [job for job in jobs if job["id"][0] == "b"]
    assert any("@" in job["id"] for job in dependents)
    assert all(job["dependency"] == "afterok:a" + job["id"][1:] for job in dependents)


@pytest.mark.parametrize("setting, expected_warning", [
    ("scale=0.6", "factor of 0.6, but dropping or copying whole jobs yields 0.5"),
    ("repeat={every: 1d, times: 2}", "repeat does not create new job arrays"),
])
def test_inexact_transformation_produces_warning(clustersim, setting, expected_warning):
    clustersim.write("in.csv", "submit,duration,gpus,array\n0,1,1,5\n1,1,1,5\n")
    assert expected_warning in clustersim("trace", "info", "in.csv", "--set", setting).stderr
