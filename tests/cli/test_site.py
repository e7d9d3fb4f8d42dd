"""Running a preset on the nodes and teams that Kueue manifests or Slurm files define."""

import h5py
import pytest

SLURM_CONF = """SelectType=select/cons_tres
GresTypes=gpu
NodeName=n[1-2] Gres=gpu:8 CPUs=64
PartitionName=gpu Nodes=n[1-2] Default=YES
"""


@pytest.fixture
def slurm_site(clustersim):
    """The `clustersim` fixture, with a two-node slurm.conf and a scenario that uses it."""
    clustersim.write("slurm.conf", SLURM_CONF)
    clustersim.write("jobs.csv", "submit,duration,gpus,team\n" + "0,100,8,a\n" * 4)
    clustersim.write("s.yaml", "{policy: slurm.conf, trace: jobs.csv}")
    return clustersim


@pytest.mark.parametrize("policy_options", [("--policy", "fifo"), ("--set", "policy=fifo")])
def test_preset_inherits_nodes_of_replaced_policy(slurm_site, policy_options):
    summary = slurm_site.run_json("run", "s.yaml", *policy_options)
    assert (summary["policy"], summary["gpus"], summary["makespan"]) == ("fifo", 16, 200)


def test_preset_inherits_quotas_of_kueue_manifests(clustersim, repository):
    teams = clustersim.run_json("check", repository / "examples/kueue/morning.yaml",
                                "--policy", "volcano")["teams"]
    assert {name: team["quota"] for name, team in teams.items()} == {"serving": 48, "research": 16}


def test_drained_slurm_node_is_unavailable_to_preset(slurm_site):
    slurm_site.write("slurm.conf", SLURM_CONF.replace("n[1-2] Gres", "n1 Gres")
                     + "NodeName=n2 Gres=gpu:8 CPUs=64 State=DRAIN\n")
    assert slurm_site.run_json("run", "s.yaml", "--policy", "fifo")["makespan"] == 400


def test_slurm_override_applies_to_every_compared_run(slurm_site):
    runs = slurm_site.run_json("compare", "s.yaml", "--set", "policy.slurm.add_nodes.gpu=2")["runs"]
    assert [run["gpus"] for run in runs] == [32] * 5


def test_policy_sweep_preserves_site(slurm_site):
    slurm_site.write("w.yaml", "{scenario: s.yaml, grid: {policy: [fifo, srtf], "
                     "policy.slurm.add_nodes.gpu: [0, 2]}}")
    slurm_site("sweep", "w.yaml", "-o", "w.h5")
    with h5py.File(slurm_site.directory / "w.h5") as result:
        assert list(result["runs/makespan"]) == [200, 100, 200, 100]


def test_stored_scenario_runs_without_slurm_files(slurm_site):
    slurm_site("run", "s.yaml", "--policy", "fifo", "--set", "policy.slurm.add_nodes.gpu=2",
               "-o", "r.h5")
    (slurm_site.directory / "slurm.conf").unlink()
    with h5py.File(slurm_site.directory / "r.h5") as result:
        slurm_site.write("stored.yaml", result.attrs["scenario"])
    assert slurm_site.run_json("run", "stored.yaml")["makespan"] == 100


def test_preset_is_rejected_as_site(slurm_site):
    assert "site must be Slurm files or Kueue manifests" in slurm_site.expect_error(
        "run", "--trace", "jobs.csv", "--set", "site=fifo")


@pytest.mark.parametrize("path", ["slurm/site", "slurm/site/slurm.conf", "kueue"])
def test_site_path_is_rejected_as_scenario(clustersim, repository, path):
    assert "Kueue manifests with --policy" in clustersim.expect_error(
        "check", repository / "examples" / path)


def test_slurm_accounts_file_is_rejected_as_policy(clustersim, repository):
    accounts_path = repository / "examples/slurm/site/accounts.cfg"
    assert "or a directory of Slurm files" in clustersim.expect_error(
        "check", "--policy", accounts_path)


def test_backfill_assumption_is_omitted_for_kueue(clustersim, repository):
    scenario = repository / "examples/kueue/morning.yaml"
    assert "backfill" not in clustersim("check", scenario).stdout
    assert "backfill" in clustersim("check", scenario, "--policy", "cohort").stdout


def test_explanation_shows_slurm_pending_reason(slurm_site):
    slurm_site.write("slurm.conf", SLURM_CONF + "AccountingStorageEnforce=limits,qos\n"
                     "AccountingStorageTRES=gres/gpu\n")
    slurm_site.write("qos.txt", "Name|MaxTRESPA\nnormal|gres/gpu=8\n")
    slurm_site.write("jobs.csv", "id,submit,duration,gpus,team\n1,0,100,8,a\n2,0,100,8,a\n")
    output = slurm_site("explain", "--policy", ".", "--trace", "jobs.csv", 2).stdout
    assert "the scheduler's reason is MaxGRESPerAccount" in " ".join(output.split())
