"""Modules that implement a complete scheduler."""

import pytest
from pytest import approx

HEADER = "id,submit,duration,gpus,team,nodes,min_gpus,time_limit,qos"
JOBS = '''a,0,100,8,x,,,,"high,""very"""
b,0,100,4,x,,,160,
c,0,100,8,y,2,,,
d,0,100,8,x,,2,,
e,0,100,99,x,,,,
'''
CLUSTER_YAML = """cluster: {pools: {one: {nodes: 2}, two: {nodes: 2}}}
teams: {x: {quota: 20}, y: {quota: 8, ceiling: 8, pools: [one]}}
checkpoint: none
elastic: {resize: 0, efficiency: 1}
events: [{at: 0, drain: two1}]"""
COMPLETED, TIMEOUT, CANCELLED, NEVER_STARTED = range(4)


@pytest.fixture
def write_script(build_module, write_scenario):
    """Writes a scenario in which modules/scripted.c executes `steps`."""
    def write_script_scenario(steps, jobs=JOBS):
        policy = f"{{scheduler: {{custom: {{script: '{steps}'}}}}}}"
        return write_scenario(build_module("scripted"), policy, jobs, CLUSTER_YAML, HEADER)
    return write_script_scenario


@pytest.mark.parametrize("backfill, module_backfill, extra_yaml", [
    ("none", "false", ""),
    ("greedy", "true", "teams: {team01: {ceiling: 16, user_ceiling: 8}}\n"
     "events: [{at: 1d, evict: 2, for: 5h, every: 2d}]"),
])
def test_fifo_module_matches_built_in_fifo(
        clustersim, build_module, run_to_tables, backfill, module_backfill, extra_yaml):
    clustersim.write("s.yaml", "cluster: {pools: {a: {nodes: 5}, b: {nodes: 3}}}\n"
                     "trace: {generate: {jobs: 600, users: 3, "
                     "sizes: {1: 3, 4: 2, 12: 1}}}\n"
                     f"modules: {{custom: '{build_module('fifo')}'}}\n{extra_yaml}")
    expected_tables = run_to_tables("s.yaml", "--allow-modules",
                                    "--set", f"policy.backfill={backfill}")
    actual_tables = run_to_tables("s.yaml", "--allow-modules", "--policy", "custom",
                                  "--set", f"policy.scheduler.custom.backfill={module_backfill}")
    assert actual_tables == expected_tables


def test_actions_start_resize_preempt_and_reject_jobs(write_script, run_to_tables):
    """Job a is preempted at 10 s with 5 s of notice, and restarts at 20 s. Job b runs past its time
    limit until 70 s. Job d does 10 s of work in 40 s on 2 GPUs, and the other 90 s on 8 GPUs."""
    steps = ("0 start 0;0 place 1 1 4;0 start 3;0 reject 2;10 preempt 0 1 5 0;"
             "20 start 0;40 place 3 2 8;70 preempt 1 -1 0 3")
    result = run_to_tables(*write_script(steps, JOBS.replace("160", "60")))
    assert result["jobs"]["end"] == [120, 70, 0, 130, None]
    assert result["jobs"]["state"] == [COMPLETED, TIMEOUT, NEVER_STARTED, COMPLETED, NEVER_STARTED]
    assert result["attempts"]["by"][0] == 1


def test_signalled_job_without_checkpoints_completes_and_cancelled_job_ends(
        write_script, run_to_tables):
    steps = "0 start 0;0 start 1;10 preempt 0 -1 30 2;10 preempt 1 -1 30 1"
    jobs = run_to_tables(*write_script(steps))["jobs"]
    assert (jobs["end"][:2], jobs["state"][:2]) == ([100, 40], [COMPLETED, CANCELLED])


def test_wait_reasons_appear_in_explain_and_idle_bins(clustersim, write_script):
    arguments = write_script("10 explain 0 0 -1;10 standby 0 8;30 explain 0 8 -1;60 start 0",
                             "a,0,100,8,x,,,,\n")
    waits = clustersim.run_json("explain", arguments[0], "a", arguments[1])["waits"]
    assert [(wait["from"], wait["to"], wait["reason"]) for wait in waits] == [
        (0, 10, "order"), (10, 30, "quota"), (30, 60, "fragmentation")]
    assert "as scripted" in clustersim("explain", arguments[0], "a", arguments[1]).stdout
    bins = clustersim.run_json("run", *arguments)["bins"]
    assert [bins[f"idle_{name}"] for name in ("held", "quota", "fragmented")] == approx(
        [80, 160, 240])


def test_preemption_loop_ends_run_as_livelock(clustersim, write_script):
    assert clustersim.run_json("run", *write_script("0 livelock 0"))["stop"] == "livelock"


def test_halt_ends_run_as_deadlock(clustersim, write_script):
    summary = clustersim.run_json("run", *write_script("5 halt 2 0;5 start 9"))
    assert (summary["stop"], summary["stuck"]["first_ids"]) == ("deadlock", ["a", "c"])


def test_scheduler_can_place_job_without_gpus(build_module, write_scenario, run_to_tables):
    policy = "{scheduler: {custom: {script: 0 start 0;5 place 1 0 0}}}"
    jobs = run_to_tables(*write_scenario(build_module("scripted"), policy, "0,100,8,1\n0,10,0,4\n",
                                         header="submit,duration,gpus,cpus"))["jobs"]
    assert jobs["end"] == [100, 15]


def test_callbacks_report_each_event_in_order(clustersim, build_inline_module, write_scenario):
    """The node is evicted at 10 s, with 3 s of notice, and the job is cancelled at 20 s."""
    library = build_inline_module("""#include <stdio.h>
#define LOG_EVENT(name) static void on_##name(void *self, CsimRun *run, int32_t index) { \\
    printf("%d %s;", (int)csim_now(run) / 1000, #name); }
LOG_EVENT(queued) LOG_EVENT(leaving) LOG_EVENT(withdrawn) LOG_EVENT(revised)
static void on_charged(void *self, CsimRun *run, int32_t job, int32_t gpus) {
    printf("%+d;", gpus); }
static void schedule_jobs(void *self, CsimRun *run) { if (!csim_now(run)) csim_start(run, 0); }
CSIM_MODULE(.stage = CSIM_SCHEDULER, .schedule = schedule_jobs, .queued = on_queued,
            .leaving = on_leaving, .withdrawn = on_withdrawn, .revised = on_revised,
            .charged = on_charged);""")
    arguments = write_scenario(library, "custom", "0,100,8,20\n",
                               "cluster: {nodes: 1}\nevents: [{at: 10, evict: 1, notice: 3}]",
                               "submit,duration,gpus,cancel_after")
    assert clustersim("run", *arguments).stdout.startswith(
        "0 queued;+8;10 revised;10 leaving;-8;13 queued;20 withdrawn;")


@pytest.mark.parametrize("steps, expected_value", [
    ("0 start 1;7 job 1 24", "160000"),  # CSIM_JOB_END: the end of the time limit
    ("0 start 0;7 job 0 25", "7000"),  # CSIM_JOB_UNSAVED_WORK
    ("0 start 0;7 preempt 0 -1 9 0;7 job 0 19", "3"),  # CSIM_JOB_STATE: CSIM_LEAVING
    ("0 start 0;100 job 0 26", "0"),  # CSIM_JOB_FATE: CSIM_COMPLETED
    ("5 start 0;9 job 0 20", "4000"),  # CSIM_JOB_WAITING_SINCE: 9 s minus 5 s pending
    ("0 start 0;0 start 1;0 team 0 0", "12"),
    ("0 team 1 3", "8"),
    ("0 start 1;0 node 0 0", "4"),
    ("0 node 3 0", "0"),  # CSIM_NODE_FREE_GPUS of a drained node
    ("0 place 2 1 0 4 4;0 held_node 2 1", "0"),
    ("0 start 0;0 start 1;0 fits 2", "0"),
    ("0 start 0;0 start 1;0 fits 2 0 0", "1"),
    ("0 start 2;0 limits 2 1", "501"),
    ("7 clock", "978307207000"),  # 1 January 2001, 00:00:07
    ("0 qos 0", 'high,"very"'),
])
def test_query_returns_current_state(clustersim, write_script, steps, expected_value):
    message = clustersim.expect_error("run", *write_script(steps))
    assert message.endswith(f"csim_fail: {expected_value}")


@pytest.mark.parametrize("steps, expected_error", [
    ("0 start 5", "job index 5 is out of range [0, 5)"),
    ("0 start -1", "job index -1 is out of range"),
    ("0 start 0;0 start 0", "csim_start: job a is running, not pending"),
    ("0 preempt 0 -1 0 0", "csim_evict: job a is pending, not running"),
    ("0 start 0;0 preempt 0 9 0 0", "job index 9 is out of range"),
    ("0 start 0;0 preempt 0 -1 -1 0", "notice for job a is out of range: -1.000 s"),
    ("0 start 0;0 preempt 0 -1 0 4", "is invalid; expected a constant such as CSIM_REQUEUE"),
    ("0 reject 0;0 reject 0", "job a is absent, not pending"),
    ("0 place 0", "the node list for job a is empty"),
    ("0 place 0 4 8", "node index 4 is out of range"),
    ("0 place 0 0 -8", "GPU count -8 is out of range"),
    ("0 place 0 0 4", "4 GPUs, but its minimum is 8"),
    ("0 place 1 0 8", "8 GPUs, but its maximum is 4"),
    ("0 place 0 0 0 4 4", "listed twice"),
    ("0 place 0 0 2 4 4", "not in the same zone"),
    ("0 place 0 3 8", "two1: the node is out of service"),
    ("0 place 1 0 4;0 place 0 0 8", "insufficient free resources"),
    ("0 place 2 0 8", "per-node or per-pod request"),
    ("0 place 2 2 3 4 4", "not eligible for the node"),
    ("0 start 0;0 place 0 1 8", "csim_place: job a is running, not pending"),
    ("0 explain 0 99 -1", "is not a CSIM_FOR_ constant"),
    ("0 standby 0 -1", "GPU count -1 is out of range"),
    ("5 wake 5", "at 5.000 s: csim_wake: time 5.000 s is not in the future"),
    ("0 fits 0 1", "excluded job b holds no GPUs"),
    ("0 job 0 100", "is not a CSIM_JOB_ constant"),
    ("0 held_node 0 0", "node index 0 of job a is out of range [0, 0)"),
    ("0 setting 0", "with csim_text"),
    ("0 setting 1", "setting index 1 is out of range"),
    ("0 colour 0", "column 'colour'"),
])
def test_invalid_call_is_error_naming_module(clustersim, write_script, steps, expected_error):
    message = clustersim.expect_error("run", *write_script(steps))
    assert "module 'custom' (" in message and expected_error in message


def test_placement_above_ceiling_is_rejected(clustersim, write_script):
    assert "blocked by a ceiling" in clustersim.expect_error(
        "run", *write_script("0 place 0 0 8;0 place 1 1 1", "a,0,9,8,y,,,,\nb,0,9,1,y,,,,\n"))


def test_action_outside_schedule_callback_is_rejected(
        clustersim, build_inline_module, write_scenario):
    library = build_inline_module("static void schedule_jobs(void *self, CsimRun *run) {}"
                                  "static void start_job(void *self, CsimRun *run, int32_t job)"
                                  "{ csim_start(run, job); }"
                                  "CSIM_MODULE(.stage = CSIM_SCHEDULER, .schedule = schedule_jobs,"
                                  ".queued = start_job);")
    message = clustersim.expect_error("run", *write_scenario(library, "custom"))
    assert "csim_start was called outside .schedule" in message


def test_check_accepts_job_without_gpus(clustersim, build_module, write_scenario):
    arguments = write_scenario(build_module("scripted"),
                               "{scheduler: {custom: {script: 0 start 0}}}",
                               "0,100,8,1\n0,10,0,4\n", header="submit,duration,gpus,cpus")
    assert clustersim.run_json("check", *arguments)["warnings"] == []
