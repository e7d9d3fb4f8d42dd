"""Output files are synced, preserve their permissions, and are no more readable than any input."""

import os
import struct
from pathlib import Path

import pytest

# The last argument of each command is its output file.
REPLACING_COMMANDS = [
    "run small.yaml -o out.h5",
    "sweep sweep.yaml -j1 -o out.h5",
    "sweep sweep.yaml -j1 --shard 1/2 -o out.h5",
    "trace convert jobs.csv -o out.csv",
    "trace generate --like jobs.csv -o out.yaml",
    "verify small.yaml --runs 0 -j1 --allow-unexercised --junit out.xml",
]


@pytest.fixture(autouse=True)
def input_files(clustersim, small_scenario):
    clustersim.write("jobs.csv", "submit,duration,gpus\n"
                     + "".join(f"{600 * i},{100 + i},1\n" for i in range(100)))
    clustersim.write("sweep.yaml", f"{{scenario: {small_scenario}, seeds: 2}}")
    for path in clustersim.directory.iterdir():
        path.chmod(0o644)


def get_mode(path):
    return path.stat().st_mode & 0o777


def write_output(clustersim, command, umask=0o022, **options):
    """Runs `command`, and returns the path of its output file."""
    clustersim(*command.split(), umask=umask, **options)
    return clustersim.directory / command.split()[-1]


@pytest.mark.parametrize("command", [*REPLACING_COMMANDS, "init --trace jobs.csv out.yaml"])
@pytest.mark.parametrize("trace_mode, umask, expected_mode", [
    (0o600, 0o022, 0o600), (0o640, 0o022, 0o640), (0o444, 0o002, 0o664), (0o644, 0o077, 0o600),
])
def test_new_file_is_no_more_readable_than_trace(clustersim, command, trace_mode, umask,
                                                 expected_mode):
    (clustersim.directory / "jobs.csv").chmod(trace_mode)
    assert get_mode(write_output(clustersim, command, umask)) == expected_mode


@pytest.mark.parametrize("private_name", ["jobs.csv", "small.yaml"])
def test_default_result_and_records_are_private_if_any_input_is(clustersim, private_name):
    (clustersim.directory / private_name).chmod(0o600)
    write_output(clustersim, "run small.yaml")
    write_output(clustersim, "sweep sweep.yaml --records results")
    assert [get_mode(path) for path in (clustersim.directory / "results").iterdir()] == [0o600] * 4


def test_merged_result_is_no_more_readable_than_parts(clustersim):
    write_output(clustersim, "sweep sweep.yaml --shard 1/2 -o 1.h5")
    write_output(clustersim, "sweep sweep.yaml --shard 2/2 -o 2.h5").chmod(0o600)
    assert get_mode(write_output(clustersim, "sweep merge 1.h5 2.h5 -o out.h5")) == 0o600


@pytest.mark.parametrize("command", REPLACING_COMMANDS)
def test_replaced_link_target_preserves_mode_within_limit_of_trace(clustersim, command):
    target_path = clustersim.directory / "shared/target"
    target_path.parent.mkdir()
    (clustersim.directory / command.split()[-1]).symlink_to("shared/target")
    assert write_output(clustersim, command).is_symlink()
    for mode in 0o600, 0o664:
        target_path.chmod(mode)
        assert write_output(clustersim, command).is_symlink()
        assert get_mode(target_path) == mode
    (clustersim.directory / "jobs.csv").chmod(0o600)
    write_output(clustersim, command)
    assert get_mode(target_path) == 0o600


def change_group(path):
    """Assigns `path` to a group other than the process's, and returns that group's id."""
    for group_id in {*os.getgroups(), 12345} - {os.getegid()}:
        try:
            os.chown(path, -1, group_id)
            return group_id
        except OSError:
            continue
    pytest.skip("the process cannot assign a file to a second group")


def test_group_access_is_limited_to_group_of_trace(clustersim):
    trace_path = clustersim.directory / "jobs.csv"
    trace_path.chmod(0o640)
    change_group(trace_path)
    assert get_mode(write_output(clustersim, "run small.yaml -o out.h5")) == 0o600


def test_replaced_file_preserves_group(clustersim):
    path = write_output(clustersim, "run small.yaml -o out.h5")
    path.chmod(0o640)
    group_id = change_group(path)
    write_output(clustersim, "run small.yaml -o out.h5")
    assert (get_mode(path), path.stat().st_gid) == (0o640, group_id)


def test_acl_is_preserved_and_its_mask_is_not_treated_as_group_access(clustersim):
    # user::rw-, user:12345:r--, group::---, mask::r--, other::---
    entries = [(1, 6, -1), (2, 4, 12345), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    path = write_output(clustersim, "trace convert jobs.csv -o out.csv")
    try:
        os.setxattr(path, "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("the file system does not support ACLs")
    write_output(clustersim, "trace convert jobs.csv -o out.csv")
    assert os.getxattr(path, "system.posix_acl_access") == acl
    assert get_mode(write_output(clustersim, "trace convert out.csv -o copy.csv")) == 0o600


@pytest.fixture
def mock_environment(clustersim, compile_c):
    source = Path(__file__).with_name("mock_file_system.c.in").read_text()
    library_path = compile_c(clustersim.write("mock_file_system.c", source), "-shared", "-fPIC")
    return {**os.environ, "LD_PRELOAD": library_path, "ASAN_OPTIONS": "verify_asan_link_order=0"}


def test_result_is_written_replaced_and_read_without_file_locks(clustersim, mock_environment):
    for _ in range(2):
        clustersim("run", "small.yaml", env=mock_environment)
    assert os.listdir(clustersim.directory / "results") == ["small.h5"]
    assert "100 jobs" in clustersim("compare", "results/small.h5", env=mock_environment).stdout


@pytest.mark.parametrize("command", REPLACING_COMMANDS)
def test_file_is_synced_before_rename_and_directory_after(clustersim, mock_environment, command):
    calls = clustersim(*command.split(), env=mock_environment).stderr.splitlines()
    path = clustersim.directory / command.split()[-1]
    rename_index = calls.index(f"rename {path.name}")
    assert calls[rename_index - 1] == f"fsync {path.stat().st_ino}"
    assert calls[rename_index + 1] == f"fsync {clustersim.directory.stat().st_ino}"
