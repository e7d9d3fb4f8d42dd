"""Compares the events in a result file with the recorded decisions of a real Kueue scheduler."""

import csv
import gzip
from collections import defaultdict
from pathlib import Path

import h5py
import pytest

RECORDINGS_DIRECTORY = Path(__file__).parent / "kueue"
CASES = sorted(path.name for path in RECORDINGS_DIRECTORY.iterdir() if path.is_dir())
LIVELOCK_CASES = [case for case in CASES
                  if (RECORDINGS_DIRECTORY / case / "until.txt").exists()]
END_EVENT_BY_OUTCOME = {"completed": "finished", "preempted": "evicted"}


def find_case_file(case, name):
    [path] = (RECORDINGS_DIRECTORY / case).glob(name + "*")
    return path


def read_rows(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt") as file:
        return list(csv.DictReader(file))


def read_recorded_events(case):
    return [(float(row["time"]), row["job"], row["event"], row["flavor"], row["by"], row["reason"],
             row.get("placement", "")) for row in read_rows(find_case_file(case, "expected.csv"))]


def read_names(result, table, column="name"):
    """Return the names in a column, followed by "" so that the index -1 maps to no name."""
    values = result[table][column][:] if table in result else []
    return [name.decode() if isinstance(name, bytes) else str(name) for name in values] + [""]


def read_placements(result, jobs):
    """Return the "node:pod_count ..." string of each attempt, in the format of the recordings."""
    node_names, job_by_attempt = read_names(result, "nodes"), result["attempts/job"][:]
    assignments = defaultdict(list)
    for attempt, node, gpus in zip(*(result["placements"][column][:]
                                     for column in ("attempt", "node", "gpus"))):
        job = jobs[job_by_attempt[attempt]]
        pod_count = gpus * int(job["pods"]) // int(job["gpus"])
        assignments[attempt].append(f"{node_names[node]}:{pod_count}")
    return {attempt: " ".join(sorted(items)) for attempt, items in assignments.items()}


def read_simulated_events(result, jobs):
    job_ids = read_names(result, "jobs", "id")
    flavors, reasons = read_names(result, "flavors"), read_names(result, "reasons")
    assert job_ids[:-1] == [job["id"] for job in jobs]
    placements = read_placements(result, jobs) if "topology" in jobs[0] else {}
    attempt_columns = {name: column[:] for name, column in result["attempts"].items()}
    outcomes = result["attempts/outcome"].attrs["flag_meanings"].split()
    events = []
    for attempt_index, job_index in enumerate(attempt_columns["job"]):
        row = {name: column[attempt_index] for name, column in attempt_columns.items()}
        events.append((row["start"], job_index, "admitted", flavors[row["flavor"]], "", "",
                       placements.get(attempt_index, "")))
        if row["by"] >= 0:
            events.append((row["notice"], job_index, "preempted", "", job_ids[row["by"]],
                           reasons[row["reason"]], ""))
        end_event = END_EVENT_BY_OUTCOME.get(outcomes[row["outcome"]])
        if end_event:
            events.append((row["end"], job_index, end_event, "", "", "", ""))
    events.sort(key=lambda event: event[:2])
    return [(time, job_ids[job_index], *fields) for time, job_index, *fields in events]


def simulate_case(clustersim, case, *options):
    trace_path = find_case_file(case, "jobs.csv")
    manifests_path = find_case_file(case, "manifests.yaml")
    summary = clustersim.run_json("run", "--policy", manifests_path, "--trace", trace_path,
                                  "--set", "checkpoint=none", "-o", "run.h5", *options)
    with h5py.File(clustersim.directory / "run.h5") as result:
        return summary, read_simulated_events(result, read_rows(trace_path))


def read_end_time(case):
    return int(find_case_file(case, "until.txt").read_text())


@pytest.mark.parametrize("case", CASES)
def test_simulated_events_match_recording(clustersim, case):
    options = ["--set", f"until={read_end_time(case)}"] if case in LIVELOCK_CASES else []
    summary, events = simulate_case(clustersim, case, *options)
    assert events == read_recorded_events(case)
    assert summary["stop"] == ("livelock" if case in LIVELOCK_CASES else "drained")


@pytest.mark.parametrize("case", LIVELOCK_CASES)
def test_livelock_halts_run_and_reports_its_jobs(clustersim, case):
    summary, events = simulate_case(clustersim, case)
    expected_events = read_recorded_events(case)
    assert [event for event in events if event[0] <= read_end_time(case)] == expected_events
    assert summary["stop"] == "livelock"
    job_ids = {event[1] for event in expected_events}
    preemptor_ids = {event[4] for event in expected_events if event[4]}
    assert set(summary["stuck"]["first_ids"]) == job_ids | preemptor_ids


def test_explain_reports_kueue_status_messages(clustersim):
    case_directory = RECORDINGS_DIRECTORY / "topology-preempt"
    options = ["--policy", case_directory / "manifests.yaml",
               "--trace", case_directory / "jobs.csv", "--set", "checkpoint=none"]
    [wait] = clustersim.run_json("explain", "high", *options)["waits"]
    assert (wait["from"], wait["to"], wait["reason"]) == (100, 130, "eviction")
    assert wait["detail"] == ('topology "fabric" allows to fit only 1 out of 2 pod(s); '
                              "pending the preemption of 1 workload(s)")
    first_attempt, second_attempt = clustersim.run_json("explain", "l3", *options)["attempts"]
    assert [first_attempt[key] for key in ("flavor", "reason", "by")] == [
        "h100", "InClusterQueue", "high"]
    assert "reason" not in second_attempt
