"""The files that `clustersim report` reads and writes: names, permissions and locks."""

import os
import stat
from pathlib import Path

import pytest

from clustersim.report.output_files import replace_file


@pytest.fixture(autouse=True)
def result_files(clustersim, preemption_scenario):
    clustersim("run", preemption_scenario, "-o", "run.h5")


def get_mode(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("option, path", [
    ("-o", "preemption.yaml"), ("-o", "index.html"), ("--csv", "preemption.csv")])
def test_file_of_another_type_is_not_replaced(clustersim, option, path):
    clustersim.write("index.html", "<!DOCTYPE html><p>Another page</p>")
    contents, initial_files = Path(path).read_bytes(), sorted(os.listdir())
    assert f"{path}: exists and is not a" in clustersim.expect_error("report", "run.h5", option,
                                                                     path)
    assert (Path(path).read_bytes(), sorted(os.listdir())) == (contents, initial_files)


def test_default_name_replaces_only_report_of_same_results(clustersim, preemption_scenario):
    clustersim("run", preemption_scenario, "--nodes", 2, "-o", "larger.h5")
    assert clustersim("report", "run.h5").stdout == "Wrote run.html\n"
    assert clustersim("report", "run.h5", "larger.h5").stdout == "Wrote run-2.html\n"
    assert clustersim("report", "run.h5", "--title", "Again").stdout == "Wrote run.html\n"


def test_outputs_inherit_private_mode_and_preserve_mode_when_replaced(clustersim):
    os.chmod("run.h5", 0o600)
    clustersim("report", "run.h5", "--csv", "showback.csv", umask=0o022)
    assert (get_mode("run.html"), get_mode("showback.csv")) == (0o600, 0o600)
    os.chmod("run.h5", 0o644)
    os.chmod("showback.csv", 0o664)
    clustersim("report", "run.h5", "--csv", "showback.csv", umask=0o022)
    assert (get_mode("run.html"), get_mode("showback.csv")) == (0o600, 0o664)


@pytest.mark.parametrize("source_modes, umask, expected_mode", [
    ([0o444], 0o022, 0o644), ([0o644], 0o077, 0o600), ([0o644, 0o640], 0o022, 0o640)])
def test_new_file_mode_is_limited_by_umask_and_source_modes(
        clustersim, source_modes, umask, expected_mode):
    source_paths = [clustersim.write(f"{mode}.h5", "") for mode in source_modes]
    for path, mode in zip(source_paths, source_modes):
        path.chmod(mode)
    previous_umask = os.umask(umask)
    try:
        replace_file(Path("new.html"), "text", source_paths)
    finally:
        os.umask(previous_umask)
    assert get_mode("new.html") == expected_mode


def test_report_works_without_file_locks(clustersim, compile_c):
    if b"__asan_init" in clustersim.path.read_bytes():
        pytest.skip("AddressSanitizer must be the first preloaded library")
    mock_source = clustersim.write("no_flock.c", "#include <errno.h>\n"
                                   "int flock(int fd, int op) { errno = ENOLCK; return -1; }\n")
    environment = {**os.environ, "LD_PRELOAD": str(compile_c(mock_source, "-shared", "-fPIC"))}
    assert clustersim("report", "run.h5", env=environment).stdout == "Wrote run.html\n"
