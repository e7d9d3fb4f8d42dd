"""Compares result files and `explain` output with schedules recorded from a real Slurm."""

import csv
import itertools
import re
from pathlib import Path

import h5py
import pytest

RECORDING_DIRECTORY = Path(__file__).parent / "slurm"


def read_rows(path):
    with open(path) as file:
        return list(csv.DictReader(file))


CASES = {row["case"]: row for row in read_rows(RECORDING_DIRECTORY / "index.csv")}
SACCT_STATES = {"completed": "COMPLETED", "preempted": "PREEMPTED", "cancelled": "PREEMPTED",
                "timeout": "TIMEOUT", "node_failed": "NODE_FAIL", "withdrawn": "CANCELLED"}


def read_strings(column):
    return [value.decode() if isinstance(value, bytes) else str(value) for value in column[:]]


def read_enum_names(column):
    names = column.attrs["flag_meanings"].split()
    return [names[value] for value in column[:]]


def expand_hostlist(hostlist):
    ranges = re.findall(r"(\d+)(?:-(\d+))?", hostlist)
    return {f"gpu{index:02}" for first_index, last_index in ranges
            for index in range(int(first_index), int(last_index or first_index) + 1)}


def read_attempts(result, jobs):
    """Return each job's attempts in order, as (start, end, sacct state, node names), by job id."""
    job_ids, node_names = read_strings(result["jobs/id"]), read_strings(result["nodes/name"])
    placements = list(zip(result["placements/attempt"][:], result["placements/node"][:]))
    attempt_table, attempts = result["attempts"], {job_id: [] for job_id in job_ids}
    for index, outcome in enumerate(read_enum_names(attempt_table["outcome"])):
        job = jobs[job_ids[attempt_table["job"][index]]]
        # A result file has no exit codes, so FAILED is derived from the trace.
        has_failed = (job.get("fails") and outcome == "completed"
                      or job.get("exits_on_notice") and outcome == "cancelled")
        nodes = {node_names[node] for attempt, node in placements if attempt == index}
        attempts[job["id"]].append((attempt_table["start"][index], attempt_table["end"][index],
                                    "FAILED" if has_failed else SACCT_STATES[outcome], nodes))
    return attempts


@pytest.mark.parametrize("case", CASES)
def test_schedule_matches_recording(clustersim, case):
    directory, tolerance = RECORDING_DIRECTORY / case, float(CASES[case]["tolerance"])
    clustersim("run", directory / "scenario.yaml", "-o", "result.h5")
    jobs = {row["id"]: row for row in read_rows(directory / "jobs.csv")}
    with h5py.File(clustersim.directory / "result.h5") as result:
        attempts = read_attempts(result, jobs)
        end_times = dict(zip(read_strings(result["jobs/id"]), result["jobs/end"][:]))
        states = dict(zip(read_strings(result["jobs/id"]), read_enum_names(result["jobs/state"])))
    start_times = []
    for row in read_rows(directory / "expected.csv"):
        if not row["start"]:
            assert end_times[row["id"]] == pytest.approx(float(row["end"]), abs=tolerance), row
            assert (states[row["id"]], row["state"]) == ("never_started", "CANCELLED"), row
            continue
        assert attempts[row["id"]], row
        start_time, end_time, state, nodes = attempts[row["id"]].pop(0)
        assert (start_time, end_time) == pytest.approx((float(row["start"]), float(row["end"])),
                                                       abs=tolerance), row
        assert state == row["state"], row
        assert nodes == expand_hostlist(row["nodes"]) or CASES[case]["same_nodes"] == "no", row
        start_times.append((float(row["start"]), start_time, row["id"]))
    assert not any(attempts.values())
    # Attempts with different recorded start times must start in the recorded order.
    for earlier_start, later_start in itertools.combinations(sorted(start_times), 2):
        assert earlier_start[0] == later_start[0] or earlier_start[1] <= later_start[1], (
            earlier_start, later_start)


def list_reason_samples():
    """Yield (case, squeue row) once for each limit, dependency or reservation reason of a case."""
    for case in CASES:
        path = RECORDING_DIRECTORY / case / "squeue.csv"
        if path.exists():
            rows_by_reason = {row["reason"]: row for row in read_rows(path)
                              if re.match("Assoc|QOS|Dependency|Reservation", row["reason"])}
            for reason, row in rows_by_reason.items():
                yield pytest.param(case, row, id=f"{case}-{reason}")


@pytest.mark.parametrize("case, row", list(list_reason_samples()))
def test_explain_reports_squeue_reason(clustersim, case, row):
    scenario_path = RECORDING_DIRECTORY / case / "scenario.yaml"
    waits = clustersim.run_json("explain", scenario_path, row["id"])["waits"]
    [wait] = [wait for wait in waits if wait["from"] <= int(row["time"]) < wait["to"]]
    assert wait["detail"].split(":")[0] == row["reason"]


def test_explain_reports_sprio_factors(clustersim):
    scenario_path = RECORDING_DIRECTORY / "multifactor-weights" / "scenario.yaml"
    waits = clustersim.run_json("explain", scenario_path, 7)["waits"]
    assert waits[0]["detail"].startswith("Priority: ")
    assert waits[0]["detail"].endswith("priority 4616 = ASSOC 167 + JOBSIZE 3000 + PARTITION 250 "
                                       "+ QOS 2000 + TRES 700 - NICE 1500")
