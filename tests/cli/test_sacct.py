"""Tests reading the output of Slurm's sacct as a trace."""

import csv
import json

import pytest

HEADER = "JobID|JobName|Account|Submit|Eligible|Start|End|Timelimit|State|AllocTRES"
DEFAULT_TRES = "cpu=8,gres/gpu:h100=2,gres/gpu=2,mem=1.50T,node=1"


def format_time(minute):
    return f"2026-03-04T10:{minute:02}:00" if isinstance(minute, int) else minute


def make_row(job_id, submit, start, end, state="COMPLETED", name="train", tres=DEFAULT_TRES,
             eligible=None):
    times = map(format_time, [submit, submit if eligible is None else eligible, start, end])
    return "|".join([job_id, name, "nlp", *times, "1-00:00:00", state, tres])


def convert_trace(clustersim, path, *options):
    clustersim("trace", "convert", path, "-o", "jobs.csv", *options)
    with open(clustersim.directory / "jobs.csv", encoding="utf-8") as file:
        return {job["id"]: job for job in csv.DictReader(file)}


def convert_lines(clustersim, *lines, header=HEADER):
    return convert_trace(clustersim,
                         clustersim.write("sacct.txt", "\n".join([header, *lines]) + "\n"))


def get_error_message(clustersim, *lines):
    return clustersim.expect_error("trace", "info", clustersim.write("sacct.txt", "\n".join(lines)))


def test_allocation_becomes_job_and_steps_are_ignored(clustersim):
    jobs = convert_lines(clustersim, make_row("7", 0, 2, 5, eligible=1),
                         make_row("7.batch", 2, 2, 5))
    assert jobs == {"7": {
        "id": "7", "submit": format_time(0) + "Z", "eligible": format_time(1) + "Z",
        "start": format_time(2) + "Z",
        "duration": "180", "gpus": "2", "nodes": "1", "cpus": "8", "memory_gib": "1536",
        "time_limit": "86400", "team": "nlp", "account": "nlp"}}


def test_row_with_empty_job_id_is_not_a_step(clustersim):
    jobs = convert_lines(clustersim, f"|{format_time(0)}|10:00|{DEFAULT_TRES}",
                         header="JobID|Submit|Elapsed|AllocTRES")
    assert [job["duration"] for job in jobs.values()] == ["600"]


@pytest.mark.parametrize("tres, expected_gpus", [
    ("cpu=1,gres/gpu:a100=1,gres/gpu:h100=2", "3"),
    ("cpu=1,gres/gpu=4,gres/gpumem=80G,gres/gpuutil=99", "4"),
    ("cpu=1.50K,gres/gpu=1K", "1024"),
])
def test_tres_gpus_are_counted_once(clustersim, tres, expected_gpus):
    job = convert_lines(clustersim, make_row("1", 0, 0, 1, tres=tres))["1"]
    assert job["gpus"] == expected_gpus


def test_legacy_gres_is_per_node(clustersim):
    job = convert_lines(clustersim, f"1|{format_time(0)}|10:00|3|gpu:v100:2|64Gn",
                        header="JobID|Submit|Elapsed|NNodes|ReqGRES|ReqMem")["1"]
    assert (job["gpus"], job["gpu_type"], job["memory_gib"]) == ("6", "v100", "192")
    assert job["duration"] == "600"


def test_interrupted_attempts_are_merged_into_one_job(clustersim):
    job = convert_lines(clustersim, make_row("1", 9, 20, 50), make_row("1", 0, 1, 4, "PREEMPTED"),
                        make_row("1", 4, 7, 9, "NODE_FAIL"))["1"]
    assert (job["submit"], job["start"]) == (format_time(0) + "Z", format_time(1) + "Z")
    assert (job["duration"], job["restart_after"], job["earlier_run"]) == ("1800", "1140", "300")


def test_user_requeued_attempt_is_separate_job(clustersim):
    jobs = convert_lines(clustersim, make_row("1", 0, 0, 4, "REQUEUED"), make_row("1", 4, 6, 9))
    assert {job: jobs[job]["duration"] for job in jobs} == {"1": "240", "1/2": "180"}


def test_overlapping_exports_are_deduplicated(clustersim):
    jobs = convert_lines(clustersim, make_row("1", 0, 1, "Unknown", "RUNNING"),
                         make_row("2", 1, "Unknown", "Unknown", "PENDING", tres=""),
                         HEADER, make_row("1", 0, 1, 9), make_row("2", 1, 9, 10))
    assert {job: jobs[job]["duration"] for job in jobs} == {"1": "480", "2": "60"}


def test_running_job_ends_at_latest_timestamp(clustersim):
    jobs = convert_lines(clustersim, make_row("1", 0, 1, "Unknown", "RUNNING"),
                         make_row("2", 0, 0, 11))
    assert jobs["1"]["duration"] == "600"


@pytest.mark.parametrize("name", ["a|b||c", "two\nlines", "both |\n\n kinds", "it's \"x\""])
def test_job_name_may_contain_delimiters_and_line_breaks(clustersim, name):
    expected_jobs = convert_lines(clustersim, make_row("1", 0, 1, 5), make_row("2", 0, 1, 6))
    jobs = convert_lines(clustersim, make_row("1", 0, 1, 5, name=name), make_row("2", 0, 1, 6))
    assert jobs == expected_jobs


def test_submit_line_in_last_column_may_span_lines(clustersim):
    jobs = convert_lines(clustersim, make_row("1", 0, 1, 5) + "|sbatch --nice=50 --wrap 'a | b",
                         "c | d'",
                         make_row("2", 0, 1, 6) + "|sbatch --no-requeue",
                         header=HEADER + "|SubmitLine")
    assert (jobs["1"]["nice"], jobs["2"]["requeue"]) == ("50", "false")


def test_quoted_tres_list_is_accepted(clustersim):
    cells = make_row("1", 0, 1, 5).split("|")
    line = ",".join(f'"{cell}"' if "," in cell else cell for cell in cells)
    assert convert_lines(clustersim, line, header=HEADER.replace("|", ","))["1"]["gpus"] == "2"


def test_ambiguous_row_is_rejected(clustersim):
    message = get_error_message(clustersim,
                                "JobID|Submit|Elapsed|AllocTRES|JobName|Account|Comment",
                                f"1|{format_time(0)}|10:00|{DEFAULT_TRES}|a|b|c|d")
    assert "sacct.txt:2" in message and "contains the delimiter" in message


def test_truncated_row_is_not_joined_with_next_row(clustersim):
    message = get_error_message(clustersim, HEADER, "1|tra", make_row("2", 0, 1, 5))
    assert "sacct.txt:2" in message and "row is truncated" in message


def test_suggested_sacct_fields_are_accepted(clustersim):
    message = get_error_message(clustersim, "JobID|Submit|Elapsed", f"1|{format_time(0)}|10:00")
    assert "missing AllocTRES" in message
    field_names = message.split(" -o ")[1].split(",")
    values = {"JobID": "1", "Submit": format_time(0), "Elapsed": "00:10:00",
              "AllocTRES": DEFAULT_TRES}
    line = "|".join(values.get(name, "") for name in field_names)
    assert list(convert_lines(clustersim, line, header="|".join(field_names))) == ["1"]


def test_json_number_objects_are_parsed(clustersim):
    def wrap_number(value):
        return {"set": True, "infinite": False, "number": value}

    job = {"job_id": 9, "account": "nlp", "state": {"current": ["COMPLETED"]},
           "array": {"job_id": 5, "task_id": wrap_number(2), "task": ""},
           "time": {"submission": 1772618400, "eligible": 1772618400, "start": 1772618460,
                    "end": 1772618520, "elapsed": 60, "limit": wrap_number(30)},
           "tres": {"allocated": [{"type": "gres", "name": "gpu", "count": 4}], "requested": []}}
    path = clustersim.write("sacct.json", json.dumps({"jobs": [job]}))
    converted_job = convert_trace(clustersim, path)["5_2"]
    assert (converted_job["start"], converted_job["gpus"], converted_job["time_limit"]) == (
        format_time(1) + "Z", "4", "1800")


def test_export_boundary_is_detected(clustersim):
    long_jobs = [make_row(str(job), job, job, 50) for job in range(10)]
    short_jobs = [make_row(str(job), 45, 45, 46) for job in range(10, 30)]
    path = clustersim.write("sacct.txt", "\n".join([HEADER, *long_jobs, *short_jobs]))
    assumptions = clustersim.run_json("trace", "info", path)["assumptions"]
    assert any(f"appears to start at {format_time(46)}" in entry["text"] for entry in assumptions)


# The files below export the same job history with different sacct options.
RUNNING_JOB_IDS = {"15", "16", "18_0", "18_1", "19", "20"}
NO_HEADER_FIELDS = ("JobID,JobIDRaw,JobName,User,Account,Partition,QOS,Submit,Eligible,Start,"
                    "End,Elapsed,Timelimit,State,ExitCode,NNodes,NodeList,ReqTRES,AllocTRES,"
                    "Priority")


@pytest.mark.parametrize("name, finished_gpu_seconds, running_gpu_seconds", [
    ("parsable2-allocations.txt", 2407, 1008), ("parsable2-steps.txt", 2407, 976),
    ("parsable2-no-duplicates.txt", 2119, 1008), ("parsable-trailing-bar.txt", 2407, 1008),
    ("no-header.txt", 2407, 1040), ("delimiter-semicolon.txt", 2407, 1040),
    ("epoch-times.txt", 2407, 1040), ("other-timezone.txt", 2407, 1072),
    ("noconvert.txt", 2407, 1072), ("raw-fields.txt", 2407, 1104), ("all-fields.txt", 2407, 1104),
    ("fixed-width-wide.txt", 2407, 976), ("sacct.json", 2407, 1104),
])
def test_output_variants_have_same_jobs(clustersim, public_data, name, finished_gpu_seconds,
                                        running_gpu_seconds):
    path = public_data / "formats" / "sacct" / name
    summary = clustersim.run_json("trace", "info", path)
    assert (summary["format"], summary["jobs"]) == ("sacct", 16)
    assert summary["gpu_hours"] * 3600 == pytest.approx(finished_gpu_seconds + running_gpu_seconds)
    assert summary["skipped"]["no GPUs"] >= 1 and sum(summary["skipped"].values()) == 3
    assert any("still running (4)" in assumption["text"] for assumption in summary["assumptions"])

    options = ["--set", f"fields={NO_HEADER_FIELDS}"] if name == "no-header.txt" else []
    finished_jobs = [job for job in convert_trace(clustersim, path, *options).values()
                     if job["id"] not in RUNNING_JOB_IDS]
    assert len(finished_jobs) == 12
    assert {job["team"] for job in finished_jobs} == {"vision", "speech", "serving", "batch"}
    assert sum(int(job["gpus"]) * int(job["duration"]) for job in finished_jobs) == 2119
    assert min(job["submit"] for job in finished_jobs) == (
        "2026-12-25T06:09:03Z" if name == "other-timezone.txt" else "2026-12-25T11:09:03Z")


@pytest.mark.parametrize("name, job_count, gpu_hours, team_count", [
    ("sacct/truncated-window.txt", 6, 1727 / 3600, 3),
    ("site-sacct/gcm-multiline.txt", 2, 28795.73, 2),
    ("site-sacct/gcm-not-utf8.txt", 2, 2.22, 1),
    ("site-sacct/seraph-no-header.txt", 9, 19.07, 1),
    ("site-sacct/ub-micro-reqgres.txt", 45, 12.61, 2),
    ("site-sacct/green-no-start.txt", 1, 3.01, 1),
])
def test_site_exports_match_reference_totals(clustersim, public_data, name, job_count, gpu_hours,
                                             team_count):
    summary = clustersim.run_json("trace", "info", public_data / "formats" / name)
    assert (summary["jobs"], summary["teams"]) == (job_count, team_count)
    assert summary["gpu_hours"] == pytest.approx(gpu_hours, abs=0.005)


def test_skipped_jobs_are_counted_by_reason(clustersim, public_data):
    path = public_data / "formats" / "site-sacct" / "ub-micro-reqgres.txt"
    assert clustersim.run_json("trace", "info", path)["skipped"] == {
        "no GPUs": 447, "no duration": 8}


@pytest.mark.parametrize("name, expected_cause", [
    ("default.txt", "missing Submit, Elapsed, AllocTRES"), ("default-long.txt", "missing Submit"),
    ("fixed-width.txt", "TRES is truncated"), ("delimiter-comma.txt", "contains the delimiter"),
    ("relative-times.txt", "is not a date"),
])
def test_unusable_export_error_suggests_command(clustersim, public_data, name, expected_cause):
    message = clustersim.expect_error("trace", "info", public_data / "formats" / "sacct" / name)
    assert expected_cause in message and "sacct -a -D -X -P" in message


@pytest.mark.parametrize("name, expected_cause", [
    ("gcm-running.txt", "only job steps"), ("ub-pipes-in-fields.txt", "with GPUs"),
    ("xdmod-no-header.txt", "3 with no GPUs, 1 with no duration"),
])
def test_export_without_jobs_reports_cause(clustersim, public_data, name, expected_cause):
    message = clustersim.expect_error(
        "trace", "info", public_data / "formats" / "site-sacct" / name)
    assert "no jobs" in message and expected_cause in message


@pytest.mark.parametrize("name", ["green-no-start.txt", "seraph-no-header.txt"])
def test_export_without_submit_or_start_runs_but_cannot_be_backtested(clustersim, public_data,
                                                                      name):
    options = ["--trace", public_data / "formats" / "site-sacct" / name, "--nodes", 1]
    assert clustersim.run_json("run", *options)["never_started"] == 0
    assert "Submit and Start" in clustersim.expect_error("backtest", *options)


@pytest.mark.parametrize("delimiter", ["|", ";", "\t"])
def test_columns_are_inferred_without_header(clustersim, delimiter):
    """Timelimit precedes Elapsed. Both are multiples of a minute; only Elapsed is End - Start."""
    rows = [["7", "ada", "01:00:00", *map(format_time, [0, 1, 2, 5]), "00:03:00", "COMPLETED",
             DEFAULT_TRES],
            ["7.0", "", "", *map(format_time, [2, 2, 2, 5]), "00:03:00", "COMPLETED", DEFAULT_TRES],
            ["8", "bob", "00:30:00", *map(format_time, [3, 3, 9, 19]), "00:10:00", "FAILED",
             DEFAULT_TRES]]
    path = clustersim.write("sacct.txt", "".join(delimiter.join(row) + "\n" for row in rows))
    keys = "submit", "start", "duration", "time_limit", "gpus"
    jobs = convert_trace(clustersim, path)
    assert {name: [job[key] for key in keys] for name, job in jobs.items()} == {
        "7": [format_time(0) + "Z", format_time(2) + "Z", "180", "3600", "2"],
        "8": [format_time(3) + "Z", format_time(9) + "Z", "600", "1800", "2"]}
    assert jobs["7"]["eligible"] == format_time(1) + "Z" and "user" not in jobs["7"]
    assert "no header" in str(clustersim.run_json("trace", "info", path)["assumptions"])


def test_raw_elapsed_is_inferred_without_header(clustersim):
    path = clustersim.write(
        "sacct.txt", "1|u1|lab|gpu|COMPLETED|2026-05-04T07:55:00|2026-05-04T08:00:00|"
        "2026-05-04T12:00:00|14400|cpu=8,gres/gpu=2,node=1\n")
    summary = clustersim.run_json("trace", "info", path)
    assert (summary["jobs"], summary["gpu_hours"]) == (1, 8)


def test_raw_fields_are_distinguished_without_header(clustersim):
    """The integer columns are JobIDRaw, CPUTimeRAW, TimelimitRaw and ElapsedRaw."""
    rows = [[job_id, job_id, *map(format_time, [0, 2, 5]), cpu_time, time_limit, "180",
             DEFAULT_TRES]
            for job_id, cpu_time, time_limit in [("7", "180", "5"), ("8", "180", "UNLIMITED"),
                                                 ("9", "720", "10")]]
    path = clustersim.write("sacct.txt", "".join("|".join(row) + "\n" for row in rows))
    jobs = convert_trace(clustersim, path).values()
    assert [(job["duration"], job["time_limit"]) for job in jobs] == [
        ("180", "300"), ("180", "31536000"), ("180", "600")]


def test_inconsistent_elapsed_prevents_column_inference(clustersim):
    line = "|".join(["7", *map(format_time, [0, 2, 5]), "00:07:00", "COMPLETED", DEFAULT_TRES])
    assert "set `fields`" in get_error_message(clustersim, line, line, "")


def test_fields_setting_names_columns_without_header(clustersim):
    path = clustersim.write("sacct.txt", make_row("7", 0, 2, 5) + "\n")
    job = convert_trace(clustersim, path, "--set", f"fields='{HEADER.replace('|', ',')}'")["7"]
    assert [job[key] for key in ("team", "duration", "time_limit")] == ["nlp", "180", "86400"]
