"""Describes a scenario's Kueue objects in English."""

from collections.abc import Mapping
from typing import Any

from .settings import parse_bool

# By the value of preemption.reclaimWithinCohort.
RECLAIM_DESCRIPTIONS = {
    "Never": "It does not preempt to reclaim lent quota.",
    "LowerPriority": "It reclaims lent quota by preempting lower-priority jobs.",
    "Any": "It reclaims lent quota by preempting jobs of any priority.",
}
# By the value of preemption.withinClusterQueue.
WITHIN_QUEUE_DESCRIPTIONS = {
    "LowerPriority": "Its jobs preempt lower-priority jobs in the same queue.",
    "LowerOrNewerEqualPriority": "Its jobs preempt lower-priority jobs, and newer jobs of equal "
                                 "priority, in the same queue.",
}
LIMIT_LABELS = {"borrowingLimit": "borrowing limit", "lendingLimit": "lending limit"}


def describe_gpu_quotas(spec: Mapping[str, Any]) -> list[str]:
    """Returns a phrase for each flavor's GPU quota in the ClusterQueue `spec`."""
    phrases = []
    for group in spec.get("resourceGroups", []):
        for flavor in group["flavors"]:
            for quota in flavor["resources"]:
                if quota["name"] == "nvidia.com/gpu":
                    limits = "".join(f", {label} {quota[key]}"
                                     for key, label in LIMIT_LABELS.items() if key in quota)
                    phrases.append(f"{quota['nominalQuota']} GPUs of {flavor['name']}{limits}")
    return phrases


def describe_cluster_queue(spec: Mapping[str, Any]) -> str:
    preemption = spec["preemption"]
    sentences = [f"Nominal quota: {'; '.join(describe_gpu_quotas(spec)) or 'no GPUs'}."]
    if cohort := spec.get("cohortName", spec.get("cohort")):
        sentences += [f"It belongs to the cohort {cohort}.",
                      RECLAIM_DESCRIPTIONS[preemption["reclaimWithinCohort"]]]
    if preemption["borrowWithinCohort"]["policy"] != "Never":
        sentences.append("It preempts lower-priority jobs even while borrowing.")
    if preemption["withinClusterQueue"] in WITHIN_QUEUE_DESCRIPTIONS:
        sentences.append(WITHIN_QUEUE_DESCRIPTIONS[preemption["withinClusterQueue"]])
    if spec["queueingStrategy"] == "StrictFIFO":
        sentences.append("A job that does not fit blocks the jobs behind it.")
    return " ".join(sentences)


def is_fair_sharing_enabled(configuration: Mapping[str, Any]) -> bool:
    if "fairSharing" not in configuration:
        return False
    default = "false" if configuration["apiVersion"].endswith("v1beta1") else "true"
    return parse_bool(configuration["fairSharing"].get("enable", default))


def describe_kueue_policy(objects: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Returns (topic, description) pairs for `objects`, the scenario's `policy.kueue`."""
    criterion = ("fair-sharing weight" if is_fair_sharing_enabled(objects.get("Configuration", {}))
                 else "priority, then by submission time")
    return [("Kueue", f"Each team is a ClusterQueue. Unused quota is assigned by {criterion}."),
            *((name, describe_cluster_queue(queue["spec"]))
              for name, queue in objects["ClusterQueue"].items())]
