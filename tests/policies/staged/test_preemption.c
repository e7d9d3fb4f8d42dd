/* Tests the selection of victims, and the limits on preemption. */
#include "tests/support/sim_fixture.h"

#define REQUEUE_WITH_SETTINGS                                                                      \
    "checkpoint: none, policy: {order: priority, backfill: greedy, preemption: {requeue: {%s}}}"
#define DEFAULT_REQUEUE                                                                            \
    "checkpoint: none, policy: {order: priority, backfill: greedy, preemption: requeue}"

static void test_borrower_preempts_only_lower_priority(void **state)
{
    run_jobs(
        *state,
        "a 0 100 8 team=x priority=1; b 10 100 8 team=y priority=1; c 20 100 8 team=y priority=2",
        ONE_NODE DEFAULT_REQUEUE);
    assert_preemptions(*state, "a<c@20");
    assert_starts(*state, "c=20 b=220");
}

static void test_quota_tier_takes_precedence_over_priority(void **state)
{
    run_jobs(*state, "a 0 100 8 team=x priority=9; b 10 100 8 team=y",
             ONE_NODE "teams: {x: {quota: 0}, y: {quota: 8}}, policy: cohort");
    assert_preemptions(*state, "a<b@10");
    assert_attempts(*state, "b", "10-110:8");
}

static void test_job_over_quota_preempts_lower_priority_in_its_team(void **state)
{
    run_jobs(*state, "a 0 100 4 team=x; b 10 100 4 team=x priority=1",
             ONE_NODE
             "teams: {x: {quota: 4}}, policy: {admission: static-quota, preemption: requeue}");
    assert_preemptions(*state, "a<b@10");
}

static void test_preemption_occurs_only_if_preemptor_then_fits(void **state)
{
    run_jobs(*state, "a 0 100 4 class=serving; b 0 200 4; c 10 100 8 priority=9",
             ONE_NODE DEFAULT_REQUEUE);
    assert_preemptions(*state, "b<c@100");
}

static void test_unneeded_victim_is_reprieved(void **state)
{
    run_jobs(*state, "a 0 100 2; b 0 100 6 priority=1; c 10 100 6 priority=9",
             ONE_NODE DEFAULT_REQUEUE);
    assert_preemptions(*state, "b<c@10");
}

static void test_victims_are_selected_on_nodes_that_preemptor_can_use(void **state)
{
    run_jobs(*state,
             "a 0 100 4; server 0 100 4 class=serving; b 1 100 4 priority=1; c 1 100 4 priority=1; "
             "d 10 100 8 priority=9",
             TWO_NODES "policy: {preemption: cancel}");
    assert_preemptions(*state, "b<d@10 c<d@10");
}

static void test_freed_gpus_are_reserved_for_preemptor(void **state)
{
    run_jobs(
        *state,
        "a 0 900 4 checkpoint_write=10; b 0 900 4 checkpoint_write=50; c 100 100 8 priority=9; d "
        "120 5 4",
        ONE_NODE
        "policy: {order: priority, backfill: greedy, preemption: checkpoint}, measure: {to: 200}");
    assert_starts(*state, "c=150");
    assert_true(get_attempt(*state, "d", 0)->start >= 250 * SECOND);
    assert_bin(*state, BIN_IDLE_HELD, 4 * 40);
}

static void test_borrower_does_not_preempt_in_contended_zone(void **state)
{
    run_jobs(*state,
             "server 0 100 4 class=serving; a 0 500 4; first 10 100 8 priority=9; second 20 10 4 "
             "priority=5",
             ONE_NODE DEFAULT_REQUEUE);
    assert_preemptions(*state, "a<first@100");
    assert_starts(*state, "second=200");
}

static void test_cancelled_victim_is_not_requeued(void **state)
{
    run_jobs(*state, "a 0 100 8; b 10 10 8 priority=1", ONE_NODE "policy: {preemption: cancel}");
    assert_attempts(*state, "a", "0-10:8");
    assert_int_equal(get_attempt(*state, "a", 0)->outcome, OUTCOME_CANCELLED);
}

static void test_victims_setting_determines_victim_order(void **state)
{
    const struct {
        const char *victim_order, *expected;
    } cases[] = {{"lowest-priority", "low<d@100"},
                 {"newest", "new<d@100"},
                 {"least-lost-work", "checkpointed<d@100"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_jobs(
            *state,
            "low 0 900 8; checkpointed 0 900 8 priority=1 checkpoint_interval=95; new 50 900 8 "
            "priority=1; d 100 9 8 priority=9",
            "cluster: {nodes: 3}, policy: {order: priority, preemption: {cancel: {victims: %s}}}",
            cases[i].victim_order);
        assert_preemptions(*state, cases[i].expected);
    }
}

static void test_protected_job_is_preempted_at_expiry(void **state)
{
    run_jobs(*state, "a 0 100 8; b 10 10 8 class=training",
             ONE_NODE "classes: {batch: {protected: 60}}, " DEFAULT_REQUEUE);
    assert_preemptions(*state, "a<b@60");
}

/* `b` is within quota but may never preempt `a`, so `c` may overtake it. */
static void test_protection_of_ineligible_victim_does_not_close_zone(void **state)
{
    run_jobs(*state, "a 0 100 7 team=x priority=9; b 10 10 4 team=x; c 20 5 1 team=y",
             ONE_NODE "classes: {batch: {protected: 60}}, teams: {x: {quota: 6}, y: {quota: 2}}, "
                      "policy: cohort");
    assert_starts(*state, "a=0 b=100 c=20");
}

static void test_only_classes_in_evicted_by_preempt(void **state)
{
    run_jobs(*state, "a 0 100 8; b 10 10 8 class=interactive; c 20 10 8 class=training",
             ONE_NODE "classes: {batch: {evicted_by: [training]}}, " DEFAULT_REQUEUE);
    assert_preemptions(*state, "a<c@20");
}

static void test_max_victims_limits_victims_per_preemptor(void **state)
{
    run_jobs(*state, "a 0 100 4; b 0 200 4; c 10 10 8 priority=9", ONE_NODE REQUEUE_WITH_SETTINGS,
             "max_victims: 1");
    assert_preemptions(*state, "b<c@100");
}

static void test_max_evictions_limits_preemptions_per_victim(void **state)
{
    run_jobs(*state, "a 0 100 8; b 10 10 8 priority=9; c 30 10 8 priority=9",
             ONE_NODE REQUEUE_WITH_SETTINGS, "max_evictions: 1");
    assert_preemptions(*state, "a<b@10");
    assert_starts(*state, "c=120");
}

static void test_max_cascade_limits_chain_of_preemptions(void **state)
{
    const char *jobs = "low 0 100 8 gpu_type=a100; mid 0 100 8 priority=1 eligible=1; top 10 200 8 "
                       "priority=2 gpu_type=h100";
    const char *config = "cluster: {pools: {old: {nodes: 1, gpu_type: a100}, new: {nodes: "
                         "1}}}, " REQUEUE_WITH_SETTINGS;
    run_jobs(*state, jobs, config, "max_cascade: 2");
    assert_preemptions(*state, "low<mid@10 mid<top@10");
    run_jobs(*state, jobs, config, "max_cascade: 1");
    assert_preemptions(*state, "mid<top@10");
}

static void test_warn_only_records_preemption_and_lost_work(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, "a 0 100 8; b 10 10 8 priority=9", ONE_NODE REQUEUE_WITH_SETTINGS,
             "warn_only: true");
    assert_preemptions(*state, "");
    assert_starts(*state, "b=100");
    assert_int_equal(fixture->record.dry_run_preemptions.count, 1);
    const DryRunPreemption *preemption = fixture->record.dry_run_preemptions.data;
    assert_int_equal(preemption->time, 10 * SECOND);
    assert_int_equal(preemption->job, find_job(fixture, "a"));
    assert_near(preemption->lost_gpu_seconds, 8 * 10, 0);
}

static void test_job_within_floor_revokes_nomination_of_borrower(void **state)
{
    run_jobs(*state, "a 0 900 8 team=y; b 100 50 8 team=y priority=1; c 110 50 8 team=x",
             ONE_NODE "teams: {x: {floor: 8}}, policy: {order: priority, preemption: checkpoint}");
    assert_starts(*state, "c=160 b=210");
    assert_preemptions(*state, "a<b@100");
}

static void test_job_within_floor_preempts_borrowers_first(void **state)
{
    run_jobs(*state,
             "owner 0 900 4 team=y; borrower 0 900 4 team=y; b 10 900 4 team=x; c 20 9 4 team=x",
             ONE_NODE "teams: {x: {quota: 8, floor: 8}, y: {quota: 4}}, policy: cohort");
    assert_preemptions(*state, "owner<c@20 borrower<b@10");
}

static void test_borrower_does_not_preempt_while_quota_blocks_its_team(void **state)
{
    run_jobs(*state,
             "a 0 100 2 team=x class=serving; low 0 900 6 team=y; first 10 9 2 team=x "
             "class=serving; second 20 9 2 team=x priority=5",
             ONE_NODE "teams: {x: {quota: 2}, y: {quota: 0}}, policy: cohort");
    assert_preemptions(*state, "low<second@100");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_borrower_preempts_only_lower_priority),
        SIM_TEST(test_quota_tier_takes_precedence_over_priority),
        SIM_TEST(test_job_over_quota_preempts_lower_priority_in_its_team),
        SIM_TEST(test_preemption_occurs_only_if_preemptor_then_fits),
        SIM_TEST(test_unneeded_victim_is_reprieved),
        SIM_TEST(test_victims_are_selected_on_nodes_that_preemptor_can_use),
        SIM_TEST(test_freed_gpus_are_reserved_for_preemptor),
        SIM_TEST(test_borrower_does_not_preempt_in_contended_zone),
        SIM_TEST(test_cancelled_victim_is_not_requeued),
        SIM_TEST(test_victims_setting_determines_victim_order),
        SIM_TEST(test_protected_job_is_preempted_at_expiry),
        SIM_TEST(test_protection_of_ineligible_victim_does_not_close_zone),
        SIM_TEST(test_only_classes_in_evicted_by_preempt),
        SIM_TEST(test_max_victims_limits_victims_per_preemptor),
        SIM_TEST(test_max_evictions_limits_preemptions_per_victim),
        SIM_TEST(test_max_cascade_limits_chain_of_preemptions),
        SIM_TEST(test_warn_only_records_preemption_and_lost_work),
        SIM_TEST(test_job_within_floor_revokes_nomination_of_borrower),
        SIM_TEST(test_job_within_floor_preempts_borrowers_first),
        SIM_TEST(test_borrower_does_not_preempt_while_quota_blocks_its_team),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
