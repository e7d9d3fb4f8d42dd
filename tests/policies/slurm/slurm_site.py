"""The files of a small Slurm site, and helpers that run clustersim commands on it."""

import json
import math

import h5py

CONF = """ClusterName=lab
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
GresTypes=gpu
AccountingStorageTRES=gres/gpu
AccountingStorageEnforce=limits,qos
AccountingStoragePass=hunter2
AuthInfo=key=hunter2,cred_expire=10
SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
PriorityType=priority/multifactor
PriorityWeightAge=1000
PriorityWeightFairshare=1000
PriorityWeightQOS=1000
NodeName=g[1-2] CPUs=64 Gres=gpu:h100:8
NodeName=c1 CPUs=8
PartitionName=gpu Nodes=g[1-2] Default=YES MaxTime=1-0 TRESBillingWeights=GRES/gpu=1
PartitionName=cpu Nodes=c1
"""
DUMP = """Cluster - 'lab':QOS='normal'
Parent - 'root'
Account - 'research':Fairshare=3
Account - 'product':Fairshare=1:QOS='+high'
Parent - 'research'
Account - 'vision':GrpTRES=cpu=100,gres/gpu=8
Parent - 'vision'
User - 'ada':DefaultAccount='vision'
Parent - 'product'
User - 'dana':DefaultAccount='product'
"""
QOS = "Name|Priority|Preempt|GrpTRES\nnormal|0||\nhigh|10||\n"
TRACE_HEADER = "id,submit,duration,gpus,user,account,qos,partition\n"
# Each job uses all 8 GPUs of the GrpTRES of the account vision.
TWO_VISION_JOBS = "1,0,100,8,ada,vision,, 2,0,100,8,ada,vision,,"
QOS_PREEMPTION = ["conf.PreemptType=preempt/qos", "conf.PreemptMode=REQUEUE",
                  "qos.high.Preempt=normal"]


def make_set_arguments(overrides):
    """Return the --set arguments for `overrides`, whose keys are relative to policy.slurm."""
    return [argument for override in overrides
            for argument in ("--set", f"policy.slurm.{override}")]


def run_check(site, *overrides):
    return site.run_json("check", "--policy", "site", *make_set_arguments(overrides))


def get_warning_codes(report):
    return {warning["code"] for warning in report["warnings"]}


def write_trace(site, rows):
    """Write jobs.csv from the space-separated `rows`."""
    site.write("jobs.csv", TRACE_HEADER + "\n".join(rows.split()))


def simulate_start_times(site, rows, *overrides, extra_arguments=()):
    """Run `rows` into r.h5. Return each job's first start time, rounded to 10 s, or None."""
    write_trace(site, rows)
    site("run", "--policy", "site", "--trace", "jobs.csv", "-o", "r.h5",
         *make_set_arguments(overrides), *extra_arguments)
    with h5py.File(site.directory / "r.h5") as result:
        return [None if math.isnan(start_time) else round(start_time, -1)
                for start_time in result["jobs/start"][:]]


def run_verify(site, *overrides, status, extra_arguments=(), run_count=0):
    """Run `verify`, expecting the exit `status`. Return the promise results by kind."""
    process = site("verify", "--policy", "site", *make_set_arguments(overrides), *extra_arguments,
                   "--runs", run_count, "--json", "-o", "counterexamples", status=status)
    return {result["kind"]: result for result in json.loads(process.stdout)["promises"]}
