"""Compares schedules with recordings of a real kube-scheduler, which
tests/live/check_kube-scheduler.py creates."""

import json
from pathlib import Path

import h5py
import pytest

RECORDING_PATHS = sorted((Path(__file__).parent / "recordings").glob("*.json"))


def read_attempts(path):
    """Nodes are renumbered in order of first use, because empty nodes are interchangeable."""
    with h5py.File(path) as result:
        job_ids, attempt_table = result["jobs/id"].asstr()[:], result["attempts"]
        placements = list(zip(result["placements/attempt"][:], result["placements/node"][:]))
        rows = sorted(zip(attempt_table["start"][:], attempt_table["job"][:],
                          attempt_table["end"][:], attempt_table["by"][:],
                          range(len(attempt_table["job"]))))
    used_nodes, attempts = [], []
    for start_time, job, end_time, preemptor, attempt_index in rows:
        nodes = [node for attempt, node in placements if attempt == attempt_index]
        used_nodes += [node for node in nodes if node not in used_nodes]
        attempts.append({"job": job_ids[job], "start": start_time, "end": end_time,
                         "preempted": preemptor >= 0,
                         "nodes": sorted(map(used_nodes.index, nodes))})
    return attempts


@pytest.mark.parametrize("path", RECORDING_PATHS, ids=lambda path: path.stem)
def test_schedule_matches_recording(clustersim, path):
    recording = json.loads(path.read_text())
    clustersim.write("case.yaml", json.dumps(recording["scenario"]))
    summary = clustersim.run_json("run", "case.yaml", "-o", "case.h5")
    assert read_attempts(clustersim.directory / "case.h5") == recording["attempts"]
    assert (summary["stop"] == "deadlock") == bool(recording["partially_bound"])


def test_recordings_are_present():
    assert len(RECORDING_PATHS) >= 12
