"""Checks that each example shows the problem and the fix that its comments describe."""

import h5py
import pytest
from pytest import approx

HOUR = 3600


@pytest.fixture
def run_example(clustersim, repository):
    def run_with_overrides(name, *overrides, options=()):
        set_options = [argument for override in overrides for argument in ("--set", override)]
        return clustersim.run_json("run", repository / "examples" / f"{name}.yaml", "-o", "out.h5",
                                   *set_options, *options)
    return run_with_overrides


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_time_budgets_are_fair_under_overload(run_example, seed):
    summary = run_example("time-budgets", f"seed={seed}")
    assert len(summary["teams"]) == 15
    assert 2 <= summary["offered_load"] <= 3
    assert summary["fairness"] >= 0.95
    assert summary["fairness_worst"] >= 0.90
    assert summary["utilization"] >= 0.95


def test_fifo_is_unfair_under_overload(run_example):
    summary = run_example("time-budgets", options=["--policy", "fifo"])
    assert summary["fairness"] < 0.95
    assert summary["fairness_worst"] < 0.90
    assert summary["utilization"] < 0.95


def test_topology_policy_places_each_job_under_one_leaf_switch(run_example):
    summary = run_example("topology")
    assert (summary["bins"]["slowdown"], summary["wait_max"]) == (0, 0)
    assert summary["makespan"] == (6 * 24 + 10) * HOUR


def test_spread_placement_delays_and_slows_large_jobs(run_example):
    slowdown_factor = 0.85 + 0.15 * 365 / (47 * 8 / 2)
    summary = run_example("topology", "policy.placement=spread")
    assert summary["wait_max"] == 2 * HOUR
    assert summary["makespan"] == approx((6 * 24 + 2 + 10 * slowdown_factor) * HOUR)
    assert summary["bins"]["slowdown"] == approx(
        7 * (24 + 32) * 10 * HOUR * (slowdown_factor - 1))


@pytest.mark.parametrize("overrides, victim_count, lost_gpu_hours, production_wait", [
    ([], 5, 40 * 1.5, 120),  # 11.5 hours of work, last checkpointed at 10 hours
    (["events.0.burst.jobs=1"], 1, 0, 912 / 20),
    (["policy.preemption.checkpoint.notice=4m"], 5, 0, 5 * 912 / 20),
])
def test_concurrent_checkpoints_share_storage_bandwidth(run_example, overrides, victim_count,
                                                        lost_gpu_hours, production_wait):
    summary = run_example("morning-reclaim", *overrides)
    assert summary["preemptions"] == victim_count
    assert summary["lost_gpu_hours"] == approx(lost_gpu_hours)
    assert summary["teams"]["production"]["wait_max"] == approx(production_wait, abs=0.01)


# The large job starts 4 hours after the submission of the last small job that overtakes it.
@pytest.mark.parametrize("overrides, last_overtaking_hour", [
    ([], 71),
    (["policy.order.priority.ageing=2"], 7),  # the large job reaches priority 10 at 7.5 hours
    (["policy.starvation.max_wait=12h"], 14),
    (["policy.starvation={min_gpus: 64, drain: Tue 00:00-06:00}"], 23),
])
def test_starvation_guard_bounds_wait_of_large_job(run_example, overrides, last_overtaking_hour):
    teams = run_example("starvation", *overrides)["teams"]
    assert teams["pretraining"]["wait_max"] == (last_overtaking_hour + 4 - 2.5) * HOUR


@pytest.mark.parametrize("overrides, lost_hours, jct_hours", [
    ([], 8 + 6 * 22, 6 * 24 + 10 + 30),
    # Resumes from checkpoints at 6 and 27 hours of work; each restore takes 5 minutes.
    (["checkpoint={interval: 3h}"], 2 + 55 / 60, 34 + 5 / 60 + 3),
    # Each of two preemptions costs a checkpoint write, production's two hours and a restore.
    (["checkpoint={interval: 3h}", "policy.preemption=checkpoint"], 0, 30 + 2 * (2 + 6 / 60)),
])
def test_checkpoints_reduce_work_lost_to_preemption(run_example, overrides, lost_hours, jct_hours):
    summary = run_example("no-checkpoints", *overrides)
    assert summary["lost_gpu_hours"] == approx(32 * lost_hours)
    assert summary["teams"]["research"]["jct_mean"] == approx(jct_hours * HOUR)


def test_mixed_cluster_enforces_class_preemption_rules(run_example, clustersim):
    summary = run_example("mixed-cluster")
    assert summary["arbiter"] == "Head of infrastructure"
    assert summary["conflicts_by_kind"]["unpreemptible"] > 0
    assert summary["completed"] == summary["jobs"]
    assert summary["services"]["chat"]["longest_shortfall"] == 60 + 120  # write + start-up

    with h5py.File(clustersim.directory / "out.h5") as result:
        job_classes = result["classes/name"].asstr()[:][result["jobs/class"][:]]
        attempts = {name: column[:] for name, column in result["attempts"].items()}
    is_preempted = attempts["by"] >= 0
    victim_classes = job_classes[attempts["job"][is_preempted]]
    preemptor_classes = job_classes[attempts["by"][is_preempted]]
    notice_durations = (attempts["end"] - attempts["notice"])[is_preempted]
    assert "serving" not in victim_classes
    assert set(preemptor_classes[victim_classes == "training"]) == {"serving", "training"}
    assert notice_durations[victim_classes == "batch"].max() == approx(30)
    assert notice_durations[victim_classes == "training"].max() == approx(60)
