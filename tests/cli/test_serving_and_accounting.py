"""Results for shared accounts, inference services and idle jobs, with and without mitigation."""

import h5py
from pytest import approx


def test_shared_account_doubles_team_share_unless_billed_to_team(clustersim, repository):
    scenario_path = repository / "examples" / "shared-account.yaml"
    unbilled_summary = clustersim.run_json("run", scenario_path)
    # Team vision uses two of three equal shares, so nlp receives 1/3 of the cluster instead of 1/2.
    assert unbilled_summary["fairness_worst"] > 0.97
    assert unbilled_summary["teams"]["nlp"]["true_fairness"] == approx(2 / 3, abs=0.02)
    assert unbilled_summary["teams"]["vision"]["true_gpu_hours"] == approx(
        96 * 24 * 13 * 2 / 3, rel=0.03)

    billed_summary = clustersim.run_json("run", scenario_path, "--set",
                                         "accounting.shared_accounts.ci.fraction=0")
    assert billed_summary["teams"]["nlp"]["gpu_hours"] == approx(96 * 24 * 13 / 2, rel=0.03)
    assert billed_summary["true_fairness"] is None


def test_service_starves_in_research_queue_unless_it_can_preempt(clustersim, repository):
    scenario_path = repository / "examples" / "serving-in-queue.yaml"
    service_metrics = clustersim.run_json("run", scenario_path)["services"]["chat"]
    # Demand averages five replicas over 13 days. Only the minimum of two is guaranteed to run.
    assert service_metrics["wanted_replica_hours"] == approx(5 * 24 * 13, rel=0.01)
    assert 2 / 5 <= service_metrics["served"] < 0.5
    assert service_metrics["longest_shortfall"] > 12 * 3600

    preempt_summary = clustersim.run_json("run", scenario_path, "--policy", "preempt")
    # A new replica waits 1 min for the victim's checkpoint, and then takes 3 min to start.
    assert preempt_summary["services"]["chat"]["longest_shortfall"] <= 4 * 60
    assert preempt_summary["services"]["chat"]["served"] > 0.995
    assert preempt_summary["utilization"] > 0.95


def test_result_file_stores_services_and_arbiter(clustersim):
    clustersim.write("s.yaml", """
        cluster: {nodes: 1}
        arbiter: The head of research
        trace: {service: {name: chat, gpus: 8, replicas: 2, span: 3h}}
        """)
    output = clustersim("run", "s.yaml", "-o", "r.h5").stdout
    assert "Unserved" in output and "True fairness" not in output
    with h5py.File(clustersim.directory / "r.h5") as result:
        assert result["services/unserved_replica_hours"][0] == 3
        assert list(result["jobs/service"]) == [0, 0]
        assert result["conflicts"].attrs["arbiter"] == "The head of research"
    run = clustersim.run_json("compare", "r.h5", "r.h5")["runs"][0]
    assert (run["jobs"], run["unserved_gpu_hours"]) == (0, 24)
    assert run["services"]["chat"]["longest_shortfall"] == 3 * 3600
    assert run["arbiter"] == "The head of research"


def test_idle_timeout_releases_gpus_to_next_job(clustersim):
    clustersim.write("s.yaml", """
        cluster: {nodes: 1}
        trace:
          jobs:
            - {submit: 0, duration: 10h, gpus: 8, class: interactive, idle: 9h}
            - {submit: 0, duration: 1h, gpus: 8}
        """)
    default_summary = clustersim.run_json("run", "s.yaml")
    timeout_summary = clustersim.run_json("run", "s.yaml", "--set",
                                          "classes.interactive.idle_timeout=30m")
    assert (default_summary["held_idle_gpu_hours"], default_summary["wait_max"]) == (72, 10 * 3600)
    assert (timeout_summary["held_idle_gpu_hours"], timeout_summary["wait_max"]) == (4, 1.5 * 3600)
