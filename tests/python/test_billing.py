"""The interval that showback and a report's counts cover."""

import gzip
import re
from pathlib import Path

import pytest

import clustersim as package

# Team b's job holds 64 GPUs for 7 days, which is 10,752 GPU-hours. The last job is submitted 1 h
# after that job.
MONTH_TRACE = """submit,start,duration,gpus,team
2026-03-01 00:00,2026-03-01 00:00,10h,8,a
2026-03-20 09:00,2026-03-20 09:00,7d,64,b
2026-03-20 10:00,2026-03-20 10:00,1h,1,a
"""
MONTH_ARGUMENTS = ("run", "--trace", "month.csv", "--nodes", 16, "--policy", "recorded")

# On one node, each serving job preempts the running batch job, 30 min after its last checkpoint.
THREE_MONTH_SCENARIO = """
cluster: 1
policy: {order: priority, preemption: requeue}
checkpoint: {interval: 1h, restore: 0}
teams: {lab: {}, a: {parent: lab}, b: {parent: lab}}
trace: quarter.csv
"""
THREE_MONTH_TRACE = """submit,duration,gpus,team,class
2026-02-10 09:17,2h,8,a,batch
2026-02-10 09:47,1h,8,b,serving
2026-03-10 00:00,2h,8,a,batch
2026-03-10 00:30,1h,8,lab,serving
2026-03-31 23:00,2h,8,a,batch
2026-04-01 00:00,1h,16,b,batch
2026-04-01 00:30,1h,8,b,serving
"""


def sum_by_team(rows, column_name):
    teams = {row["team"] for row in rows}
    return {team: sum(float(row[column_name]) for row in rows if row["team"] == team)
            for team in teams}


def parse_table_rows(html):
    return [re.findall(r"<td[^>]*>(.*?)</td>", row) for row in html.split("<tr>")]


@pytest.fixture
def quarter_scenario(clustersim):
    clustersim.write("quarter.csv", THREE_MONTH_TRACE)
    return clustersim.write("quarter.yaml", THREE_MONTH_SCENARIO).name


def test_every_output_bills_usage_after_last_submit(clustersim, render_report, read_showback_rows):
    clustersim.write("month.csv", MONTH_TRACE)
    summary = clustersim.run_json(*MONTH_ARGUMENTS, "-o", "month.h5")
    assert (summary["teams"]["b"]["gpu_hours"], summary["gpu_hours"]) == (10752, 10752 + 81)
    assert summary["window_end"] == (19 * 24 + 10) * 3600

    result = package.load("month.h5")
    for table in (result.periods, result.usage):
        assert list(table[table.team == "b"].groupby("kind").gpu_hours.sum()) == [10752, 10752]

    html = render_report("month.h5", "--csv", "showback.csv", "--price", 2)
    assert sum_by_team(read_showback_rows(), "cost") == {"a": 162, "b": 21504}
    assert "3 jobs from 2 teams" in html and "1 Mar 2026 to 27 Mar 2026" in html
    assert "up to the last submit (1 Mar 2026 to 20 Mar 2026)" in html
    assert [row[1:3] for row in parse_table_rows(html) if row[:1] == ["b"]][-2:] == [
        ["10,752", "21,504.00"]] * 2


def test_specified_window_clips_bill_and_stored_scenario_reproduces_it(clustersim):
    clustersim.write("month.csv", MONTH_TRACE)
    for options, expected_gpu_hours in [((), 10752), (("--set", "measure.from=1d"), 10752),
                                        (("--set", "measure.to=2026-03-20 10:00"), 64)]:
        summary = clustersim.run_json(*MONTH_ARGUMENTS, *options, "-o", "month.h5")
        clustersim.write("stored.yaml", package.load("month.h5").attributes["scenario"])
        stored_summary = clustersim.run_json("run", "stored.yaml", "-o", "stored.h5")
        assert summary["teams"]["b"]["gpu_hours"] == expected_gpu_hours
        assert stored_summary["teams"] == summary["teams"]


def test_sweep_bills_usage_after_last_submit(clustersim):
    clustersim.write("month.csv", MONTH_TRACE)
    clustersim.write("sweep.yaml", "scenario: {cluster: 16, trace: month.csv}\n"
                                   "grid: {policy: [fifo, sjf]}\n")
    assert list(package.sweep("sweep.yaml").points.gpu_hours) == [10752 + 81] * 2


def test_months_start_at_midnight(quarter_scenario):
    periods = package.run(quarter_scenario).periods
    months = periods[(periods.kind == "month") & (periods.team == "a")]
    assert [str(start) for start in months.start] == [
        "2026-02-10 09:17:00+00:00", "2026-03-01 00:00:00+00:00", "2026-04-01 00:00:00+00:00"]
    assert list(months.gpu_hours) == [20, 20 + 8, 12]


def test_report_counts_cover_only_specified_month(quarter_scenario, render_report):
    package.run(quarter_scenario, {"measure": {"from": "2026-03-01", "to": "2026-04-01"}},
                output="march.h5")
    html = render_report("march.h5")
    assert "3 jobs from 2 teams" in html and "1 Mar 2026 to 31 Mar 2026" in html
    cards = dict(re.findall(r'<dt>([^<]*)</dt><dd class="value">([^<]*)', html))
    assert [cards[title] for title in ("Jobs never started", "Preemptions",
                                       "Lost work, GPU-hours")] == ["0", "1", "4"]
    assert ">1 preemption<" in html
    # The jobs, never-started jobs, mean wait, preemptions and lost work, in total and in March.
    rows = [[row[0], *row[-6:-3], *row[-2:]] for row in parse_table_rows(html) if len(row) > 8]
    team_rows = [["a", "2", "0", "1 h", "1", "4"], ["lab", "1", "0", "0 s", "0", "0"]]
    assert rows == [*team_rows, ["All teams", "3", "0", "40 min", "1", "4"],
                    *team_rows, ["All teams", "3", "0", "\N{EN DASH}", "1", "4"]]


def test_report_completes_stored_showback_that_ends_at_last_submit(
        clustersim, render_report, read_showback_rows):
    """truncated-showback.h5.gz is the result of THREE_MONTH_SCENARIO under clustersim 0.1.0, with
    one more job: on 1 April at 01:00, team b submits 8 GPUs for 31 days."""
    stored_result = Path(__file__).with_name("truncated-showback.h5.gz").read_bytes()
    (clustersim.directory / "stored.h5").write_bytes(gzip.decompress(stored_result))
    html = render_report("stored.h5", "--csv", "showback.csv", "--price", 1)
    assert "the later usage is computed from its attempts" in html and "8 jobs" in html
    rows = read_showback_rows()
    assert sum_by_team(rows, "cost") == {"a": 60, "b": 16 + 8 * 31 * 24, "lab": 8}
    assert [(row["start"][:16], row["gpu_hours"], row["preemptions"], row["lost_gpu_hours"])
            for row in rows if row["team"] == "a"] == [("2026-02-10T09:17", "20.0", "1", "4.0"),
                                                       ("2026-03-01T00:00", "28.0", "1", "4.0"),
                                                       ("2026-04-01T00:00", "12.0", "1", "4.0")]
