"""Seeded workloads, and the scenarios that run them under every policy family.

Traces use only `random.Random.random` and integer arithmetic, so they are identical on every
platform and independent of clustersim's own generator.
"""

import csv
import io
import json
import random
from dataclasses import dataclass, field
from pathlib import Path

REGRESSION_DIRECTORY = Path(__file__).parent
MODULE_DIRECTORY = REGRESSION_DIRECTORY.parent / "policies" / "plugin" / "modules"
JOB_COUNT = 1200
TEAMS = ["prod", "nlp", "nlp", "nlp", "vision", "vision", "audio"]
CLASS_PRIORITIES = {"serving": 100, "interactive": 60, "training": 50, "batch": 0}

FLAT_SITE = {
    "cluster": {"nodes": 12},
    "teams": {"prod": {"quota": 24, "floor": 16}, "nlp": {"quota": 32},
              "vision": {"quota": 24, "ceiling": 56}, "audio": {"quota": 16, "lend": 8}},
}
HIERARCHICAL_SITE = {
    "cluster": {
        "cpus_per_node": 96, "memory_gib_per_node": 1000,
        "pools": {"large": {"nodes": 10}, "small": {"nodes": 4, "gpus_per_node": 4, "speed": 0.5}},
        "fabric": {"nodes_per_leaf": 4, "oversubscription": 2},
        "storage": {"write_gb_s": 20, "read_gb_s": 40},
        "failures": {"per_1000_node_days": 60, "repair_median": "2h", "repair_sigma": 0}},
    "teams": {
        "prod": {"quota": 24, "floor": 16, "lend": {"20:00-06:00": 16, "else": 4}},
        "research": {"quota": 72, "ceiling": 80},
        "nlp": {"parent": "research", "quota": 32, "user_ceiling": 32},
        "vision": {"parent": "research", "quota": 24, "floor": 8},
        "audio": {"parent": "research", "quota": 16,
                  "budget": {"gpu_hours": 300, "per": "1d", "hard": True}}},
    "classes": {"interactive": {"ceiling": 32, "window": "06:00-23:00"},
                "training": {"protected": "20m", "locality": "leaf", "locality_wait": "1h"},
                "batch": {"notice": "30s"}},
    "checkpoint": {"interval": "30m", "gb_per_gpu": 10},
    "events": [{"at": "20h", "evict": 2, "for": "3h"}, {"at": "40h", "drain": 2, "for": "5h"},
               {"at": "30h", "set": {"teams.nlp.quota": 16}, "for": "10h"}],
    "until": "6d",
}
WARM_START = {**FLAT_SITE, "trace": {"file": "jobs.csv", "from": "1d", "warmup": "recorded"}}
KUEUE_SITE = {"cluster": {"nodes": 12, "cpus_per_node": 96, "memory_gib_per_node": 1000}}
OUTAGES = {"events": [{"at": "20h", "evict": 2, "for": "3h"},
                      {"at": "40h", "fail": 1, "for": "5h"}]}
TEAM_LIMITS = {"teams": {"nlp": {"ceiling": 48}}, "classes": {"batch": {"window": "18:00-12:00"}}}


@dataclass(frozen=True)
class RegressionCase:
    scenario: dict
    overrides: tuple = ()  # KEY=VALUE, for --set
    column_groups: frozenset = field(default_factory=frozenset)
    module: str = ""  # a source file in MODULE_DIRECTORY, loaded as `custom`


def generate_jobs(seed, column_groups):
    rng = random.Random(seed)

    def draw_value(values):
        return values[int(rng.random() * len(values))]

    submit_time = 0
    for index in range(JOB_COUNT):
        submit_time += draw_value(range(500)) * draw_value([0, 1, 1, 1])
        team = draw_value(TEAMS)
        job_class = draw_value(["interactive", "training", "training", "batch", "batch",
                                "serving" if team == "prod" else "batch"])
        gpus = draw_value([1, 1, 1, 2, 2, 4, 4, 8, 8, 12, 16] if job_class != "training"
                          else [4, 8, 8, 16, 16, 24])
        duration = draw_value(range(30, 1800)) * draw_value([1, 1, 1, 2, 4, 12])
        job = {"id": f"j{index}", "submit": submit_time, "duration": duration, "gpus": gpus,
               "team": team, "user": f"{team}{draw_value(range(3))}", "class": job_class,
               "priority": CLASS_PRIORITIES[job_class],
               "time_limit": (duration * draw_value([9, 12, 20, 40]) // 6000 + 1) * 600}
        if "resources" in column_groups:
            job |= {"cpus": gpus * draw_value([4, 8, 12]),
                    "memory_gib": gpus * draw_value([32, 64, 120])}
        if "dynamic" in column_groups:
            job |= {"min_gpus": draw_value(["", "", "", gpus // 2 or ""]),
                    "cancel_after": draw_value([""] * 19 + [3600]),
                    "eligible": submit_time + draw_value([0] * 9 + [900])}
        if "start" in column_groups:
            job["start"] = submit_time + draw_value(range(1200))
        if "slurm" in column_groups:
            dependency = f"afterany:j{index - 1}" if index else ""
            job |= {"account": team, "qos": job_class,
                    "dependency": draw_value([""] * 19 + [dependency])}
        yield job


def write_case(case, seed, directory, module_path=None):
    """Writes the case's files to `directory` and returns the arguments for `clustersim run`."""
    jobs = list(generate_jobs(seed, case.column_groups))
    csv_text = io.StringIO()
    writer = csv.DictWriter(csv_text, jobs[0], lineterminator="\n")
    writer.writeheader()
    writer.writerows(jobs)
    (directory / "jobs.csv").write_text(csv_text.getvalue())
    scenario = {"trace": "jobs.csv", "seed": seed, **case.scenario}
    arguments = [directory / "scenario.yaml",
                 *(f"--set={override}" for override in case.overrides)]
    if module_path:
        scenario["modules"] = {"custom": str(module_path)}
        arguments.append("--allow-modules")
    (directory / "scenario.yaml").write_text(json.dumps(scenario))
    return arguments


def create_case(scenario, policy, *overrides, columns="", module=""):
    return RegressionCase({**scenario, "policy": policy}, overrides, frozenset(columns.split()),
                          module)


POLICIES = {
    **{name: name for name in ["fifo", "sjf", "static-quota", "fair-share", "cohort", "preempt",
                               "kubernetes", "volcano", "runai", "srtf", "tiresias"]},
    "conservative": {"preset": "preempt", "backfill": {"conservative": {"depth": 10}}},
    "greedy-spread": {"preset": "cohort", "backfill": "greedy", "placement": "spread",
                      "starvation": {"min_gpus": 16, "max_wait": "2h"}},
    "fair-tree": {"preset": "preempt", "order": "fair-tree",
                  "preemption": {"checkpoint": {"victims": "least-lost-work", "max_victims": 3}}},
    "time-budget": {"preset": "preempt", "admission": "none", "order": "time-budget"},
    "time-aware": {"preset": "preempt", "admission": "none", "order": "time-aware"},
    "ageing-cancel": {"preset": "cohort", "order": {"priority": {"ageing": 5}},
                      "preemption": {"cancel": {"victims": "newest"}}},
    "warn-only": {"preset": "cohort", "preemption": {"requeue": {"warn_only": True}}},
    "kubernetes-packed": {"kubernetes": {"scoring": "most-allocated", "gang_timeout": "10m"}},
    "volcano-capacity": {"volcano": {"plugin": "capacity", "preempt": "gangs"}},
    "runai-min-runtime": {"runai": {"reclaim_min_runtime": "10m", "preempt_min_runtime": "10m"}},
    "tiresias-promote": {"tiresias": {"levels": 3, "promote": 2}},
}
KUEUE_POLICIES = {name: {"kueue": str(REGRESSION_DIRECTORY / "kueue" / f"{name}.yaml")}
                  for name in ["cohort-tree", "fair-sharing", "topology"]}
SLURM_DIRECTORY = str(REGRESSION_DIRECTORY / "slurm")
SLURM_OVERRIDES = {
    "preempt-qos": (),
    "no-preemption": ("policy.slurm.conf.PreemptType=preempt/none",
                      "policy.slurm.conf.PreemptMode=OFF"),
    "classic-fairshare": ("policy.slurm.conf.PriorityFlags=NO_FAIR_TREE",),
    "builtin": ("policy.slurm.conf.SchedulerType=sched/builtin",),
}
MODULE_POLICIES = {"fifo": {"scheduler": "custom"},
                   "fair_share": {"preset": "preempt", "order": "custom"},
                   "least_lost_work": {"preset": "preempt", "preemption": "custom"}}

CASES = {
    **{f"{name}/flat": create_case(FLAT_SITE, policy) for name, policy in POLICIES.items()},
    **{f"{name}/hierarchical": create_case(HIERARCHICAL_SITE, policy, columns="resources dynamic")
       for name, policy in POLICIES.items()},
    **{f"{name}/warm-start": create_case(WARM_START, name, columns="start")
       for name in ["preempt", "kubernetes", "volcano", "srtf"]},
    "recorded/flat": create_case(FLAT_SITE, "recorded", columns="start"),
    "recorded/hierarchical": create_case(HIERARCHICAL_SITE, "recorded", columns="start resources"),
    **{f"kueue-{name}/gpus": create_case({"cluster": 12}, policy)
       for name, policy in KUEUE_POLICIES.items()},
    **{f"kueue-{name}/outages": create_case({**KUEUE_SITE, **OUTAGES, **TEAM_LIMITS}, policy,
                                            columns="dynamic")
       for name, policy in KUEUE_POLICIES.items()},
    "kueue-cohort-tree/resources": create_case(KUEUE_SITE, KUEUE_POLICIES["cohort-tree"],
                                               columns="resources"),
    "kueue-cohort-tree/warm-start": create_case(
        {**KUEUE_SITE, "trace": WARM_START["trace"]}, KUEUE_POLICIES["cohort-tree"],
        columns="start"),
    **{f"slurm-{name}/plain": create_case({}, SLURM_DIRECTORY, *overrides,
                                          columns="slurm resources")
       for name, overrides in SLURM_OVERRIDES.items()},
    "slurm-preempt-qos/outages": create_case({**OUTAGES, **TEAM_LIMITS}, SLURM_DIRECTORY,
                                             columns="slurm resources dynamic"),
    "slurm-preempt-qos/warm-start": create_case({"trace": WARM_START["trace"]}, SLURM_DIRECTORY,
                                                columns="slurm start"),
    **{f"module-{module}/hierarchical": create_case(HIERARCHICAL_SITE, policy, module=module,
                                                    columns="resources dynamic")
       for module, policy in MODULE_POLICIES.items()},
    "module-fifo/warm-start": create_case(WARM_START, MODULE_POLICIES["fifo"],
                                          module="fifo", columns="start"),
}
