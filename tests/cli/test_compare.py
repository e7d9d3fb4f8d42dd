"""`clustersim compare`: run selection, run names and per-team changes."""

import os
import re

import pytest

PRESETS = ["static-quota", "fair-share", "cohort", "preempt"]


@pytest.mark.parametrize("arguments, expected_names", [
    ("--trace jobs.csv --nodes 1", PRESETS),
    ("small.yaml", ["fifo", *PRESETS]),
    ("small.yaml --set policy=cohort", ["cohort", "static-quota", "fair-share", "preempt"]),
    ("small.yaml --set policy={order:\tsjf}", ["small", *PRESETS]),
    ("small.yaml --policy sjf --policy custom.yaml", ["sjf", "custom"]),
    ("small.yaml --policy sjf --policy sjf", ["sjf", "sjf#2"]),
    ("small.yaml wide.yaml", ["small", "wide"]),
    ("small.yaml sub/small.yaml", ["small.yaml", "sub/small.yaml"]),
    ("small.yaml wide.yaml --policy fifo --policy sjf",
     ["small:fifo", "small:sjf", "wide:fifo", "wide:sjf"]),
    ("stored.h5 small.yaml", ["stored", "small"]),
    ("stored.h5 small.yaml --policy sjf", ["stored", "sjf"]),
    ("stored.h5 --trace jobs.csv --nodes 1 --policy sjf", ["stored", "sjf"]),
])
def test_arguments_determine_run_names(clustersim, small_scenario, arguments, expected_names):
    clustersim.write("custom.yaml", "order: sjf\n")
    clustersim.write("wide.yaml", "cluster: {nodes: 2}\ntrace: jobs.csv\npolicy: fifo\n")
    clustersim.write("sub/small.yaml", "cluster: {nodes: 3}\ntrace: ../jobs.csv\npolicy: fifo\n")
    clustersim("run", small_scenario, "-o", "stored.h5")
    runs = clustersim.run_json("compare", *arguments.split(" "))["runs"]
    assert [run["name"] for run in runs] == expected_names
    assert not (clustersim.directory / "results").exists()


def test_teams_are_classified_as_gaining_or_losing(clustersim, small_scenario):
    arguments = ("compare", small_scenario, "--policy", "fifo", "--policy", "sjf")
    fifo_run, sjf_run = clustersim.run_json(*arguments)["runs"]
    assert (fifo_run["wait_mean"], sjf_run["wait_mean"]) == (400, 40)
    assert (sjf_run["teams_that_gain"], sjf_run["teams_that_lose"]) == (["quick"], ["big"])
    process = clustersim(*arguments)
    assert re.search(r"^quick +18\.3 min +-18\.3 min\nbig +50 s +\+10 s$", process.stdout, re.M)
    assert "not directly comparable" not in process.stderr


def test_team_with_unstarted_job_loses_despite_lower_wait(clustersim, small_scenario):
    clustersim.write("jobs.csv", "team,submit,duration,gpus\nx,0,100,4\nx,0,100,8\n")
    clustersim.write("capped.yaml", "cluster: {nodes: 1}\ntrace: jobs.csv\npolicy: fifo\n"
                     "teams: {x: {ceiling: 4}}\n")
    runs = clustersim.run_json("compare", small_scenario, "capped.yaml")["runs"]
    assert [run["wait_mean"] for run in runs] == [50, 0]
    assert runs[1]["teams_that_lose"] == ["x"]
    output = clustersim("compare", small_scenario, "capped.yaml").stdout
    assert "+1 incomplete" in output
    assert "capped: 1 job can never be scheduled" in output


def test_stored_results_produce_same_output_as_new_runs(clustersim, small_scenario):
    for policy in ("fifo", "preempt"):
        clustersim("run", small_scenario, "--policy", policy, "-o", f"{policy}.h5")
    for format_options in ([], ["--json"]):
        simulation_process = clustersim("compare", small_scenario, "--policy", "fifo",
                                        "--policy", "preempt", *format_options)
        reading_process = clustersim("compare", "fifo.h5", "preempt.h5", *format_options)
        assert reading_process.stdout == simulation_process.stdout


def test_policy_option_with_only_stored_results_is_rejected(clustersim, small_scenario):
    clustersim("run", small_scenario, "-o", "stored.h5")
    assert "specify a scenario" in clustersim.expect_error(
        "compare", "stored.h5", "--policy", "sjf")


def test_pipe_trace_is_rejected_for_multiple_runs(clustersim):
    os.mkfifo(clustersim.directory / "pipe")
    assert "is a pipe" in clustersim.expect_error("compare", "--trace", "pipe", "--nodes", 1)


def test_truncated_result_is_rejected(clustersim, small_scenario):
    clustersim("run", small_scenario, "-o", "stored.h5")
    result_path = clustersim.directory / "stored.h5"
    result_path.write_bytes(result_path.read_bytes()[:2000])
    assert "stored.h5" in clustersim.expect_error("compare", small_scenario, "stored.h5")


@pytest.mark.parametrize("assignment, expected_warning", [
    ("trace=one.csv", "different job counts (3 and 1)"),
    ("trace=low_load.csv", "different total work"),
    ("measure.to=500", "different measurement windows"),
])
def test_mismatched_runs_produce_warning(clustersim, small_scenario, assignment, expected_warning):
    clustersim.write("one.csv", "submit,duration,gpus\n0,1110,8\n")
    clustersim.write("low_load.csv", "team,submit,duration,gpus\n"
                     "big,0,1110,1\nbig,0,1,1\nquick,0,1,1\n")
    clustersim("run", small_scenario, "--set", assignment, "-o", "other.h5")
    assert expected_warning in clustersim("compare", small_scenario, "other.h5").stderr


def test_team_table_is_truncated_to_largest_changes(clustersim, small_scenario):
    """Jobs are submitted longest first, so sjf reverses their order."""
    clustersim.write("jobs.csv", "team,submit,duration,gpus\n" +
                     "".join(f"t{i},0,{1000 - i},8\n" for i in range(200)))
    output = clustersim("compare", small_scenario, "--policy", "fifo", "--policy", "sjf").stdout
    assert re.findall(r"^t(\d+) .* -", output, re.M) == [str(i) for i in range(199, 191, -1)]
    assert re.findall(r"^t(\d+) .* \+", output, re.M) == [str(i) for i in range(7, -1, -1)]
    assert "(184 others)" in output


def test_many_runs_fit_terminal_width(clustersim, small_scenario):
    output = clustersim("compare", small_scenario, *["--policy", "static-quota"] * 12).stdout
    assert max(map(len, output.splitlines())) <= 100
    assert "static-quota#12" in output


def test_demo_comparison_fits_100_columns_and_60_lines(clustersim, repository):
    process = clustersim("compare", repository / "examples/demo.yaml")
    lines = process.stdout.splitlines()
    assert process.stderr == ""
    assert PRESETS in [line.split() for line in lines]
    assert max(map(len, lines)) <= 100 and len(lines) <= 60
    for label in ("Offered load", "Goodput", "Wait", "Fairness", "Lost work", "Teams that lose"):
        assert any(line.startswith(label) for line in lines), label


def test_philly_trace_runs_without_scenario_and_lists_assumptions(clustersim, public_data):
    output = clustersim("compare", "--trace", public_data / "traces/philly/philly.csv.gz",
                        "--nodes", 64).stdout
    assert output.startswith("82,247 jobs from 15 teams on 512 GPUs")
    assumptions = output.partition("Assumptions")[2].lower()
    for topic in ("quota", "checkpoint", "time limit"):
        assert topic in assumptions
