"""The report's description of Kueue manifests."""

import clustersim as package
from clustersim.report.policy_description import describe_policy


def test_description_covers_each_cluster_queue(repository):
    rules = dict(describe_policy(package.run(repository / "examples/kueue/morning.yaml")))
    assert rules["serving"] == ("Nominal quota: 48 GPUs of h100, borrowing limit 0. It belongs to "
                                "the cohort company. It does not preempt to reclaim lent quota.")
    assert "assigned by priority" in rules["Kueue"]
