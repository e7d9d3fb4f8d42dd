"""Reads result files with h5py and xarray, and recomputes their metrics with NumPy."""

import zlib

import h5py
import numpy as np
import pytest
import xarray

CLUSTER_GPUS = 32
WEIGHTS = {"prod": 2, "nlp": 1, "vision": 1}
SCENARIO = """
cluster: {nodes: 4}
trace: jobs.csv
teams:
  prod: {quota: 16, share: 2}
  nlp: {quota: 8, share: 1}
  vision: {quota: 8, share: 1}
checkpoint: {interval: 30m, write: 60s, restore: 0s}
policy: cohort
"""
TABLES = {"jobs", "attempts", "placements", "nodes", "teams", "users", "classes", "sizes", "bins",
          "series", "periods"}


def generate_overloaded_trace():
    rng = np.random.default_rng(1)
    submit_times = np.cumsum(rng.integers(0, 900, 500))
    rows = [f"{job_id},{submit},{rng.integers(1, 9000)},{rng.choice([1, 2, 4, 8, 16])},"
            f"{rng.choice(list(WEIGHTS))},zoë{job_id % 4}\n"
            for job_id, submit in enumerate(submit_times)]
    return "id,submit,duration,gpus,team,user\n" + "".join(rows) + "500,900,60,64,nlp,ada\n"


@pytest.fixture
def run_scenario(clustersim):
    clustersim.write("jobs.csv", generate_overloaded_trace())

    def write_and_run(extra_settings="", output="result.h5"):
        clustersim.write("overloaded.yaml", SCENARIO + extra_settings)
        clustersim("run", "overloaded.yaml", "-o", output)
        return clustersim.directory / output
    return write_and_run


class ResultTables:
    """Exposes each table of a result file as an attribute: a dict from column name to array."""

    def __init__(self, path):
        with h5py.File(path) as file:
            self.summary = dict(file["summary"].attrs)
            for table in TABLES:
                setattr(self, table, {name: column[()] for name, column in file[table].items()})
        self.start, self.end = self.summary["window_start"], self.summary["window_end"]

    def assert_metrics(self, **expected):
        assert {name: self.summary[name] for name in expected} == pytest.approx(expected)


def compute_overlap(starts, ends, window_start, window_end):
    return np.clip(np.minimum(ends, window_end) - np.maximum(starts, window_start), 0, None)


def compute_max_min_shares(capacity, demands, weights):
    """Weighted max-min allocation, by bisection on the allocation per unit of weight."""
    low, high = 0, capacity
    for _ in range(60):
        level = (low + high) / 2
        if np.minimum(demands, level * weights).sum() < capacity:
            low = level
        else:
            high = level
    return np.minimum(demands, high * weights)


@pytest.mark.parametrize("engine", ["h5netcdf", "netcdf4"])
def test_xarray_opens_every_table(run_scenario, engine):
    path = run_scenario()
    with h5py.File(path) as file:
        columns = {table: set(file[table]) for table in file}
    assert TABLES <= set(columns)
    for table, names in columns.items():
        with xarray.open_dataset(path, group=table, engine=engine) as dataset:
            assert set(dataset.load().variables) == names
            assert set(dataset.dims) == set(dataset.coords)
    with xarray.open_dataset(path, group="series", engine=engine) as series:
        assert series.team_queued.dims == ("time", "team")
        np.testing.assert_allclose(series.team_allocated.sum("team"), series.allocated)


def test_every_column_has_units_and_long_name(run_scenario):
    with h5py.File(run_scenario()) as file:
        for column in (column for table in file.values() for column in table.values()):
            assert column.attrs["units"] and column.attrs["long_name"], column.name
            if column.attrs["units"] == "s":
                assert column.dtype == np.float64
            if column.dtype == np.int8:
                meanings = column.attrs["flag_meanings"].split()
                assert list(column.attrs["flag_values"]) == list(range(len(meanings)))
        assert set(file["figures/name"].asstr()) == set(file["summary"].attrs)
        assert "zoë0" in file["users/name"].asstr()[()]


def test_root_attributes_identify_inputs(run_scenario):
    with h5py.File(run_scenario("seed: 7\n")) as file:
        assert (file.attrs["format_version"], file.attrs["seed"]) == (1, 7)
        assert "gpus_per_node: 8" in file.attrs["scenario"]
        checksum = zlib.crc32(generate_overloaded_trace().encode())
        assert f"{checksum:08x}  jobs.csv" in file.attrs["input_checksums"].splitlines()
        assert "epoch" not in file.attrs
        assert file["jobs/id"].dtype == np.int64


def test_file_bytes_are_independent_of_output_name(run_scenario):
    first_path, second_path = run_scenario(output="a.h5"), run_scenario(output="another.h5")
    assert first_path.read_bytes() == second_path.read_bytes()


def test_open_result_file_can_be_replaced(run_scenario):
    with h5py.File(run_scenario("seed: 1\n")) as old_file:
        with h5py.File(run_scenario("seed: 2\n")) as new_file:
            assert (old_file.attrs["seed"], new_file.attrs["seed"]) == (1, 2)


def test_wait_metrics_match_values_recomputed_from_attempts(run_scenario):
    result = ResultTables(run_scenario("measure: {from: 5h, to: 50h}\n"))
    jobs, attempts = result.jobs, result.attempts
    run_time = np.bincount(attempts["job"], attempts["end"] - attempts["start"], len(jobs["id"]))
    waits = jobs["end"] - jobs["eligible"] - run_time
    np.testing.assert_allclose(jobs["wait"], waits, atol=1e-6)

    is_in_window = (jobs["submit"] >= result.start) & (jobs["submit"] <= result.end)
    is_measured = (run_time > 0) & is_in_window
    wait, jct = waits[is_measured], (jobs["end"] - jobs["submit"])[is_measured]
    result.assert_metrics(
        jobs=501, completed=500, never_started=1, window_start=5 * 3600, window_end=50 * 3600,
        makespan=np.nanmax(jobs["end"]) - jobs["submit"].min(),
        wait_mean=wait.mean(), wait_max=wait.max(),
        **{f"wait_p{percentile}": np.percentile(wait, percentile) for percentile in (50, 95, 99)},
        wait_weighted=np.average(wait, weights=(jobs["gpus"] * jobs["duration"])[is_measured]),
        jct_mean=jct.mean(), jct_p99=np.percentile(jct, 99),
        slowdown_mean=np.maximum(jct / np.maximum(jobs["duration"][is_measured], 10), 1).mean())
    for team, p95 in enumerate(result.teams["wait_p95"]):
        assert p95 == pytest.approx(np.percentile(waits[is_measured & (jobs["team"] == team)], 95))


def test_utilization_metrics_match_values_recomputed_from_attempts(run_scenario):
    result = ResultTables(run_scenario("measure: {from: 5h, to: 50h}\n"))
    jobs, attempts = result.jobs, result.attempts
    start, end, gpus = attempts["start"], attempts["end"], attempts["gpus"]
    # A preempted job retains its work up to its last checkpoint; the interval is 1,800 s.
    is_preempted = attempts["by"] >= 0
    retained_until = np.where(is_preempted, end - (end - start) % 1800, end)
    work, submit = jobs["gpus"] * jobs["duration"], jobs["submit"]
    capacity = CLUSTER_GPUS * (result.end - result.start)
    assert is_preempted.any()
    result.assert_metrics(
        preemptions=is_preempted.sum(), lost_gpu_hours=gpus @ (end - retained_until) / 3600,
        offered_load=work[(submit >= result.start) & (submit <= result.end)].sum() / capacity,
        utilization=gpus @ compute_overlap(start, end, result.start, result.end) / capacity,
        goodput=gpus @ compute_overlap(start, retained_until, result.start, result.end) / capacity,
        backlog_gpu_hours=(work[submit <= result.end].sum()
                           - gpus @ compute_overlap(start, retained_until, 0, result.end)) / 3600)


def test_fairness_matches_hourly_recomputation(run_scenario):
    result = ResultTables(run_scenario())
    jobs, attempts = result.jobs, result.attempts
    weights = np.array([WEIGHTS[name.decode()] for name in result.teams["name"]])
    entitlements = 0
    for hour in np.arange(result.start, result.end, 3600):
        end = min(hour + 3600, result.end)
        active_time = compute_overlap(jobs["eligible"], jobs["end"], hour, end)
        demands = np.bincount(jobs["team"], np.nan_to_num(jobs["gpus"] * active_time))
        entitlements += compute_max_min_shares(CLUSTER_GPUS * (end - hour), demands, weights)
    run_time = compute_overlap(attempts["start"], attempts["end"], result.start, result.end)
    gpu_seconds = attempts["gpus"] * run_time
    team_gpu_seconds = np.bincount(jobs["team"][attempts["job"]], gpu_seconds)
    delivered_gpu_seconds = np.minimum(team_gpu_seconds, entitlements)
    ratios = delivered_gpu_seconds / entitlements
    np.testing.assert_allclose(result.teams["owed_gpu_hours"], entitlements / 3600)
    result.assert_metrics(fairness=delivered_gpu_seconds.sum() / entitlements.sum(),
                          fairness_worst=ratios.min(),
                          jain=ratios.sum() ** 2 / (3 * ratios @ ratios))


def test_capacity_bins_sum_to_total_capacity(run_scenario):
    result = ResultTables(run_scenario())
    bins = dict(zip(result.bins["name"], result.bins["gpu_seconds"]))
    assert min(bins.values()) >= 0
    assert sum(bins.values()) == pytest.approx(CLUSTER_GPUS * (result.end - result.start))
    assert bins[b"idle_held"] > 0
