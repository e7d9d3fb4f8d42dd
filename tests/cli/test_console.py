"""Terminal output (color, escaping, alignment) and the exit status after a system error."""

import os
import pty
import resource
import subprocess

import pytest


@pytest.mark.parametrize("environment, expects_color", [
    ({}, True), ({"NO_COLOR": ""}, True), ({"NO_COLOR": "1"}, False), ({"TERM": "dumb"}, False),
])
def test_terminal_output_is_colored_unless_disabled(clustersim, small_scenario, environment,
                                                    expects_color):
    read_descriptor, terminal_descriptor = pty.openpty()
    clustersim("run", small_scenario, stdout=terminal_descriptor,
               env={"TERM": "xterm", **environment})
    output = os.read(read_descriptor, 100)
    os.close(terminal_descriptor)
    os.close(read_descriptor)
    assert (b"\x1b[" in output) == expects_color


@pytest.mark.parametrize("command", ["run", "compare"])
def test_control_characters_in_names_are_escaped(clustersim, command):
    clustersim.write("jobs.csv", "team,submit,duration,gpus\nx\u202ey,0,10,8\nother,0,10,8\n")
    path = clustersim.write("\x1b[2J\u009b.yaml", "cluster: {nodes: 1}\ntrace: jobs.csv\n"
                            "policy: {order: sjf}\n")
    process = clustersim(command, path)
    assert r"x\u202ey" in process.stdout and r"\x1b[2J\u009b" in process.stdout
    assert (process.stdout + process.stderr).replace("\n", "").isprintable()
    assert clustersim(command, path, "--json").stdout.replace("\n", "").isprintable()


def test_json_preserves_unicode_names(clustersim, small_scenario):
    clustersim.write("jobs.csv", 'team,submit,duration,gpus\n"研究 ""α""",0,10,8\n')
    assert list(clustersim.run_json("run", small_scenario)["teams"]) == ['研究 "α"']


def test_error_message_is_escaped_to_one_line(clustersim):
    assert r"a\x0ab\x1b\xff.yaml" in clustersim.expect_error("run", "a\nb\x1b\udcff.yaml")


def test_columns_align_with_wide_and_combining_characters(clustersim, small_scenario):
    clustersim.write("jobs.csv", "team,submit,duration,gpus\n"
                     "研究,0,10,1\ncafe\u0301,0,10,1\nabcd,0,10,1\n")
    lines = clustersim("run", small_scenario).stdout.splitlines()
    paddings = {line[:line.index(" 1 ")].removeprefix(name) for line in lines
                for name in ("研究", "cafe\u0301", "abcd") if line.startswith(name)}
    assert len(paddings) == 1


@pytest.mark.parametrize("arguments", ["--help", "run --help", "run small.yaml",
                                       "compare small.yaml --json"])
def test_closed_stdout_exits_with_status_3(clustersim, small_scenario, arguments):
    read_descriptor, write_descriptor = os.pipe()
    os.close(read_descriptor)
    process = clustersim(*arguments.split(), stdout=write_descriptor, status=3)
    os.close(write_descriptor)
    assert "cannot write to standard output" in process.stderr


@pytest.mark.parametrize("megabytes", [40, 60, 80])
def test_out_of_memory_exits_with_status_3(clustersim, small_scenario, megabytes):
    """One million named nodes need more memory than each of these limits."""
    if "libasan" in subprocess.check_output(["ldd", clustersim.path], text=True):
        pytest.skip("AddressSanitizer cannot start under a memory limit")
    process = clustersim("run", small_scenario, "--nodes", 1000000, status=3,
                         **clustersim.limit_resource(resource.RLIMIT_DATA, megabytes << 20))
    assert process.stderr.endswith("out of memory\n")


@pytest.mark.parametrize("arguments, status", [
    ("check s.yaml", 0), ("run s.yaml", 1), ("verify s.yaml --runs 0", 1), ("explain s.yaml 1", 0),
])
def test_output_with_long_team_name_fits_100_columns(clustersim, arguments, status):
    team = "department-of-applied-machine-learning-and-speech"
    clustersim.write("s.yaml", f"""
        cluster: 1
        teams: {{{team}: {{quota: 8}}}}
        events: [{{at: 1h, set: {{teams.{team}.quota: 4}}}}]
        trace: {{jobs: [{{id: 1, team: {team}, submit: 0, duration: 2h, gpus: 4}}]}}
        promises: [wait: {{team: {team}, class: interactive, p95: 10m}}]
        """)
    output = clustersim(*arguments.split(), status=status).stdout
    assert max(map(len, output.splitlines())) <= 100
