"""Tests reading JSON Lines and JSON arrays of jobs."""

import json

import pytest

JOBS = [
    {"id": "j1", "submit": "2026-03-04 10:00:00", "duration": 3600, "gpus": 8, "team": "vision"},
    {"id": "j2", "submit": "2026-03-05 11:30:00", "duration": 7200.5, "gpus": 16, "team": 7}]
EXPECTED_CSV = ("id,submit,duration,gpus,team\n"
                "j1,2026-03-04T10:00:00Z,3600,8,vision\nj2,2026-03-05T11:30:00Z,7200.500,16,7\n")


def format_json_lines(jobs):
    return "".join(json.dumps(job) + "\n" for job in jobs)


def convert_trace(clustersim, text, *settings):
    clustersim("trace", "convert", clustersim.write("in", text), "-o", "out.csv",
               *(f"--set={setting}" for setting in settings))
    return (clustersim.directory / "out.csv").read_text()


@pytest.mark.parametrize("text", [
    pytest.param(format_json_lines(JOBS), id="lines"),
    pytest.param("\ufeff" + format_json_lines(JOBS).replace("\n", "\r\n\r\n"), id="bom and crlf"),
    pytest.param(json.dumps(JOBS), id="array"),
    pytest.param(json.dumps({"cluster": "a", "jobs": JOBS}, indent=2), id="jobs key"),
    pytest.param(json.dumps([{key.title(): f" {value}" for key, value in job.items()}
                             for job in JOBS]), id="capitalized keys, strings"),
    pytest.param(json.dumps([{**job, "user": None, "time_limit": float("nan")} for job in JOBS]),
                 id="null and NaN"),
])
def test_json_layouts_convert_to_same_jobs(clustersim, text):
    assert convert_trace(clustersim, text) == EXPECTED_CSV
    assert clustersim.run_json("trace", "info", "in")["format"] == "json"


def test_columns_setting_maps_nested_keys(clustersim):
    text = format_json_lines([{"queued": 5, "run": {"from": 10, "to": 70}, "gpus": 2,
                               "exclusive": True, "team": "a"}])
    columns = "columns={submit: queued, start: run.from, end: run.to, team: null}"
    assert convert_trace(clustersim, text, columns) == (
        "id,submit,duration,gpus,start,exclusive\n1,5,60,2,10,true\n")


def test_decimal_setting_does_not_affect_json_numbers(clustersim):
    text = format_json_lines([{"submit": "1.500", "duration": 1.234, "gpus": 1}])
    assert convert_trace(clustersim, text, "decimal=comma").endswith("1,1500,1.234,1\n")


def test_unknown_keys_of_any_job_produce_warning(clustersim):
    clustersim.write("in", format_json_lines([JOBS[0], {**JOBS[1], "tags": [], "a": {"b": 1}}]))
    assert "ignored columns: tags, a.b" in clustersim("trace", "info", "in").stderr


@pytest.mark.parametrize("jobs, expected_message", [
    ([JOBS[0], {**JOBS[1], "gpus": "two"}], "in:2: gpus 'two' is not a number"),
    ([JOBS[0], {**JOBS[1], "gpus": [1]}], "in:2: 'gpus' must be a single value"),
    ([{**JOBS[0], "GPUs": 1}], "in:1: duplicate key 'GPUs'"),
    ([{"submit": 0, "duration": 1, "gpu": 1}], "the key 'gpus'; map it with `columns: {gpus:"),
    ([{"queued": 0, "duration": 1, "gpus": 1}], "no JSON object has the key 'submit'"),
    ([[]], "the trace has no jobs"),
])
def test_invalid_job_is_rejected_with_cause(clustersim, jobs, expected_message):
    clustersim.write("in", format_json_lines(jobs))
    assert expected_message in clustersim.expect_error("trace", "info", "in")


def test_invalid_jobs_can_be_skipped(clustersim):
    clustersim.write("in", format_json_lines([*JOBS, {**JOBS[0], "gpus": "two"}, {"gpus": {}}]))
    summary = clustersim.run_json("trace", "info", "in", "--skip-bad-rows")
    assert (summary["jobs"], summary["skipped"]) == (2, {"bad gpus": 1, "bad shape": 1})
