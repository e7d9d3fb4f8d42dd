"""Tests reading trace files, through `trace convert` and `trace info`."""

import csv
import gzip
import json

import pytest

CANONICAL_CSV = "id,submit,duration,gpus,team\na,0,90.500,8,vision\nb,1500,3600,1,nlp\n"
HEADER = "submit,duration,gpus"
ALL_COLUMNS_CSV = (
    "id,submit,duration,gpus,team,user,class,priority,time_limit,eligible,start,nodes,pods,"
    "min_gpus,cpus,memory_gib,gpu_type,queue,account,partition,qos,checkpoint_interval,"
    "checkpoint_write,checkpoint_restore,checkpoint_gb_per_gpu,grace,communication,locality,"
    "locality_wait\n"
    "007,1,2,16,t,u,training,-3,40,5,6,2,,8,1.5,0.25,h100,q,a,p,s,optimal,7,8,2.5,0,0.2,leaf,9\n"
    "8,2,3,4,t,,batch,,,,,,4,,,,,,,,,0,,,,,,any,\n"
)
SWF = (
    "; Computer: none\n;\n"
    "  1  100  20  50   4 -1 -1   4  60 -1 1  7  3 -1 -1 -1 -1 -1\n"
    "  2  110  -1  -1  -1 -1 -1   2  60 -1 5  7  3 -1 -1 -1 -1 -1\n"
    "; a comment\n"
    "  3\t120  -1  30  -1 -1 -1  16  -1 -1 1 -1  9 -1 -1 -1 -1 -1\n"
)


def write_trace(clustersim, content):
    (clustersim.directory / "in.csv").write_bytes(
        content if isinstance(content, bytes) else content.encode())


def convert_trace(clustersim, content, *settings):
    write_trace(clustersim, content)
    clustersim("trace", "convert", "in.csv", "-o", "out.csv",
               *(f"--set={setting}" for setting in settings))
    return (clustersim.directory / "out.csv").read_text(encoding="utf-8")


@pytest.mark.parametrize("content", [
    pytest.param(gzip.compress(CANONICAL_CSV.encode()), id="gzip"),
    pytest.param("\ufeff" + CANONICAL_CSV.replace("\n", "\r\n"), id="bom and crlf"),
    pytest.param(CANONICAL_CSV.replace("\n", "\r"), id="cr"),
    pytest.param(CANONICAL_CSV.rstrip(), id="no final newline"),
    pytest.param(CANONICAL_CSV.replace(",", ";").replace(".", ","), id="semicolons, decimal comma"),
    pytest.param(CANONICAL_CSV.replace(",", "\t"), id="tabs"),
    pytest.param(CANONICAL_CSV.replace(",", " | "), id="pipes"),
    pytest.param(CANONICAL_CSV.replace(",", "   "), id="aligned"),
    pytest.param('Jobs of "March, 2026\n\n' + CANONICAL_CSV + ",,,,\n\n# end\n",
                 id="title, blanks"),
    pytest.param(CANONICAL_CSV + '# c,0,5,1,nlp\n# the "big" ones\n', id="commented out"),
    pytest.param(CANONICAL_CSV.replace("b,", "ID,Submit,Duration,GPUs,Team\nb,"),
                 id="concatenated"),
    pytest.param('Team,GPUs,Duration,Submit,ID,\nnlp,1.0,1:00:00,25m,b,\nvision,8,90.5s,0,a,\n',
                 id="order, case, units"),
    pytest.param('"id","submit","duration","gpus","team","note"\n'
                 '"a","0","90,5","8"," vision","two\nlines, ""quoted"""\nb,1.5e3,3600,1,nlp,\n',
                 id="quotes"),
])
def test_csv_variant_converts_to_canonical_form(clustersim, content):
    assert convert_trace(clustersim, content) == CANONICAL_CSV


@pytest.mark.parametrize("content, expected_message", [
    ("", "in.csv: the file is empty"),
    (f"{HEADER}\n", "in.csv: the trace has no jobs"),
    (f"{HEADER}\n0,0,1\n", "no jobs; skipped 1 of 1 rows: 1 with no duration"),
    ("title\nsubmit,runtime,gpus\n0,1,1\n", "in.csv:2: the header has no column 'duration'"),
    ("0,1,1\n", "no header has the columns"),
    (f"{HEADER},GPUS\n0,1,1,2\n", "in.csv:1: duplicate column 'gpus'"),
    (f"{HEADER}\n0,1,1\n\n0,1\n", "in.csv:4: expected 3 cells in the row, found 2"),
    (f"{HEADER}\n0,1,5,1\n", "in.csv:2: expected 3 cells in the row, found 4"),
    (f'{HEADER}\n0,"1,1\n0,1,1\n', "in.csv:2: a quote"),
    (f"{HEADER}\n0,-5,1\n", "in.csv:2: duration '-5' is not a duration"),
    (f"{HEADER}\n0,10:30,1\n", "duration '10:30' is not"),
    (f"{HEADER}\n0,999999999999999,1\n", "is not a duration from 0 to 100 years"),
    (f"{HEADER}\n0,1,nan\n", "gpus 'nan' is not a number"),
    (f"{HEADER}\n0,1,1e30\n", "gpus '1e30' is not a number from 0 to 10000000"),
    (f"{HEADER}\n,1,1\n", "in.csv:2: the job has no submit time"),
    (f'{HEADER}\n0,"43,200",1\n', "duration '43,200' is ambiguous"),
    ("submit;duration;gpus\n0;43.200;1\n", "duration '43.200' is ambiguous"),
    (f"{HEADER}\n03/04/2026,1,1\n", "`dates: day-first` or `dates: month-first`"),
    (f"{HEADER}\n2026-03-04,1,1\n5,1,1\n", "in.csv:3: submit '5' is not a date"),
    (f"{HEADER}\n1900-01-01,1,1\n2026-01-01,1,1\n", "more than 100 years"),
    (f"{HEADER},nodes\n0,1,12,5\n", "gpus (12) is not divisible by nodes (5)"),
    (f"{HEADER},nodes,pods\n0,1,8,2,2\n", "both nodes and pods"),
    (f"{HEADER},priority\n0,1,1,1.5\n", "priority '1.5' is not an integer"),
    (f"{HEADER},eligible\n5,1,1,4\n", "eligible '4' is before the submit"),
    (f"{HEADER},locality\n0,1,1,rack\n", "locality 'rack' is not any, leaf or spine"),
    (f"{HEADER},team\n0,1,1,\x1b[2J\n", "control character"),
    (f"{HEADER},team\n0,1,1,caf\xe9\n".encode("latin-1"), "is not valid UTF-8"),
    (CANONICAL_CSV.encode("utf-16-le"), "save it as UTF-8 CSV"),
    (gzip.compress(CANONICAL_CSV.encode(), mtime=0)[:-4], "the gzip data is truncated"),
    (gzip.compress(CANONICAL_CSV.encode(), mtime=0)[:-8] + bytes(8), "the gzip data is corrupt"),
    (CANONICAL_CSV + "x" * 300_000, "in.csv:4: line length exceeds the maximum of 256 KiB"),
    (SWF.replace("  20  50", "  50"), "in.csv:3: expected 18 cells in the row, found 17"),
], ids=lambda value: ascii(value)[:50])
def test_invalid_file_is_rejected_with_location_and_cause(clustersim, content, expected_message):
    write_trace(clustersim, content)
    output_path = clustersim.write("out.csv", CANONICAL_CSV)
    message = clustersim.expect_error("trace", "convert", "in.csv", "-o", "out.csv")
    assert expected_message in message
    assert output_path.read_text() == CANONICAL_CSV


@pytest.mark.parametrize("text", ["afterall:3", "afterok", "after:3+x", "singleton:a:b"])
def test_invalid_dependency_is_rejected_with_line_number(clustersim, text):
    write_trace(clustersim, f"{HEADER},dependency\n0,5,1,singleton\n0,5,1,{text}\n")
    assert f"in.csv:3: dependency '{text}'" in clustersim.expect_error("trace", "info", "in.csv")


def test_all_columns_round_trip(clustersim):
    assert convert_trace(clustersim, ALL_COLUMNS_CSV) == ALL_COLUMNS_CSV


def test_sort_is_stable_across_buffer_boundaries(clustersim):
    submit_times = [row * 7 % 10 for row in range(60_000)]
    lines = [HEADER, *(f"{submit_time},10,1" for submit_time in submit_times), ""]
    text = convert_trace(clustersim, "\r\n".join(lines))
    rows = sorted(enumerate(submit_times, 1), key=lambda row: row[1])
    assert text.splitlines()[1:] == [f"{job_id},{submit},10,1" for job_id, submit in rows]


def test_swf_preserves_times_and_defaults_to_requested_processors(clustersim):
    assert convert_trace(clustersim, SWF) == (
        "id,submit,duration,gpus,team,user,time_limit,start\n"
        "1,100,50,4,3,7,60,120\n"
        "3,120,30,16,9,,,\n")


def test_columns_setting_remaps_or_excludes_swf_field(clustersim):
    text = convert_trace(clustersim, SWF, "columns={team: 12, time_limit: null}")
    assert text.splitlines()[:2] == ["id,submit,duration,gpus,team,user,start",
                                     "1,100,50,4,7,7,120"]


def test_helios_queue_and_node_columns_are_ignored(clustersim):
    text = convert_trace(
        clustersim,
        "job_id,user,vc,gpu_num,cpu_num,node_num,state,submit_time,start_time,end_time,duration,"
        "queue\n5,u,v,12,6,5,FAILED,2020-06-09 10:00:00,2020-06-09 10:00:30,"
        "2020-06-09 10:01:30,60,30\n")
    assert text == ("id,submit,duration,gpus,team,user,start,cpus\n"
                    "5,2020-06-09T10:00:00Z,60,12,v,u,2020-06-09T10:00:30Z,6\n")


def test_columns_setting_maps_custom_headers_and_derives_duration(clustersim):
    text = convert_trace(
        clustersim, "Queued At,Began,Ended,Cards\n2026-07-01 12:00,2026-07-01 12:05,"
        "2026-07-01T11:05Z,2\n", "timezone=Europe/Berlin",
        "columns={submit: Queued At, start: began, end: Ended, gpus: Cards}")
    assert text.splitlines()[1] == "1,2026-07-01T10:00:00Z,3600,2,2026-07-01T10:05:00Z"


def test_specified_format_disables_detection(clustersim):
    write_trace(clustersim, CANONICAL_CSV)
    message = clustersim.expect_error("trace", "info", "in.csv", "--set", "format=philly-csv")
    assert "the header has no column 'timestamp'" in message


def test_formula_name_is_escaped_once(clustersim):
    escaped_text = convert_trace(clustersim, f'{HEADER},team\n0,1,1,"=SUM(1,2)"\n')
    assert escaped_text.splitlines()[1] == '1,0,1,1,"\'=SUM(1,2)"'
    assert convert_trace(clustersim, escaped_text) == escaped_text
    assert list(clustersim.run_json("trace", "info", "out.csv")["by_team"]) == ["=SUM(1,2)"]


@pytest.mark.parametrize("content, expected_warning", [
    (f"{HEADER},timelimit\n0,1,1,5\n", "ignored columns: timelimit"),
    (f"{HEADER},time limit\n0,9,1,5\n", "1 of 1 jobs exceed their time limit"),
    (f"{HEADER},team\n0,1,1,nlp\n0,1,1,NLP\n", "the teams 'nlp' and 'NLP' are merged"),
    (f"{HEADER},team\n0,1,1,nlp\n0,1,1,nlp.\n", "the teams 'nlp' and 'nlp.' are distinct"),
    (f"{HEADER},start\n9,1,1,8\n9,1,1,9\n", "start is before the submit time for 1 of 2 jobs"),
    (f"{HEADER}\n0,1,0\n0,,1\n0,1,1\n", "skipped 2 of 3 rows: 1 with no GPUs, 1 with no duration"),
])
def test_probable_input_error_produces_warning(clustersim, content, expected_warning):
    write_trace(clustersim, content)
    assert expected_warning in clustersim("trace", "info", "in.csv").stderr


def test_team_names_that_differ_in_case_are_merged(clustersim):
    write_trace(clustersim, f"{HEADER},team\n0,1h,1,nlp\n0,1h,2,NLP\n")
    assert clustersim.run_json("trace", "info", "in.csv")["by_team"] == {
        "nlp": {"jobs": 2, "gpu_hours": 3}}


def test_info_demand_includes_earlier_attempts(clustersim):
    write_trace(clustersim, f"{HEADER},restart_after,earlier_run\n0,1h,2,3h,3h\n4h,2h,2,,\n")
    info = clustersim.run_json("trace", "info", "in.csv")
    assert (info["gpu_hours"], info["mean_gpus"], info["gpus_p50"]) == (12, 3, 2)
    assert info["by_period"][0]["offered_gpus"] == 8


def test_info_counts_jobs_and_skipped_rows(clustersim):
    write_trace(clustersim, f"{HEADER},queue\n0,2h,3,a\n1h,1h,0.5,b\n2h,1h,0,c\n")
    summary = clustersim.run_json("trace", "info", "in.csv")
    expected_values = {
        "format": "native", "jobs": 2, "gpu_hours": 7, "teams": 2, "span": 3600,
        "mean_gpus": 7, "duration_p50": 5400, "epoch": None, "skipped": {"no GPUs": 1},
        "by_size": {"1": {"jobs": 1, "gpu_hours": 1}, "3-4": {"jobs": 1, "gpu_hours": 6}}}
    assert {key: summary[key] for key in expected_values} == expected_values


def test_info_summarizes_sample_trace(clustersim, repository):
    output = clustersim("trace", "info", repository / "traces" / "sample.csv").stdout
    assert output.startswith("10 jobs from 3 teams and 5 users, in the native format\n")


def test_generate_uses_seed_and_settings(clustersim):
    clustersim.write("spec.yaml", "{jobs: 50, gpus: 8}")

    def generate_trace(*options):
        clustersim("trace", "generate", "spec.yaml", "-o", "out.csv.gz", *options)
        return gzip.decompress((clustersim.directory / "out.csv.gz").read_bytes())

    assert generate_trace() == generate_trace("--seed", 1) != generate_trace("--seed", 2)
    assert generate_trace("--set", "jobs=7").count(b"\n") == 8


def test_demo_workload_matches_specified_load(clustersim, repository):
    clustersim("trace", "generate", repository / "examples" / "demo.yaml", "-o", "month.csv",
               "--set", "load=0.5")
    gpu_hours = clustersim.run_json("trace", "info", "month.csv")["gpu_hours"]
    assert gpu_hours == pytest.approx(0.5 * 512 * 30 * 24, abs=1)


@pytest.mark.parametrize("date, settings", [
    ("25/03/2026 15:00", []), ("3/25/2026 3:00:00 PM", []), ("25.03.2026 15:00", []),
    ("25-Mar-26 15:00", []), ("March 25, 2026 3:00 pm", []), ("Wed Mar 25 15:00:00 UTC 2026", []),
    ("Wed, 25 Mar 2026 16:00:00 +0100", []), ("3/25/26 15:00", ["dates=month-first"]),
    ("1774450800", ["dates=unix"]), ("1774450800000", ["dates=unix-ms"]),
    ("46106.666667", ["dates=spreadsheet", "timezone=Europe/Berlin"]),
])
def test_date_formats_parse_to_same_time(clustersim, date, settings):
    text = convert_trace(clustersim, f'{HEADER}\n"{date}",1,1\n', *settings)
    assert text.splitlines()[1] == "1,2026-03-25T15:00:00Z,1,1"


def test_unambiguous_date_determines_order_of_later_dates(clustersim):
    text = convert_trace(clustersim, f"{HEADER}\n25/03/2026,1,1\n03/04/2026,1,1\n")
    assert text.splitlines()[2] == "2,2026-04-03T00:00:00Z,1,1"
    write_trace(clustersim, f"{HEADER}\n25/03/2026,1,1\n03/26/2026,1,1\n")
    assert "format (day-first)" in clustersim.expect_error("trace", "info", "in.csv")


def test_skipped_row_does_not_determine_date_order(clustersim):
    write_trace(clustersim, f"{HEADER},priority\n13/03/2026,1,1,x\n03/04/2026,1,1,0\n")
    assert "is ambiguous" in clustersim.expect_error("trace", "info", "in.csv", "--skip-bad-rows")


@pytest.mark.parametrize("cell, settings, expected_seconds", [
    ("3,600.5", [], "3600.500"), ("3.600,5", [], "3600.500"), ("3\xa0600", [], "3600"),
    ("1,234,567", [], "1234567"), ("3,600", ["decimal=point"], "3600"),
    ("3,600", ["decimal=comma"], "3.600"), ("3.600", ["decimal=comma"], "3600"),
])
def test_group_separators_are_accepted(clustersim, cell, settings, expected_seconds):
    assert convert_trace(clustersim, f'{HEADER}\n0,"{cell}",1\n', *settings).endswith(
        f"1,0,{expected_seconds},1\n")


def test_concatenated_files_and_null_markers_are_accepted(clustersim):
    header = f"{HEADER},time_limit,team\n"
    assert convert_trace(clustersim, f"{header}0,1,1,NA,NA\n\ufeff{header}1,1,1,null,b\n") == (
        "id,submit,duration,gpus,team\n1,0,1,1,NA\n2,1,1,1,b\n")


def test_error_names_original_column(clustersim):
    write_trace(clustersim, "cluster,timestamp,num_gpus,duration\nv,0,two,1\n")
    assert clustersim.expect_error("trace", "info", "in.csv").endswith("(column 3, num_gpus)")


BAD_ROWS = (f"{HEADER},user\n5x,1,1,a\n2026-03-04,1,1,a\n2026-03-04,x,1,a\n2026-03-04,1\n"
            '2026-03-04,1,1,"5"disk\n2026-03-04,1,1,\a\n2026-03-04,1,1,\a\n2026-03-05,1,1,a\n')


def test_skipped_rows_are_counted_by_reason(clustersim):
    write_trace(clustersim, BAD_ROWS)
    summary = clustersim.run_json("trace", "info", "in.csv", "--skip-bad-rows")
    assert (summary["jobs"], summary["skipped"]) == (
        2, {"bad shape": 2, "bad submit": 1, "bad duration": 1, "bad user": 2})


@pytest.mark.parametrize("command", [["run"], ["check"], ["compare"], ["sweep", "sweep.yaml"]])
def test_command_supports_skip_bad_rows(clustersim, command):
    write_trace(clustersim, BAD_ROWS)
    clustersim.write("sweep.yaml", "{scenario: {}, grid: {checkpoint.write: [9]}}")
    options = [*command, "--trace", "in.csv", "--nodes", 1, "--policy", "fifo"]
    assert "in.csv:2: submit '5x'" in clustersim.expect_error(*options)
    process = clustersim(*options, "--skip-bad-rows")
    assert "skipped 6 of 8 rows" in process.stdout + process.stderr


@pytest.mark.parametrize("row", ["03/04/2026,1,1", '0,"43,200",1', '0,"1,1\n0,1,1'])
def test_file_level_error_is_not_skipped(clustersim, row):
    write_trace(clustersim, f"{HEADER}\n{row}\n0,1,1\n")
    assert "in.csv:2: " in clustersim.expect_error("trace", "info", "in.csv", "--skip-bad-rows")


@pytest.mark.parametrize("rows", [
    pytest.param('1,0,60,8,a,"big run\n2,1,60,8,a,x\n3,2,60,8,a,5"', id="last column"),
    pytest.param('1,0,60,8,"a,x\n\n3,2,60,8,a",x', id="middle column"),
    pytest.param('"1,0,60,8,a,x\n2,1,60,8,a,x\n3",2,60,8,a,x', id="first column"),
    pytest.param('1,0,60,8,a,"x\n2,1,60,8,a,x\n3,2,60,8,a",x', id="different columns"),
    pytest.param('1,0,60,8,7,"x\nb,1,60,8,a,x\nc,2,60,8,a,big disk 5"', id="numeric and text ids"),
])
def test_unescaped_quotes_that_enclose_rows_are_rejected(clustersim, rows):
    write_trace(clustersim, f"id,{HEADER},team,note\n{rows}\n4,3,60,8,a,x\n")
    message = clustersim.expect_error("trace", "info", "in.csv", "--skip-bad-rows")
    assert 'in.csv:2: a quote (") opens a cell that includes the rows up to line 4' in message


@pytest.mark.parametrize("note", ['5" disk', '"a, b\nc, d, e, f, g"', '"rates\n1,2"',
                                  '"python x.py \\\n--devices 0,1,2,3"',
                                  '"cd x\nDEVICES=0,1,2,3\nls"',
                                  '"devices\n0,1,2,3,4,5,6,7"', '"tags\na,b,1,2"'])
def test_quote_in_note_affects_no_other_row(clustersim, note):
    write_trace(clustersim, f"{HEADER},note\n0,1,1,{note}\n1,1,1,x\n2,1,1,{note}\n")
    assert clustersim.run_json("trace", "info", "in.csv")["jobs"] == 3


@pytest.mark.parametrize("rows, expected_message", [
    ("0,10,1\nsubmit,gpus,duration\n5,2,100", "in.csv:3: this header differs"),
    ("0,10,1\nid,submit,duration,gpus\n7,5,100,2", "in.csv:3: this header differs"),
    ("13/03/2026,1,1\n03/04/2026,1,1\n03/25/2026,1,1", "in.csv:4: submit '03/25/2026'"),
    ("0,1,1\n2026-03-04,1,1", "in.csv:3: submit '2026-03-04' is a date"),
])
def test_row_inconsistent_with_earlier_rows_is_not_skipped(clustersim, rows, expected_message):
    write_trace(clustersim, f"{HEADER}\n{rows}\n")
    assert expected_message in clustersim.expect_error("trace", "info", "in.csv", "--skip-bad-rows")


@pytest.mark.parametrize("separator, ambiguous_cell, conflicting_cell, decimal", [
    ("\t", "43.200", "0,5", "comma"), (",", "43.200", '"3.600,5"', "comma"),
    (",", "43.200", "1.234.567", "comma"), (";", "43,200", "0.5", "point"),
])
def test_conflicting_decimal_separators_require_decimal_setting(clustersim, separator,
                                                                ambiguous_cell, conflicting_cell,
                                                                decimal):
    rows = [HEADER.split(","), ["0", ambiguous_cell, "1"], ["1", conflicting_cell, "1"]]
    text = "".join(separator.join(row) + "\n" for row in rows)
    write_trace(clustersim, text)
    assert f"in.csv:2: '{ambiguous_cell}' is ambiguous, because line 3" in clustersim.expect_error(
        "trace", "info", "in.csv")
    assert convert_trace(clustersim, text, f"decimal={decimal}").splitlines()[1] == "1,0,43200,1"


def test_id_starting_with_hash_round_trips(clustersim):
    text = f'id,{HEADER}\n#1,0,1,1\n"# 2",0,1,1\n'
    assert convert_trace(clustersim, text) == text


def test_dash_is_rejected_as_output_path(clustersim):
    write_trace(clustersim, CANONICAL_CSV)
    assert "standard output is not supported" in clustersim.expect_error(
        "trace", "convert", "in.csv", "-o", "-")


def make_philly_job(name, *attempts):
    def format_time(minute):
        return f"2017-10-07 01:{minute:02}:00" if isinstance(minute, int) else minute

    return {"jobid": name, "vc": "v", "submitted_time": format_time(0), "attempts": [
        {"start_time": format_time(start), "end_time": format_time(end),
         "detail": [{"gpus": ["g"] * 2}] * server_count}
        for start, end, server_count in attempts]}


PHILLY_JSON = json.dumps([make_philly_job('a"]}', (1, 3, 1), (None, 4, 1), (5, 6, 2)),
                          make_philly_job("never"),
                          make_philly_job("running", (1, "None", 1))], indent=1)


def test_philly_attempts_are_summed(clustersim):
    assert convert_trace(clustersim, PHILLY_JSON).splitlines()[1:] == [
        '"a""]}",2017-10-07T01:00:00Z,180,4,v,2017-10-07T01:01:00Z']


def test_json_is_read_across_buffer_boundaries(clustersim):
    text = json.dumps([make_philly_job("a", (0, 30, 1))] * 4000)
    write_trace(clustersim, gzip.compress(text.encode()))
    assert clustersim.run_json("trace", "info", "in.csv")["gpu_hours"] == 4000


@pytest.mark.parametrize("content, expected_message", [
    (PHILLY_JSON[:-9], "the JSON is truncated"),
    (PHILLY_JSON.replace('"vc":', '"vc"', 1), "in.csv:4: invalid JSON"),
    (PHILLY_JSON + "]", "expected an array or an object"),
    (PHILLY_JSON.replace('"never"', f'"{"x" * 3_000_000}"'), "exceeds the maximum of 2 MiB"),
], ids=range(4))
def test_invalid_json_is_rejected(clustersim, content, expected_message):
    write_trace(clustersim, content)
    assert expected_message in clustersim.expect_error("trace", "info", "in.csv")


def test_info_reports_gpu_demand_over_time(clustersim):
    """Demand is 2 GPUs until 1 h, 10 until 1.5 h, 2 until 2 h, and then 0 until 4 h."""
    write_trace(clustersim, f"{HEADER}\n0,2h,2\n1h,30m,8\n4h,1h,1\n")
    summary = clustersim.run_json("trace", "info", "in.csv")
    assert (summary["peak_gpus"], summary["gpus_p95"], summary["gpus_p50"]) == (10, 10, 0)
    assert [(period["jobs"], period["offered_gpus"], period["peak_gpus"])
            for period in summary["by_period"]] == [(1, 4, 2), (1, 4, 10), (0, 0, 0), (1, 1, 1)]


def list_public_traces(public_data):
    with open(public_data / "traces" / "facts.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    return [(public_data / "traces" / row["file"], row) for row in rows]


def test_public_traces_match_reference_statistics(clustersim, public_data):
    for path, row in list_public_traces(public_data):
        summary = clustersim.run_json("trace", "info", path)
        gpu_hours = round(summary["gpu_hours"], 2)
        assert (summary["format"], summary["jobs"], gpu_hours, summary["teams"]) == (
            row["format"], int(row["jobs"]), float(row["gpu_hours"]), int(row["teams"]))


def test_converted_trace_has_same_metrics(clustersim, public_data):
    """Uses the smallest file of each format."""
    traces = sorted(list_public_traces(public_data), key=lambda trace: -int(trace[1]["jobs"]))
    for path in {row["format"]: path for path, row in traces}.values():
        clustersim("trace", "convert", path, "-o", "out.csv")
        runs = [clustersim.run_json("run", "--trace", trace, "--nodes", 64, "--policy", "fifo")
                for trace in (path, "out.csv")]
        metrics = [{key: value for key, value in run.items() if isinstance(value, (int, float))}
                   for run in runs]
        # Time zero of an SWF log is its UnixStartTime, and that of a dated CSV is its first submit.
        for run_metrics in metrics:
            run_metrics["window_end"] -= run_metrics.pop("window_start")
        assert metrics[0] == metrics[1] and metrics[0]["completed"] > 0
