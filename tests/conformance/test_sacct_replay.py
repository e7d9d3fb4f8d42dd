"""Replays a site's sacct export under its configuration, and compares the job start times."""

import csv
import json
import math
from datetime import datetime

import h5py
import pytest

# sacct records neither outages nor reservations, nor how long a signalled job would have run.
UNREPLAYABLE_CASES = {"node-drain-down", "reservation", "preempt-grace"}


@pytest.fixture
def cases(public_data):
    directory = public_data / "conformance" / "slurm"
    with open(directory / "index.csv") as file:
        return [{**row, "directory": directory / row["case"]} for row in csv.DictReader(file)
                if row["case"] not in UNREPLAYABLE_CASES]


def prepare_export(clustersim, directory):
    """Return the path of the sacct export, joined with sacct-submitline.txt if that file exists."""
    submit_line_path = directory / "sacct-submitline.txt"
    if not submit_line_path.exists():
        return directory / "sacct.txt"
    rows = [line.split("|") for line in submit_line_path.read_text().splitlines()]
    submit_lines = {row[0]: row[-1] for row in rows}
    lines = (directory / "sacct.txt").read_text().splitlines()
    return clustersim.write(
        "sacct.txt",
        "".join(f"{line}|{submit_lines.get(line.split('|')[0], '')}\n" for line in lines))


def assert_replay_matches(clustersim, case, **slice_options):
    directory, controller_start = case["directory"], case["zero"]
    file_names = {"conf": "slurm.conf", "accounts": "accounts.cfg", "qos": "qos.txt",
                  "topology": "topology.conf"}
    paths = {key: str(directory / name) for key, name in file_names.items()
             if (directory / name).exists()}
    scenario = {"trace": {"file": str(prepare_export(clustersim, directory)), **slice_options},
                "policy": {"slurm": {**paths, "controller_start": controller_start}}}
    clustersim("run", clustersim.write("site.yaml", json.dumps(scenario)), "-o", "result.h5")
    with h5py.File(clustersim.directory / "result.h5") as result:
        job_ids = [job.decode() if isinstance(job, bytes) else str(job)
                   for job in result["jobs/id"]]
        start_times = dict(zip(job_ids, result["jobs/start"][:]))
        time_offset = (result.attrs["epoch"]
                       - datetime.fromisoformat(controller_start + "+00:00").timestamp())

    with open(directory / "expected.csv") as file:
        attempts = list(csv.DictReader(file))
    for job_id in {attempt["id"] for attempt in attempts}:
        recorded_starts = [attempt["start"] for attempt in attempts if attempt["id"] == job_id]
        if not recorded_starts[0]:
            assert math.isnan(start_times.get(job_id, math.nan)), job_id
            continue
        # A warm start replays only one attempt of a requeued job, not necessarily the first.
        expected_starts = recorded_starts if slice_options else recorded_starts[:1]
        start_error = min(abs(start_times[job_id] + time_offset - float(expected_start))
                          for expected_start in expected_starts)
        assert start_error <= float(case["tolerance"]), (case["case"], job_id)


def test_replay_reproduces_start_times(clustersim, cases):
    assert len(cases) >= 35
    for case in cases:
        assert_replay_matches(clustersim, case)


def test_warm_started_replay_reproduces_start_times(clustersim, cases):
    # In these cases, usage from before the slice determines which jobs start.
    for name in "random-fairtree-1", "classic-fairshare", "random-multifactor-1", "budget-safe":
        [case] = [case for case in cases if case["case"] == name]
        assert_replay_matches(clustersim, case, **{"from": "40s", "warmup": "recorded"})


def test_unstarted_array_task_is_pending_until_cancelled(clustersim, public_data):
    directory = public_data / "conformance" / "slurm" / "arrays"
    job = clustersim.run_json("explain", "--trace", directory / "sacct.txt",
                              "--set", f"policy.slurm.conf={directory / 'slurm.conf'}", "12_3")
    assert (job["state"], job["gpus"], job["wait"]) == ("never_started", 64, 4)
