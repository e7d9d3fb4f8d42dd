"""Runs the sweeps of docs/findings.md, and compares them with analytical results on simple
workloads."""

import math
import os
import re
import shutil
import subprocess
import sys

import h5py
import pytest
from pytest import approx

HOUR = 3600
NIGHT_LENDING = "teams.production.lend={20:00-08:00: 256, else: 0}"
UNIFORM_WORKLOAD = "trace.0.generate={span: 2d, load: 1.2, sizes: 8, duration: 1h, night: 1}"


@pytest.fixture
def claims_directory(clustersim, repository):
    """A copy of examples/claims, reduced to two seeds and four days."""
    directory = shutil.copytree(repository / "examples/claims",
                                clustersim.directory / "examples/claims")
    for path in directory.glob("*.yaml"):
        text = re.sub(r"^seeds: \d+", "seeds: 2", path.read_text(), flags=re.M)
        path.write_text(text.replace("span: 28d", "span: 4d").replace("resample: weeks\n", ""))
    return directory


@pytest.fixture
def run_sweep(clustersim, claims_directory):
    """Returns a function that runs a claim's sweep with overrides. That function returns
    `get_mean`, which takes `[team:]metric` and the parts of a grid point's label."""
    def run_claim(claim_id, *overrides):
        [path] = claims_directory.glob(f"{claim_id}-*.yaml")
        options = [argument for override in overrides for argument in ("--set", override)]
        clustersim("sweep", path, "-j", 1, "-o", "out.h5", *options)

        def get_mean(qualified_metric, *label_parts):
            team, _, metric = qualified_metric.rpartition(":")
            with h5py.File(clustersim.directory / "out.h5") as result:
                point_index = list(result["points/label"].asstr()).index(", ".join(label_parts))
                if not team:
                    return result["points"][metric][point_index]
                table = result["team_points"]
                team_names = result["teams/name"].asstr()[:][table["team"][:]]
                row_mask = (table["point"][:] == point_index) & (team_names == team)
                return table[metric][:][row_mask].item()
        return get_mean
    return run_claim


@pytest.fixture
def run_tabulate(clustersim, claims_directory):
    def run_command(command, extra_workloads=""):
        return subprocess.run(
            f"{sys.executable} {command}", shell=True, cwd=clustersim.directory,
            capture_output=True, encoding="utf-8", timeout=300,
            env={**os.environ, "CLUSTERSIM": str(clustersim.path), "OTHERS": extra_workloads})
    return run_command


@pytest.mark.parametrize("claim_id", range(1, 9))
def test_documented_command_prints_table(clustersim, repository, run_tabulate, claim_id):
    page = (repository / "docs/findings.md").read_text(encoding="utf-8").replace("\\\n", "")
    [command] = re.findall(f"^examples/claims/tabulate.py {claim_id}-.*", page, re.M)
    clustersim.write("jobs.csv", "submit,duration,gpus,cpus,team\n" + "".join(
        f"{hour}h,12h,{(4, 4, 32)[hour % 3]},4,t{hour % 4}\n" for hour in range(96)))
    process = run_tabulate(command, extra_workloads="jobs.csv")
    assert process.returncode == 0, process.stderr
    header, _, *rows = process.stdout.splitlines()
    assert header == "| Metric | Point | generated | jobs.csv |"
    assert rows and all(re.search(r"(\| -?[\d,.]+ ± [\d,.]+ ){2}\|$", row) for row in rows)


def test_tabulate_fails_if_jobs_never_start(clustersim, run_tabulate):
    clustersim.write("jobs.csv", "submit,duration,gpus,nodes\n0,1d,4,4\n3d,1d,4,1\n")
    process = run_tabulate(
        "examples/claims/tabulate.py 7-small-clusters wait_mean --also jobs.csv")
    assert (process.returncode, process.stdout) == (1, "")
    assert "some jobs never started" in process.stderr


def test_equal_quotas_limit_only_busy_team_to_one_quarter(run_sweep):
    get_mean = run_sweep(1, UNIFORM_WORKLOAD,
                         "trace.0.generate.teams={a: {weight: 97}, b: {}, c: {}, d: {}}")
    load = "trace.0.load=0.9"
    assert get_mean("utilization", "equal", load) == approx(0.25 + 0.03 * 0.9, abs=0.01)
    assert get_mean("utilization", "shared", load) == approx(0.9, abs=0.03)


def test_night_lending_gain_equals_idle_gpu_time(run_sweep):
    get_mean = run_sweep(2, UNIFORM_WORKLOAD)
    # The mean of (1 + cos) / 2 from 7 hours before the trough to 5 hours after it.
    mean_idle_fraction = (1 + 2 / math.pi * math.cos(math.pi / 12)) / 2
    expected_gain = 18 / 64 * mean_idle_fraction / 2
    assert get_mean("utilization_diff", "high-load", NIGHT_LENDING) == approx(
        expected_gain, abs=0.01)
    assert get_mean("utilization_diff", "low-load", NIGHT_LENDING) == approx(0, abs=0.001)
    assert get_mean("unserved_gpu_hours_diff", "high-load", NIGHT_LENDING) > 0


def test_work_is_lost_only_if_checkpoint_write_exceeds_notice(run_sweep):
    get_mean = run_sweep(3, UNIFORM_WORKLOAD, "trace.0.load=1.2")
    write_times = {"gradual": 8 * 40 / 4, "at-once": 31 * 8 * 40 / 40,
                   "at-once-small": 31 * 8 * 10 / 40, "signal-ignored": math.inf}
    for case, write_time in write_times.items():
        for notice in (0, 120, 180, 300):
            lost_gpu_hours = get_mean("lost_gpu_hours", case,
                                      f"policy.preemption.checkpoint.notice={notice}s")
            assert (lost_gpu_hours > 0) == (write_time > notice), (case, notice)


def test_aged_job_starts_only_with_highest_priority_and_reservation(run_sweep):
    """A small 4-hour job arrives every hour, and the large job arrives at 2.5 hours."""
    rows = [f"{{submit: {hour}h, gpus: 8, duration: 4h}}" for hour in range(72)]
    rows.append("{submit: 150m, gpus: 64, duration: 2h}")
    get_mean = run_sweep(4, "cluster.nodes=8", "trace.0.load=null",
                         f"trace.0={{jobs: [{', '.join(rows)}]}}")
    for case, backfill, priority_gap, last_overtaking_hour in [
        ("none", "easy", 2, 71),
        # Small jobs also age. A small job overtakes when its wait is 1 / e^2 of the large job's
        # wait, and newer small jobs start at the same time: at hours 4, 6, 8, 11, 14, 17 and 21.
        # At hour 25, the longest wait of a small job is 3 hours, which is less than 22.5 / e^2.
        ("logarithmic", "easy", 2, 21),
        ("logarithmic", "easy", 20, 71),  # e^20 seconds is 15 years
        ("logarithmic", "greedy", 2, 71),
        ("linear", "easy", 20, 22),
        ("guard", "greedy", 20, 14),
    ]:
        expected_wait = (last_overtaking_hour + 4 - 2.5) * HOUR
        assert get_mean("large:wait_max", case, f"policy.backfill={backfill}",
                        f"trace.0.rules.1.set.priority={priority_gap}") == expected_wait


def test_budget_starts_burst_immediately_and_quota_does_not(run_sweep):
    """Four 4-hour jobs of 64 GPUs arrive on a full cluster. Under a budget they run concurrently,
    and under a quota of 64 GPUs sequentially."""
    rows = ["{submit: 0, gpus: 8, duration: 99h}"] * 32 + ["{submit: 100h, gpus: 8, duration: 32h}"]
    get_mean = run_sweep(5, f"trace.0={{jobs: [{', '.join(rows)}]}}",
                         "trace.1.generate={span: 40h, teams: {bursty: {}}, sizes: 64,"
                         " duration: 4h, busy: {for: 1m, every: 1w, from: 39h, quiet: 0}}")
    label_parts = ("trace.0.load=1", "trace.1.generate.load=0.1")
    assert get_mean("bursty:wait_mean", "budgets", *label_parts) < 0.25 * HOUR
    for case in ("quotas", "kueue"):
        assert get_mean("bursty:wait_mean", case, *label_parts) == approx(6 * HOUR, abs=HOUR / 4)
    assert get_mean("preemptions", "kueue-hours", *label_parts) == 0


def test_dropping_each_mechanism_has_expected_effect(run_sweep):
    get_mean = run_sweep(6, "trace.0.load=0.7")
    for admission in ("policy.admission=cohort", "policy.admission=none"):
        assert get_mean("unserved_gpu_hours_diff", "no-preemption", admission) > 0
        assert get_mean("flood:wait_mean_diff", "no-ceiling", admission) < 0
    assert get_mean("research:wait_mean_diff", "no-fair-share", "policy.admission=none") > 0


def test_fair_share_shifts_wait_time_from_light_to_heavy_team(run_sweep):
    get_mean = run_sweep(7, "trace.0.generate={span: 4d, load: 1, sizes: 1, duration: 1h}",
                         "trace.1.generate={span: 4d, load: 0.2, teams: 1, sizes: 1, duration: 1h}")
    label_parts = ("fair-share", "cluster.nodes=1", "trace.1.generate.teams=1", "trace.0.load=0.7")
    assert get_mean("team01:wait_mean_diff", *label_parts) < 0
    assert get_mean("heavy:wait_mean_diff", *label_parts) > 0
    # Reordering identical jobs does not change the overall mean wait.
    assert get_mean("wait_mean_diff", *label_parts) == approx(
        0, abs=0.01 * get_mean("wait_mean", *label_parts))


def test_unserved_time_on_dedicated_nodes_equals_startup_time(run_sweep):
    get_mean = run_sweep(8, UNIFORM_WORKLOAD)
    label_parts = ("trace.0.load=0.45", "cluster.failures=none")
    startup_count = 17 + 2 * 18  # 17 replicas at time 0, and two daily scale-ups from 14 to 32
    assert get_mean("unserved_gpu_hours", "separate", *label_parts) == approx(
        startup_count * 8 * 3 / 60)
    assert get_mean("unserved_gpu_hours_diff", "shared", *label_parts) >= 0
    assert get_mean("research:jct_mean_diff", "shared", *label_parts) < 0
