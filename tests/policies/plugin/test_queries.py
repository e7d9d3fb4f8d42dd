"""The values that the csim_ query functions return to a module."""

import pytest

NEVER, UNLIMITED = (2**63 - 1) // 8, (2**31 - 1) // 2
HEADER = ("id,submit,eligible,duration,gpus,team,user,class,priority,time_limit,nodes,pods,"
          "min_gpus,cpus,memory_gib,gpu_type,grace,protected,cancel_after")
JOBS = """running,0,,100,8,x,ann,training,7,500,2,,,6,3,,,,
pending,1,4,200,4,y,bob,serving,,,,2,2,,,a100,9,70,
completed,2,,3,1,x,ann,batch,,,,,,,,,,,
timed_out,2,,50,1,x,ann,batch,,4,,,,,,,,,
cancelled,2,,50,1,x,ann,batch,,,,,,,,,,,5
"""
CLUSTER_YAML = """cluster:
  pools:
    one: {nodes: 4, cpus_per_node: 16, memory_gib_per_node: 10}
    two: {nodes: 2, gpus_per_node: 4, gpu_type: a100, speed: 0.5}
  fabric: {nodes_per_leaf: 2, leaves_per_spine: 2, communication: 0}
teams:
  org: {quota: 30, share: 5}
  x: {parent: org, quota: 20, floor: 6, ceiling: 24, lend: 3, share: 2, pools: [one],
      budget: {gpu_hours: 90, per: 1w}}
  y: {quota: 8}
classes: {training: {protected: 40, notice: 11}}
checkpoint: none
timezone: "+02:00"
events: [{at: 0, drain: one3}]"""
# The queries run at 10 s. The job `running` started at 2 s on one0 and one1, and each other job is
# in the state that its id names.
MODULE_TEMPLATE = """#include <stdio.h>
#include <string.h>
static int32_t find_index(CsimRun *run, int32_t list, const char *name) {
    int32_t index = 0;
    while (strcmp(csim_name(run, list, index), name)) index++;
    return index;
}
#define JOB(name, suffix) csim_job(run, find_index(run, CSIM_JOBS, #name), CSIM_JOB_##suffix)
#define TEAM(name, suffix) csim_team(run, find_index(run, CSIM_TEAMS, #name), CSIM_TEAM_##suffix)
#define NODE(name, suffix) csim_node(run, find_index(run, CSIM_NODES, #name), CSIM_NODE_##suffix)
#define HAS_INDEX(list, name, index) (index == find_index(run, CSIM_##list, #name))
#define MAY_USE(job, node) csim_may_use(run, find_index(run, CSIM_JOBS, #job), node)
#define PRINT(value) printf("%lld ", (long long)(value));
static void schedule_jobs(void *self, CsimRun *run) {
    if (csim_now(run) == 2000) {
        csim_place(run, 0, (int32_t[]){0, 1}, (int32_t[]){4, 4}, 2);
        csim_start(run, 2);
        csim_start(run, 3);
    }
    if (csim_now(run) < 10000) csim_wake(run, 10000);
    if (csim_now(run) == 10000) { QUERIES puts(""); }
}
CSIM_MODULE(.stage = CSIM_SCHEDULER, .schedule = schedule_jobs);"""
EXPECTED_RESULTS = {
    "csim_count(run, CSIM_JOBS)": 5, "csim_count(run, CSIM_TEAMS)": 3,
    "csim_count(run, CSIM_USERS)": 2, "csim_count(run, CSIM_CLASSES)": 4,
    "csim_count(run, CSIM_NODES)": 6, "csim_count(run, CSIM_POOLS)": 2,
    "HAS_INDEX(TEAMS, y, JOB(pending, TEAM))": 1, "HAS_INDEX(USERS, bob, JOB(pending, USER))": 1,
    "HAS_INDEX(CLASSES, serving, JOB(pending, CLASS))": 1,
    "JOB(running, PRIORITY)": 7, "JOB(pending, PRIORITY)": 100,
    "JOB(running, LEAST_GPUS)": 8, "JOB(pending, LEAST_GPUS)": 2, "JOB(pending, GPUS)": 4,
    "JOB(pending, SUBMIT)": 1000, "JOB(pending, ELIGIBLE)": 4000,
    "JOB(running, TIME_LIMIT)": 500_000, "JOB(pending, TIME_LIMIT)": NEVER,
    "JOB(running, LENGTH)": 500_000, "JOB(cancelled, LENGTH)": 50_000,
    "JOB(running, TRUE_DURATION)": 100_000,
    "JOB(running, NODES)": 2, "JOB(running, PODS)": 0,
    "JOB(pending, NODES)": 0, "JOB(pending, PODS)": 2,
    "JOB(running, MILLICPUS)": 6000, "JOB(running, MEMORY_MIB)": 3072, "JOB(pending, MILLICPUS)": 0,
    "JOB(pending, IS_REPLICA)": 0, "JOB(running, PREEMPTIBLE)": 1, "JOB(pending, PREEMPTIBLE)": 0,
    "JOB(running, PROTECTED)": 40_000, "JOB(pending, PROTECTED)": 70_000,
    "JOB(completed, PROTECTED)": 0,
    "JOB(running, NOTICE)": 11_000, "JOB(pending, NOTICE)": 9000, "JOB(completed, NOTICE)": -1,
    "JOB(running, STATE) == CSIM_RUNNING": 1, "JOB(pending, STATE) == CSIM_WAITING": 1,
    "JOB(completed, STATE) == CSIM_ABSENT": 1,
    "JOB(running, WAITING_SINCE)": 8000, "JOB(pending, WAITING_SINCE)": 4000,
    "JOB(running, HELD_GPUS)": 8, "JOB(running, HELD_NODES)": 2,
    "JOB(completed, HELD_GPUS)": 0, "JOB(completed, HELD_NODES)": 0,
    "JOB(running, START)": 2000, "JOB(running, END)": 502_000,
    "JOB(pending, START)": -1, "JOB(pending, END)": -1,
    "JOB(running, UNSAVED_WORK)": 8000, "JOB(pending, UNSAVED_WORK)": 0,
    "JOB(running, FATE)": -1, "JOB(pending, FATE)": -1, "JOB(completed, FATE) == CSIM_COMPLETED": 1,
    "JOB(timed_out, FATE) == CSIM_TIMED_OUT": 1, "JOB(cancelled, FATE) == CSIM_CANCELLED": 1,
    "csim_held_node(run, 0, 1, NULL)": 1,
    "TEAM(x, HELD_GPUS)": 8, "TEAM(org, HELD_GPUS)": 8, "TEAM(y, HELD_GPUS)": 0,
    "TEAM(x, QUOTA)": 20, "TEAM(x, FLOOR)": 6, "TEAM(x, CEILING)": 24, "TEAM(x, LEND)": 3,
    "TEAM(x, WEIGHT)": 2, "TEAM(x, BUDGET)": 90, "HAS_INDEX(TEAMS, org, TEAM(x, PARENT))": 1,
    "TEAM(y, FLOOR)": 0, "TEAM(y, CEILING)": UNLIMITED, "TEAM(y, LEND)": UNLIMITED,
    "TEAM(y, WEIGHT)": 1, "TEAM(y, BUDGET)": UNLIMITED, "TEAM(y, PARENT)": -1,
    "NODE(one1, FREE_GPUS)": 4, "NODE(one1, FREE_MILLICPUS)": 16_000 - 3000,
    "NODE(one1, FREE_MEMORY_MIB)": 10_240 - 1536, "NODE(one3, FREE_GPUS)": 0,
    "NODE(one1, GPUS)": 8, "NODE(one1, MILLICPUS)": 16_000, "NODE(one1, MEMORY_MIB)": 10_240,
    "NODE(two0, GPUS)": 4, "NODE(two0, MILLICPUS)": 0, "NODE(two0, MEMORY_MIB)": 0,
    "NODE(one2, IN_SERVICE)": 1, "NODE(one3, IN_SERVICE)": 0,
    "HAS_INDEX(POOLS, two, NODE(two0, POOL))": 1,
    "NODE(one0, ZONE) == NODE(one3, ZONE)": 1, "NODE(one0, ZONE) == NODE(two0, ZONE)": 0,
    "NODE(one0, SPEED)": 1000, "NODE(two0, SPEED)": 500,
    "NODE(one1, LEAF)": 0, "NODE(one2, LEAF)": 1, "NODE(two0, LEAF)": 2,
    "NODE(one2, SPINE)": 0, "NODE(two0, SPINE)": 1, "NODE(two0, CORE)": 0, "NODE(two0, TOP)": 0,
    "MAY_USE(running, 2)": 1, "MAY_USE(running, 4)": 0,
    "MAY_USE(pending, 2)": 0, "MAY_USE(pending, 4)": 1,
    # For a trace with no dates, time 0 is local midnight on 1 January 2001, in any time zone.
    "csim_wall_clock(run, 5000)": 978_307_205_000,
}


def test_queries_return_scenario_and_run_state(clustersim, build_inline_module, write_scenario):
    statements = " ".join(f"PRINT({query})" for query in EXPECTED_RESULTS)
    library = build_inline_module(MODULE_TEMPLATE.replace("QUERIES", statements))
    arguments = write_scenario(library, "custom", JOBS, CLUSTER_YAML, HEADER)
    output = clustersim("run", *arguments).stdout
    values = map(int, output.splitlines()[0].split())
    assert dict(zip(EXPECTED_RESULTS, values)) == EXPECTED_RESULTS


def test_csim_kind_returns_job_attributes(clustersim, build_inline_module, write_scenario):
    library = build_inline_module("""#include <stdio.h>
static double get_key(void *self, CsimRun *run, int32_t job) { return job; }
static double get_score(void *self, CsimRun *run, const CsimKind *kind, double key, int64_t time) {
    printf("%s ", csim_name(run, CSIM_TEAMS, csim_kind(run, kind, CSIM_JOB_TEAM)));
    printf("%s %d %d\\n", csim_name(run, CSIM_CLASSES, csim_kind(run, kind, CSIM_JOB_CLASS)),
           csim_kind(run, kind, CSIM_JOB_PRIORITY), csim_kind(run, kind, CSIM_JOB_LEAST_GPUS));
    return -key;
}
CSIM_MODULE(.stage = CSIM_ORDER, .key = get_key, .score = get_score);""")
    arguments = write_scenario(library, "{order: custom}",
                               "0,9,8,x,training,7,\n0,9,8,y,serving,,2\n",
                               header="submit,duration,gpus,team,class,priority,min_gpus")
    lines = clustersim("run", *arguments).stdout.splitlines()
    assert {"x training 7 8", "y serving 100 2"} <= set(lines)


@pytest.mark.parametrize("query, expected_error", [
    ("csim_count(run, CSIM_JOB_TEAM)", "list 200 is invalid"),
    ("csim_name(run, CSIM_POOLS, 1)", "pool index 1 is out of range [0, 1)"),
    ("csim_kind(run, NULL, CSIM_JOB_TEAM)", "CsimKind is valid only during the callback"),
    ("csim_node(run, 0, CSIM_TEAM_QUOTA)", "is not a CSIM_NODE_ constant"),
    ("csim_wall_clock(run, CSIM_NEVER)", "out of range for wall-clock conversion"),
])
def test_invalid_query_ends_run_with_error(
        clustersim, build_inline_module, write_scenario, query, expected_error):
    library = build_inline_module(
        f"static void schedule_jobs(void *self, CsimRun *run) {{ {query}; }}\n"
        "CSIM_MODULE(.stage = CSIM_SCHEDULER, .schedule = schedule_jobs);")
    assert expected_error in clustersim.expect_error("run", *write_scenario(library, "custom"))
