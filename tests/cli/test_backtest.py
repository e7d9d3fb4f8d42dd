"""`clustersim backtest`: simulated start times compared with recorded ones."""

import pytest

HOUR = 3600


def write_scenario(clustersim, *rows, columns="", policy="fifo"):
    """Writes a scenario with one 8-GPU node, and returns its path. Each row holds id, submit,
    start, duration and gpus, followed by the values of `columns`."""
    lines = ["id,submit,start,duration,gpus" + columns, *(",".join(map(str, row)) for row in rows)]
    clustersim.write("jobs.csv", "\n".join(lines))
    return clustersim.write("s.yaml", f"{{cluster: 1, trace: jobs.csv, policy: {policy}}}")


def get_outlier_causes(result):
    return {outlier["id"]: outlier["cause"] for outlier in result["largest_errors"]}


def test_correct_policy_has_zero_start_error_and_fifo_does_not(clustersim):
    # Job c was backfilled at 20 s. Under FIFO it is blocked by b until 2,000 s.
    path = write_scenario(clustersim, ("a", 0, 0, 1000, 4, "x", "p"),
                          ("b", 10, 1000, 1000, 8, "x", "p"), ("c", 20, 20, 500, 4, "y", "q"),
                          columns=",account,partition", policy="{backfill: easy}")
    result = clustersim.run_json("backtest", path)
    assert (result["jobs"], result["start_error_p50"], result["start_error_p95"]) == (3, 0, 0)
    assert result["baseline"]["start_error_mean"] == 1980 / 3
    assert result["baseline"]["start_error_p95"] == pytest.approx(0.9 * 1980)
    assert result["recorded"]["wait_mean"] == result["simulated"]["wait_mean"] == 990 / 3
    assert result["fifo"]["wait_mean"] == (990 + 1980) / 3
    for grouping, name in ("by_account", "y"), ("by_partition", "q"):
        assert result[grouping][name]["baseline"]["start_bias"] == 1980
    job_counts = {size: stats["jobs"] for size, stats in result["by_size"].items()}
    assert job_counts == {"3-4": 2, "5-8": 1}
    assert result["causes"] == []


def test_outage_is_reported_as_standstill(clustersim):
    path = write_scenario(clustersim, ("a", 0, 0, HOUR, 8), ("b", 60, 6 * HOUR, HOUR, 8),
                          ("c", 6 * HOUR, 7 * HOUR, 60, 8))
    result = clustersim.run_json("backtest", path)
    assert result["standstills"] == [
        {"from": HOUR, "to": 6 * HOUR, "idle_gpus": 8, "waiting_jobs": 1}]
    assert get_outlier_causes(result) == {"b": "standstill", "c": "standstill"}
    assert result["start_bias"] == -(5 + 1) * HOUR / 3
    output = " ".join(clustersim("backtest", path).stdout.split())
    assert "began at 1:00:00 and lasted 5 h" in output

    result_with_drain = clustersim.run_json("backtest", path, "--set",
                                            "events=[{at: 1h, for: 5h, drain: 1}]")
    assert result_with_drain["start_error_p95"] == 0


def test_holds_are_distinguished_from_dependencies(clustersim):
    path = write_scenario(clustersim, ("first", 0, 0, 900, 6, "ann"),
                          ("next", 1, 905, 60, 1, "ann"), ("held", 2, 500, 60, 1, "bob"),
                          columns=",user")
    result = clustersim.run_json("backtest", path)
    assert get_outlier_causes(result) == {"next": "dependency", "held": "held"}


def test_reordered_jobs_are_reported_as_overtaken_and_favoured(clustersim):
    path = write_scenario(clustersim, ("a", 0, 0, 900, 8), ("b", 1, 1800, 900, 8),
                          ("c", 2, 900, 900, 8))
    result = clustersim.run_json("backtest", path)
    assert get_outlier_causes(result) == {"b": "overtaken", "c": "favoured"}


def test_small_cluster_is_reported_and_recorded_schedule_is_unchanged(clustersim):
    path = write_scenario(clustersim, ("a", 0, 0, 900, 8), ("b", 1, 1, 900, 8),
                          ("oversized", 2, 2, 10, 16))
    result = clustersim.run_json("backtest", path)
    assert get_outlier_causes(result) == {"b": "capacity", "oversized": "never_started"}
    assert (result["peak_gpus"], result["never_started"]) == (32, 1)
    assert (result["recorded"]["wait_max"], result["recorded"]["never_started"]) == (0, 0)


def test_simulated_limit_is_reported_as_model_limit(clustersim):
    path = write_scenario(clustersim, ("a", 0, 0, 900, 4), ("b", 1, 1, 900, 4))
    result = clustersim.run_json("backtest", path, "--set", "teams.default.ceiling=4")
    assert get_outlier_causes(result) == {"b": "model_limit"}


def test_recorded_wait_includes_time_between_requeued_attempts(clustersim):
    path = write_scenario(clustersim, ("a", 0, 10, 500, 8, 300, 100),
                          columns=",restart_after,earlier_run")
    metrics = clustersim.run_json("backtest", path)["recorded"]
    assert (metrics["wait_mean"], metrics["preemptions"], metrics["makespan"]) == (210, 1, 810)


def test_until_excludes_later_starts(clustersim):
    path = write_scenario(clustersim, ("a", 0, 0, 900, 8), ("b", 1, 900, 900, 8))
    result = clustersim.run_json("backtest", path, "--set", "until=500")
    assert (result["jobs"], result["recorded"]["completed"]) == (1, 0)


def test_trace_without_recorded_starts_is_rejected(clustersim):
    clustersim.write("jobs.csv", "submit,duration,gpus\n0,10,1\n")
    assert "requires recorded start times" in clustersim.expect_error(
        "backtest", "--trace", "jobs.csv", "--nodes", 1)


def test_easy_backfill_predicts_kth_log_better_than_fifo(clustersim, public_data):
    log_path = public_data / "traces" / "swf" / "KTH-SP2-1996-2.1-cln.swf.gz"
    result = clustersim.run_json("backtest", "--trace", log_path, "--nodes", 1, "--set",
                                 "cluster.gpus_per_node=100", "--set", "policy.backfill=easy")
    recorded_wait, easy_wait, fifo_wait = (
        result[name]["wait_mean"] for name in ("recorded", "simulated", "fifo"))
    assert (result["jobs"], round(recorded_wait)) == (27992, 15348)
    assert abs(easy_wait - recorded_wait) < abs(fifo_wait - recorded_wait)
    for metric in "start_error_p50", "start_error_p95":
        assert result[metric] < result["baseline"][metric]


def test_text_output_compares_simulation_with_fifo_by_job_size(clustersim):
    # The simulation starts b on time and c 80 s early. FIFO starts c 1,900 s late.
    path = write_scenario(clustersim, ("a", 0, 0, 1000, 4), ("b", 10, 1000, 1000, 8),
                          ("c", 20, 100, 500, 4), ("d", 3000, 3000, 10, 8),
                          policy="{backfill: easy}")
    output = " ".join(clustersim("backtest", path).stdout.split())
    assert "is closer than plain FIFO. On average, it starts jobs 20 s too early" in output
    # The recorded waits of the two 4-GPU jobs are 0 s (a) and 80 s (c).
    assert "3-4 2 40 s 0 s 40 s 1.3 min" in output
