"""`clustersim init`: the generated scenario is valid and fits its trace."""

import re

import pytest
import yaml

# Over 10 h, team a requests 96 GPU-hours and the other team 32. A load of 80% requires 16 GPUs.
JOBS_CSV = 'team,submit,duration,gpus\na,0,21600,8\na,3600,21600,8\n"no: #1",36000,28800,4\n'


def read_scenario(clustersim, name="scenario.yaml"):
    return yaml.safe_load((clustersim.directory / name).read_text())


def test_template_runs_and_its_commented_options_are_valid(clustersim):
    clustersim("init")
    assert clustersim.run_json("check", "scenario.yaml")["warnings"] == []
    assert clustersim.run_json("run", "scenario.yaml")["never_started"] == 0
    text = (clustersim.directory / "scenario.yaml").read_text()
    clustersim.write("all.yaml", re.sub(r"# (fabric|failures|promises|  - )", r"\1", text))
    assert {"fabric", "failures"} < set(read_scenario(clustersim, "all.yaml")["cluster"])
    assert clustersim.run_json("check", "all.yaml")["nodes"] == 16


def test_synthetic_workload_is_independent_of_cluster_size(clustersim):
    clustersim("init", "--nodes", 2)
    summary = clustersim.run_json("run", "scenario.yaml", "--nodes", 4, "--set", "measure.from=0",
                                  "--set", "measure.to=14d")
    assert summary["offered_load"] == pytest.approx(0.8 / 2, abs=0.001)


@pytest.mark.parametrize("options, node_count", [([], 2), (["--nodes", 5], 5)])
def test_teams_and_quotas_are_derived_from_trace(clustersim, options, node_count):
    clustersim.write("jobs.csv", JOBS_CSV)
    clustersim("init", "--trace", "jobs.csv", *options)
    scenario = read_scenario(clustersim)
    assert (scenario["trace"], scenario["cluster"]["nodes"]) == ("jobs.csv", node_count)
    assert scenario["teams"] == {"a": {"quota": 6 * node_count},
                                 "no: #1": {"quota": 2 * node_count}}
    assert clustersim.run_json("run", "scenario.yaml")["completed"] == 3


def test_cluster_fits_every_job_and_trace_path_resolves_from_subdirectory(clustersim):
    clustersim.write("my jobs.csv", "submit,duration,gpus,nodes,gpu_type\n"
                                    "0,10,32,2,A100\n0,10,3,3,v100\n9999,10,1,,\n")
    clustersim.write("study/notes", "")
    clustersim("init", "study/s.yaml", "--trace", "my jobs.csv")
    cluster = read_scenario(clustersim, "study/s.yaml")["cluster"]
    assert cluster["gpus_per_node"] == 16
    assert cluster["pools"] == {"a100": {"nodes": 2, "gpu_type": "a100"},
                                "v100": {"nodes": 3, "gpu_type": "v100"}}
    assert clustersim.run_json("run", "study/s.yaml")["completed"] == 3


def test_existing_file_or_symlink_is_not_overwritten(clustersim):
    existing_file = clustersim.write("scenario.yaml", "original")
    (clustersim.directory / "link.yaml").symlink_to("link_target.yaml")
    assert "already exists" in clustersim.expect_error("init")
    assert "already exists" in clustersim.expect_error("init", "link.yaml")
    assert existing_file.read_text() == "original"
    assert not (clustersim.directory / "link_target.yaml").exists()


@pytest.mark.parametrize("arguments, expected_message", [
    (["--trace", "absent.csv"], "absent.csv"), (["--nodes", "0"], "at least 1"),
    (["no/s.yaml"], "parent directory does not exist"),
    (["--trace", "/dev/stdin"], "must be a regular file")])
def test_invalid_input_creates_no_file(clustersim, arguments, expected_message):
    assert expected_message in clustersim("init", *arguments, status=2, input=JOBS_CSV).stderr
    assert list(clustersim.directory.iterdir()) == []
