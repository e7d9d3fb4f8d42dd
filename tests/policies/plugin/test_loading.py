"""Loading modules: --allow-modules, validation of the shared object, and settings."""

import shutil
import zlib

import h5py
import pytest

SERIAL_JOBS = "0,100,8\n1,100,8\n2,10,8\n"

# The constructor creates the file `loaded`, which exists only if module code has run.
LOAD_MARKER_MODULE = """#include <stdio.h>
__attribute__((constructor)) static void create_marker(void) { fclose(fopen("loaded", "w")); }
CSIM_MODULE(.stage = CSIM_ORDER);"""


@pytest.fixture
def example_path(clustersim, build_module, repository):
    """Builds examples/module outside the working directory, and returns its scenario's path."""
    directory = clustersim.directory / "example"
    shutil.copytree(repository / "examples/module", directory)
    shutil.copy(build_module(repository / "examples/module/small_first.c"),
                directory / "small_first.so")
    return "example/small-first.yaml"


def test_example_module_reduces_mean_wait(clustersim, example_path):
    module_run, fifo_run = clustersim.run_json("compare", example_path, "--allow-modules",
                                               "--policy", example_path, "--policy", "fifo")["runs"]
    assert module_run["wait_mean"] < fifo_run["wait_mean"]


def test_commands_load_no_code_without_allow_modules(
        clustersim, build_inline_module, write_scenario):
    scenario, _ = write_scenario(build_inline_module(LOAD_MARKER_MODULE), "{order: custom}",
                                 "0,10,1,0\n", header="submit,duration,gpus,start")
    clustersim.write("sweep.yaml", f"scenario: {scenario}\n")
    commands = [["run", scenario], ["compare", scenario], ["check", scenario],
                ["backtest", scenario], ["explain", scenario, "0"], ["verify", scenario],
                ["sweep", "sweep.yaml"], ["sweep", "sweep.yaml", "--dry-run"],
                ["sweep", "sweep.yaml", "--emit", "kubernetes"]]
    for command in commands:
        assert "use --allow-modules" in clustersim.expect_error(*command)
    assert not (clustersim.directory / "loaded").exists()
    clustersim("check", scenario, "--allow-modules")
    assert (clustersim.directory / "loaded").exists()


def test_opening_results_loads_no_code(clustersim, build_inline_module, write_scenario):
    library = build_inline_module(LOAD_MARKER_MODULE)
    scenario, allow_flag = write_scenario(library, "{order: custom}")
    clustersim.write("sweep.yaml", f"scenario: {scenario}\n")
    clustersim("run", scenario, allow_flag, "-o", "run.h5")
    clustersim("sweep", "sweep.yaml", allow_flag, "--shard", "1/1", "-o", "shard.h5")
    (clustersim.directory / "loaded").unlink()
    clustersim("compare", "run.h5", "run.h5", allow_flag)
    clustersim("sweep", "merge", "shard.h5", "-o", "merged.h5")
    assert not (clustersim.directory / "loaded").exists()


def test_python_api_requires_allow_modules(clustersim, example_path, repository, monkeypatch):
    monkeypatch.setenv("CLUSTERSIM", str(clustersim.path))
    monkeypatch.syspath_prepend(repository / "scripts")
    package = __import__("clustersim")
    with pytest.raises(package.InputError, match="--allow-modules"):
        package.run(clustersim.directory / example_path)
    result = package.run(clustersim.directory / example_path, allow_modules=True)
    assert result.scenario["policy"]["order"] == {
        "small-first": {"handicap": "1m", "fairness": "2h"}}


def test_module_checksum_is_recorded_in_result(clustersim, example_path):
    clustersim("run", example_path, "--allow-modules", "-o", "out.h5")
    checksum = zlib.crc32((clustersim.directory / "example/small_first.so").read_bytes())
    with h5py.File(clustersim.directory / "out.h5") as result_file:
        assert f"{checksum:08x}  small_first.so" in result_file.attrs["input_checksums"]


def test_sweep_varies_module_settings_and_builds(
        clustersim, build_module, write_scenario, repository):
    """The long and short pending jobs wait 99 s and 198 s with ageing, and 109 s and 98 s under
    sjf."""
    scenario, allow_flag = write_scenario(build_module("priority"), "{order: custom}", SERIAL_JOBS,
                                          "cluster: {nodes: 1}\nmeasure: {to: end}")
    sjf_library = build_module(repository / "policies/modules/sjf.c")
    clustersim.write("sweep.yaml", f"scenario: {scenario}\ncases:\n"
                     "  with_ageing: {policy.order.custom.ageing: 1}\n"
                     f"  sjf_build: {{modules.custom: '{sjf_library}'}}\n")
    clustersim("sweep", "sweep.yaml", allow_flag, "-j", 2, "-o", "out.h5")
    with h5py.File(clustersim.directory / "out.h5") as result_file:
        assert result_file["runs/wait_max"][:].tolist() == [198, 109]
    assert "--allow-modules" in clustersim("sweep", "sweep.yaml", allow_flag, "--emit",
                                           "kubernetes").stdout


def test_counterexample_includes_copy_of_module(clustersim, build_module, write_scenario):
    arguments = write_scenario(build_module("fifo"), "custom", SERIAL_JOBS,
                               "cluster: {nodes: 1}\npromises: [{wait: {max: 10s}}]")
    clustersim("verify", *arguments, "-o", "output", "--runs", 5, status=1)
    [counterexample] = (clustersim.directory / "output").rglob("*.yaml")
    assert "--allow-modules" in counterexample.read_text()
    assert list(counterexample.parent.glob("*.so"))
    assert "use --allow-modules" in clustersim.expect_error("run", counterexample)
    assert "broken" in clustersim("run", counterexample, "--allow-modules", status=1).stdout


def test_help_lists_declared_and_inherited_settings(clustersim, build_module):
    text = clustersim("help", build_module("least_lost_work")).stdout
    assert text.startswith("policy.preemption:")
    assert "notice (180s): grace period" in text and "exempt_user (none)" in text


@pytest.mark.parametrize("source, policy, expected_error", [
    ("priority", "{order: {custom: {aging: 1}}}", "unknown key 'aging'; did you mean 'ageing'?"),
    ("priority", "{order: {custom: {ageing: -1}}}", "ageing must be at least 0"),
    ("priority", "{order: custon}", "did you mean 'custom'?"),
    ("priority", "{backfill: custom}", "belongs under policy.order"),
    ("priority", "custom", "belongs under policy.order"),
    ("best_fit", "{placement: {custom: {strategy: spread}}}", "expected one of: best-fit, random"),
    ("fifo", "{order: custom}", "belongs under policy.scheduler"),
    ("fifo", "{scheduler: custom, order: sjf}", "unknown key 'order'"),
    ("fifo", "{scheduler: undefined}", "unknown scheduler 'undefined'"),
    ("scripted", "custom", "custom requires 'script'"),
])
def test_policy_error_reports_file_and_line(
        clustersim, build_module, write_scenario, source, policy, expected_error):
    message = clustersim.expect_error("check", *write_scenario(build_module(source), policy))
    assert "s.yaml:3: " in message and expected_error in message


@pytest.mark.parametrize("name", ["fifo", "Easy", "recorded"])
def test_module_cannot_reuse_built_in_name(clustersim, build_module, name):
    library = build_module("priority")
    assert "has the same name as a built-in" in clustersim.expect_error(
        "check", "--nodes", 1, "--allow-modules", "--set", f"modules.{name}={library}")


def format_descriptor(fields):
    return f"const CsimModule clustersim_module = {{{fields}, .stage = CSIM_ORDER}};"


def format_module_with_setting(fields, stage_field=".stage = CSIM_ORDER"):
    return (f"static CsimSetting settings[] = {{{fields}, {{0}}}};"
            f"CSIM_MODULE({stage_field}, .settings = settings);")


@pytest.mark.parametrize("text, expected_error", [
    (format_descriptor("sizeof(CsimModule), 2, sizeof(CsimSetting)"),
     "built for module interface version 2, but this program supports version 1"),
    (format_descriptor("16, 1, sizeof(CsimSetting)"), "too small"),
    ("int unrelated_symbol;", "has no CSIM_MODULE"),
    ("void missing(void); void call_missing(void) { missing(); }", "undefined symbol: missing"),
    ('CSIM_MODULE(.help = "");', "requires a valid .stage"),
    ("CSIM_MODULE(.stage = CSIM_SCHEDULER);", "requires .schedule"),
    ("CSIM_MODULE(.stage = CSIM_ORDER, .duties = 1);",
     "sets .duties, which belongs to stage scheduler"),
    ('CSIM_MODULE(.stage = CSIM_PREEMPTION, .like = "easy");', "not a built-in preemption"),
    (format_module_with_setting('{"a", CSIM_INTEGER, "1.5"}'),
     "invalid .fallback: a must be an integer"),
    (format_module_with_setting('{"a", CSIM_CHOICE}'), "requires .choices"),
    (format_module_with_setting('{"notice", CSIM_FLAG}', ".stage = CSIM_PREEMPTION"),
     "redefines setting 'notice' of built-in module checkpoint"),
])
def test_invalid_descriptor_is_error_naming_module(
        clustersim, build_inline_module, write_scenario, text, expected_error):
    library = build_inline_module(text)
    message = clustersim.expect_error("run", *write_scenario(library, "fifo"))
    assert f"s.yaml:1: module 'custom' ({library})" in message and expected_error in message


@pytest.mark.parametrize("file_size, expected_error", [
    (None, "x.so not found"), (0, "is not a shared object"), (5000, "is truncated")])
def test_missing_or_truncated_file_is_rejected(
        clustersim, build_module, write_scenario, file_size, expected_error):
    if file_size is not None:
        contents = build_module("priority").read_bytes()
        (clustersim.directory / "x.so").write_bytes(contents[:file_size])
    assert expected_error in clustersim.expect_error("run", *write_scenario("x.so", "fifo"))
