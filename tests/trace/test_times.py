"""Tests of numeric dates, UTC offsets, duration units and the calendars of SWF logs."""

import pytest

HEADER = "submit,duration,gpus"
OFFICE_HOURS = "classes.batch.window=Mon-Fri 08:00-18:00"
SWF_ROWS = "".join(f"{job} {submit} 0 3600 8 -1 -1 8 7200 -1 1 1 1 -1 -1 -1 -1 -1\n"
                   for job, submit in [(1, 0), (2, 60)])


def get_trace_info(clustersim, rows, *settings):
    clustersim.write("in.csv", f"{HEADER}\n{rows}")
    return clustersim.run_json("trace", "info", "in.csv",
                               *(f"--set={setting}" for setting in settings))


def get_error_message(clustersim, rows):
    clustersim.write("in.csv", f"{HEADER}\n{rows}")
    return clustersim.expect_error("trace", "info", "in.csv", "--skip-bad-rows")


def get_mean_wait_hours(clustersim, trace, *settings):
    summary = clustersim.run_json("run", "--trace", trace, "--nodes", 2, "--policy", "fifo",
                                  *(f"--set={setting}" for setting in (OFFICE_HOURS, *settings)))
    return summary["wait_mean"] / 3600


@pytest.mark.parametrize("date", [
    "1772636400", "1772636400.0", "1,772,636,400", "1772636400000", "1772636400000000",
    "1772636400000000000", "1.7726364e+18", "20260304150000", "202603041500", "20260304T150000Z",
    "20260304 15:00", "2026-03-04 17:00:00 UTC+2", "2026-03-04 10:00 GMT-05:00",
    "2026-03-04 20:30 utc+5:30", "2026-03-04 16:00:00 +0100 CET", "4 Mar 2026 17:00 UTC +2",
    "Wed Mar 04 2026 16:00:00 GMT+0100 (Central European Standard Time)",
])
def test_date_is_parsed_without_settings(clustersim, date):
    assert get_trace_info(clustersim, f'"{date}",3600,8\n')["epoch"] == "2026-03-04T15:00:00Z"


def test_unix_time_determines_weekday_and_hour(clustersim):
    """1772636400 is a Wednesday at 15:00 UTC."""
    clustersim.write("in.csv", f"{HEADER}\n1772636400,3600,8\n")
    assert get_mean_wait_hours(clustersim, "in.csv") == 0
    assert get_mean_wait_hours(clustersim, "in.csv", "timezone=UTC+4") == 13


def test_unix_time_of_zero_is_missing_start(clustersim):
    clustersim.write("in.csv", "submit,start,end,gpus\n1772636400,0,0,8\n"
                               "1772636400,0,1772636500,8\n1772636400,1772636400,1772640000,8\n")
    info = clustersim.run_json("trace", "info", "in.csv", "--set=columns={end: end}")
    assert (info["jobs"], info["gpu_hours"], info["skipped"]) == (1, 8, {"no duration": 2})


@pytest.mark.parametrize("rows, setting, expected_span", [
    ("46085,3600,8\n46086,3600,8\n46087,3600,8\n46088,3600,8\n", "spreadsheet", 3 * 86400),
    ("46085.25,3600,8\n46085.5,3600,8\n", "spreadsheet", 6 * 3600),
    ("20260304,3600,8\n20260305,3600,8\n20260401,3600,8\n", "compact", 28 * 86400),
    ("2026030415,3600,8\n2026030501,3600,8\n", "compact", 10 * 3600),
    ("0,3600,8\n1772636400,3600,8\n", "seconds", 1772636400),
])
def test_ambiguous_times_require_dates_setting(clustersim, rows, setting, expected_span):
    assert f"`dates: {setting}`" in get_error_message(clustersim, rows)
    assert get_trace_info(clustersim, rows, f"dates={setting}")["span"] == expected_span
    assert get_trace_info(clustersim, rows, "dates=seconds")["epoch"] is None


def make_rows(submit_times):
    return "".join(f"{submit_time},3600,8\n" for submit_time in submit_times)


@pytest.mark.parametrize("submit_times, setting", [
    ([46085.625, 46090.25, 46120.5, 0], "spreadsheet"),
    ([25569, 46085.625, 46090.25], "spreadsheet"),
    ([0] * 40 + [46085 + index / 8 for index in range(2000)] + [99999], "spreadsheet"),
    ([20260304, 20260405, 19700101], "compact"),
    ([20260304, 20260305, 20260230], "compact"),
    ([0, 20260304, 20260405], "compact"),
    ([0] * 40 + [1772636400], "unix"),
])
def test_dates_with_outliers_require_dates_setting(clustersim, submit_times, setting):
    assert f"`dates: {setting}`" in get_error_message(clustersim, make_rows(submit_times))


@pytest.mark.parametrize("durations", [
    [0.0416666667, 0.5208333333, 61.125], [0.5, 1.25, 61.125], [9999] + [0.25] * 60,
])
def test_fractions_of_day_with_outlier_require_duration_unit(clustersim, durations):
    rows = "".join(f"2026-03-04 10:00,{duration},1\n" for duration in durations)
    assert "`duration_unit: days`" in get_error_message(clustersim, rows)


def test_date_rounded_by_spreadsheet_is_rejected(clustersim):
    assert "a spreadsheet has rounded" in get_error_message(clustersim, "1.77264E+12,3600,8\n")


@pytest.mark.parametrize("rows, expected_gpu_hours", [
    ("2026-03-04 10:00,0.0416666667,8\n2026-03-04 10:10,0.5,8\n", 104),
    ("2026-03-04 10:00,1.5,1\n2026-03-04 10:10,2,1\n", 84),
    ("0,0.041667,8\n1,2.5,1\n", 68),
    ("0,0.25,1\n600,0.5,1\n", 18),
])
def test_fractions_of_day_require_duration_unit(clustersim, rows, expected_gpu_hours):
    assert "`duration_unit: days`" in get_error_message(clustersim, rows)
    info = get_trace_info(clustersim, rows, "duration_unit=days")
    assert info["gpu_hours"] == expected_gpu_hours
    assert get_trace_info(clustersim, rows, "duration_unit=seconds")["duration_max"] < 3


@pytest.mark.parametrize("rows, expected_first_row", [
    (make_rows([45000, 45100, 46000]), "1,45000s,3600s,8"),
    (make_rows([0, 45100.5, 46000]), "1,0s,3600s,8"),
    (make_rows([20260304, 20260305]), "1,20260304s,3600s,8"),
    (make_rows([700000000, 700000001]), "1,700000000s,3600s,8"),
    (make_rows([0, 1772636400]), "1,0s,3600s,8"),
    ("0,0.25,1\n600,0.5,1\n", "1,0s,0.250s,1"),
    ("2026-03-04 10:00,1.5,1\n", "1,2026-03-04T10:00:00Z,1.500s,1"),
    (make_rows([0, 45100]), "1,0,3600,8"),
])
def test_converted_trace_is_read_without_settings(clustersim, rows, expected_first_row):
    settings = ["duration_unit=seconds"] + ([] if ":" in rows else ["dates=seconds"])
    expected_info = get_trace_info(clustersim, rows, *settings)
    clustersim("trace", "convert", "in.csv", "-o", "out.csv",
               *(f"--set={setting}" for setting in settings))
    assert (clustersim.directory / "out.csv").read_text().splitlines()[1] == expected_first_row
    info = clustersim.run_json("trace", "info", "out.csv")
    for key in ("jobs", "epoch", "span", "gpu_hours", "duration_max", "by_period"):
        assert info[key] == expected_info[key]


def test_duration_unit_applies_only_to_unitless_durations(clustersim):
    info = get_trace_info(clustersim, "0,90,1\n60,30m,1\n", "duration_unit=minutes")
    assert (info["gpu_hours"], info["span"]) == (2, 60)


@pytest.mark.parametrize("rows, expected_span", [
    ("46085,3600,8\n60000,3600,8\n", 13915),
    ("43200,3600,8\n46800,3600,8\n", 3600),
    (make_rows([0, 40000, 45000, 50000]), 50000),
    (make_rows([0, 43201, 43202]), 43202),
    pytest.param(make_rows(range(0, 54000, 7)), 53998, id="uniform arrivals"),
    ("0,0.5,1\n600,30.25,1\n1200,3600,1\n", 1200),
    ("46085s,3600,8\n46086s,3600,8\n", 1),
    ("20260304,3600,8\n20260399,3600,8\n", 95),
    ("0.25,0.7310585786,1\n1.25,1.4142135624,1\n", 1),
])
def test_unambiguous_seconds_are_accepted(clustersim, rows, expected_span):
    info = get_trace_info(clustersim, rows)
    assert (info["epoch"], info["span"]) == (None, expected_span)


@pytest.mark.parametrize("comments, settings, expected_wait_hours", [
    ("", [], 0),
    ("; TimeZone: 14400\n", [], 13),
    ("; TimeZone: 0\n; TimeZoneString: Asia/Tokyo\n", [], 8),
    ("; TimeZone: 14400\n; TimeZoneString: Mars/Olympus\n", [], 13),
    ("; TimeZoneString: Asia/Tokyo\n", ["timezone=UTC"], 0),
])
def test_swf_header_defines_calendar(clustersim, comments, settings, expected_wait_hours):
    """The log starts on a Wednesday at 15:00 UTC, and its second job arrives a minute later."""
    clustersim.write("log.swf", f"; UnixStartTime: 1772636400\n{comments}{SWF_ROWS}")
    assert get_mean_wait_hours(clustersim, "log.swf", *settings) == pytest.approx(
        expected_wait_hours, abs=0.01)
