/* Tests of the Kubernetes policy. The expected values follow from Kubernetes' published rules. */
#include "tests/policies/random/invariants_consistency.h"
#include "tests/support/sim_fixture.h"

#define TWO_GANGS "a 0 100 12 pods=3; b 0 100 12 pods=3"
#define NO_QUOTAS "policy: {kubernetes: {quotas: false, %s}}"

static void assert_stuck_jobs(const SimFixture *fixture, const char *expected_ids)
{
    g_autoptr(GString) actual_ids = g_string_new("");
    IdBuffer id_buffer;
    FOR_EACH (job, fixture->record.stuck_jobs)
        g_string_append_printf(actual_ids, "%s%s", actual_ids->len ? " " : "",
                               trace_format_job_id(&fixture->scenario.trace, *job, &id_buffer));
    assert_string_equal(actual_ids->str, expected_ids);
}

static void test_interleaved_gangs_deadlock_with_two_pods_each(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, TWO_GANGS, TWO_NODES "measure: {to: 1h}, " NO_QUOTAS, "");
    assert_starts(fixture, "a=never b=never");
    assert_int_equal(fixture->record.stop_reason, STOP_DEADLOCK);
    assert_stuck_jobs(fixture, "a b");
    FOR_EACH (standby, fixture->record.standbys)
        assert_int_equal(standby->gpus, 8);
    assert_near(fixture->results.summary.metrics.standby_gpu_hours, 16, 1e-9);
    assert_bin(fixture, BIN_IDLE_HELD, 16 * 3600);
}

static void test_sequential_gangs_do_not_deadlock(void **state)
{
    run_jobs(*state, TWO_GANGS, TWO_NODES NO_QUOTAS, "interleave: false");
    assert_starts(*state, "a=0 b=100");
    assert_stuck_jobs(*state, "");
    run_jobs(*state, "a 0 100 12 pods=3; b 1 100 12 pods=3", TWO_NODES NO_QUOTAS, "");
    assert_starts(*state, "a=0 b=100");
}

static void test_gang_timeout_resolves_deadlock(void **state)
{
    run_jobs(*state, TWO_GANGS, TWO_NODES NO_QUOTAS, "gang_timeout: 5m");
    assert_starts(*state, "a=300 b=400");
    assert_stuck_jobs(*state, "");
}

static void test_restarts_without_progress_are_bounded(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, "a 1 100 16", TWO_NODES "events: [{at: 0, drain: 1}], " NO_QUOTAS,
             "gang_timeout: 5m");
    assert_starts(fixture, "a=never");
    assert_in_range(fixture->record.standbys.count, 1, 100);
    assert_stuck_jobs(fixture, "");
}

static void test_quota_deadlock_does_not_block_other_teams(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, "a 0 100 16 team=A; b 0 100 16 team=A; c 50 3550 8 team=B",
             "cluster: {nodes: 4}, teams: {A: {quota: 16}, B: {quota: 16}}, policy: kubernetes, "
             "measure: {to: end}");
    assert_starts(fixture, "a=never b=never c=50");
    assert_stuck_jobs(fixture, "a b");
    assert_near(fixture->results.summary.metrics.standby_gpu_hours, 16, 1e-9);
    assert_near(fixture->record.team_waits[0][REASON_QUOTA], 7200, 1e-9);
}

static void test_truncated_run_distinguishes_deadlock_from_pending_jobs(void **state)
{
    run_jobs(*state, "long 0 9h 8; a 1 100 24 pods=3; b 1 100 24 pods=3",
             "cluster: {nodes: 3}, until: 1h, " NO_QUOTAS, "");
    assert_stuck_jobs(*state, "a b");
    run_jobs(*state, "long 0 9h 8; a 1 100 16 pods=2; b 1 100 16 pods=2",
             "cluster: {nodes: 3}, until: 1h, " NO_QUOTAS, "");
    assert_stuck_jobs(*state, "");
}

static void test_higher_priority_job_preempts_deadlocked_pods(void **state)
{
    run_jobs(*state, TWO_GANGS "; high 50 10 16 priority=9", TWO_NODES NO_QUOTAS, "");
    assert_starts(*state, "high=50");
}

/* Node 0 runs pods of priority 10 and 50, and node 1 runs two pods of priority 20. */
#define FULL_CLUSTER_JOBS                                                                          \
    "p10 0 900 4 priority=10; x 1 900 4 priority=20; p50 2 900 4 priority=50; "                    \
    "y 3 900 4 priority=20; "

static void test_small_pod_preempts_lowest_priority(void **state)
{
    run_jobs(*state, FULL_CLUSTER_JOBS "new 10 100 4 priority=100", TWO_NODES NO_QUOTAS, "");
    assert_placement(*state, "p50", "0:4");
    assert_preemptions(*state, "p10<new@10");
    assert_starts(*state, "new=40");
}

static void test_preemption_selects_node_with_lowest_max_victim_priority(void **state)
{
    run_jobs(*state, FULL_CLUSTER_JOBS "new 10 2000 8 priority=100",
             TWO_NODES "until: 39, " NO_QUOTAS, "");
    assert_preemptions(*state, "x<new@10 y<new@10");
}

static void test_preempting_one_pod_preempts_entire_job(void **state)
{
    run_jobs(*state, "multi_node 0 900 16; new 10 100 1 priority=1", TWO_NODES NO_QUOTAS,
             "notice: 0");
    assert_attempts(*state, "multi_node", "0-10:16 110-1010:16");
}

static void test_resource_quota_allows_no_borrowing_or_preemption(void **state)
{
    run_jobs(*state, "low 0 100 4 team=A; high 1 50 4 team=A priority=9; large 2 50 5 team=B",
             ONE_NODE "teams: {A: {quota: 4}, B: {quota: 4}}, policy: kubernetes");
    assert_starts(*state, "high=100 large=never");
}

static void test_protected_runtime_is_ignored_and_reported(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, "a 0 900 8 protected=1h; b 10 100 8 priority=1", ONE_NODE NO_QUOTAS, "");
    assert_preemptions(fixture, "a<b@10");
    bool is_reported = false;
    FOR_EACH (assumption, fixture->scenario.assumptions)
        is_reported |= strstr(assumption->text, "only priority prevents preemption") != nullptr;
    assert_true(is_reported);
}

static bool has_time_limit_assumption(const SimFixture *fixture)
{
    FOR_EACH (assumption, fixture->scenario.assumptions)
        if (g_str_equal(assumption->topic, "time limits"))
            return true;
    return false;
}

static void test_time_limit_assumption_is_omitted(void **state)
{
    run_jobs(*state, "a 0 100 8", ONE_NODE "policy: static-quota");
    assert_true(has_time_limit_assumption(*state));
    run_jobs(*state, "a 0 100 8", ONE_NODE "policy: kubernetes");
    assert_false(has_time_limit_assumption(*state));
}

static void test_drain_removes_pods_of_partial_job(void **state)
{
    run_jobs(*state, "a 0 100 8; gang 1 50 16",
             "cluster: {nodes: 2}, events: [{at: 20, drain: 1, for: 200}], measure: {to: "
             "end}, " NO_QUOTAS,
             "");
    assert_starts(*state, "gang=220");
    assert_near(((const SimFixture *)*state)->results.summary.metrics.standby_gpu_hours,
                8 * (19 + 120) / 3600.0, 1e-9);
}

/* Job b is bound at t=50, but exceeds the lowered ceiling. Preempting job a at t=60 frees GPUs
 * under the ceiling after that pass has tested job b, so job b starts in the next pass. */
static void test_bound_job_keeps_wait_reason_until_it_starts(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(
        *state,
        "c 0 50 8 team=y priority=5; a 0 1000 4 team=x priority=1; e 0 1000 4 team=y priority=7; b "
        "10 100 8 team=x priority=2; d 60 500 4 team=y priority=9",
        TWO_NODES
        "teams: {y: {quota: 16}, x: {quota: 16, ceiling: 16}}, policy: {kubernetes: {notice: 0, "
        "quotas: false, scoring: most-allocated}}, events: [{at: 20, set: {teams.x.ceiling: 8}}]");
    assert_preemptions(fixture, "a<d@60");
    const Attempt *attempt = get_attempt(fixture, "b", 0);
    int32_t team = fixture->scenario.trace.jobs.data[attempt->job].team;
    assert_true(fixture->record.team_waits[team][REASON_CEILING] >=
                to_seconds(attempt->start) - 50);
    assert_null(check_team_wait_invariants(fixture));
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_bound_job_keeps_wait_reason_until_it_starts),
        SIM_TEST(test_interleaved_gangs_deadlock_with_two_pods_each),
        SIM_TEST(test_sequential_gangs_do_not_deadlock),
        SIM_TEST(test_gang_timeout_resolves_deadlock),
        SIM_TEST(test_restarts_without_progress_are_bounded),
        SIM_TEST(test_quota_deadlock_does_not_block_other_teams),
        SIM_TEST(test_truncated_run_distinguishes_deadlock_from_pending_jobs),
        SIM_TEST(test_higher_priority_job_preempts_deadlocked_pods),
        SIM_TEST(test_small_pod_preempts_lowest_priority),
        SIM_TEST(test_preemption_selects_node_with_lowest_max_victim_priority),
        SIM_TEST(test_preempting_one_pod_preempts_entire_job),
        SIM_TEST(test_resource_quota_allows_no_borrowing_or_preemption),
        SIM_TEST(test_protected_runtime_is_ignored_and_reported),
        SIM_TEST(test_time_limit_assumption_is_omitted),
        SIM_TEST(test_drain_removes_pods_of_partial_job),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
