"""The public C API of libclustersim, called as an external program would call it."""

import ctypes
import json
import math
import re
import subprocess

import pytest

# Three jobs that each hold a node for 100 s: on one node they wait 0, 100 and 200 s.
SERIAL_JOBS_YAML = """cluster: {nodes: 1}
trace: {jobs: [{submit: 0, duration: 100, gpus: 8, team: a}], repeat: {every: 0, times: 3}}
policy: fifo
"""


@pytest.fixture
def library_path(clustersim):
    if b"__asan_init" in clustersim.path.read_bytes():
        pytest.skip("a sanitized library needs a sanitized caller")
    return clustersim.path.with_name("libclustersim.so.1")


@pytest.fixture
def call_api(clustersim, library_path, monkeypatch):
    """Calls clustersim_NAME on one handle, and returns the status and the error message."""
    monkeypatch.chdir(clustersim.directory)
    clustersim.write("serial.yaml", SERIAL_JOBS_YAML)
    library = ctypes.CDLL(library_path)
    library.clustersim_new.restype = ctypes.c_void_p
    library.clustersim_error.restype = ctypes.c_char_p
    handle = ctypes.c_void_p(library.clustersim_new())

    def call_function(name, *arguments):
        status = library[f"clustersim_{name}"](
            handle, *(value.encode() if isinstance(value, str) else value for value in arguments))
        return status, library.clustersim_error(handle).decode()

    yield call_function
    library.clustersim_free(handle)


def get_metric(call_api, team, name):
    """Returns the value of the metric, or the error message."""
    value = ctypes.c_double()
    status, error = call_api("figure", team, name, ctypes.byref(value))
    assert status == 0 or math.isnan(value.value)
    return error or value.value


def test_library_has_soname_and_exports_only_public_functions(library_path, repository):
    symbols = subprocess.check_output(["nm", "-D", "--defined-only", "-j", library_path], text=True)
    header_text = (repository / "include/clustersim.h").read_text()
    declared_symbols = re.findall(r"(clustersim_\w+)\(", header_text)
    assert sorted(symbols.split()) == sorted(declared_symbols)
    dynamic_section = subprocess.check_output(["readelf", "-d", library_path], text=True)
    assert "soname: [libclustersim.so.1]" in dynamic_section


def test_example_program_prints_metrics_for_each_size(
        clustersim, library_path, compile_c, repository):
    program = compile_c(repository / "examples/library/capacity.c", str(library_path),
                        f"-Wl,-rpath,{library_path.parent}")
    scenario = clustersim.write("serial.yaml", SERIAL_JOBS_YAML)
    output = subprocess.check_output([program, scenario, "1", "3"],
                                     cwd=clustersim.directory, text=True)
    assert output == ("1 nodes: mean wait 100 s, utilization 100%\n"
                      "3 nodes: mean wait 0 s, utilization 100%\n")


def test_library_output_matches_cli_output(clustersim, call_api):
    assert [call_api("load", "serial.yaml"), call_api("set", "cluster.nodes", "2"), call_api("run"),
            call_api("write", "library.h5")] == [(0, "")] * 4
    assert get_metric(call_api, None, "makespan") == 200
    assert get_metric(call_api, "a", "wait_max") == 100
    json_text = ctypes.c_char_p()
    call_api("json", ctypes.byref(json_text))
    expected_json = clustersim.run_json("run", "serial.yaml", "--nodes", 2, "-o", "cli.h5")
    assert json.loads(json_text.value) == {**expected_json, "warnings": []}
    assert len({path.read_bytes() for path in clustersim.directory.glob("*.h5")}) == 1


def test_scenario_can_be_built_without_file(call_api):
    call_api("set", "cluster", "1")
    call_api("set", "trace.jobs", "[{submit: 0, duration: 1m, gpus: 2}]")
    assert (call_api("run"), get_metric(call_api, None, "utilization")) == ((0, ""), 0.25)


def test_errors_set_message_and_leave_handle_usable(call_api):
    assert "no result" in get_metric(call_api, None, "jobs")
    assert call_api("load", "missing.yaml")[0] == call_api("load", None)[0] == 2
    assert call_api("set", "a..b", "1")[0] == 2
    call_api("load", "serial.yaml")
    call_api("set", "cluster.node", "2")
    status, error = call_api("run")
    assert status == 2 and "did you mean 'nodes'?" in error
    assert call_api("write", "out.h5")[0] == 2
    call_api("load", "serial.yaml")
    assert call_api("run") == (0, "")
    assert "did you mean 'wait_p95'?" in get_metric(call_api, None, "wait_pp95")
    assert "unknown team 'b'" in get_metric(call_api, "b", "jobs")
    assert call_api("write", "missing/out.h5")[0] == 2


def test_modules_require_allow_modules(call_api, compile_c, repository):
    call_api("load", "serial.yaml")
    module_path = compile_c(repository / "examples/module/small_first.c", "-shared", "-fPIC", "-lm")
    call_api("set", "modules.custom", str(module_path))
    call_api("set", "policy.order", "custom")
    assert "is native code" in call_api("run")[1]
    call_api("allow_modules")
    assert (call_api("run"), get_metric(call_api, None, "wait_max")) == ((0, ""), 200)
