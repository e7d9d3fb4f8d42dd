"""Tests that a job in overlapping exports counts once, and that distinct jobs are retained."""

import h5py
import pytest

HEADER = "id,submit,duration,gpus,team\n"


def list_jobs(clustersim, *files, sources=None):
    """Returns each job of the merged `files` as id:duration."""
    names = [clustersim.write(f"{i}.csv", text).name for i, text in enumerate(files)]
    clustersim.write("s.yaml", f"{{cluster: 1, trace: [{sources or ', '.join(names)}]}}")
    clustersim("run", "s.yaml", "-o", "out.h5")
    with h5py.File(clustersim.directory / "out.h5") as result:
        return " ".join(f"{job_id}:{duration:.0f}" for job_id, duration
                        in zip(result["jobs/id"][:].astype("S").astype(str),
                               result["jobs/duration"]))


OVERLAPPING_EXPORTS = [
    pytest.param("1,0,60,8,a\n2,10,70,8,b\n", "2,10,70,8,b\n3,20,80,8,b\n", "1:60 2:70 3:80",
                 id="identical"),
    pytest.param("x,0,60,8,a\ny,10,5,8,b\n", "y,10,70,8,b\nz,20,80,8,b\n", "x:60 y:70 z:80",
                 id="running"),
    pytest.param("2,2026-03-04,70,8,b\n3,2026-03-05,80,8,b\n",
                 "1,2026-03-03,60,8,a\n2,2026-03-04,5,8,b\n", "1:60 2:70 3:80", id="newest first"),
    pytest.param("7,0,60,1,a\n7,0,60,1,a\n7,0,9,1,a\n",
                 "7,0,60,1,a\n7,0,60,1,a\n7,0,90,1,a\n8,5,10,1,a\n", "7:60 7:60 7:90 8:10",
                 id="array tasks"),
]


@pytest.mark.parametrize("first_rows, second_rows, expected_jobs", OVERLAPPING_EXPORTS)
def test_job_in_concatenated_exports_counts_once(clustersim, first_rows, second_rows,
                                                 expected_jobs):
    assert list_jobs(clustersim, HEADER + first_rows + HEADER + second_rows) == expected_jobs


@pytest.mark.parametrize("first_rows, second_rows, expected_jobs", OVERLAPPING_EXPORTS)
def test_job_in_two_files_counts_once(clustersim, first_rows, second_rows, expected_jobs):
    assert list_jobs(clustersim, HEADER + first_rows, HEADER + second_rows) == expected_jobs


def test_exports_concatenated_without_header_are_deduplicated(clustersim):
    clustersim.write("in.csv", HEADER + "1,0,60,8,a\n2,10,70,8,b\n3,20,5,8,b\n"
                                        "2,10,70,8,b\n3,20,80,8,b\n")
    info = clustersim.run_json("trace", "info", "in.csv")
    assert (info["jobs"], info["duration_max"], info["skipped"]) == (3, 80, {"duplicate job": 2})


@pytest.mark.parametrize("files, expected_jobs", [
    pytest.param(["submit,duration,gpus\n0,60,8\n" * 2], "1:60 2:60", id="no ids, joined"),
    pytest.param(["submit,duration,gpus\n0,60,8\n"] * 2, "1:60 2:60", id="no ids, two files"),
    pytest.param([f"{HEADER}1,0,60,8,a\n{HEADER}1,9,60,8,a\n"], "1:60 1:60", id="reused id"),
    pytest.param([f"{HEADER}1,0,60,8,a\n", f"{HEADER}1,0,60,8,b\n"], "1:60 1:60", id="other team"),
    pytest.param([f"{HEADER}1,0,60,8,a\n", f"{HEADER}1,0,70,8,a\n"], "1:60 1:70",
                 id="unrelated undated traces"),
    pytest.param([f"{HEADER}7,0,60,1,a\n7,0,61,1,a\n"], "7:60 7:61", id="differing tasks"),
    pytest.param([HEADER + "7,0,60,1,a\n" * 3], "7:60 7:60 7:60", id="identical tasks"),
])
def test_distinct_jobs_are_retained(clustersim, files, expected_jobs):
    assert list_jobs(clustersim, *files) == expected_jobs


def test_scaled_copy_of_file_adds_jobs(clustersim):
    assert list_jobs(clustersim, f"{HEADER}1,0,60,8,a\n",
                     sources="0.csv, {file: 0.csv, scale: 2}") == "1:60 1:60 1#2:60"


def test_job_running_in_earlier_sacct_file_counts_once(clustersim):
    header = "JobID|Account|Submit|Start|End|Elapsed|State|AllocTRES\n"
    prefix = "1|a|2026-03-04T10:00:00|2026-03-04T10:00:00|"
    assert list_jobs(clustersim, f"{header}{prefix}Unknown|01:00:00|RUNNING|gres/gpu=8\n",
                     f"{header}{prefix}2026-03-04T12:00:00|02:00:00|COMPLETED|gres/gpu=8\n"
                     ) == "1:7200"
