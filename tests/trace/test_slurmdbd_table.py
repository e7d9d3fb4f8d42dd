"""Tests reading an export of slurmdbd's job table."""

import csv

import pytest

TABLE = """\
id_job,id_user,nodes_alloc,cpus_req,partition,state,timelimit,time_submit,time_eligible,\
time_start,time_end,tres_alloc,tres_req
1,501,1,20,normal,3,720,1610000000,1610000000,1610000060,1610003660,\
"1=20,2=170000,4=1,5=20,1002=2","1=20,4=1,1002=2"
2,502,1,4,normal,3,720,1610000100,1610000100,1610000160,1610007360,\
"1=4,2=17000,4=1,5=4,1002=1","1=4,4=1,1002=1"
"""
BASE_TIME = 1610000000
DEFAULT_ROW = {
    "deleted": 0, "account": "nlp", "id_job": 1, "id_group": 50, "id_array_job": 0,
    "id_array_task": 2 ** 32 - 2, "state": 3, "timelimit": 60, "time_submit": BASE_TIME,
    "time_start": BASE_TIME + 10, "time_end": BASE_TIME + 110, "time_suspended": 0,
    "tres_alloc": "1=4,2=2048,3=18446744073709551614,4=1,1001=2", "tres_req": "1=4,4=1,1001=2"}


def write_table(clustersim, *rows):
    """Writes tab-separated values, as `mysql --batch` does."""
    lines = [DEFAULT_ROW, *({**DEFAULT_ROW, **row}.values() for row in rows)]
    return clustersim.write("in", "".join("\t".join(map(str, line)) + "\n" for line in lines))


def convert_rows(clustersim, *rows, options=()):
    clustersim("trace", "convert", write_table(clustersim, *rows), "-o", "out.csv", *options)
    with open(clustersim.directory / "out.csv") as file:
        return {job["id"]: job for job in csv.DictReader(file)}


@pytest.mark.parametrize("options", [
    [], ["--set=gpu_tres=1002"],
    ["--set=columns={submit: time_submit, start: time_start, end: time_end, gpus: tres_alloc}"],
])
def test_table_is_detected(clustersim, options):
    summary = clustersim.run_json("trace", "info", clustersim.write("in", TABLE), *options)
    assert (summary["format"], summary["jobs"], summary["gpu_hours"]) == ("slurmdbd", 2, 4)


def test_table_with_numeric_gpu_column_is_native(clustersim):
    columns = "--set=columns={submit: time_submit, start: time_start, end: time_end, gpus: state}"
    summary = clustersim.run_json("trace", "info", clustersim.write("in", TABLE), columns)
    assert (summary["format"], summary["gpu_hours"]) == ("native", 9)


def test_row_is_converted_to_job(clustersim):
    assert convert_rows(clustersim, {"time_suspended": 30}) == {"1": {
        "id": "1", "submit": "2021-01-07T06:13:20Z", "start": "2021-01-07T06:13:30Z",
        "duration": "70", "gpus": "2", "nodes": "1", "cpus": "4", "memory_gib": "2",
        "time_limit": "3600", "team": "nlp", "account": "nlp"}}


def test_sentinel_values_are_interpreted(clustersim):
    jobs = convert_rows(
        clustersim, {"timelimit": 2 ** 32 - 1, "account": "NULL"},
        {"id_job": 2, "state": 1, "time_end": 0, "timelimit": 2 ** 32 - 2},
        {"id_job": 3, "state": 0, "time_start": 0, "time_end": 0, "tres_alloc": ""},
        {"id_job": 4, "deleted": 1}, {"id_job": 6, "id_array_job": 5, "id_array_task": 0})
    assert {job["id"]: (job["duration"], job["time_limit"], job["team"])
            for job in jobs.values()} == {
        "1": ("100", "31536000", "default"), "2": ("100", "", "nlp"), "5_0": ("100", "3600", "nlp")}


def test_integers_may_have_zero_fraction(clustersim):
    row = {"id_job": 7.0, "time_start": BASE_TIME + 50.0}
    assert convert_rows(clustersim, row)["7"]["duration"] == "60"


def test_preempted_attempt_is_merged(clustersim):
    second_attempt = {"time_submit": BASE_TIME + 110, "time_start": BASE_TIME + 200,
                      "time_end": BASE_TIME + 500}
    [job] = convert_rows(clustersim, {"state": 8}, second_attempt).values()
    assert (job["duration"], job["earlier_run"]) == ("300", "100")


def test_columns_setting_selects_team(clustersim):
    jobs = convert_rows(clustersim, {}, options=["--set=columns={team: id_group}"])
    assert jobs["1"]["team"] == "50"


def test_several_site_tres_ids_require_setting(clustersim):
    row = {"tres_alloc": "1=4,1001=2,1002=3,1003=99"}
    message = clustersim.expect_error("trace", "info", write_table(clustersim, row),
                                      "--skip-bad-rows")
    assert "in:2: TRES ids 1001 and 1002 may both be GPUs; set `gpu_tres`" in message
    assert convert_rows(clustersim, row, options=["--set=gpu_tres=1001,1002"])["1"]["gpus"] == "5"
