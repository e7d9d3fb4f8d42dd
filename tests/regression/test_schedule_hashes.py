"""Detects unintended changes of schedules, under every policy family.

After an intended change, run with UPDATE_SNAPSHOTS=1 and review the difference.
"""

import hashlib
import json
import os

import h5py
import pytest
from workloads import CASES, REGRESSION_DIRECTORY, MODULE_DIRECTORY, write_case

SNAPSHOT_PATH = REGRESSION_DIRECTORY / "schedule_hashes.json"
SEEDS = [1, 2]
SCHEDULE_COLUMNS = {"jobs": ["start", "end", "state", "obstacle"],
                    "attempts": ["job", "start", "end", "notice", "gpus", "outcome", "by"],
                    "placements": ["attempt", "node", "gpus"]}


def hash_schedule(path):
    with h5py.File(path) as file:
        schedule = [file[table][column][:].tolist()
                    for table, columns in SCHEDULE_COLUMNS.items() for column in columns]
    return hashlib.sha256(json.dumps(schedule).encode()).hexdigest()[:16]


@pytest.mark.parametrize("name", CASES)
def test_schedule_matches_snapshot(clustersim, compile_c, tmp_path, name):
    case = CASES[name]
    module_path = case.module and compile_c(MODULE_DIRECTORY / f"{case.module}.c",
                                            "-shared", "-fPIC", "-lm")
    hashes = []
    for seed in SEEDS:
        output_path = tmp_path / f"{seed}.h5"
        clustersim("run", *write_case(case, seed, tmp_path, module_path), "-o", output_path)
        hashes.append(hash_schedule(output_path))
    snapshot = json.loads(SNAPSHOT_PATH.read_text())
    if os.environ.get("UPDATE_SNAPSHOTS"):
        snapshot[name] = " ".join(hashes)
        SNAPSHOT_PATH.write_text(json.dumps(snapshot, indent=0, sort_keys=True) + "\n")
    assert hashes == snapshot[name].split()
