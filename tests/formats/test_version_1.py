"""Backward compatibility with format version 1. The files in version-1/ were written by clustersim
0.1.0, and must never be regenerated."""

import gzip
import shutil
from pathlib import Path

import pytest

EXPECTED_END_TIMES = [4980, 1860, 1800]  # derived in version-1/scenario.yaml


@pytest.fixture(autouse=True)
def version_1_files(clustersim, repository, monkeypatch):
    for path in (Path(__file__).parent / "version-1").iterdir():
        if path.suffix == ".gz":
            (clustersim.directory / path.stem).write_bytes(gzip.decompress(path.read_bytes()))
        else:
            shutil.copy(path, clustersim.directory)
    monkeypatch.syspath_prepend(repository / "scripts")


@pytest.fixture
def load_result(clustersim):
    return lambda name: __import__("clustersim").load(clustersim.directory / name)


def test_compare_reads_version_1_result(clustersim):
    stored_run, current_run = clustersim.run_json("compare", "run.h5", "scenario.yaml")["runs"]
    for run in (stored_run, current_run):
        assert (run["makespan"], run["wait_max"], run["preemptions"]) == (4980, 1200, 1)
    assert stored_run["bins"] == {name: current_run["bins"][name] for name in stored_run["bins"]}


def test_python_loads_version_1_result(load_result):
    result = load_result("run.h5")
    assert list(result.jobs["end"]) == EXPECTED_END_TIMES
    assert list(result.jobs["team"]) == ["research", "prod", "prod"]
    assert list(result.attempts["outcome"]) == ["preempted", "completed", "completed", "completed"]
    assert all(len(getattr(result, table).columns) for table in result.tables)


def test_original_and_stored_scenarios_reproduce_schedule(clustersim, load_result):
    clustersim.write("stored.yaml", load_result("run.h5").attributes["scenario"])
    for scenario in ("scenario.yaml", "stored.yaml"):
        clustersim("run", scenario, "-o", "new.h5")
        assert list(load_result("new.h5").jobs["end"]) == EXPECTED_END_TIMES


def test_python_loads_version_1_sweep(load_result):
    result = load_result("sweep.h5")
    assert list(result.runs["makespan"]) == [4980, 4980, 5100, 5100]
    assert list(result.points["checkpoint.restore"]) == [120, 240]


@pytest.mark.parametrize("result_file, expected_text",
                         [("run.h5", "research"), ("sweep.h5", "checkpoint.restore")])
def test_report_renders_version_1_file(clustersim, result_file, expected_text):
    clustersim("report", result_file, "-o", "report.html")
    assert expected_text in (clustersim.directory / "report.html").read_text()


def test_unfinished_sweep_resumes_with_build_mismatch_warning(clustersim, load_result):
    process = clustersim("sweep", "sweep.yaml", "-o", "unfinished.h5")
    assert "resuming after 2 finished runs" in process.stderr and "another build" in process.stderr
    assert list(load_result("unfinished.h5").runs["makespan"]) == [4980, 4980, 5100, 5100]
