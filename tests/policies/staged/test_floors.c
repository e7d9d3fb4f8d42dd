/* Tests floors together with shared guarantees, drained nodes, lending limits and starvation
 * guards. */
#include "tests/support/sim_fixture.h"

/* Shared guarantees */

/* Once `f` runs, `a` no longer fits in the quota of `org`, so the pending `e` fits in both that
 * quota and the floor of `org`. If `e` preempted `f`, it would lose both to `a` again. */
static void test_job_does_not_preempt_with_tier_that_preemption_removes(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state,
             "a 0 3600 4 team=orgb; b 300 3600 3 team=orgb priority=50; c 360 7200 1 team=laba; "
             "d 540 7200 4 team=laba; e 660 3600 2 team=orgb; f 720 7200 3 team=orga",
             TWO_NODES "policy: cohort, teams: {org: {floor: 2}, lab: {floor: 6}, "
                       "orga: {parent: org, quota: 4}, orgb: {parent: org, quota: 4}, "
                       "laba: {parent: lab, quota: 2}, labb: {parent: lab, quota: 4}}");
    assert_preemptions(*state, "e<f@720");
    for (JobId job = 0; job < 6; job++)
        assert_int_equal(fixture->record.job_results[job].state, JOB_COMPLETED);
}

/* Drained nodes and lending limits */

/* The format arguments are the quota of `research`, the policy and the events. */
#define LENDING_SCENARIO                                                                           \
    "cluster: {nodes: 3}, teams: {prod: {quota: 8, floor: 8}, idle: {quota: 8, lend: 0}, "         \
    "research: {quota: %d}}, policy: %s, events: [%s]"
#define FLOOR_JOB "p1 1h 1h 8 team=prod"

static void test_job_on_drained_node_does_not_delay_floor(void **state)
{
    run_jobs(*state, "r1 0 10h 8 team=research class=serving; " FLOOR_JOB, LENDING_SCENARIO, 8,
             "cohort", "{at: 30m, drain: node0}");
    assert_starts(*state, "p1=3600");
}

static void test_job_on_drained_node_is_not_preempted_for_lending_limit(void **state)
{
    run_jobs(*state, "r1 0 10h 8 team=research; " FLOOR_JOB, LENDING_SCENARIO, 0, "cohort",
             "{at: 30m, drain: node0}");
    assert_starts(*state, "p1=3600");
    assert_preemptions(*state, "");
}

/* Two nodes are in service. One is reserved for `idle`, and `r2` borrows the other. */
static void test_job_on_drained_node_does_not_delay_borrower(void **state)
{
    run_jobs(*state, "r1 0 10h 8 team=research; r2 1h 1h 8 team=research; r3 1h 1h 8 team=research",
             LENDING_SCENARIO, 0, "cohort", "{at: 30m, drain: node0}");
    assert_starts(*state, "r2=3600 r3=7200");
}

static void test_job_on_drained_node_counts_again_when_node_returns(void **state)
{
    run_jobs(*state, "r1 0 10h 8 team=research; r2 1h 1h 8 team=research; r3 1h 1h 8 team=research",
             LENDING_SCENARIO, 0, "cohort", "{at: 30m, drain: node0, for: 10m}");
    assert_starts(*state, "r2=3600 r3=7200");
}

static void test_job_on_drained_node_does_not_count_against_unused_floor(void **state)
{
    const char *const floors[] = {"teams: {x: {floor: 8}}", "classes: {training: {floor: 8}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(floors); i++) {
        run_jobs(*state, "a 0 900 8 team=y; b 100 100 8 team=y; c 100 100 8 team=y",
                 "cluster: {nodes: 3}, events: [{at: 50, drain: node0}], %s", floors[i]);
        assert_starts(*state, "b=100 c=200");
    }
}

static void test_floor_preempts_borrower_instead_of_using_unlent_quota(void **state)
{
    run_jobs(*state, "r1 0 10h 8 team=research; r2 1 10h 8 team=research; " FLOOR_JOB,
             LENDING_SCENARIO, 0, "cohort", "");
    assert_preemptions(*state, "r2<p1@3600");
}

static void test_floor_uses_unlent_quota_if_it_cannot_preempt(void **state)
{
    run_jobs(*state, "r1 0 10h 8 team=research class=serving; " FLOOR_JOB, LENDING_SCENARIO, 8,
             "cohort", "{at: 30m, fail: node2, for: 1d}");
    assert_starts(*state, "p1=3600");
    run_jobs(*state, "r1 0 10h 16 team=research protected=5h; " FLOOR_JOB, LENDING_SCENARIO, 0,
             "cohort", "");
    assert_starts(*state, "p1=3600");
    assert_preemptions(*state, "");
}

/* The lending limit leaves one GPU. `b` overrides the limit while `a` writes its checkpoint. */
static void test_nominated_floor_starts_although_other_floor_overrides_lending_limit(void **state)
{
    run_jobs(*state, "a 0 900 1 team=x; urgent 100 900 1 team=x class=serving; b 110 900 1 team=x",
             ONE_NODE "teams: {x: {quota: 3, floor: 3}, idle: {quota: 7, lend: 0}}, "
                      "policy: {preset: cohort, preemption: checkpoint}");
    assert_starts(*state, "b=110 urgent=160");
    assert_preemptions(*state, "a<urgent@100");
}

static void test_floor_and_unlent_quota_are_both_reserved_without_preemption(void **state)
{
    run_jobs(*state, "r1 0 10h 8 team=research; r2 0 10h 8 team=research; " FLOOR_JOB,
             LENDING_SCENARIO, 0, "{admission: cohort}", "");
    assert_starts(*state, "r1=0 r2=36000 p1=3600");
}

/* Starvation guards */

/* `big` needs the whole node, and each small job arrives before the previous one ends. */
#define STREAM_JOBS                                                                                \
    "s0 0 100 1 team=x; big 10 50 8 team=x; s1 60 100 1 team=x; s2 120 100 1 team=x; "             \
    "s3 180 100 1 team=x"
/* `big` is overdue from time 110. The format arguments are the teams and the policy's modules. */
#define GUARDED_SCENARIO ONE_NODE "teams: {%s}, policy: {%s, starvation: {max_wait: 100}}"

static void test_jobs_within_guarantee_yield_to_overdue_job_of_their_team(void **state)
{
    const struct {
        const char *teams, *modules;
    } cases[] = {{"x: {floor: 4}", "preset: fifo"},
                 {"x: {floor: 4}", "backfill: greedy"},
                 {"x: {floor: 4}", "backfill: conservative"},
                 {"x: {floor: 4, quota: 8}", "preset: static-quota"},
                 {"x: {floor: 4, quota: 4}", "preset: cohort"},
                 {"x: {floor: 2, quota: 4}", "preset: preempt"},
                 {"x: {quota: 4}", "preset: cohort"},
                 {"p: {floor: 4}, x: {parent: p}", "backfill: easy"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_jobs(*state, STREAM_JOBS, GUARDED_SCENARIO, cases[i].teams, cases[i].modules);
        assert_starts(*state, "s1=60 big=160 s2=210 s3=210");
    }
}

static void test_floor_jobs_yield_to_overdue_job_blocked_by_quota(void **state)
{
    run_jobs(*state, STREAM_JOBS,
             TWO_NODES "teams: {x: {floor: 4, quota: 8}}, "
                       "policy: {preset: static-quota, starvation: {max_wait: 100}}");
    assert_starts(*state, "big=160 s2=210");
    assert_conflicts(*state, "starvation:s2<big@120");
}

static void test_floor_jobs_yield_to_larger_overdue_job_within_floor(void **state)
{
    run_jobs(*state, STREAM_JOBS, GUARDED_SCENARIO, "x: {floor: 16}", "backfill: easy");
    assert_starts(*state, "big=160 s2=210");
}

static void test_floor_jobs_yield_only_while_guard_applies(void **state)
{
    run_jobs(*state, STREAM_JOBS,
             ONE_NODE "teams: {x: {floor: 4}}, "
                      "policy: {starvation: {min_gpus: 8, drain: 00:02-00:30}}");
    assert_starts(*state, "s1=60 big=160 s2=210");
    run_jobs(*state, STREAM_JOBS, ONE_NODE "teams: {x: {floor: 4}}");
    assert_starts(*state, "s2=120 s3=180 big=280");
}

static void test_yielding_job_backfills(void **state)
{
    run_jobs(*state, STREAM_JOBS "; short 125 35 1 team=x", GUARDED_SCENARIO, "x: {floor: 4}",
             "backfill: easy");
    assert_starts(*state, "short=125 big=160");
}

/* `big` reserves the nodes of `a` and `b`. `small` preempts on the third node. */
static void test_yielding_job_reclaims_nodes_that_are_not_reserved(void **state)
{
    run_jobs(*state,
             "a 0 500 8 team=y; b 0 500 8 team=y; c 0 900 8 team=y; big 10 50 16 team=x; "
             "small 120 900 4 team=x",
             "cluster: {nodes: 3}, teams: {x: {quota: 4, floor: 4}, y: {quota: 0}}, "
             "policy: {preset: cohort, starvation: {min_gpus: 16, max_wait: 100}}");
    assert_preemptions(*state, "c<small@120");
    assert_starts(*state, "big=500");
}

static void test_floor_job_does_not_yield_to_other_team(void **state)
{
    run_jobs(*state, "a 0 200 4 team=y; big 10 50 8 team=y; b 120 500 1 team=x", GUARDED_SCENARIO,
             "x: {floor: 4}", "backfill: easy, preemption: requeue");
    assert_starts(*state, "b=120");
}

static void test_floor_job_does_not_yield_to_job_that_it_could_preempt(void **state)
{
    run_jobs(*state, STREAM_JOBS "; urgent 125 500 1 team=x priority=1", GUARDED_SCENARIO,
             "x: {floor: 4, quota: 4}", "preset: cohort");
    assert_starts(*state, "urgent=125");
}

/* `big` could not start even if team x ran nothing, because `a` is within the quota of y. */
static void test_floor_job_does_not_yield_to_job_that_other_team_blocks(void **state)
{
    run_jobs(*state, "a 0 200 4 team=y; big 10 50 8 team=x; b 120 500 1 team=x", GUARDED_SCENARIO,
             "x: {floor: 4, quota: 4}, y: {quota: 4}", "preset: cohort");
    assert_starts(*state, "b=120");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_job_does_not_preempt_with_tier_that_preemption_removes),
        SIM_TEST(test_job_on_drained_node_does_not_delay_floor),
        SIM_TEST(test_job_on_drained_node_is_not_preempted_for_lending_limit),
        SIM_TEST(test_job_on_drained_node_does_not_delay_borrower),
        SIM_TEST(test_job_on_drained_node_counts_again_when_node_returns),
        SIM_TEST(test_job_on_drained_node_does_not_count_against_unused_floor),
        SIM_TEST(test_floor_preempts_borrower_instead_of_using_unlent_quota),
        SIM_TEST(test_floor_uses_unlent_quota_if_it_cannot_preempt),
        SIM_TEST(test_nominated_floor_starts_although_other_floor_overrides_lending_limit),
        SIM_TEST(test_floor_and_unlent_quota_are_both_reserved_without_preemption),
        SIM_TEST(test_jobs_within_guarantee_yield_to_overdue_job_of_their_team),
        SIM_TEST(test_floor_jobs_yield_to_overdue_job_blocked_by_quota),
        SIM_TEST(test_floor_jobs_yield_to_larger_overdue_job_within_floor),
        SIM_TEST(test_floor_jobs_yield_only_while_guard_applies),
        SIM_TEST(test_yielding_job_backfills),
        SIM_TEST(test_yielding_job_reclaims_nodes_that_are_not_reserved),
        SIM_TEST(test_floor_job_does_not_yield_to_other_team),
        SIM_TEST(test_floor_job_does_not_yield_to_job_that_it_could_preempt),
        SIM_TEST(test_floor_job_does_not_yield_to_job_that_other_team_blocks),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
