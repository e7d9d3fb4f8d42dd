/* Tests the order modules, and each term of the fair-share score. */
#include "tests/support/sim_fixture.h"

static void test_static_orders_break_ties_by_submit_time_then_row(void **state)
{
    const struct {
        const char *order, *expected;
    } cases[] = {{"fifo", "b=100 c=130 d=150 e=160"},
                 {"priority", "c=100 b=120 d=150 e=160"},
                 {"sjf", "d=100 e=110 c=120 b=140"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        run_jobs(*state, "a 0 100 8; d 3 10 8; e 3 10 8; b 1 30 8; c 2 20 8 priority=1",
                 ONE_NODE "policy: {order: %s}", cases[i].order);
        assert_starts(*state, cases[i].expected);
    }
}

/* Team x has had all 8 GPUs for one half-life, so its usage equals its share of 4 GPUs. Its usage
 * term is thus 0, and that of team y is 10. `b` and `c` have equal wait times. */
static void test_usage_of_full_share_equals_ten_priority_points(void **state)
{
    const char *config = ONE_NODE "teams: {x: {share: 1}, y: {share: 1}}, policy: {order: "
                                  "{fair-share: {half_life: 100, tier: %g}}}";
    const char *jobs = "a 0 100 8 team=x; b 50 10 8 team=x priority=10; c 50 10 8 team=y";
    run_jobs(*state, jobs, config, 0.999);
    assert_starts(*state, "c=100 b=110");
    run_jobs(*state, jobs, config, 1.001);
    assert_starts(*state, "b=100 c=110");
}

/* Compared with a new arrival, a wait of e - 1 = 1.718 seconds equals one priority point. */
static void test_age_term_is_logarithmic(void **state)
{
    run_jobs(*state, "a 0 100 8; old 98.281 10 8; new 100 10 8 priority=1",
             ONE_NODE "policy: {order: fair-share}");
    assert_starts(*state, "old=100");
    run_jobs(*state, "a 0 100 8; old 98.282 10 8; new 100 10 8 priority=1",
             ONE_NODE "policy: {order: fair-share}");
    assert_starts(*state, "new=100");
}

static void test_size_term_is_fraction_of_cluster(void **state)
{
    const char *config = ONE_NODE "policy: {order: {fair-share: {tier: %g}}}";
    run_jobs(*state, "large 0 10 8 priority=1; small 0 10 2", config, 0.74);
    assert_starts(*state, "small=0 large=10");
    run_jobs(*state, "large 0 10 8 priority=1; small 0 10 2", config, 0.76);
    assert_starts(*state, "large=0 small=10");
}

static void test_usage_window_excludes_older_usage(void **state)
{
    const char *config = ONE_NODE
        "teams: {x: {share: 1}, y: {share: 1}}, policy: {order: {fair-share: {window: %d}}}";
    const char *jobs = "a 0 300 8 team=x; b 300 100 8 team=y; c 350 10 8 team=x; d 350 10 8 team=y";
    run_jobs(*state, jobs, config, 199);
    assert_starts(*state, "c=400");
    run_jobs(*state, jobs, config, 201);
    assert_starts(*state, "d=400");
}

static void test_disabling_exceed_share_caps_team_on_idle_cluster(void **state)
{
    run_jobs(*state, "a 0 100 2 team=x; b 0 100 2 team=x",
             ONE_NODE "teams: {x: {share: 1}, y: {share: 3}}, policy: {order: {fair-share: "
                      "{exceed_share: false}}}");
    assert_starts(*state, "a=0 b=100");
}

static void test_fair_tree_compares_parents_before_children(void **state)
{
    run_jobs(
        *state,
        "a 0 100 8 team=x; b 0 10 8 team=z eligible=100; idle 101 10 8 team=y; c 102 10 8 team=z",
        ONE_NODE "teams: {p: {share: 1}, x: {parent: p, share: 1}, y: {parent: p, share: 1}, z: "
                 "{share: 1}}, policy: {order: fair-tree}");
    assert_starts(*state, "c=110 idle=120");
}

static void test_user_with_less_usage_starts_first_within_team(void **state)
{
    const char *const orders[] = {"fair-tree", "{fair-share: {user: 10, half_life: 100}}"};
    for (size_t i = 0; i < G_N_ELEMENTS(orders); i++) {
        run_jobs(*state, "a 0 100 8 user=ann; b 1 10 8 user=ann; c 2 10 8 user=bo",
                 ONE_NODE "policy: {order: %s}", orders[i]);
        assert_starts(*state, "c=100 b=110");
    }
}

/* A job is preempted at the first five-minute review at which its protection has expired and its
 * team's usage exceeds the other's by 5%. The usages in minutes are then 60 and 0, 65 and 60, 120
 * and 65, and 130 and 120. */
static void test_time_budget_alternates_teams_after_protected_run_time(void **state)
{
    run_jobs(
        *state, "a 0 3h 8 team=x protected=1h; b 0 3h 8 team=y protected=1h",
        ONE_NODE
        "teams: {x: {budget: {gpu_hours: 600, per: 1w}}, y: {budget: {gpu_hours: 600, per: 1w}}}, "
        "checkpoint: {interval: 1m, restore: 0}, policy: {order: time-budget, preemption: "
        "requeue}");
    assert_preemptions(*state, "a<b@3600 b<a@7500 a<b@11100 b<a@15000");
}

static void test_set_event_changes_team_weight(void **state)
{
    const char *config = ONE_NODE "teams: {x: {share: 1}, y: {share: 1}}, policy: {order: "
                                  "time-budget}, events: [{at: 120, set: {teams.x.share: %g}}]";
    const char *jobs = "a 0 100 8 team=x; b 100 50 8 team=y; c 110 10 8 team=x; d 110 10 8 team=y";
    run_jobs(*state, jobs, config, 1.9);
    assert_starts(*state, "d=150");
    run_jobs(*state, jobs, config, 2.1);
    assert_starts(*state, "c=150");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_static_orders_break_ties_by_submit_time_then_row),
        SIM_TEST(test_usage_of_full_share_equals_ten_priority_points),
        SIM_TEST(test_age_term_is_logarithmic),
        SIM_TEST(test_size_term_is_fraction_of_cluster),
        SIM_TEST(test_usage_window_excludes_older_usage),
        SIM_TEST(test_disabling_exceed_share_caps_team_on_idle_cluster),
        SIM_TEST(test_fair_tree_compares_parents_before_children),
        SIM_TEST(test_user_with_less_usage_starts_first_within_team),
        SIM_TEST(test_time_budget_alternates_teams_after_protected_run_time),
        SIM_TEST(test_set_event_changes_team_weight),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
