"""Loading results, and running the program from Python."""

import os
import pickle
import subprocess
import sys
from datetime import timedelta

import h5py
import numpy as np
import pandas as pd
import pytest

import clustersim as package
from clustersim.sim_time import parse_time_zone


def test_tables_decode_names_and_states(preemption_scenario):
    result = package.run(preemption_scenario)
    assert result.summary["preemptions"] == 1 and type(result.summary) is dict
    assert list(result.jobs.team) == ["research", "prod"]
    assert list(result.jobs["class"]) == ["batch", "serving"]
    assert list(result.jobs.end) == [11.5 * 3600, 2.5 * 3600]
    assert list(result.attempts.outcome) == ["preempted", "completed", "completed"]
    assert result.teams.lost_gpu_hours["research"] == 4
    assert list(result.placements.node) == ["node0"] * 3


def test_job_index_column_has_id_and_team_columns(preemption_scenario):
    attempts = package.run(preemption_scenario).attempts
    assert list(attempts.by) == [1, -1, -1]
    assert list(attempts.job_id) == ["long", "urgent", "long"]
    assert (attempts.by_id[0], attempts.by_team[0]) == ("urgent", "prod")
    assert attempts.by_id[1:].isna().all() and attempts.by_team[1:].isna().all()


def test_matrix_has_time_rows_and_team_columns(preemption_scenario):
    allocated_gpus = package.run(preemption_scenario).team_allocated
    assert dict(allocated_gpus.loc[2 * 3600]) == {"prod": 4, "research": 0}


def test_timestamps_use_scenario_time_zone_and_durations_use_seconds(dated_scenario):
    result = package.run(dated_scenario, output="dated.h5")
    assert str(result.jobs.start[2]) == "2025-02-01 12:00:00+01:00"
    assert result.jobs.wait[2] == 36000
    assert result.attempts.notice.isna().all()
    assert result.team_quota.b[pd.Timestamp("2025-01-31 12:00+01:00")] == 4
    assert package.load("dated.h5", dates=False).jobs.start[2] == 36 * 3600


def test_time_zone_accepts_utc_offset(dated_scenario):
    jobs = package.run(dated_scenario, {"timezone": "-03:30"}).jobs
    assert str(jobs.submit[0]) == "2025-01-31 00:00:00-03:30"


@pytest.mark.parametrize("name, offset_hours", [("UTC+2", 2), ("gmt-03:30", -3.5), ("Z", 0)])
def test_offset_after_utc_is_east_of_greenwich(name, offset_hours):
    assert parse_time_zone(name).utcoffset(None) == timedelta(hours=offset_hours)


def test_overrides_accept_numpy_dict_and_timedelta_values(preemption_scenario):
    result = package.run(preemption_scenario,
                         set={"cluster.nodes": np.int64(2), "teams.prod": {"quota": 6},
                              "checkpoint.interval": timedelta(minutes=5)})
    assert result.attributes["cluster_gpus"] == 16
    assert result.teams.quota["prod"] == 6
    assert result.scenario["checkpoint"]["interval"] == "300.0"


def test_run_without_scenario_leaves_no_file(preemption_scenario):
    initial_files = sorted(os.listdir())
    result = package.run(trace="preemption.csv", nodes=1, policy="fifo", seed=7)
    assert (result.policy, result.attributes["seed"]) == ("fifo", 7)
    assert sorted(os.listdir()) == initial_files
    assert pickle.loads(pickle.dumps(result)).jobs.wait[1] == 36000 - 5400


def test_program_errors_raise_and_warnings_propagate(preemption_scenario, monkeypatch):
    with pytest.raises(package.InputError, match="did you mean 'nodes'"):
        package.run(preemption_scenario, {"cluster.nodse": 2})
    with pytest.warns(UserWarning, match="quota"):
        package.run(preemption_scenario, {"teams.research.quota": 80})
    monkeypatch.setenv("CLUSTERSIM", "nonexistent")
    with pytest.raises(package.Error, match="cannot run nonexistent"):
        package.run(preemption_scenario)


def test_unknown_table_suggests_closest_name(preemption_scenario):
    with pytest.raises(AttributeError, match="did you mean 'jobs'"):
        package.run(preemption_scenario).job


def test_load_rejects_invalid_file_with_cause(clustersim, preemption_scenario):
    package.run(preemption_scenario, output="newer.h5")
    contents = (clustersim.directory / "newer.h5").read_bytes()
    (clustersim.directory / "truncated.h5").write_bytes(contents[:len(contents) // 2])
    with h5py.File("newer.h5", "r+") as file:
        file.attrs["format_version"] = 2
    h5py.File("other.h5", "w").close()
    for path, cause in [("nonexistent.h5", "No such file"), (".", "is not a result"),
                        (preemption_scenario, "is not a result"),
                        ("other.h5", "not a clustersim result"),
                        ("truncated.h5", "corrupt or truncated"), ("newer.h5", "format version 2")]:
        with pytest.raises(package.InputError, match=f"^{path}: .*{cause}"):
            package.load(path)


def test_load_rejects_result_with_corrupt_string(clustersim, preemption_scenario):
    path = package.run(preemption_scenario, output="damaged.h5").path
    path.write_bytes(path.read_bytes().replace(b"urgent", b"urgenz"))
    with pytest.raises(package.InputError, match="checksum does not match"):
        package.load(path)


def test_notebook_html_shows_overview_and_escapes_names(unsafe_names):
    result = package.load("unsafe.h5")
    result.name = unsafe_names[0]
    html = result._repr_html_()
    assert "4 jobs from 4 teams on 8 GPUs" in html and "Assumptions" in html
    assert "&lt;script&gt;" in html and "<script>" not in html


def test_package_imports_matplotlib_lazily(repository):
    code = ("import sys, clustersim; assert 'matplotlib' not in sys.modules; "
            "assert clustersim.plot.quotas")
    assert subprocess.run([sys.executable, "-c", code], cwd=repository / "scripts").returncode == 0


def test_package_version_matches_program(clustersim, repository):
    version = clustersim("--version").stdout.split()[1]
    assert f'version = "{version}"' in (repository / "scripts/pyproject.toml").read_text()
