"""Tests `sweep --emit kubernetes`. A real API server validates and stores the manifest, and the
stored command is then run locally for each completion index, without nodes, images or volumes."""

import json
import os
import re
import subprocess

import pytest
import yaml


@pytest.fixture
def kubectl(api_server):
    return api_server.run_kubectl


def expand_variables(text, variables):
    """Expands `$(NAME)` and `$$` as the kubelet does in each argument of a container's command."""
    return re.sub(r"\$\$|\$\(([^)]*)\)",
                  lambda match: "$" if match[0] == "$$" else variables.get(match[1], match[0]),
                  text)


def test_merged_indexed_job_equals_local_sweep(kubectl, sweep):
    manifest = sweep.launch("--emit", "kubernetes", "--shards", 4, "-j", 2, "--claim", "work",
                            "--image", "registry.example/sim:1").stdout
    process = kubectl("create", "--validate=strict", "-f", "-", "-o", "json", manifest=manifest)
    assert process.returncode == 0, process.stderr
    job = json.loads(process.stdout)
    assert (job["spec"]["completionMode"], job["spec"]["completions"]) == ("Indexed", 4)
    [container] = job["spec"]["template"]["spec"]["containers"]
    assert container["image"] == "registry.example/sim:1"
    assert container["resources"]["requests"]["cpu"] == "2"
    assert container["volumeMounts"][0]["mountPath"] == str(sweep.clustersim.directory)

    def run_command(command, variables):
        search_path = f"{sweep.clustersim.path.parent}:{os.defpath}"
        subprocess.run(command, cwd=container["workingDir"],
                       env={"PATH": search_path, **variables}, check=True)

    for index in range(4):
        variables = {"JOB_COMPLETION_INDEX": str(index)}
        run_command([expand_variables(argument, variables) for argument in container["command"]],
                    variables)
    run_command(["sh", "-c", job["metadata"]["annotations"]["clustersim/merge"]], {})
    sweep.assert_matches_local_sweep()


def test_pod_is_admitted_under_restricted_pod_security(kubectl, sweep):
    """Pod Security admission rejects pods but not Jobs, so this test creates the Job's pod."""
    kubectl("create", "namespace", "restricted")
    kubectl("label", "namespace", "restricted", "pod-security.kubernetes.io/enforce=restricted")
    job = yaml.safe_load(sweep.launch("--emit", "kubernetes").stdout)
    pod_spec = job["spec"]["template"]["spec"]

    def create_pod():
        pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "shard"}, "spec": pod_spec}
        return kubectl("create", "--namespace=restricted", "--dry-run=server", "-f", "-",
                       manifest=json.dumps(pod))

    process = create_pod()
    assert (process.returncode, process.stderr) == (0, "")
    del pod_spec["securityContext"]
    assert "violates PodSecurity" in create_pod().stderr


def test_api_server_rejects_invalid_manifest(kubectl, sweep):
    manifest = sweep.launch("--emit", "kubernetes").stdout.replace("Indexed", "NonIndexed")
    assert "is invalid" in kubectl("create", "-f", "-", manifest=manifest).stderr
