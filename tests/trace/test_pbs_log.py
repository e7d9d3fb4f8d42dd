"""Tests reading PBS accounting logs. Records follow accounting.c of OpenPBS and of Torque."""

import csv

import pytest

BASE_TIME = 1777881600  # 2026-05-04T08:00:00Z


def make_line(minute, record_type, job_id, attributes=""):
    """The server's clock is two hours ahead of UTC."""
    return f"05/04/2026 10:{minute:02}:00;{record_type};{job_id};{attributes}"


def make_record(record_type, job_id, start_minute=None, end_minute=None,
                resources="Resource_List.ngpus=2", names="user=ann group=lab"):
    minutes = {"ctime": 0, "qtime": 0, "etime": 0, "start": start_minute, "end": end_minute}
    times = " ".join(f"{name}={BASE_TIME + 60 * minute}" for name, minute in minutes.items()
                     if minute is not None)
    return make_line(end_minute or start_minute or 0, record_type, job_id,
                     f"{names} queue=gpu {times} {resources} ")


def convert_log(clustersim, *lines):
    clustersim("trace", "convert", clustersim.write("log", "\n".join(lines)), "-o", "out.csv")
    with open(clustersim.directory / "out.csv") as file:
        return {job["id"]: job for job in csv.DictReader(file)}


def get_durations(jobs):
    return {job_id: int(job["duration"]) for job_id, job in jobs.items()}


def test_end_record_is_converted_to_job(clustersim):
    jobs = convert_log(clustersim, (
        '05/04/2026 12:00:00;E;17.server;user=u1 group=g1 account="lab" queue=gpu '
        "ctime=1777881300 qtime=1777881300 etime=1777881400 start=1777881600 "
        "Resource_List.mem=64gb Resource_List.ncpus=8 Resource_List.ngpus=2 Resource_List.nodect=1 "
        "Resource_List.walltime=08:00:00 end=1777896000 Exit_status=0 "
        "resources_used.walltime=04:00:00"))
    assert jobs == {"17.server": {
        "id": "17.server", "submit": "2026-05-04T07:55:00Z", "eligible": "2026-05-04T07:56:40Z",
        "start": "2026-05-04T08:00:00Z", "duration": "14400", "gpus": "2", "nodes": "1",
        "cpus": "8", "memory_gib": "64", "time_limit": "28800", "team": "lab", "account": "lab",
        "user": "u1", "partition": "gpu"}}
    summary = clustersim.run_json("trace", "info", "log")
    assert (summary["format"], summary["gpu_hours"]) == ("pbs", 8)


@pytest.mark.parametrize("resources, expected_request", [
    ("Resource_List.select=2:ncpus=8:ngpus=4+ncpus=2:ngpus=1", ("9", "3", "18")),
    ("Resource_List.ngpus=8 Resource_List.select=2:ngpus=4:ncpus=1", ("8", "2", "2")),
    ("exec_host=n1/0*2+n1/1*2 Resource_List.nodect=2 Resource_List.select=2:ncpus=2:ngpus=1",
     ("2", "1", "4")),
    ("Resource_List.nodes=2:ppn=6:gpus=2:exclusive_process", ("4", "2", "12")),
    ("Resource_List.nodes=8gpu-a:ppn=1:gpus=3+n2:ppn=1:gpus=1", ("4", "2", "2")),
    ("exec_host=n1/0-3 Resource_List.gpus=2 Resource_List.ncpus=4", ("2", "1", "4")),
])
def test_resource_specifications_are_summed(clustersim, resources, expected_request):
    job = convert_log(clustersim, make_record("E", "1.s", 1, 5, resources))["1.s"]
    assert (job["gpus"], job["nodes"], job["cpus"]) == expected_request


@pytest.mark.parametrize("names, expected_team", [
    ('group=g account="a b group=c" project=p', "a b group=c"), ("group=g project=p", "p"),
    ("group=g project=_pbs_project_default", "g"),
])
def test_team_is_account_project_or_group(clustersim, names, expected_team):
    jobs = convert_log(clustersim, make_record("E", "1.s", 1, 5, names=names))
    assert jobs["1.s"]["team"] == expected_team


@pytest.mark.parametrize("rerun_lines", [
    pytest.param([make_record("R", "1.s", 1, 4)], id="OpenPBS"),
    pytest.param([make_line(4, "R", "1.s")], id="Torque"),
    pytest.param([make_line(3, "R", "1.s"), make_record("E", "1.s", 1, 4)], id="Torque with E"),
])
def test_rerun_attempts_are_merged(clustersim, rerun_lines):
    [job] = convert_log(clustersim, make_record("S", "1.s", 1), *rerun_lines,
                        make_record("S", "1.s", 10), make_record("E", "1.s", 10, 30)).values()
    assert (job["duration"], job["earlier_run"], job["restart_after"]) == ("1200", "180", "540")


def test_failed_start_is_not_an_attempt(clustersim):
    [job] = convert_log(clustersim, make_record("S", "1.s", 1), make_record("S", "1.s", 10),
                        make_record("E", "1.s", 10, 30)).values()
    assert job["duration"] == "1200" and "earlier_run" not in job


def test_suspension_is_excluded_from_duration(clustersim):
    resources = "Resource_List.ngpus=1 resources_used.walltime=00:10:00"
    assert get_durations(convert_log(clustersim, make_record("E", "1.s", 1, 50, resources))) == {
        "1.s": 600}


def test_array_parent_is_not_a_job(clustersim):
    jobs = convert_log(clustersim, make_record("E", "5[1].s", 1, 2),
                       make_record("E", "5[2].s", 1, 3), make_record("E", "5[].s", 1, 3))
    assert get_durations(jobs) == {"5[1].s": 60, "5[2].s": 120}
    assert {job["array"] for job in jobs.values()} == {"5"}


def test_deleted_jobs_count_only_while_running(clustersim):
    jobs = convert_log(
        clustersim, make_record("Q", "1.s"), make_line(0, "Q", "2.s", "queue=gpu"),
        make_record("S", "2.s", 1), make_record("S", "3.s", 1),
        *(make_line(5, "D", job_id, "requestor=ann@login") for job_id in ["1.s", "2.s", "3.s"]),
        make_record("E", "2.s", 1, 6))
    assert get_durations(jobs) == {"2.s": 300, "3.s": 240}
    assert clustersim.run_json("trace", "info", "log")["skipped"] == {"no duration": 1}


def test_job_without_end_record_runs_until_end_of_log_or_time_limit(clustersim):
    resources = "Resource_List.ngpus=1 Resource_List.walltime=00:05:00"
    jobs = convert_log(clustersim, make_record("S", "1.s", 1),
                       make_record("S", "2.s", 1, resources=resources),
                       make_record("E", "3.s", 2, 21))
    assert get_durations(jobs) == {"1.s": 1200, "2.s": 300, "3.s": 1140}


def test_overlapping_logs_and_other_lines_add_no_jobs(clustersim):
    lines = [make_line(0, "L", "license", "floating license hour:0 day:0 month:0 max:0"),
             make_record("Q", "1.s"), make_record("S", "1.s", 1), make_record("E", "1.s", 1, 5), ""]
    jobs = convert_log(clustersim, "May 2026", *lines, "20260504:" + lines[3], *lines[:3])
    assert get_durations(jobs) == {"1.s": 240}
    assert clustersim.run_json("trace", "info", "log")["jobs"] == 1


@pytest.mark.parametrize("line, expected_message", [
    ("5 jobs", "expected a PBS accounting record"),
    (make_record("E", "2.s", 1), "the E record has no 'end' attribute"),
    (make_record("E", "2.s", 1, 5, "Resource_List.ngpus=x"), "Resource_List.ngpus 'x' is not"),
])
def test_invalid_record_is_rejected_or_skipped(clustersim, line, expected_message):
    clustersim.write("log", f"{make_record('E', '1.s', 1, 5)}\n{line}\n")
    assert f"log:2: {expected_message}" in clustersim.expect_error("trace", "info", "log")
    assert clustersim.run_json("trace", "info", "log", "--skip-bad-rows")["jobs"] == 1
