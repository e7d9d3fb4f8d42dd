"""Runs small scenarios on a real kube-scheduler, and compares the schedules with the recordings in
tests/policies/kubernetes. RECORD=1 overwrites the recordings.

The nodes are Node objects with fake GPUs. This module replaces the kubelets and the job
controller, and advances the simulated time only after the scheduler has become idle."""

import http.client
import json
import os
import ssl
import time
from pathlib import Path

import pytest

RECORDING_DIRECTORY = Path(__file__).parent.parent / "policies" / "kubernetes" / "recordings"
GPU_RESOURCE = "nvidia.com/gpu"
GRACE_PERIOD, END_TIME = 30, 1000  # simulated seconds
NODE_CPUS, NODE_MEMORY_GIB = 64, 512
POLL_INTERVAL = 1.5  # real seconds; longer than podMaxBackoffSeconds


def build_scenario(node_count, jobs, scoring="least-allocated", quotas=None):
    """`jobs` has the format "id submit duration gpus column=value ...; ...". By default a job
    requests CPUs and memory in proportion to its GPUs."""
    rows = []
    for job in jobs.split(";"):
        name, submit_time, duration, gpus, *columns = job.split()
        rows.append({"id": name, "submit": int(submit_time), "duration": int(duration),
                     "gpus": int(gpus), "team": "a", "priority": 0,
                     "cpus": int(gpus) * NODE_CPUS // 8,
                     "memory_gib": int(gpus) * NODE_MEMORY_GIB // 8,
                     **{key: int(value) if value.isdigit() else value
                        for key, value in (column.split("=") for column in columns)}})
    return {"cluster": {"nodes": node_count, "cpus_per_node": NODE_CPUS,
                        "memory_gib_per_node": NODE_MEMORY_GIB},
            "teams": {team: {"quota": gpus} for team, gpus in (quotas or {}).items()},
            "policy": {"kubernetes": {"scoring": scoring, "quotas": bool(quotas)}},
            "checkpoint": "none", "until": END_TIME, "trace": {"jobs": rows}}


CASES = {
    "least-allocated-blocks-full-node-pod": build_scenario(
        2, "a 0 100 2; b 1 200 1; c 2 300 2; wide 3 50 8; d 4 40 1"),
    "most-allocated-keeps-node-empty": build_scenario(
        2, "a 0 100 2; b 1 200 1; c 2 300 2; wide 3 50 8; d 4 40 1", "most-allocated"),
    "default-scoring-ignores-gpus": build_scenario(
        2, "a 0 100 6 cpus=4 memory_gib=32; b 1 200 1 cpus=32 memory_gib=256; c 2 300 1"),
    "balanced-allocation-outweighs-fit-score": build_scenario(
        2, "a 0 100 1 cpus=24 memory_gib=8; b 1 200 1 cpus=2 memory_gib=224; "
           "c 2 300 1 cpus=24 memory_gib=8"),
    "priority-order-skips-unschedulable-pod": build_scenario(
        1, "a 0 100 4 priority=50; b 1 300 4 priority=50; wide 2 50 8 priority=40; "
           "low 3 60 4 priority=10; high 4 70 4 priority=20"),
    "interleaved-gangs-deadlock": build_scenario(2, "a 0 100 12 pods=3; b 0 100 12 pods=3"),
    "partially-bound-gang-holds-gpus": build_scenario(
        2, "a 0 100 8; gang 1 2000 16 pods=2; small 2 20 1"),
    "small-pod-preempts-lowest-priority": build_scenario(
        2, "p10 0 900 4 priority=10; p50 1 800 4 priority=50; x 2 700 4 priority=20; "
           "y 3 600 4 priority=20; new 10 100 4 priority=100", "most-allocated"),
    "preemption-minimizes-max-victim-priority": build_scenario(
        2, "p10 0 900 4 priority=10; p50 1 800 4 priority=50; x 2 700 4 priority=20; "
           "y 3 600 4 priority=20; new 10 2000 8 priority=100", "most-allocated"),
    "preemption-minimizes-priority-sum": build_scenario(
        2, "a 0 2000 4 priority=20; b 1 2000 4 priority=5; c 2 2000 4 priority=20; "
           "d 3 2000 4 priority=10; new 10 2000 8 priority=100", "most-allocated"),
    "victim-count-outweighs-priority-sum": build_scenario(
        2, "a 0 2000 4 priority=20; b 1 2000 4 priority=19; c 2 2000 4 priority=20; "
           "d 3 2000 2 priority=1; e 4 2000 2 priority=1; new 10 2000 8 priority=100",
        "most-allocated"),
    "preemption-selects-latest-start": build_scenario(
        3, "a 0 500 8; b 1 5 8; c 2 600 8; d 8 700 8; new 10 100 8 priority=100"),
    "higher-priorities-are-reprieved-first": build_scenario(
        1, "a 0 2000 4 priority=30; b 1 2000 3 priority=20; c 2 2000 1 priority=10; "
           "new 10 100 2 priority=100"),
    "equal-priority-is-not-preempted": build_scenario(
        1, "a 0 100 4 priority=50; b 1 200 4 priority=10; new 10 50 8 priority=50"),
    "higher-priority-overrides-nomination": build_scenario(
        1, "a 0 300 8; first 10 100 8 priority=50; second 20 60 8 priority=100"),
    "nominated-pod-blocks-lower-priority": build_scenario(
        1, "a 0 2000 6; new 10 100 8 priority=50; small 20 2000 2 priority=10"),
    "gang-pods-preempt-independently": build_scenario(
        3, "a 0 2000 8 priority=10; b 1 2000 8 priority=30; c 2 2000 8 priority=20; "
           "gang 10 2000 16 pods=2 priority=100"),
    "pending-pod-counts-against-quota": build_scenario(
        1, "other 0 100 6 team=b; wide 1 50 4; small 2 200 1", quotas={"a": 4, "b": 6}),
    "exhausted-quota-rejects-higher-priority": build_scenario(
        1, "low 0 100 4; high 1 50 4 priority=100", quotas={"a": 4}),
}


def get_pod_path(pod):
    return "/api/v1/namespaces/{namespace}/pods/{name}".format(**pod["metadata"])


def get_pod_names(job):
    return [f"{job['id']}-{index}" for index in range(job.get("pods", 1))]


class ApiClient:
    def __init__(self, api_server):
        self.server = api_server
        self.ssl_context = ssl.create_default_context(cafile=api_server.certificate)

    def send_request(self, method, path, body=None, ignored_errors=()):
        """Returns None if the error message contains an element of `ignored_errors`."""
        connection = http.client.HTTPSConnection(self.server.address, context=self.ssl_context)
        subtype = "merge-patch+json" if method == "PATCH" else "json"
        connection.request(method, path, body and json.dumps(body), {
            "Authorization": f"Bearer {self.server.token}",
            "Content-Type": f"application/{subtype}"})
        response = connection.getresponse()
        response_body = json.load(response)
        connection.close()
        if response.status < 300:
            return response_body
        assert any(text in response_body["message"] for text in ignored_errors), response_body
        return None

    def create_object(self, path, name, **fields):
        self.send_request("POST", path, {"metadata": {"name": name}, **fields},
                          ["already exists", "exceeded quota"])

    def list_pods(self):
        return {pod["metadata"]["name"]: pod
                for pod in self.send_request("GET", "/api/v1/pods")["items"]}

    def delete_pod(self, pod):
        self.send_request("DELETE", get_pod_path(pod) + "?gracePeriodSeconds=0")

    def reset_cluster(self, scenario):
        for pod in self.list_pods().values():
            self.delete_pod(pod)
        self.send_request("DELETE", "/api/v1/nodes")
        for team in "ab":
            self.create_object("/api/v1/namespaces", team)
            self.send_request("DELETE", f"/api/v1/namespaces/{team}/resourcequotas")
        for team, limits in scenario["teams"].items():
            self.create_object(f"/api/v1/namespaces/{team}/resourcequotas", "gpus",
                               spec={"hard": {f"requests.{GPU_RESOURCE}": limits["quota"]}})
        capacity = {"cpu": NODE_CPUS, "memory": f"{NODE_MEMORY_GIB}Gi", "pods": 110,
                    GPU_RESOURCE: 8}
        for index in range(scenario["cluster"]["nodes"]):
            self.create_object("/api/v1/nodes", f"n{index}",
                               status={"capacity": capacity, "allocatable": capacity})
        for job in scenario["trace"]["jobs"]:
            self.create_object("/apis/scheduling.k8s.io/v1/priorityclasses",
                               f"p{job['priority']}", value=job["priority"])
        time.sleep(POLL_INTERVAL)

    def create_pod(self, job, name, scheduler_name):
        """Does nothing if the ResourceQuota rejects the pod."""
        pod_count = job.get("pods", 1)
        limits = {GPU_RESOURCE: job["gpus"] // pod_count, "cpu": job["cpus"] // pod_count,
                  "memory": f"{job['memory_gib'] // pod_count}Gi"}
        self.create_object(f"/api/v1/namespaces/{job['team']}/pods", name, spec={
            "schedulerName": scheduler_name, "priorityClassName": f"p{job['priority']}",
            "containers": [{"name": "work", "image": "none", "resources": {"limits": limits}}]})

    def wait_until_idle(self):
        """Returns the pods once each pod has had a scheduling attempt, and no pod has changed
        for POLL_INTERVAL."""
        def get_versions(pods):
            return {name: pod["metadata"]["resourceVersion"] for name, pod in pods.items()}

        previous_versions, pods = None, self.list_pods()
        while previous_versions != get_versions(pods) or not all(
                pod["status"].get("conditions") for pod in pods.values()):
            time.sleep(POLL_INTERVAL)
            previous_versions, pods = get_versions(pods), self.list_pods()
        return pods


class ScenarioRunner:
    """Runs one scenario. A job starts when all of its pods are bound."""

    def __init__(self, client, scenario):
        self.client = client
        self.jobs = scenario["trace"]["jobs"]
        self.scoring = scenario["policy"]["kubernetes"]["scoring"]
        self.has_quotas = bool(scenario["teams"])
        self.attempts, self.running_attempts, self.completed_ids = [], {}, set()
        self.node_names = []  # in order of first use, because empty nodes are interchangeable
        client.reset_cluster(scenario)

    def end_attempts(self, now):
        pods = self.client.list_pods()
        for job in self.jobs:
            attempt = self.running_attempts.get(job["id"])
            if attempt and attempt["end"] == now:
                for name in get_pod_names(job):
                    self.client.delete_pod(pods[name])
                del self.running_attempts[job["id"]]
                if not attempt["preempted"]:
                    self.completed_ids.add(job["id"])
        if self.has_quotas:
            time.sleep(POLL_INTERVAL)  # until the ResourceQuota controller has updated the usage

    def create_missing_pods(self, now):
        """Jobs with the same submit time create their pods round-robin."""
        pods = self.client.list_pods()
        missing_pods = [(job["submit"], pod_index, job_index, name)
                        for job_index, job in enumerate(self.jobs)
                        if job["submit"] <= now and job["id"] not in self.completed_ids
                        for pod_index, name in enumerate(get_pod_names(job)) if name not in pods]
        for _, _, job_index, name in sorted(missing_pods):
            self.client.create_pod(self.jobs[job_index], name, self.scoring)

    def process_bindings(self, now):
        pods = self.client.wait_until_idle()
        for pod in pods.values():
            if "nodeName" in pod["spec"] and "startTime" not in pod["status"]:
                start_time = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(1e9 + now))
                self.client.send_request("PATCH", get_pod_path(pod) + "/status",
                                         {"status": {"phase": "Running", "startTime": start_time}})
        for job in self.jobs:
            job_pods = [pods.get(name, {"spec": {}}) for name in get_pod_names(job)]
            if all("nodeName" in pod["spec"] for pod in job_pods):
                self.update_attempt(job, job_pods, now)

    def update_attempt(self, job, pods, now):
        nodes = [pod["spec"]["nodeName"] for pod in pods]
        self.node_names += [node for node in dict.fromkeys(nodes) if node not in self.node_names]
        if job["id"] not in self.running_attempts:
            self.attempts.append({"job": job["id"], "start": now, "end": now + job["duration"],
                                  "nodes": sorted({self.node_names.index(node) for node in nodes}),
                                  "preempted": False})
            self.running_attempts[job["id"]] = self.attempts[-1]
        attempt = self.running_attempts[job["id"]]
        if not attempt["preempted"] and any("deletionTimestamp" in pod["metadata"] for pod in pods):
            attempt.update(end=now + GRACE_PERIOD, preempted=True)

    def record_schedule(self):
        now = 0
        while now < END_TIME:
            self.end_attempts(now)
            self.create_missing_pods(now)
            self.process_bindings(now)
            now = min([END_TIME, *(job["submit"] for job in self.jobs if job["submit"] > now),
                       *(attempt["end"] for attempt in self.running_attempts.values())])
        pods = self.client.list_pods()
        bound_counts = {job["id"]: sum("nodeName" in pods[name]["spec"]
                                       for name in get_pod_names(job) if name in pods)
                        for job in self.jobs if job["id"] not in self.running_attempts}
        return {"attempts": [{**attempt, "end": min(attempt["end"], END_TIME)}
                             for attempt in self.attempts],
                "partially_bound": {job: count for job, count in bound_counts.items() if count}}


@pytest.fixture(scope="module")
def client(servers, api_server):
    scoring_strategy = {"type": "MostAllocated", "resources": [{"name": GPU_RESOURCE, "weight": 1}]}
    config_path = servers.directory / "scheduler.json"
    config_path.write_text(json.dumps({
        "apiVersion": "kubescheduler.config.k8s.io/v1", "kind": "KubeSchedulerConfiguration",
        "clientConnection": {"kubeconfig": str(api_server.kubeconfig)},
        "leaderElection": {"leaderElect": False}, "podMaxBackoffSeconds": 1,
        "profiles": [
            {"schedulerName": "least-allocated"},
            {"schedulerName": "most-allocated", "pluginConfig": [
                {"name": "NodeResourcesFit", "args": {"scoringStrategy": scoring_strategy}}]}]}))
    servers.start_server("kube-scheduler", f"--config={config_path}", "--secure-port=0")
    servers.start_server("kube-controller-manager", f"--kubeconfig={api_server.kubeconfig}",
                         "--controllers=resourcequota-controller", "--leader-elect=false",
                         "--secure-port=0")
    return ApiClient(api_server)


@pytest.mark.parametrize("name", CASES)
def test_kube_scheduler_matches_recording(client, name):
    path, scenario = RECORDING_DIRECTORY / f"{name}.json", CASES[name]
    actual = {"scenario": scenario, **ScenarioRunner(client, scenario).record_schedule()}
    if os.environ.get("RECORD"):
        version = client.send_request("GET", "/version")["gitVersion"]
        text = json.dumps({"kubernetes": version, **actual})
        for key in ['{"id"', '{"job"', '"scenario"', '"policy"', '"attempts"', '"partially_bound"']:
            text = text.replace(key, f"\n {key}").replace(" \n", "\n")
        path.write_text(text + "\n")
    expected = {key: json.loads(path.read_text())[key] for key in actual}
    # Retry once: the scheduler occasionally pops a pod while it is still requeueing earlier pods.
    if actual != expected:
        actual |= ScenarioRunner(client, scenario).record_schedule()
    assert actual == expected
