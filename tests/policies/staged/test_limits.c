/* Tests scheduled limits, hard budgets, and the limits of parent teams, users and job classes. */
#include "tests/support/sim_fixture.h"

#define LENDING_SCENARIO ONE_NODE "policy: cohort, teams: {y: {quota: 0}, x: {quota: 8, lend: %s}}"

static void test_lending_limit_caps_borrowing(void **state)
{
    run_jobs(*state, "a 0 100 2 team=y; b 0 100 2 team=y; c 0 100 6 team=x", LENDING_SCENARIO, "3");
    assert_starts(*state, "a=0 b=100 c=0");
}

static void test_lending_limit_follows_schedule_without_preempting(void **state)
{
    run_jobs(*state, "a 12h 12h 4 team=y; b 31h 1h 4 team=y", LENDING_SCENARIO,
             "{20:00-06:00: 8, else: 0}");
    assert_attempts(*state, "a", "72000-115200:4");
    assert_starts(*state, "b=158400");
}

static void test_set_event_changes_limit_temporarily(void **state)
{
    run_jobs(*state, "a 0 900 2 team=x; b 0 900 2 team=x; c 80 9 1 team=x",
             ONE_NODE
             "teams: {x: {ceiling: 2}}, events: [{at: 50, for: 20, set: {teams.x.ceiling: 8}}]");
    assert_starts(*state, "b=50 c=950");
}

static void test_job_starts_only_in_class_window(void **state)
{
    run_jobs(*state, "a 0 1h 1; b 0 1h 1 class=training",
             ONE_NODE "classes: {batch: {window: Sat-Sun}}");
    assert_starts(*state, "a=432000 b=0");
}

static void test_class_ceiling_applies_across_teams(void **state)
{
    run_jobs(*state, "a 0 100 2 team=x; b 0 100 2 team=y; c 0 100 2 team=z class=training",
             ONE_NODE "classes: {batch: {ceiling: 3}}");
    assert_starts(*state, "a=0 b=100 c=0");
}

static void test_class_floor_is_reclaimed_by_preemption(void **state)
{
    run_jobs(*state, "a 0 100 8 team=x class=training; b 10 10 2 team=y",
             ONE_NODE "classes: {batch: {floor: 2}}, policy: {preemption: requeue}");
    assert_preemptions(*state, "a<b@10");
}

static void test_parent_ceiling_applies_to_children(void **state)
{
    run_jobs(*state, "a 0 100 3 team=x; b 0 100 3 team=y; c 0 100 3 team=z",
             ONE_NODE "teams: {p: {ceiling: 4}, x: {parent: p}, y: {parent: p}}");
    assert_starts(*state, "a=0 b=100 c=0");
}

static void test_sibling_team_borrows_before_unrelated_team(void **state)
{
    const char *config = ONE_NODE "teams: {p: {quota: 8}, x: {parent: p, quota: 8}, y: {parent: p, "
                                  "quota: 0}, z: {quota: 0}}, policy: cohort";
    run_jobs(*state, "unrelated 0 100 8 team=z; sibling 0 100 8 team=y", "%s", config);
    assert_starts(*state, "sibling=0 unrelated=100");
    run_jobs(*state, "unrelated 0 100 8 team=z; sibling 10 100 8 team=y; owner 20 100 8 team=x",
             "%s", config);
    assert_preemptions(*state, "unrelated<sibling@10 sibling<owner@20");
}

static void test_user_ceiling_applies_to_each_user(void **state)
{
    run_jobs(*state,
             "a 0 100 2 team=x user=ann; b 0 100 3 team=x user=bo; c 0 100 1 team=x user=ann",
             ONE_NODE "teams: {x: {user_ceiling: 2, users: {bo: {ceiling: 3}}}}");
    assert_starts(*state, "a=0 b=0 c=100");
}

static void test_user_at_ceiling_blocks_no_other_user(void **state)
{
    run_jobs(*state,
             "a 0 100 2 team=x user=ann; b 0 100 2 team=x user=ann; c 0 100 2 team=x user=bo",
             ONE_NODE "teams: {x: {user_ceiling: 2}}");
    assert_starts(*state, "b=100 c=0");
}

static void test_only_hard_budget_blocks_starts_until_next_period(void **state)
{
    const char *config = ONE_NODE "teams: {x: {budget: {gpu_hours: 8, per: 1d, hard: %s}}}";
    /* The budget is exhausted at 108 minutes. */
    const char *jobs = "a 0 3h 4 team=x; b 1h 1h 1 team=x; c 105m 1h 1 team=x";
    run_jobs(*state, jobs, config, "true");
    assert_starts(*state, "c=6300");
    assert_ends(*state, "a=10800");
    jobs = "a 0 3h 4 team=x; b 1h 1h 1 team=x; c 108m 1h 1 team=x";
    run_jobs(*state, jobs, config, "true");
    assert_starts(*state, "c=86400");
    run_jobs(*state, jobs, config, "false");
    assert_starts(*state, "c=6480");
}

static void test_class_at_ceiling_blocks_no_other_class(void **state)
{
    run_jobs(*state, "a 0 100 2; b 0 100 2; c 0 100 2 class=serving",
             ONE_NODE "classes: {batch: {ceiling: 2}}");
    assert_starts(*state, "b=100 c=0");
}

static void test_smaller_job_does_not_delay_job_blocked_by_same_ceiling(void **state)
{
    run_jobs(*state, "a 0 100 2 team=x; b 1 100 3 team=x; c 2 500 1 team=x",
             ONE_NODE "teams: {x: {user_ceiling: 3}}");
    assert_starts(*state, "b=100 c=200");
}

static void test_class_floor_is_not_lent_without_preemption(void **state)
{
    run_jobs(*state, "a 0 100 6 team=x; b 0 100 2 team=x; c 10 10 2 team=x class=serving",
             ONE_NODE "classes: {serving: {floor: 2}}");
    assert_starts(*state, "b=100 c=10");
}

static void test_scheduled_quota_increase_is_reclaimed(void **state)
{
    run_jobs(*state, "a 0 12h 8 team=y; b 7h 1h 8 team=x",
             ONE_NODE "teams: {x: {quota: {08:00-20:00: 8, else: 0}}, y: {quota: {08:00-20:00: "
                      "0, else: 8}}}, policy: cohort");
    assert_preemptions(*state, "a<b@28800");
}

static void test_window_follows_local_time_across_daylight_saving(void **state)
{
    run_jobs(*state, "a 2025-03-29T12:00:00 1h 1",
             ONE_NODE "timezone: Europe/Berlin, classes: {batch: {window: 08:00-09:00}}");
    assert_starts(*state, "a=68400"); /* 19 hours, because the clocks advance by one hour */
}

static void test_parent_hard_budget_blocks_children(void **state)
{
    run_jobs(*state, "a 0 2h 4 team=x; b 3h 1h 1 team=y",
             ONE_NODE "teams: {p: {budget: {gpu_hours: 8, per: 1d, hard: true}}, x: {parent: p}, "
                      "y: {parent: p}}");
    assert_starts(*state, "b=86400");
}

static void test_increased_budget_unblocks_jobs(void **state)
{
    run_jobs(*state, "a 0 2h 4 team=x; b 3h 1h 1 team=x",
             ONE_NODE "teams: {x: {budget: {gpu_hours: 8, per: 1d, hard: true}}}, "
                      "events: [{at: 5h, set: {teams.x.budget.gpu_hours: 9}}]");
    assert_starts(*state, "b=18000");
}

static void test_team_may_use_parent_floor_beyond_its_own(void **state)
{
    run_jobs(*state, "a 0 100 8 team=child",
             ONE_NODE "teams: {child: {floor: 2, parent: org}, org: {floor: 6}}");
    assert_starts(*state, "a=0");
}

static void test_wait_time_ends_with_record_despite_scheduled_limits(void **state)
{
    const SimFixture *fixture = *state;
    run_jobs(*state, "a 0 100 2 team=t; b 0 100 8 team=t",
             ONE_NODE "teams: {t: {quota: {Tue: 4, else: 2}}}, policy: {admission: static-quota}");
    assert_near(fixture->record.team_waits[0][REASON_QUOTA], 100, 1e-9);
}

static void test_unprotected_job_is_preempted_at_team_ceiling(void **state)
{
    run_jobs(*state, "uncharged 0 900 4 team=t protected=0; charged 100 50 4 team=t",
             ONE_NODE
             "teams: {t: {ceiling: 4}}, policy: {order: time-budget, preemption: requeue}");
    assert_preemptions(*state, "uncharged<charged@100");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_lending_limit_caps_borrowing),
        SIM_TEST(test_lending_limit_follows_schedule_without_preempting),
        SIM_TEST(test_set_event_changes_limit_temporarily),
        SIM_TEST(test_job_starts_only_in_class_window),
        SIM_TEST(test_class_ceiling_applies_across_teams),
        SIM_TEST(test_class_floor_is_reclaimed_by_preemption),
        SIM_TEST(test_parent_ceiling_applies_to_children),
        SIM_TEST(test_sibling_team_borrows_before_unrelated_team),
        SIM_TEST(test_user_ceiling_applies_to_each_user),
        SIM_TEST(test_user_at_ceiling_blocks_no_other_user),
        SIM_TEST(test_only_hard_budget_blocks_starts_until_next_period),
        SIM_TEST(test_class_at_ceiling_blocks_no_other_class),
        SIM_TEST(test_smaller_job_does_not_delay_job_blocked_by_same_ceiling),
        SIM_TEST(test_class_floor_is_not_lent_without_preemption),
        SIM_TEST(test_scheduled_quota_increase_is_reclaimed),
        SIM_TEST(test_window_follows_local_time_across_daylight_saving),
        SIM_TEST(test_parent_hard_budget_blocks_children),
        SIM_TEST(test_increased_budget_unblocks_jobs),
        SIM_TEST(test_team_may_use_parent_floor_beyond_its_own),
        SIM_TEST(test_wait_time_ends_with_record_despite_scheduled_limits),
        SIM_TEST(test_unprotected_job_is_preempted_at_team_ceiling),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
