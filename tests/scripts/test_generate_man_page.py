"""scripts/generate_man_page.py: the man page and the bash completion match the program."""

import re
import subprocess
import sys

import pytest


@pytest.fixture
def generate_file(clustersim, repository):
    return lambda suffix: subprocess.check_output(
        [sys.executable, repository / "scripts/generate_man_page.py", clustersim.path, suffix],
        text=True)


def test_man_page_lists_every_command_without_groff_warnings(clustersim, generate_file):
    process = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", "-rLL=200n"],
                             input=generate_file(".1"), capture_output=True, text=True)
    assert process.stderr == ""
    command_list = clustersim("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    commands = re.findall(r"^  (\w+)", command_list, re.MULTILINE)
    for command in [*commands, "sweep merge", "trace info"]:
        assert re.search(rf"^   clustersim {command} .*\[OPTION\]", process.stdout, re.MULTILINE)
    for text in ("--shard=K/N", "half_life (7d)", "teams.NAME.budget.gpu_hours"):
        assert text in process.stdout


def test_completion_suggests_commands_options_presets_and_keys(generate_file):
    expected_completions = {
        "comp": "compare", "trace co": "convert", "run x.yaml --allow-m": "--allow-modules",
        "sweep merge --o": "--output", "run --policy coh": "cohort",
        "run --policy=pree": "preempt", "run --set checkpoint.int": "checkpoint.interval",
        "run --set policy.order.priority.": "policy.order.priority.ageing",
        "run exam": "", "run -o ": ""}
    script = generate_file(".bash") + ("for COMP_LINE; do COMP_POINT=${#COMP_LINE}; _clustersim; "
                                       'echo "${COMPREPLY[*]}"; done')
    command_lines = [f"clustersim {line}" for line in expected_completions]
    output = subprocess.check_output(["bash", "-c", script, "bash", *command_lines], text=True)
    assert dict(zip(expected_completions, output.split("\n"))) == expected_completions
