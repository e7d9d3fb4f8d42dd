"""Builds Kubernetes objects as dictionaries, and writes the input files of the Kueue tests."""

import json

GPU = "nvidia.com/gpu"
API_VERSION = "kueue.x-k8s.io/v1beta2"
RECLAIM_ANY = {"reclaimWithinCohort": "Any"}


def make_object(kind, name, api_version=API_VERSION, namespace=None, **fields):
    metadata = {"name": name, **({"namespace": namespace} if namespace else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def make_flavor(name="h100", **spec):
    return make_object("ResourceFlavor", name, spec=spec)


def make_resource_groups(gpus, **limits):
    """`gpus` is the nominal quota of the flavor h100, or maps flavor names to nominal quotas."""
    quotas = gpus if isinstance(gpus, dict) else {"h100": gpus}
    return [{"coveredResources": [GPU],
             "flavors": [{"name": name,
                          "resources": [{"name": GPU, "nominalQuota": quota, **limits}]}
                         for name, quota in quotas.items()]}]


def make_queue(name, gpus=8, limits=None, **spec):
    """Returns a ClusterQueue, by default in the Cohort `all`. A field set to None is omitted."""
    spec = {"cohortName": "all", "namespaceSelector": {},
            "resourceGroups": make_resource_groups(gpus, **(limits or {})), **spec}
    return make_object("ClusterQueue", name,
                       spec={key: value for key, value in spec.items() if value is not None})


def make_local_queue(name, cluster_queue, namespace="default"):
    return make_object("LocalQueue", name, namespace=namespace,
                       spec={"clusterQueue": cluster_queue})


def make_configuration(version="v1beta2", **fields):
    return {"apiVersion": f"config.kueue.x-k8s.io/{version}", "kind": "Configuration", **fields}


def make_node(name, gpus=8, ready="True", **labels):
    return {"apiVersion": "v1", "kind": "Node",
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name, **labels}},
            "status": {"allocatable": {GPU: str(gpus), "pods": "110"}, "nodeInfo": {"os": "linux"},
                       "conditions": [{"type": "Ready", "status": ready,
                                       "reason": "KubeletReady"}]}}


def serialize_objects(*objects):
    """Returns a YAML stream in which object n, counted from 1, is on line 2n - 1."""
    return "\n---\n".join(map(json.dumps, objects)) + "\n"


def write_policy(clustersim, *objects):
    """Writes `objects` to m.yaml, and returns the options that select it as the policy."""
    return "--policy", clustersim.write("m.yaml", serialize_objects(*objects)).name


def write_trace(clustersim, *rows, columns="id,queue,submit,gpus,duration"):
    """Writes `rows` to jobs.csv, and returns the options that select it as the trace."""
    return "--trace", clustersim.write("jobs.csv", "\n".join([columns, *rows]) + "\n").name


def check_objects(clustersim, *objects):
    """Returns the report of `check` for a policy that consists of `objects`."""
    return clustersim.run_json("check", *write_policy(clustersim, *objects))


def get_warning_codes(report):
    return sorted(warning["code"] for warning in report["warnings"])


def format_assumptions(report):
    return json.dumps(report["assumptions"])
