"""`clustersim run`: its options, its output and its result file."""

import os
import re
import resource

import h5py
import pytest


def test_json_metrics_match_expected_values(clustersim, small_scenario):
    summary = clustersim.run_json("run", small_scenario)
    assert (summary["name"], summary["policy"], summary["gpus"]) == ("small", "fifo", 8)
    assert (summary["jobs"], summary["completed"], summary["makespan"]) == (3, 3, 1110)
    assert (summary["wait_mean"], summary["wait_p50"], summary["wait_max"]) == (400, 100, 1100)
    assert summary["utilization"] == 1
    assert summary["bins"]["kept"] == 8 * 1110
    assert summary["teams"]["big"]["wait_mean"] == 50
    assert summary["teams"]["big"]["ceiling"] is None


def test_json_summary_matches_result_file(clustersim, small_scenario):
    summary = clustersim.run_json("run", small_scenario)
    with h5py.File(clustersim.directory / "results/small.h5") as result:
        for metric in ("jobs", "offered_load", "goodput", "wait_p95", "fairness", "jain"):
            assert result["summary"].attrs[metric] == summary[metric]


def test_text_output_shows_metrics_capacity_teams_and_result_path(clustersim, small_scenario):
    output = clustersim("run", small_scenario).stdout
    for pattern in (r"Utilization +100\.0%", r"  mean +6\.7 min",
                    r"Useful work +2\.5 +100\.0%", r"big +2 +2\.4 +50 s",
                    r".* results/small\.h5"):
        assert re.search(f"^{pattern}", output, re.MULTILINE), pattern


def test_text_and_json_list_same_assumptions(clustersim, small_scenario):
    arguments = ("run", small_scenario, "--policy", "preempt")
    assumptions = clustersim.run_json(*arguments)["assumptions"]
    topics = {assumption["topic"] for assumption in assumptions}
    assert {"quotas", "checkpoints", "time limits"} <= topics
    output = " ".join(clustersim(*arguments).stdout.split())
    for assumption in assumptions:
        assert assumption["text"] in output


@pytest.mark.parametrize("options, expected_mean_wait", [
    ("--policy sjf", 40),
    ("--policy short.yaml", 40),
    ("--set policy.order=sjf", 40),
    ("--set policy.order=sjf --policy fifo", 40),
    ("--policy short.yaml --set policy.order=fifo", 400),
    ("--nodes 2", 100 / 3),
    ("--set cluster.gpus_per_node=24", 0),
    ("--trace late.csv", 0),
    ("--trace jobs.csv --trace late.csv", (1200 + 110) / 4),
])
def test_options_override_scenario(clustersim, small_scenario, options, expected_mean_wait):
    clustersim.write("short.yaml", "order: sjf\n")
    clustersim.write("late.csv", "id,submit,duration,gpus\nd,1000,5,8\n")
    summary = clustersim.run_json("run", small_scenario, *options.split())
    assert summary["wait_mean"] == pytest.approx(expected_mean_wait)


def test_set_option_expands_trace_path_shorthand(clustersim):
    clustersim.write("even.csv", "submit,duration,gpus\n" +
                     "".join(f"{100 * i},50,8\n" for i in range(200)))
    summary = clustersim.run_json("run", "--trace", "even.csv", "--nodes", 1, "--policy", "fifo",
                                  "--set", "trace.load=0.25")
    assert summary["offered_load"] == pytest.approx(0.25, rel=0.2)
    assert (clustersim.directory / "results/even.h5").exists()


def test_paths_are_relative_to_scenario_file_or_working_directory(clustersim, small_scenario):
    clustersim.write("sub/s.yaml", "cluster: {nodes: 1}\ntrace: jobs.csv\npolicy: fifo\n")
    clustersim.write("sub/jobs.csv", "submit,duration,gpus\n0,1,1\n")
    assert clustersim.run_json("run", "sub/s.yaml")["jobs"] == 1
    assert clustersim.run_json("run", "sub/s.yaml", "--trace", "jobs.csv")["jobs"] == 3
    assert clustersim.run_json("run", "sub/s.yaml", "--set", "trace=jobs.csv")["jobs"] == 3


def test_unschedulable_job_is_counted_and_listed(clustersim, small_scenario):
    clustersim.write("jobs.csv", "id,submit,duration,gpus\noversized,0,10,9\nfits,0,10,8\n")
    assert re.search("1 job can never be scheduled.*oversized",
                     " ".join(clustersim("run", small_scenario).stdout.split()))
    summary = clustersim.run_json("run", small_scenario)
    assert list(summary["can_never_run"].values()) == [{
        "count": 1, "first_ids": ["oversized"],
        "causes": ["Job oversized needs 2 nodes for 9 GPUs, but the cluster has 1."]}]
    assert (summary["completed"], summary["never_started"]) == (1, 1)


def test_stopped_run_prints_warning(clustersim, small_scenario):
    assert "was stopped" not in clustersim("run", small_scenario).stdout
    assert "was stopped" in clustersim("run", small_scenario, "--set", "until=50").stdout


def test_output_bytes_are_determined_by_seed(clustersim, repository):
    def run_with_seed(seed, name):
        process = clustersim("run", repository / "examples/demo.yaml", "--policy", "preempt",
                             "--seed", seed, "-o", name, "--json")
        return process.stdout, (clustersim.directory / name).read_bytes()

    first_output = run_with_seed(7, "first.h5")
    assert run_with_seed(7, "second.h5") == first_output
    assert run_with_seed(8, "third.h5")[0] != first_output[0]


@pytest.mark.parametrize("name, text, expected_location", [
    ("jobs.csv", "submit,duration,gpus\n0,10,1\n5,invalid,1\n", "jobs.csv:3: "),
    ("small.yaml", "cluster: {nodes: 1}\ntrace: jobs.csv\npolcy: fifo\n", "small.yaml:3: "),
    ("small.yaml", "cluster: {nodes: 1}\ntrace: absent.csv\n", "absent.csv"),
])
def test_invalid_input_preserves_previous_result(clustersim, small_scenario, name, text,
                                                 expected_location):
    clustersim("run", small_scenario)
    result_path = clustersim.directory / "results/small.h5"
    previous_bytes = result_path.read_bytes()
    clustersim.write(name, text)
    assert expected_location in clustersim.expect_error("run", small_scenario)
    assert result_path.read_bytes() == previous_bytes
    assert list(result_path.parent.iterdir()) == [result_path]


@pytest.mark.parametrize("output", ["small.yaml", "./jobs.csv", "custom.yaml", "link.h5"])
def test_input_file_is_rejected_as_output(clustersim, small_scenario, output):
    clustersim.write("custom.yaml", "order: sjf\n")
    (clustersim.directory / "link.h5").symlink_to("jobs.csv")
    previous_bytes = (clustersim.directory / output).read_bytes()
    assert "is an input" in clustersim.expect_error(
        "run", small_scenario, "--policy", "custom.yaml", "-o", output)
    assert (clustersim.directory / output).read_bytes() == previous_bytes


@pytest.mark.parametrize("output, expected_message", [
    ("absent/out.h5", "parent directory does not exist"), (".", "is a directory"),
    ("pipe", "a pipe"), ("", "empty"),
])
def test_invalid_output_path_is_rejected(clustersim, small_scenario, output, expected_message):
    os.mkfifo(clustersim.directory / "pipe")
    assert expected_message in clustersim.expect_error("run", small_scenario, "-o", output)


def test_result_file_is_rejected_as_scenario(clustersim, small_scenario):
    clustersim("run", small_scenario)
    assert "is a result" in clustersim.expect_error("run", "results/small.h5")


def test_full_disk_exits_with_status_3_and_preserves_previous_result(clustersim, small_scenario):
    clustersim("run", small_scenario, "-o", "out.h5")
    previous_bytes = (clustersim.directory / "out.h5").read_bytes()
    process = clustersim("run", small_scenario, "--policy", "sjf", "-o", "out.h5", status=3,
                         **clustersim.limit_resource(resource.RLIMIT_FSIZE, 4096))
    assert "out.h5" in process.stderr.splitlines()[-1]
    assert (clustersim.directory / "out.h5").read_bytes() == previous_bytes
