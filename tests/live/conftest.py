"""Fixtures for tests against real servers, which listen on loopback. The test files are named
check_*.py, so that `make test` skips them. `make test-slurm`, `make test-kubernetes` and
`make test-kube-scheduler` run them."""

import json
import secrets
import shutil
import socket
import subprocess
import time

import pytest

# Contains metacharacters of the shell, sbatch filename patterns, Kubernetes variable expansion and
# YAML. Shell expansion of the name would create a file named `x`.
METACHARACTER_NAME = "a b'\"$(touch x)`touch x`;%j $(JOB_COMPLETION_INDEX) $$ #é\\*\n: "

WAIT_TIMEOUT_SECONDS = 180


class ServerGroup:
    """Server processes that share a working directory, which also holds their logs."""

    def __init__(self, directory):
        self.directory = directory
        self.processes = []

    def start_server(self, program, *arguments):
        with open(self.directory / f"{len(self.processes)}.log", "w") as log:
            self.processes.append(subprocess.Popen([program, *map(str, arguments)], stdout=log,
                                                   stderr=log, cwd=self.directory))

    def wait_until(self, is_ready):
        """Polls `is_ready`. Fails with the logs on timeout, or if a server exits."""
        deadline = time.monotonic() + WAIT_TIMEOUT_SECONDS
        while not is_ready():
            has_exited = any(process.poll() is not None for process in self.processes)
            if has_exited or time.monotonic() > deadline:
                pytest.fail("\n".join(log.read_text()[-3000:]
                            for log in self.directory.glob("*.log")))
            time.sleep(0.2)

    def stop_servers(self):
        for process in reversed(self.processes):
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()
                process.wait()

    @staticmethod
    def find_free_ports(port_count):
        listeners = [socket.create_server(("127.0.0.1", 0)) for _ in range(port_count)]
        ports = [listener.getsockname()[1] for listener in listeners]
        for listener in listeners:
            listener.close()
        return ports


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    group = ServerGroup(tmp_path_factory.mktemp("servers"))
    yield group
    group.stop_servers()


class ApiServer:
    """kube-apiserver on etcd, with the admission plugins that require a kubelet or a controller
    disabled."""

    def __init__(self, servers):
        for program in ["etcd", "kube-apiserver", "kubectl", "openssl"]:
            assert shutil.which(program), f"{program} is not on the PATH; see docs/sweeps.md"
        directory, self.token = servers.directory, secrets.token_hex()
        client_address, peer_address, self.address = (
            f"127.0.0.1:{port}" for port in servers.find_free_ports(3))
        self.certificate, self.kubeconfig = directory / "apiserver.crt", directory / "kubeconfig"
        (directory / "tokens").write_text(f"{self.token},tester,tester,system:masters\n")
        self.kubeconfig.write_text(json.dumps({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "users": [{"name": "test", "user": {"token": self.token}}],
            "clusters": [{"name": "test", "cluster": {
                "server": f"https://{self.address}",
                "certificate-authority": str(self.certificate)}}]}))
        subprocess.run(["openssl", "genrsa", "-out", directory / "key", "2048"], check=True)
        servers.start_server("etcd", f"--data-dir={directory}/etcd",
                             f"--listen-client-urls=http://{client_address}",
                             f"--advertise-client-urls=http://{client_address}",
                             f"--listen-peer-urls=http://{peer_address}",
                             f"--initial-advertise-peer-urls=http://{peer_address}",
                             f"--initial-cluster=default=http://{peer_address}")
        servers.start_server("kube-apiserver", f"--etcd-servers=http://{client_address}",
                             "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
                             "--endpoint-reconciler-type=none", f"--cert-dir={directory}",
                             f"--secure-port={self.address.split(':')[1]}",
                             f"--token-auth-file={directory}/tokens", "--authorization-mode=RBAC",
                             "--disable-admission-plugins=ServiceAccount,TaintNodesByCondition",
                             "--service-cluster-ip-range=10.0.0.0/24",
                             f"--service-account-issuer=https://{self.address}",
                             f"--service-account-key-file={directory}/key",
                             f"--service-account-signing-key-file={directory}/key")
        servers.wait_until(lambda: self.run_kubectl("get", "namespace", "default").returncode == 0)

    def run_kubectl(self, *arguments, manifest=None):
        return subprocess.run(["kubectl", f"--kubeconfig={self.kubeconfig}",
                               f"--cache-dir={self.kubeconfig.parent}/cache", *arguments],
                              input=manifest, capture_output=True, text=True)


@pytest.fixture(scope="module")
def api_server(servers):
    return ApiServer(servers)


class SweepFixture:
    """A sweep of six runs with metacharacters in its directory, file names and options."""

    def __init__(self, clustersim):
        clustersim.directory /= METACHARACTER_NAME
        clustersim.write(f"{METACHARACTER_NAME}.yaml",
                         "grid: {policy: [cohort, preempt]}\nseeds: 3\n"
                         "scenario: {trace: {scale: 0.5}}\n")
        clustersim.write(f"{METACHARACTER_NAME}.csv", "team,submit,duration,gpus\n" + "".join(
            f"t{index % 3},{index}m,{1 + index % 4}h,8\n" for index in range(50)))
        escaped_name = (METACHARACTER_NAME.replace("\\", "\\\\").replace('"', '\\"')
                        .replace("\n", "\\n"))
        self.arguments = ["sweep", f"{METACHARACTER_NAME}.yaml", "--nodes", 2,
                          "--set", f'trace.file="{escaped_name}.csv"']
        self.output_name = f"-{METACHARACTER_NAME}.h5"
        self.clustersim = clustersim

    def launch(self, *options, **subprocess_options):
        return self.clustersim(*self.arguments, f"--output={self.output_name}", *options,
                               **subprocess_options)

    def assert_matches_local_sweep(self):
        directory = self.clustersim.directory
        self.clustersim(*self.arguments, "-o", "local.h5")
        expected_bytes = (directory / "local.h5").read_bytes()
        assert (directory / self.output_name).read_bytes() == expected_bytes
        assert not list(directory.parent.rglob("x"))


@pytest.fixture
def sweep(clustersim):
    return SweepFixture(clustersim)
