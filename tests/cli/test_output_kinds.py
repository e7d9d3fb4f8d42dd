"""A command replaces only a file of the kind that it writes, and a default output name replaces
only a result of the same inputs."""

import json
import os
import subprocess

import h5py
import pytest

# Each command ends with the option that takes the output path. The keys are output file names.
COMMANDS = {
    "run.h5": "run small.yaml -o",
    "sweep.h5": "sweep sweep.yaml -j1 -o",
    "part.h5": "sweep sweep.yaml -j1 --shard 1/1 -o",
    "trace.csv": "trace convert jobs.csv -o",
    "trace.csv.gz": "trace convert jobs.csv -o",
    "workload.yaml": "trace generate philly -o",
    "junit.xml": "verify small.yaml --runs 0 -j1 --set promises=[wait:\t{p95:\t1d}] --junit",
}
FOREIGN_FILES = {
    "scenario": b"cluster: {nodes: 4}\npolicy: cohort\n",
    "workload": b"{jobs: 100, gpus: 8}\n",
    "export": b"id,submit,duration,gpus,email\n1,0,10,1,a@example.org\n",
    "junit": b'<?xml version="1.0" encoding="utf-8"?><testsuites><testsuite name="pytest"/>',
    "binary": bytes(range(256)),
}


@pytest.fixture(autouse=True)
def input_files(clustersim, small_scenario):
    clustersim.write("sweep.yaml", f"{{scenario: {small_scenario}, seeds: 2}}")


def get_arguments(output_name):
    return [*COMMANDS[output_name].split(" "), output_name]


def read_results(clustersim):
    return {path.name: path.read_bytes() for path in (clustersim.directory / "results").iterdir()}


def read_root_attribute(path, name):
    with h5py.File(path) as file:
        return file.attrs[name]


def test_output_replaces_only_empty_file_or_same_kind(clustersim):
    generated_files = {}
    for name in COMMANDS:
        (clustersim.directory / name).touch()
        clustersim(*get_arguments(name))
        generated_files[name] = (clustersim.directory / name).read_bytes()
        clustersim(*get_arguments(name))
        assert (clustersim.directory / name).read_bytes() == generated_files[name]
    with h5py.File(clustersim.directory / "foreign.h5", "w") as file:
        file["measurements"] = [1, 2, 3]
    foreign_files = {**FOREIGN_FILES, "hdf5": (clustersim.directory / "foreign.h5").read_bytes(),
                     "truncated": generated_files["run.h5"][:2000],
                     "edited": generated_files["workload.yaml"] + b"load: 2\n"}

    for name in COMMANDS:
        path = clustersim.directory / name
        for existing_name, content in {**generated_files, **foreign_files}.items():
            if COMMANDS.get(existing_name) != COMMANDS[name]:
                path.write_bytes(content)
                assert f"{name}: exists and is " in clustersim.expect_error(*get_arguments(name))
                assert path.read_bytes() == content, (name, existing_name)


def test_merge_does_not_replace_run_result(clustersim):
    clustersim(*get_arguments("part.h5"))
    clustersim(*get_arguments("run.h5"))
    assert "exists and is a run result, not a sweep result" in clustersim.expect_error(
        "sweep", "merge", "part.h5", "-o", "run.h5")


def test_records_do_not_replace_foreign_file(clustersim):
    path = clustersim.write("records/run-1.h5", "notes")
    process = clustersim("sweep", "sweep.yaml", "--records", "records", status=2)
    assert "run-1.h5: exists and is not a run result" in process.stderr
    assert list(path.parent.iterdir()) == [path] and path.read_text() == "notes"


@pytest.mark.parametrize("arguments", [
    "convert trace.csv -o link.csv", "generate --like trace.csv -o ./trace.csv",
    "generate nested/s.yaml -o trace.csv",
])
def test_trace_command_does_not_replace_its_input(clustersim, arguments):
    clustersim("trace", "generate", "philly", "--set", "jobs=200", "-o", "trace.csv")
    clustersim.write("nested/s.yaml", "trace: [../trace.csv, {generate: {jobs: 10, gpus: 8}}]")
    (clustersim.directory / "link.csv").symlink_to("trace.csv")
    assert "is an input file" in clustersim.expect_error("trace", *arguments.split())


@pytest.mark.parametrize("arguments", [
    "run small.yaml --policy sjf", "run small.yaml --seed 2", "run small.yaml --nodes 2",
    "run other/small.yaml", "sweep sweeps/small.yaml",
])
def test_default_name_preserves_result_of_other_inputs(clustersim, arguments):
    # other/small.yaml has the same text as small.yaml, but its jobs.csv differs.
    clustersim.write("other/small.yaml", (clustersim.directory / "small.yaml").read_text())
    clustersim.write("other/jobs.csv", "submit,duration,gpus\n0,1,1\n")
    clustersim.write("sweeps/small.yaml", "{scenario: ../small.yaml, seeds: 2}")
    clustersim("run", "small.yaml")
    initial_results = read_results(clustersim)
    process = clustersim(*arguments.split())
    combined_results = read_results(clustersim)
    [new_name] = set(combined_results) - {"small.h5"}
    assert combined_results["small.h5"] == initial_results["small.h5"]
    assert f"results/{new_name}" in process.stdout and f"results/{new_name}" in process.stderr

    clustersim(*arguments.split())
    assert clustersim("run", "small.yaml").stderr == ""
    assert read_results(clustersim) == combined_results


@pytest.mark.parametrize("command", ["run small.yaml", "sweep sweep.yaml"])
@pytest.mark.parametrize("name, appended_text, result_count", [
    ("small.yaml", "# A comment does not change the scenario.\n", 1),
    ("small.yaml", "until: 50\n", 2), ("jobs.csv", "d,big,0,10,8\n", 2),
])
def test_default_name_preserves_result_from_before_edit(clustersim, command, name, appended_text,
                                                        result_count):
    clustersim(*command.split())
    clustersim.write(name, (clustersim.directory / name).read_text() + appended_text)
    clustersim(*command.split())
    assert len(read_results(clustersim)) == result_count


@pytest.mark.parametrize("name", ["small.h5", "small.h5.journal"])
def test_default_name_avoids_foreign_file_and_unfinished_sweep(clustersim, name):
    path = clustersim.write(f"results/{name}", "existing")
    assert "The full result is in results/small-" in clustersim("run", "small.yaml").stdout
    assert path.read_text() == "existing"


def test_specified_name_replaces_result_of_other_policy(clustersim):
    for policy in "fifo", "sjf":
        clustersim("run", "small.yaml", "--policy", policy, "-o", "run.h5")
    assert read_root_attribute(clustersim.directory / "run.h5", "policy") == "sjf"


def test_default_name_preserves_result_written_during_simulation(clustersim):
    """The first run blocks on its full standard error pipe, after it has chosen its output path."""
    read_descriptor, write_descriptor = os.pipe2(os.O_NONBLOCK)
    with pytest.raises(BlockingIOError):
        while True:
            os.write(write_descriptor, b"\n")
    os.set_blocking(read_descriptor, True)
    os.set_blocking(write_descriptor, True)
    clustersim.write("unknown_column.csv", "submit,duration,gpus,colour\n0,10,1,red\n")
    command = [clustersim.path, "run", "small.yaml", "--trace", "unknown_column.csv", "--json"]
    with subprocess.Popen(command, cwd=clustersim.directory, stderr=write_descriptor,
                          stdout=subprocess.PIPE) as process:
        os.close(write_descriptor)
        while process.poll() is None and not (clustersim.directory / "results").exists():
            os.sched_yield()
        clustersim("run", "small.yaml", "--policy", "sjf")
        with open(read_descriptor, "rb") as stderr_pipe:
            assert b"so the output is results/small-" in stderr_pipe.read()
        assert json.load(process.stdout)["policy"] == "fifo"
    paths = (clustersim.directory / "results").iterdir()
    assert sorted(read_root_attribute(path, "policy") for path in paths) == ["fifo", "sjf"]
