"""Tests `sweep --submit slurm` against a real single-node Slurm cluster."""

import getpass
import ipaddress
import json
import os
import socket
import subprocess

import pytest

SLURM_CONF_TEMPLATE = """ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmUser={user}
SlurmdUser={user}
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
AuthInfo=socket={directory}/munge
StateSaveLocation={directory}/state
SlurmdSpoolDir={directory}/spool
SlurmctldPidFile={directory}/controller.pid
SlurmdPidFile={directory}/node.pid
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0
NodeName={host} NodeAddr=127.0.0.1 CPUs=4
PartitionName=all Nodes=ALL Default=YES
"""


def run_command(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip()


@pytest.fixture(scope="module")
def slurm(servers):
    host, directory = socket.gethostname().split(".")[0], servers.directory
    # The daemons bind to the address that the hostname resolves to, regardless of slurm.conf.
    assert ipaddress.ip_address(socket.gethostbyname(socket.gethostname())).is_loopback, \
        "the hostname must resolve to a loopback address; `make test-slurm` as root ensures this"
    (directory / "state").mkdir()
    (directory / "spool").mkdir()
    (directory / "slurm.conf").write_text(SLURM_CONF_TEMPLATE.format(
        host=host, user=getpass.getuser(), directory=directory, ports=servers.find_free_ports(2)))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("SLURM_", "SBATCH_"))]:
            patch.delenv(name)
        patch.setenv("SLURM_CONF", str(directory / "slurm.conf"))
        run_command("/usr/sbin/mungekey", "-c", "-k", directory / "key")
        servers.start_server("/usr/sbin/munged", "-F", "-f", f"--key-file={directory}/key",
                             f"--socket={directory}/munge", f"--pid-file={directory}/munge.pid",
                             f"--seed-file={directory}/seed")
        servers.wait_until((directory / "munge").exists)
        servers.start_server("/usr/sbin/slurmctld", "-D", "-c")
        servers.start_server("/usr/sbin/slurmd", "-D")
        servers.wait_until(lambda: run_command("sinfo", "-h", "-o", "%t") == "idle")
        yield servers


def test_merged_job_array_equals_local_sweep(slurm, sweep):
    submission = json.loads(sweep.launch("--submit", "slurm", "--shards", 4, "-j", 2, "--json",
                                         "--sbatch=--time=5").stdout)
    slurm.wait_until(lambda: not run_command("squeue", "-h"))
    array_status = run_command("scontrol", "show", "job", str(submission["array_job"]))
    assert array_status.count("JobState=COMPLETED") == array_status.count("TimeLimit=00:05:00") == 4
    assert array_status.count("CPUs/Task=2") == 4
    sweep.assert_matches_local_sweep()
    assert len(list((sweep.clustersim.directory / submission["parts"]).glob("*.log"))) == 4 + 2


def test_missing_shard_is_reported_and_is_only_shard_rerun(slurm, sweep):
    arguments = ["--submit", "slurm", "--shards", 3, "--json"]
    submission = json.loads(sweep.launch(*arguments, "--sbatch=--hold").stdout)
    parts_directory = sweep.clustersim.directory / submission["parts"]
    array_job, merge_job = submission["array_job"], submission["merge_job"]
    run_command("scancel", f"{array_job}_2")
    run_command("scontrol", "release", f"{array_job}_1,{array_job}_3,{merge_job}")
    slurm.wait_until(lambda: not run_command("squeue", "-h"))
    assert "1 of the 3 parts is missing: 2" in (parts_directory / "merge.log").read_text()

    sweep.launch(*arguments)
    slurm.wait_until(lambda: not run_command("squeue", "-h"))
    assert ["resuming after 2 finished runs" in (parts_directory / f"shard-{shard}.log").read_text()
            for shard in [1, 2, 3]] == [True, False, True]
    sweep.assert_matches_local_sweep()


def test_sbatch_error_is_propagated(slurm, sweep):
    process = sweep.launch("--submit", "slurm", "--sbatch=--partition=absent", status=3)
    assert "invalid partition" in process.stderr.lower() and not run_command("squeue", "-h")
