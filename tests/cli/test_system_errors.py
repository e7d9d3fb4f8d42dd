"""On a full disk or out of memory, every command exits with status 3 and leaves no partial file."""

import re
import resource
import subprocess

import pytest

WORKLOAD_YAML = "{jobs: 10000, load: 0.7, teams: {production: {}, language: {}, vision: {}}}"


@pytest.fixture
def examples_directory(repository):
    return repository / "examples"


@pytest.mark.parametrize("command", [
    "trace convert jobs.csv -o out/jobs.csv",
    "trace convert jobs.csv -o out/jobs.csv.gz",
    "trace generate --like jobs.csv -o out/workload.yaml",
    "init out/scenario.yaml",
    "verify {examples}/short-notice.yaml -o out",
])
def test_full_disk_leaves_no_partial_file(clustersim, examples_directory, command):
    clustersim.write("workload.yaml", "{jobs: 2000, gpus: 64}")
    clustersim("trace", "generate", "workload.yaml", "-o", "jobs.csv")
    (clustersim.directory / "out").mkdir()
    arguments = [argument.format(examples=examples_directory) for argument in command.split()]
    process = clustersim(*arguments, status=3,
                         **clustersim.limit_resource(resource.RLIMIT_FSIZE, 100))
    assert re.fullmatch(r"clustersim: error: out/[^:]+: cannot write: File too large",
                        process.stderr.splitlines()[-1])
    assert not list((clustersim.directory / "out").iterdir())


@pytest.mark.parametrize("command", [
    "run small.yaml", "compare small.yaml --json", "check small.yaml", "explain small.yaml a",
    "backtest --trace started.csv --nodes 1", "verify small.yaml --runs 0", "sweep sweep.yaml",
    "sweep sweep.yaml --dry-run", "sweep sweep.yaml --emit kubernetes", "trace info jobs.csv",
    "trace convert jobs.csv -o out.csv", "init", "schema", "run --help", "trace --help",
])
def test_stdout_write_failure_exits_with_status_3(clustersim, small_scenario, command):
    clustersim.write("started.csv", "submit,start,duration,gpus\n0,0,10,8\n5,10,10,8\n")
    clustersim.write("sweep.yaml", f"scenario: {small_scenario}\nseeds: 2\n")
    with open("/dev/full", "w") as full_device:
        process = clustersim(*command.split(), status=3, stdout=full_device)
    assert "cannot write to standard output: No space left on device" in process.stderr


def test_merge_on_full_disk_preserves_previous_result(clustersim, small_scenario):
    clustersim.write("sweep.yaml", f"scenario: {small_scenario}\nseeds: 2\n")
    for shard in 1, 2:
        clustersim("sweep", "sweep.yaml", "--shard", f"{shard}/2", "-o", f"part{shard}.h5")
    (clustersim.directory / "out").mkdir()
    clustersim("sweep", "sweep.yaml", "--nodes", 2, "-o", "out/all.h5")
    previous_result_path = clustersim.directory / "out/all.h5"
    previous_bytes = previous_result_path.read_bytes()
    process = clustersim("sweep", "merge", "part1.h5", "part2.h5", "-o", "out/all.h5", status=3,
                         **clustersim.limit_resource(resource.RLIMIT_FSIZE, 4096))
    assert "out/all.h5: cannot write: File too large" in process.stderr
    assert list(previous_result_path.parent.iterdir()) == [previous_result_path]
    assert previous_result_path.read_bytes() == previous_bytes


@pytest.mark.parametrize("policy", ["preempt", "kubernetes", "runai", "{site}/kueue.yaml",
                                    "{site}/slurm"])
def test_out_of_memory_at_any_stage_exits_with_status_3(clustersim, examples_directory, policy):
    """The limit increases until the run succeeds, so that allocations fail during loading,
    simulation and output in turn."""
    if b"__asan_init" in clustersim.path.read_bytes():
        pytest.skip("AddressSanitizer cannot start under a memory limit")
    site_directory = examples_directory / "five-schedulers"
    command = [clustersim.path, "run", site_directory / "scenario.yaml",
               "--policy", policy.format(site=site_directory),
               "--set", f"trace={{generate: {WORKLOAD_YAML}}}", "--set", "promises=",
               "-o", "out.h5"]
    for failure_count, limit in enumerate(range(4 << 20, 100 << 20, 3 << 19)):
        process = subprocess.run(
            command, cwd=clustersim.directory, capture_output=True, text=True, timeout=300,
            **clustersim.limit_resource(resource.RLIMIT_DATA, limit))
        if process.returncode == 0:
            break
        assert process.returncode == 3, (limit, process)
        assert "memory" in process.stderr.splitlines()[-1], (limit, process)
        assert not list(clustersim.directory.iterdir())
    assert process.returncode == 0 and failure_count > 1
