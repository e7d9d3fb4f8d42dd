"""Modules that implement one stage of the staged policy."""

import pytest

OVERLOAD_YAML = """
cluster:
  pools: {a: {nodes: 5}, b: {nodes: 3, gpus_per_node: 4}}
  failures: {per_1000_node_days: 100, repair_median: 2h}
trace:
  - generate: {jobs: 700, teams: 4, load: 1.1, overestimate: 2,
               sizes: {1: 4, 2: 2, 4: 2, 12: 1, 16: 1},
               classes: {batch: 3, training: 2, interactive: 1}}
  - {jobs: [{submit: 0, duration: 3h, gpus: 8, pods: 4, team: team01},
            {submit: 1h, duration: 5h, gpus: 8, min_gpus: 2, team: team02}],
     repeat: {every: 12h, times: 8}}
events: [{at: 2d, set: {teams.team01.quota: 24}, for: 1d}]
"""


@pytest.mark.parametrize("source, preset, key, built_in_stage, module_stage", [
    ("../../../../policies/modules/sjf", "cohort", "order", "sjf", "custom"),
    ("priority", "cohort", "order", "{priority: {ageing: 5}}", "{custom: {ageing: 5}}"),
    ("fair_share", "preempt", "order", "fair-share", "custom"),
    ("quota", "fair-share", "admission", "static-quota", "custom"),
    ("min_size_backfill", "fair-share", "backfill", "easy", "custom"),
    ("min_size_backfill", "fair-share", "backfill", "greedy", "{custom: {min_gpus: 99}}"),
    ("min_size_backfill", "fair-share", "backfill", "none", "{custom: {blocks_queue: true}}"),
    ("least_lost_work", "preempt", "preemption",
     "{checkpoint: {victims: least-lost-work, notice: 30s}}",
     "{custom: {notice: 30s}}"),
    ("best_fit", "cohort", "placement", "pack", "custom"),
])
def test_module_matches_equivalent_built_in_stage(
        clustersim, build_module, run_to_tables, source, preset, key, built_in_stage, module_stage):
    clustersim.write("s.yaml", f"{OVERLOAD_YAML}policy: {preset}\n")
    expected_tables = run_to_tables("s.yaml", "--set", f"policy.{key}={built_in_stage}")
    assert sum(wait_time > 0 for wait_time in expected_tables["jobs"]["wait"] if wait_time) > 100
    assert run_to_tables("s.yaml", "--set", f"policy.{key}={module_stage}", "--allow-modules",
                         "--set", f"modules.custom={build_module(source)}") == expected_tables


def test_backfill_module_inherits_conservative_settings(
        clustersim, build_inline_module, run_to_tables):
    library = build_inline_module("static int32_t callback(void *self, CsimRun *run, int32_t job)"
                                  "{ return CSIM_PASS_IF_NO_DELAY; }"
                                  'CSIM_MODULE(.stage = CSIM_BACKFILL, .like = "conservative", '
                                  ".blocked = callback);")
    clustersim.write("s.yaml", f"{OVERLOAD_YAML}modules: {{custom: '{library}'}}\n")
    actual_tables, expected_tables = (
        run_to_tables("s.yaml", "--allow-modules", "--set", f"policy.backfill.{name}.depth=3")
        for name in ("custom", "conservative"))
    assert actual_tables == expected_tables


def test_admission_module_is_called_at_requested_wakeup(
        build_module, write_scenario, run_to_tables):
    policy = "{admission: {custom: {start_time: 100s}}}"
    jobs = run_to_tables(*write_scenario(build_module("quota"), policy))["jobs"]
    assert (jobs["start"], jobs["obstacle"]) == ([100], [0])


def test_backfill_module_selects_jobs_with_reservations(
        build_module, write_scenario, run_to_tables):
    """Until 100 s, 2 GPUs are free. The 4-GPU job has no reservation, so the 8-GPU job reserves
    the node at 100 s. The long 2-GPU job would delay that reservation; the short job does not."""
    jobs = "0,100,6\n1,500,4\n2,50,8\n3,200,2\n4,20,2\n"
    policy = "{backfill: {custom: {min_gpus: 8}}}"
    tables = run_to_tables(*write_scenario(build_module("min_size_backfill"), policy, jobs))
    assert tables["jobs"]["start"][4] == 4
    assert tables["jobs"]["start"][3] >= 100


def test_preemption_module_exempts_jobs_and_sets_notice(
        build_module, write_scenario, run_to_tables):
    """Job 1 would lose less work, but its user is exempt. Job 0 has a notice of 10 + 4 x 5 s."""
    jobs = "0,1000,4,batch,ada\n50,1000,4,batch,bob\n100,10,4,serving,cy\n"
    policy = "{preemption: {custom: {exempt_user: bob, notice: 10s, notice_per_gpu: 5s}}}"
    attempts = run_to_tables(*write_scenario(build_module("least_lost_work"), policy, jobs,
                                             "cluster: {nodes: 1}\ncheckpoint: none",
                                             "submit,duration,gpus,class,user"))["attempts"]
    assert (attempts["job"], attempts["start"]) == ([0, 1, 2, 0], [0, 50, 130, 140])


def test_random_placement_depends_on_seed_and_respects_required_locality(
        build_module, write_scenario, run_to_tables):
    arguments = write_scenario(build_module("best_fit"),
                               "{placement: {custom: {strategy: random}}}",
                               "".join(f"{100 * job},10,16\n" for job in range(20)),
                               "cluster: {nodes: 8, fabric: {nodes_per_leaf: 2}}\n"
                               "classes: {batch: {locality: leaf}}")
    nodes, same_seed_nodes, other_seed_nodes = (
        run_to_tables(*arguments, "--seed", seed)["placements"]["node"]
        for seed in (1, 1, 2))
    assert nodes == same_seed_nodes != other_seed_nodes
    assert [node // 2 for node in nodes[::2]] == [node // 2 for node in nodes[1::2]]
    assert len(set(nodes)) == 8


def test_nondeterministic_key_does_not_corrupt_queue(
        build_inline_module, write_scenario, run_to_tables):
    """The queue finds a cancelled job by its key, so the key must be cached."""
    library = build_inline_module("static double draw_key(void *self, CsimRun *run, int32_t job)"
                                  "{ return csim_random(run); }"
                                  "CSIM_MODULE(.stage = CSIM_ORDER, .key = draw_key);")
    rows = "0,100,8,\n" + "1,10,8,50\n1,10,8,\n" * 20
    jobs = run_to_tables(*write_scenario(library, "{order: custom}", rows,
                                         header="submit,duration,gpus,cancel_after"))["jobs"]
    assert sorted(filter(None, jobs["start"])) == list(range(100, 300, 10))


@pytest.mark.parametrize("key, field, function, expected_error", [
    ("admission", "limit", "int32_t callback(SELF_AND_RUN, int32_t team) { return -5; }",
     "returned -5; expected a non-negative GPU count"),
    ("order", "key", "double callback(SELF_AND_RUN, int32_t job) { return 0.0 / 0.0; }",
     "expected a finite number"),
    ("order", "key", "double callback(SELF_AND_RUN, int32_t job)"
     "{ while (!csim_start(run, job)); return 0; }", "csim_start requires stage CSIM_SCHEDULER"),
    ("order", "key", "double callback(SELF_AND_RUN, int32_t job)"
     "{ csim_wake(run, 9999); return 0; }", "csim_wake was called outside"),
    ("order", "score",
     "double callback(SELF_AND_RUN, const CsimKind *kind, double key, int64_t time)"
     "{ return csim_kind(run, kind, CSIM_JOB_USER); }", "is not CSIM_JOB_TEAM, CSIM_JOB_CLASS"),
    ("backfill", "blocked", "int32_t callback(SELF_AND_RUN, int32_t job) { return 7; }",
     ".blocked returned 7"),
    ("backfill", 'like = "greedy", .blocked',
     "int32_t callback(SELF_AND_RUN, int32_t job) { return CSIM_PASS_IF_NO_DELAY; }",
     "makes no reservations"),
    ("preemption", "notice", "int64_t callback(SELF_AND_RUN, int32_t job, int64_t notice)"
     "{ return -1000; }", "is out of range: -1.000 s"),
    ("placement", "choose",
     "int32_t callback(SELF_AND_RUN, int32_t job, int32_t chunk, const int32_t *nodes,"
     "int32_t node_count) { return 1 << 30; }", "is not a candidate node"),
])
def test_invalid_callback_result_is_error_naming_module(
        clustersim, build_inline_module, write_scenario, key, field, function, expected_error):
    library = build_inline_module("#define SELF_AND_RUN void *self, CsimRun *run\n"
                                  f"static {function}\n"
                                  f"CSIM_MODULE(.stage = CSIM_{key.upper()}, .{field} = callback);")
    arguments = write_scenario(library, f"{{{key}: custom}}", "0,100,6,0\n1,100,8,9\n1,100,1,0\n",
                               header="submit,duration,gpus,priority")
    message = clustersim.expect_error("run", *arguments)
    assert f"s.yaml:1: module 'custom' ({library}) failed at" in message
    assert expected_error in message
