"""Tests of a sweep's points, result tables, statistics and input validation."""

import os
import pty
import threading

import h5py
import numpy as np
import pytest
import xarray

GRID = """cases: {current: {}, expanded: {cluster.nodes: 5}}
grid: {policy: [cohort, preempt]}
seeds: 3
"""


def assert_row_matches(row_index, columns, expected):
    metric_names = [name for name in columns if not isinstance(expected.get(name, ""), str)]
    assert len(metric_names) > 15
    np.testing.assert_equal({name: columns[name][row_index] for name in metric_names},
                            {name: np.nan if expected[name] is None else expected[name]
                             for name in metric_names})


def assert_run_matches(run_index, read_table, expected):
    assert_row_matches(run_index, read_table("runs"), expected)
    team_runs = read_table("team_runs")
    row_indices = np.flatnonzero(team_runs["run"] == run_index)
    team_names = read_table("teams")["name"][team_runs["team"][row_indices]]
    assert list(team_names) == list(expected["teams"])
    for row_index, team_name in zip(row_indices, team_names):
        assert_row_matches(row_index, team_runs, expected["teams"][team_name])


def test_sweep_row_matches_standalone_run(clustersim, write_sweep, read_table):
    clustersim("sweep", write_sweep(GRID + "sample: {points: 2, of: {checkpoint.interval: "
                                    "{log: [5m, 4h]}}}"), "-o", "out.h5")
    runs = read_table("runs")
    assert list(runs["case"]) == ["current"] * 12 + ["expanded"] * 12
    assert list(runs["cluster.nodes"]) == [4] * 12 + [5] * 12
    assert list(runs["seed"]) == [1, 2, 3] * 8
    for run_index in runs["run"]:
        options = [f"--set={key}={runs[key][run_index]}"
                   for key in ["cluster.nodes", "policy", "checkpoint.interval", "seed"]]
        assert_run_matches(run_index, read_table,
                           clustersim.run_json("run", "base.yaml", *options))


@pytest.mark.parametrize("file_name, old_text, new_text", [
    ("base.yaml", "nodes: 1", "nodes: 2"), ("jobs.csv", "100", "200"),
    ("sweep.yaml", "sjf", "cohort"), ("sweep.yaml", ", sjf", "")])
@pytest.mark.parametrize("shard_options", [[], ["--shard", "2/2"]])
def test_records_of_different_sweep_are_not_replaced(clustersim, write_sweep, backlog_scenario,
                                                     file_name, old_text, new_text, shard_options):
    def read_records():
        return {path: path.read_bytes() for path in clustersim.directory.glob("records/*")}

    sweep_file = write_sweep("grid: {policy: [fifo, sjf]}", backlog_scenario)
    clustersim("sweep", sweep_file, "--records", "records", "-o", "first.h5")
    expected_records = read_records()
    path = clustersim.directory / file_name
    path.write_text(path.read_text().replace(old_text, new_text))
    assert "is a record of a different sweep" in clustersim.expect_error(
        "sweep", sweep_file, "--records", "records", "-o", "second.h5", *shard_options)
    assert read_records() == expected_records
    assert not list(clustersim.directory.glob("second.h5*"))


def test_sweep_and_its_shards_replace_their_own_records(clustersim, write_sweep):
    sweep_file = write_sweep("grid: {policy: [fifo, cohort]}\nseeds: 2")
    clustersim("sweep", sweep_file, "--records", "records", "-o", "first.h5")
    record_path = clustersim.directory / "records/run-3.h5"
    for options in [["-o", "first.h5"], ["-o", "second.h5"], ["--shard", "2/2"]]:
        previous_inode = record_path.stat().st_ino
        clustersim("sweep", sweep_file, "--records", "records", *options)
        assert record_path.stat().st_ino != previous_inode


def test_record_of_cached_resampled_trace_matches_standalone_run(clustersim, write_sweep):
    clustersim.write("a.csv", "id,team,user,submit,duration,gpus,nodes,qos\n" + "".join(
        f"{f'a{n}' if n % 2 else ''},t{n % 3},u{n % 5},{n * 9}h,{n % 7}h,8,{1 + n % 2},q{n % 2}\n"
        for n in range(60)))
    clustersim.write("b.csv", "id,team,class,submit,duration,gpus,queue\n" + "".join(
        f"{f'b{n}' if n % 3 else ''},t{4 - n % 4},training,{n * 13}h,5h,2.5,z\n"
        for n in range(40)))
    sweep_file = write_sweep("seeds: 2\nresample: weeks",
                             "cluster: {nodes: 2}\ntrace: [a.csv, b.csv]\n")
    assert "identical" not in clustersim("sweep", sweep_file, "--records", "records").stderr
    for run_index in range(2):
        clustersim("run", "base.yaml", "--seed", run_index + 1, "-o", "standalone.h5",
                   "--set", "trace.0.resample=weeks", "--set", "trace.1.resample=weeks")
        with h5py.File(clustersim.directory / f"records/run-{run_index}.h5") as actual, \
                h5py.File(clustersim.directory / "standalone.h5") as expected:
            assert actual.attrs["input_checksums"] == expected.attrs["input_checksums"]
            for name in ["jobs", "attempts", "placements", "teams", "users"]:
                for column in expected[name]:
                    np.testing.assert_array_equal(actual[name][column], expected[name][column])


def test_trace_file_is_read_once(clustersim, write_sweep, read_table):
    """The traces are FIFOs, so a second read would block."""
    for name, job_count in [("one", 1), ("two", 2)]:
        os.mkfifo(clustersim.directory / name)
        text = "submit,duration,gpus\n" + "0,100,8\n" * job_count
        threading.Thread(target=clustersim.write, args=(name, text), daemon=True).start()
    clustersim("sweep", write_sweep("grid: {cluster.nodes: [1, 2], trace: [one, two]}\nseeds: 2"),
               "-o", "out.h5")
    assert list(read_table("points")["wait_max"]) == [0, 100, 0, 0]


def test_result_file_is_independent_of_worker_count(clustersim, write_sweep):
    for worker_count in [1, 2, 7]:
        clustersim("sweep", write_sweep(GRID), f"-j{worker_count}", "-o", f"{worker_count}.h5")
    assert len({path.read_bytes() for path in clustersim.directory.glob("*.h5")}) == 1
    assert len(list(clustersim.directory.iterdir())) == 5


def test_intervals_use_students_t_and_paired_differences(clustersim, write_sweep, read_table):
    clustersim("sweep", write_sweep(GRID + "baseline: {policy: preempt}"), "-o", "out.h5")
    assert list(read_table("points")["baseline"]) == [1, 1, 3, 3]
    t_quantile = 4.302652729749  # the 97.5th percentile with two degrees of freedom

    def check_intervals(runs, points, run_rows, point_rows):
        waits = runs["wait_mean"][run_rows].reshape(4, 3)
        for name, values in [("wait_mean", waits), ("wait_mean_diff", waits - waits[[1, 1, 3, 3]])]:
            margin = t_quantile * values.std(axis=1, ddof=1) / np.sqrt(3)
            assert margin.max() > 0
            for suffix, sign in [("", 0), ("_low", -1), ("_high", 1)]:
                np.testing.assert_allclose(points[name + suffix][point_rows],
                                           values.mean(axis=1) + sign * margin, atol=1e-6)

    check_intervals(read_table("runs"), read_table("points"), slice(None), slice(None))
    runs, points = read_table("team_runs"), read_table("team_points")
    for team in range(3):
        check_intervals(runs, points, runs["team"] == team, points["team"] == team)


def test_single_seed_has_differences_but_no_intervals(clustersim, write_sweep, backlog_scenario):
    sweep_file = write_sweep("grid: {cluster.nodes: [1, 3]}", backlog_scenario)
    result = clustersim.run_json("sweep", sweep_file)
    assert result["points"][1]["values"] == {"cluster.nodes": 3}
    assert result["points"][1]["figures"]["wait_max"] == {
        "mean": 100, "low": None, "high": None, "diff": -400, "diff_low": None, "diff_high": None}
    assert (result["runs"], result["output"]) == (2, "results/sweep.h5")


def test_sample_follows_sobol_sequence(clustersim, write_sweep, backlog_scenario, read_table):
    clustersim("sweep", write_sweep("""sample:
  points: 3
  of:
    checkpoint.interval: {log: [100s, 1600s]}
    checkpoint.stall: {uniform: [0%, 40%]}
    cluster.nodes: {uniform: [1, 4], step: 1}
    policy: {choice: [fifo, sjf]}""", backlog_scenario), "-o", "out.h5")
    runs = read_table("runs")
    # The sequence begins (1/2, 1/2, ...), (3/4, 1/4, 3/4, 1/4), (1/4, 3/4, 1/4, 3/4).
    assert list(runs["checkpoint.interval"]) == [400, 800, 200]
    assert list(runs["checkpoint.stall"]) == [20, 10, 30]
    assert list(runs["cluster.nodes"]) == [3, 4, 2]
    assert list(runs["policy"]) == ["sjf", "fifo", "sjf"]


def test_nested_keys_and_options_apply_at_every_point(clustersim, write_sweep, read_table):
    clustersim.write("other.csv", "team,submit,duration,gpus\na/b.c,0,100,8\na/b.c,0,10,8\n")
    sweep_file = write_sweep("""cases: {long: {}, short: {policy.order: sjf}}
grid: {policy: [fifo], 'teams."a/b.c".share': [1.5]}""")
    clustersim("sweep", sweep_file, "--trace", "other.csv", "--nodes", 1, "-o", "out.h5")
    assert list(read_table("runs")["wait_max"]) == [100, 10]
    assert list(read_table("keys")["name"]) == ["case", "policy.order", "policy",
                                                'teams."a_b.c".share']
    for group in ["runs", "team_runs", "points", "team_points", "run_promises", "assumptions"]:
        path = clustersim.directory / "out.h5"
        with xarray.open_dataset(path, group=group, engine="h5netcdf") as dataset:
            assert len(dataset.dims) == 1


def test_identical_seeds_and_assumptions_are_reported(clustersim, write_sweep, backlog_scenario):
    process = clustersim("sweep", write_sweep("seeds: 2", backlog_scenario))
    assert "sweep.yaml:2: nothing in the scenario is random" in process.stderr
    assert "All seeds gave identical metrics" in process.stdout
    assert "No job specifies a time limit" in process.stdout


def test_failed_run_is_recorded_and_sweep_continues(clustersim, write_sweep, read_table):
    """`scale` selects one random job. The run fails if that job is submitted after `until`."""
    scenario = """cluster: {nodes: 1}
until: 1h
trace: {scale: 0.5, jobs: [{submit: 0, duration: 1, gpus: 1}, {submit: 2h, duration: 1, gpus: 1}]}
"""
    process = clustersim("sweep", write_sweep("seeds: 12", scenario), "-o", "out.h5", status=1)
    runs = read_table("runs")
    is_failed = runs["status"] == "failed"
    assert 0 < is_failed.sum() < 12 and f"{is_failed.sum()} runs failed" in process.stdout
    assert all("no job is submitted at or before" in error for error in runs["error"][is_failed])
    assert np.isnan(runs["jobs"][is_failed]).all() and (runs["jobs"][~is_failed] == 1).all()
    points = read_table("points")
    assert (points["jobs"][0], points["runs_failed"][0]) == (1, is_failed.sum())


def test_dry_run_reports_counts_and_writes_no_files(clustersim, write_sweep):
    estimate = clustersim.run_json("sweep", write_sweep(GRID), "--dry-run")
    assert (estimate["points"], estimate["seeds"], estimate["runs"]) == (4, 3, 12)
    assert estimate["seconds"] > 0
    assert len(list(clustersim.directory.iterdir())) == 2


def test_progress_is_shown_only_on_terminal(clustersim, write_sweep):
    assert clustersim("sweep", write_sweep(GRID)).stderr == ""
    master_fd, terminal_fd = pty.openpty()
    clustersim("sweep", write_sweep(GRID), stderr=terminal_fd)
    os.close(terminal_fd)
    assert "Running [....................] 0 of 12" in os.read(master_fd, 1 << 16).decode()
    os.close(master_fd)


@pytest.mark.parametrize("sections, options, message", [
    ("gird: {}", [], "sweep.yaml:2: unknown key 'gird'; did you mean 'grid'?"),
    ("grid: {cluster.nodse: [1]}", [], "sweep.yaml:2: unknown key 'nodse'"),
    ("grid:\n  cluster.nodes: [4, 5, -1, -2]", [], "(at the point cluster.nodes=-1)"),
    ("grid: {trace: [missing.csv]}", [], "missing.csv"),
    ("grid: {policy: cohort}", [], "policy must be a list of values"),
    ("grid: {policy: []}", [], "policy must be a list of values"),
    ("grid: {cluster: {nodes: [1, 2]}}", [], "use a dotted key to vary a nested key"),
    ("grid: {a..b: [1]}", [], "not a dotted key"),
    ("grid: {seed: [1, 2]}", [], "`seeds: N`"),
    ("seeds: 2", ["--seed", 4], "`seeds: N`"),
    ("seeds: 0", [], "seeds must be at least 1"),
    ("grid: {teams.a/b.share: [1], teams.a_b.share: [1]}", [], "both map to the result column"),
    ("cases: {a: {policy: fifo}}\ngrid: {policy: [sjf]}", [], "policy is already varied"),
    ("grid: {cluster.nodes: [4]}", ["--nodes", 8], "already set to one value"),
    ("cases: {current: {}}\nbaseline: curent", [], "did you mean 'current'?"),
    ("sample: {points: 4, of: {until: {log: [0, 1d]}}}", [], "bounds must be greater than 0"),
    ("sample: {points: 4, of: {until: {uniform: [2d, 1d]}}}", [], "first bound must be less than"),
    ("sample: {points: 4, of: {until: [1d, 2d]}}", [], "such as {uniform:"),
    ("sample: {points: 2000000000, of: {until: {log: [1d, 2d]}}}", [],
     "exceeds the maximum of 10,000,000"),
    ("grid: {policy: [fifo, sjf]}\nseeds: 5000001", [], "run count 10,000,002 exceeds"),
    ("find: {smallest: cluster.nodes, between: [4, 8]}", [], "the scenario specifies none"),
    ("find: {between: [4, 8]}", [], "exactly one of smallest and largest"),
    ("", ["--shard", "0/2"], "K from 1 to N"),
    ("", ["-j", "0"], "-j: must be an integer"),
    ("", ["--submit", "pbs"], "unknown backend 'pbs'"),
    ("", ["-o", "base.yaml"], "is an input"),
])
def test_invalid_input_is_rejected_before_any_run(clustersim, write_sweep, sections, options,
                                                  message):
    assert message in clustersim.expect_error("sweep", write_sweep(sections), "-o", "out.h5",
                                              *options)
    assert len(list(clustersim.directory.iterdir())) == 2
