"""Help text and the errors for invalid command lines."""

import re

import pytest


def test_help_lists_commands_presets_and_modules(clustersim):
    process = clustersim("--help")
    assert process.stderr == ""
    for name in ("run", "compare", "trace", "static-quota", "preempt", "conservative"):
        assert name in process.stdout


@pytest.mark.parametrize("command", ["run", "trace", "trace info", "sweep merge"])
def test_help_subcommand_matches_help_option(clustersim, command):
    help_text = clustersim("help", *command.split()).stdout
    assert help_text.startswith(f"Usage: clustersim {command} ")
    assert help_text == clustersim(*command.split(), "--help").stdout


def test_worker_count_can_be_joined_to_option(clustersim, small_scenario):
    clustersim.write("sweep.yaml", f"{{scenario: {small_scenario}, seeds: 5}}")
    assert clustersim.run_json("sweep", "sweep.yaml", "--dry-run", "-j3")["workers"] == 3
    assert "no job has the id '-j3'" in clustersim.expect_error(
        "explain", small_scenario, "--", "-j3")


def test_sweep_and_scenario_files_are_not_interchangeable(clustersim, small_scenario):
    clustersim.write("sweep.yaml", f"scenario: {small_scenario}")
    assert "run a sweep file with `clustersim sweep`" in clustersim.expect_error(
        "run", "sweep.yaml")
    assert "is not a sweep file; expected a scenario" in clustersim.expect_error(
        "sweep", small_scenario)


def test_version_has_three_components(clustersim):
    assert re.fullmatch(r"clustersim \d+\.\d+\.\d+\n", clustersim("--version").stdout)


@pytest.mark.parametrize("arguments, expected_message", [
    ("", "--help"),
    ("help comprae", "did you mean 'compare'?"),
    ("--json run", "expected a command as the first argument"),
    ("comprae", "did you mean 'compare'?"),
    ("run --polcy=fifo", "did you mean '--policy'?"),
    ("run small.yaml --nodes", "missing argument for --nodes"),
    ("run small.yaml other.yaml", "unexpected argument 'other.yaml'"),
    ("run small.yaml --policy fifo --policy sjf", "use compare for several"),
    ("run small.yaml --policy fair-shar", "fair-share"),
    ("run small.yaml --nodes many", "--nodes: "),
    ("run small.yaml --seed -1", "--seed: "),
    ("run small.yaml --set cluster.nodes", "--set"),
    ("run small.yaml --set cluster.nodse=2", "did you mean 'nodes'?"),
    ("run small.yaml --set policy.preemption.notice=2m", "in policy.preemption.checkpoint.notice"),
    ("run small.yaml --set policy.order.sjf={} --set policy.order.age=1",
     "'age' belongs under its module's name"),
    ("run small.yaml --policy kueue", "a policy file, Slurm files or Kueue manifests"),
    ("run absent.yaml", "absent.yaml"),
    ("run jobs.csv", "--trace"),
    ("run", "specify a scenario, or --trace and --nodes"),
    ("run --trace jobs.csv", "nodes"),
    ("compare", "specify a scenario, or --trace and --nodes"),
    ("compare small.yaml -o out.h5", "unknown option '-o'"),
    ("compare small.yaml --policy fifo --policy absent.yaml", "absent.yaml"),
])
def test_invalid_usage_prints_one_specific_error(clustersim, small_scenario, arguments,
                                                 expected_message):
    assert expected_message in clustersim.expect_error(*arguments.split())
    assert not (clustersim.directory / "results").exists()
