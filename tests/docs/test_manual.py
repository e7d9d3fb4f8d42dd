"""Checks that the manual's commands run, its YAML is valid, and its links resolve.

Each page's code blocks run in order, in a separate directory for the page. A block that begins with
a comment naming a file is saved as that file, for use by later commands.
"""

import re
import shlex
import sys

import pytest
import yaml
from manual import (PAGES, ROOT, SUBCOMMANDS, assert_output_contains, find_anchors,
                    find_code_blocks, find_commands, find_relative_links, parse_commands, read_page,
                    split_yaml_examples)

# The prefixes of commands that are not run, with the reasons.
SKIPPED_COMMANDS = {
    "make demo": "`make test-install` runs the target, in CI",
    "make test": "CI runs the target",
    "kubectl ": "requires a Kubernetes cluster",
    "podman build ": "downloads a base image",
    "mkdir site; cp /etc/slurm/": "requires a Slurm site",
    "sacctmgr ": "requires a Slurm site",
    "SLURM_TIME_FORMAT=standard sacct ": "requires a Slurm site",
    "clustersim sweep study.yaml --submit slurm": "requires Slurm; see `make test-slurm`",
    "clustersim sweep examples/sweep.yaml --submit slurm": "requires Slurm",
    "clustersim backtest --trace KTH-SP2": "requires a download; has a separate test",
    "build/clustersim trace convert philly.csv ": "requires a download",
    "examples/claims/tabulate.py ": "slow; tests/examples/test_claims.py runs reduced versions",
}
# Regex substitutions that shorten the run time of a command whose output the page does not show.
SPEEDUP_SUBSTITUTIONS = {r"--runs \d+": "--runs 0",
                         r"clustersim verify (?!.*--runs)": r"\g<0>--runs 0 ",
                         r"clustersim trace generate philly ": r"\g<0>--set span=1d "}
# By page, the command to which a line that has only options is appended.
BASE_COMMANDS = {"docs/kueue.md": "clustersim check --policy queues.yaml",
                 "docs/slurm.md": "clustersim check --policy site"}
# Defaults for the top-level keys that a YAML fragment omits.
BASE_SCENARIO = {"cluster": {"nodes": 16}, "trace": "jobs.csv", "teams": {"prod": {"quota": 64}}}
BASE_SWEEP = {
    "scenario": {**BASE_SCENARIO, "policy": "preempt", "promises": [{"wait": {"max": "1d"}}]}}
SWEEP_KEYS = {"scenario", "grid", "find"}


def run_commands(run_shell, page, commands):
    """Runs each (command, expected output lines), and checks its exit status and output."""
    working_directory = "."
    for command, expected_lines in commands:
        if command.startswith(tuple(SKIPPED_COMMANDS)):
            continue
        if command.startswith("cd "):
            working_directory = command.removeprefix("cd ")
            continue
        if command.startswith("--"):
            command = f"{BASE_COMMANDS[page]} {command}"
        if not expected_lines:
            for pattern, replacement in SPEEDUP_SUBSTITUTIONS.items():
                command = re.sub(pattern, replacement, command)
        process = run_shell(command, working_directory)
        # An example that demonstrates a broken promise exits with status 1.
        is_broken = re.search("BROKEN|broken in", "\n".join(expected_lines) or process.stdout)
        assert process.returncode == (1 if is_broken else 0), f"{command}\n{process.stdout}"
        assert_output_contains(process.stdout, expected_lines)


def validate_yaml_fragment(clustersim, text):
    fragment = yaml.safe_load(text)
    if fragment.keys() & SWEEP_KEYS:
        clustersim.write("fragment.yaml", yaml.safe_dump({**BASE_SWEEP, **fragment}))
        clustersim("sweep", "fragment.yaml", "--dry-run")
        return
    defaults = {key: value for key, value in BASE_SCENARIO.items() if key not in fragment}
    if "slurm" in text or "kueue" in text:
        defaults = {}
    # `text` is not reserialized, because PyYAML parses values such as 20:00 as base-60 integers.
    clustersim.write("fragment.yaml", text + (yaml.safe_dump(defaults) if defaults else ""))
    clustersim("check", "fragment.yaml", "--allow-modules")


@pytest.mark.parametrize("page", [page for page in PAGES if find_code_blocks(page)])
def test_code_blocks_run_as_documented(clustersim, run_shell, page):
    for language, text in find_code_blocks(page):
        if match := re.match(r"(?:#|/\*) ([\w-]+\.(?:yaml|c))\b", text):
            file_name = match[1]
            clustersim.write(file_name, text)
            assert any(file_name in command
                       for command, _ in find_commands(page)), f"no command uses {file_name}"
        elif language == "yaml" and re.search(r"^\w+:", text, re.M):
            for example in split_yaml_examples(text):
                validate_yaml_fragment(clustersim, example)
        elif language == "yaml":
            assert yaml.safe_load(text) is None, f"YAML block has no top-level key:\n{text}"
        elif language == "python":
            run_commands(run_shell, page, [(shlex.join([sys.executable, "-c", text]), [])])
        elif language == "c":
            clustersim.write("fragment.c", "#include <clustersim_module.h>\n" + text)
            command = "cc -fsyntax-only -Werror $(pkg-config --cflags clustersim) fragment.c"
            run_commands(run_shell, page, [(command, [])])
        else:
            assert language in ("sh", "console"), f"unsupported language {language!r}:\n{text}"
            run_commands(run_shell, page, parse_commands(language, text))


def test_kth_backtest_output_matches_manual(clustersim, public_data):
    [(command, expected_lines)] = [entry for entry in find_commands("docs/model.md")
                                   if "KTH-SP2" in entry[0]]
    arguments = [public_data / "traces/swf" / argument if "KTH" in argument else argument
                 for argument in command.split()[1:]]
    assert_output_contains(clustersim(*arguments).stdout, expected_lines)


def list_help_examples(clustersim):
    """Also asserts that each subcommand's help has an example and fits in 100 columns."""
    for subcommand in SUBCOMMANDS:
        help_text = clustersim(*subcommand.split(), "--help").stdout
        assert max(map(len, help_text.splitlines())) <= 100
        examples = re.findall(r"^  (clustersim .*)", help_text, re.M)
        assert examples
        yield from examples


def test_help_examples_run(clustersim, run_shell):
    clustersim("run", "examples/demo.yaml", "-o", "results/today.h5")
    clustersim("sweep", "study.yaml", "--shard", "1/1", "-o", "results/sweep.part-1-of-1.h5")
    unique_examples = dict.fromkeys(list_help_examples(clustersim))
    run_commands(run_shell, None, [(example, []) for example in unique_examples])


def test_each_skipped_prefix_matches_a_command(clustersim):
    commands = [*list_help_examples(clustersim),
                *(command for page in PAGES for command, _ in find_commands(page))]
    assert [prefix for prefix in SKIPPED_COMMANDS
            if not any(command.startswith(prefix) for command in commands)] == []


def test_documented_make_targets_exist():
    makefiles = (ROOT / "Makefile").read_text() + (ROOT / "packaging/packaging.mk").read_text()
    defined_targets = " ".join(re.findall(r"^([a-z][\w -]*):", makefiles, re.M)).split()
    documented_targets = {
        target for page in PAGES
        for target in re.findall(r"`make (?:-j )?([a-z][\w-]*)", read_page(page))}
    assert documented_targets - set(defined_targets) == set()


def is_link_valid(page, link):
    path, _, anchor = link.partition("#")
    target = (ROOT / page).parent / path if path else ROOT / page
    return target.exists() and (not anchor or anchor in find_anchors(target))


def test_relative_links_resolve():
    assert [(page, link) for page in PAGES for link in find_relative_links(page)
            if not is_link_valid(page, link)] == []
