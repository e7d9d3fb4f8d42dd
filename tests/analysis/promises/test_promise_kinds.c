/* The verdicts of all kinds of promise except `floor`, which test_floor.c covers. */
#include "tests/analysis/promises/promise_fixture.h"

#define HELD VERDICT_HELD
#define BROKEN VERDICT_BROKEN
/* Expands to both the expected verdict and the expected worst value. */
#define NOT_EXERCISED VERDICT_NOT_EXERCISED, NAN

#define TWO_TEAM_A_JOBS                                                                            \
    "cluster: 2\ntrace: {jobs: [{team: a, submit: 0, duration: 500, gpus: 8}, " LATE_JOB "]}\n"

static void test_ceiling_is_exercised_only_by_excess_demand(void **state)
{
    assert_verdict(state, TWO_TEAM_A_JOBS, "ceiling: {team: a, gpus: 8}", BROKEN, 16);
    assert_verdict(state, TWO_TEAM_A_JOBS "teams: {a: {ceiling: 12}}\n", "ceiling: {team: a}", HELD,
                   8);
    assert_verdict(state, TWO_TEAM_A_JOBS, "ceiling: {team: a, gpus: 16}", NOT_EXERCISED);
    assert_verdict(state, TWO_TEAM_A_JOBS, "ceiling: {class: training, gpus: 4}", BROKEN, 8);
    assert_verdict(state, CONTENDED "teams: {a: {ceiling: 4}}\n", "ceiling: {team: a}", HELD, 0);
}

static void test_ceiling_lowered_below_allocation_is_not_broken(void **state)
{
    assert_verdict(state, TWO_TEAM_A_JOBS "teams: {a: {ceiling: {00:02-06:00: 4, else: 16}}}\n",
                   "ceiling: {team: a}", HELD, 16);
}

static void test_wait_uses_interpolated_percentiles(void **state)
{
    /* The waits are 0 s and 900 s. */
    assert_verdict(state, CONTENDED, "wait: {p50: 450}", HELD, 450);
    assert_verdict(state, CONTENDED, "wait: {p50: 1h, p95: 10m}", BROKEN, 855);
    assert_verdict(state, CONTENDED, "wait: {team: a, class: training, max: 10m}", BROKEN, 900);
    assert_verdict(state, CONTENDED, "wait: {min_gpus: 9, max: 10m}", NOT_EXERCISED);
    assert_verdict(state, UNCONTENDED, "wait: {max: 10m}", NOT_EXERCISED);
}

static void test_wait_includes_requeue_time_and_is_infinite_if_unschedulable(void **state)
{
    assert_verdict(state, CONTENDED REQUEUE_POLICY, "wait: {team: b, max: 10}", BROKEN, 50);
    assert_verdict(state, CONTENDED "teams: {a: {ceiling: 4}}\n", "wait: {p50: 1w}", BROKEN,
                   INFINITY);
}

/* Small jobs overlap from 0 to 550 s, so the node is never empty. The first ends at 100 s. */
#define SMALL_JOB_STREAM                                                                           \
    "cluster: 1\ntrace:\n- jobs: [{id: large, submit: 10, duration: 100, gpus: 8}]\n"              \
    "- {jobs: [{submit: 0, duration: 100, gpus: 1}], repeat: {every: 50, times: 10}}\n"

static void test_large_job_is_overtaken_without_reservation(void **state)
{
    const char *promise = "overtaken: {min_gpus: 8, max: 5m}";
    assert_verdict(state, SMALL_JOB_STREAM "policy: {backfill: greedy}\n", promise, BROKEN, 450);
    assert_verdict(state, SMALL_JOB_STREAM "policy: {backfill: easy}\n", promise, HELD, 0);
    assert_verdict(state, CONTENDED, promise, NOT_EXERCISED);
    assert_verdict(state, SMALL_JOB_STREAM "policy: static-quota\nteams: {default: {quota: 4}}\n",
                   promise, NOT_EXERCISED);
}

static void test_job_is_not_overtaken_while_too_few_nodes_are_up(void **state)
{
    assert_verdict(state,
                   "cluster: 2\nevents: [{at: 0, drain: 1, for: 1d}]\n"
                   "trace: {jobs: [{submit: 0, duration: 9, gpus: 16}, " LATE_JOB "]}\n",
                   "overtaken: {max: 1h}", HELD, 0);
}

#define SLOW_CHECKPOINT "checkpoint: {interval: 70, write: 200}\n"

static void test_notice_holds_if_long_enough_or_checkpoint_completes(void **state)
{
    const char *promise = "notice: {at_least: 3m}";
    assert_verdict(state, CONTENDED REQUEUE_POLICY, promise, BROKEN, 0);
    assert_verdict(state, CONTENDED NOTICE_POLICY(120) SLOW_CHECKPOINT, promise, BROKEN, 120);
    assert_verdict(state, CONTENDED NOTICE_POLICY(190) SLOW_CHECKPOINT, promise, HELD, 190);
    assert_verdict(state, CONTENDED NOTICE_POLICY(120), promise, HELD, 180);
    assert_verdict(state, CONTENDED "events: [{at: 9, evict: 1, for: 5}]\n", promise,
                   NOT_EXERCISED);
}

static void test_resume_bounds_work_lost_per_preemption(void **state)
{
    const char *promise = "resume: {max_lost: 10}";
    assert_verdict(state, CONTENDED NOTICE_POLICY(120) SLOW_CHECKPOINT, promise, BROKEN, 30);
    assert_verdict(state, CONTENDED NOTICE_POLICY(200) SLOW_CHECKPOINT, promise, HELD, 0);
    assert_verdict(state,
                   CONTENDED SLOW_CHECKPOINT "policy: {order: priority, preemption: cancel}\n",
                   promise, BROKEN, 100);
    assert_verdict(state, CONTENDED "events: [{at: 90, fail: 1, for: 5}]\n", promise,
                   NOT_EXERCISED);
}

#define TWO_LATE_JOBS                                                                              \
    "cluster: 1\ntrace:\n- jobs: [" LONG_JOB "]\n- {jobs: [" LATE_JOB                              \
    "], repeat: {every: 99, times: 2}}\n"

static void test_evictions_bounds_preemptions_per_job(void **state)
{
    assert_verdict(state, TWO_LATE_JOBS REQUEUE_POLICY, "evictions: {max_per_job: 1}", BROKEN, 2);
    assert_verdict(state, TWO_LATE_JOBS REQUEUE_POLICY, "evictions: {max_per_job: 2}", HELD, 2);
    assert_verdict(state, TWO_LATE_JOBS REQUEUE_POLICY, "evictions: {}", HELD, 2);
    assert_verdict(state, TWO_LATE_JOBS, "evictions: {max_per_job: 1}", NOT_EXERCISED);
}

static void test_evictions_bound_of_zero_is_exercised_by_pending_job(void **state)
{
    assert_verdict(state, TWO_LATE_JOBS, "evictions: {max_per_job: 0}", HELD, 0);
    assert_verdict(state, TWO_LATE_JOBS REQUEUE_POLICY, "evictions: {max_per_job: 0}", BROKEN, 2);
    assert_verdict(state, TWO_TEAM_A_JOBS, "evictions: {max_per_job: 0}", NOT_EXERCISED);
}

/* Both teams request all GPUs for 4 h, so with equal weights each is owed half of the window. */
#define COMPETING_TEAMS(teams)                                                                     \
    "cluster: 1\nmeasure: {from: 0, to: 4h}\nteams: " teams "\ntrace: {jobs: ["                    \
    "{team: b, submit: 0, duration: 3h, gpus: 8}, {team: a, submit: 0, duration: 4h, gpus: 8}, "   \
    "{team: b, submit: 0, duration: 1h, gpus: 8}]}\n"
#define EQUAL_SHARES COMPETING_TEAMS("{a: {share: 1}, b: {share: 1}}")

static void test_delivered_is_checked_in_each_period(void **state)
{
    assert_verdict(state, EQUAL_SHARES, "delivered: {team: a, at_least: 50%, per: 4h}", HELD, 0.5);
    assert_verdict(state, EQUAL_SHARES, "delivered: {at_least: 60%}", BROKEN, 0.5);
    assert_verdict(state, EQUAL_SHARES, "delivered: {team: a, at_least: 50%, per: 2h}", BROKEN, 0);
    assert_verdict(state, UNCONTENDED, "delivered: {at_least: 90%}", NOT_EXERCISED);
}

static void test_delivered_merges_short_final_period(void **state)
{
    assert_verdict(state, EQUAL_SHARES, "delivered: {team: b, at_least: 90%, per: 3h}", HELD, 1);
}

static void test_delivered_covers_time_after_last_submit(void **state)
{
    /* Team a is entitled to half of the cluster from 1 h to 4 h, and is pending throughout. */
    assert_verdict(state,
                   "cluster: 1\ntrace: {jobs: [{team: b, submit: 0, duration: 4h, gpus: 8}, "
                   "{team: a, submit: 1h, duration: 1h, gpus: 8}]}\n",
                   "delivered: {team: a, at_least: 50%}", BROKEN, 8.0 / 20);
}

#define TEAM_BUDGETS(team_a_gpu_hours, team_b_gpu_hours)                                           \
    COMPETING_TEAMS("{a: {budget: {gpu_hours: " #team_a_gpu_hours                                  \
                    ", per: 1w}}, b: {budget: {gpu_hours: " #team_b_gpu_hours ", per: "            \
                    "1w}}}")

static void test_budget_is_broken_by_overrun_while_competitor_is_pending(void **state)
{
    /* Team b has used 16 GPU-hours after 2 h, and team a is pending until 3 h. */
    assert_verdict(state, TEAM_BUDGETS(40, 16), "budget: {team: b, tolerance: 25%}", BROKEN, 0.5);
    assert_verdict(state, TEAM_BUDGETS(40, 16), "budget: {tolerance: 50%}", HELD, 0.5);
    assert_verdict(state, TEAM_BUDGETS(0, 16), "budget: {team: b}", HELD, 0);
    assert_verdict(state, TEAM_BUDGETS(40, 100), "budget: {team: b}", NOT_EXERCISED);
}

#define TEAM_A_QUOTA "teams: {a: {quota: 8}}\n"

static void test_beats_owning_compares_with_dedicated_cluster_of_quota_size(void **state)
{
    const char *promise = "beats_owning: {team: a}";
    assert_near(assert_verdict(state, CONTENDED TEAM_A_QUOTA, promise, BROKEN, 950)->bound, 50, 0);
    /* On one dedicated node, the second job of team a would start at 500 s, which yields a mean
     * completion time of (500 + 450) / 2 s. */
    const PromiseResult *result = assert_verdict(
        state,
        "cluster: 3\ntrace: {jobs: [" LONG_JOB
        ", {team: a, submit: 0, duration: 500, gpus: 8}, " LATE_JOB "]}\n" TEAM_A_QUOTA,
        promise, HELD, 275);
    assert_near(result->bound, 475, 0);
    assert_verdict(state, TWO_TEAM_A_JOBS TEAM_A_QUOTA, promise, NOT_EXERCISED);
    assert_verdict(state, CONTENDED "teams: {a: {quota: 4}}\n", promise, NOT_EXERCISED);
}

static void test_metric_bounds_summary_value(void **state)
{
    assert_verdict(state, CONTENDED, "metric: {name: wait_mean, max: 5m}", BROKEN, 450);
    assert_verdict(state, UNCONTENDED, "metric: {name: utilization, min: 60%, max: 1}", BROKEN,
                   0.5);
    assert_verdict(state, CONTENDED, "metric: {name: preemptions, max: 0}", HELD, 0);
    assert_verdict(state, CONTENDED "teams: {a: {ceiling: 4}, b: {ceiling: 4}}\n",
                   "metric: {name: wait_mean, max: 5m}", NOT_EXERCISED);
}

/* One replica is requested for 2000 s. LONG_JOB occupies one node until 1000 s. */
#define SERVICE_SCENARIO(node_count)                                                               \
    "cluster: " #node_count "\nuntil: 2000\ntrace:\n- jobs: [" LONG_JOB "]\n"                      \
    "- service: {name: chat, team: a, gpus: 8, replicas: 1, startup: 100}\n"

static void test_served_counts_only_ready_replicas(void **state)
{
    assert_verdict(state, SERVICE_SCENARIO(1), "served: {service: chat, at_least: 90%}", BROKEN,
                   0.45);
    assert_verdict(state, SERVICE_SCENARIO(1), "served: {service: chat, max_shortfall: 10m}",
                   BROKEN, 1100);
    assert_verdict(state, SERVICE_SCENARIO(1), "served: {service: chat, at_least: 40%}", HELD,
                   0.45);
    assert_verdict(state, SERVICE_SCENARIO(2), "served: {service: chat, at_least: 90%}",
                   NOT_EXERCISED);
}

int main()
{
    const struct CMUnitTest tests[] = {
        PROMISE_TEST(test_ceiling_is_exercised_only_by_excess_demand),
        PROMISE_TEST(test_ceiling_lowered_below_allocation_is_not_broken),
        PROMISE_TEST(test_wait_uses_interpolated_percentiles),
        PROMISE_TEST(test_wait_includes_requeue_time_and_is_infinite_if_unschedulable),
        PROMISE_TEST(test_large_job_is_overtaken_without_reservation),
        PROMISE_TEST(test_job_is_not_overtaken_while_too_few_nodes_are_up),
        PROMISE_TEST(test_notice_holds_if_long_enough_or_checkpoint_completes),
        PROMISE_TEST(test_resume_bounds_work_lost_per_preemption),
        PROMISE_TEST(test_evictions_bounds_preemptions_per_job),
        PROMISE_TEST(test_evictions_bound_of_zero_is_exercised_by_pending_job),
        PROMISE_TEST(test_delivered_is_checked_in_each_period),
        PROMISE_TEST(test_delivered_merges_short_final_period),
        PROMISE_TEST(test_delivered_covers_time_after_last_submit),
        PROMISE_TEST(test_budget_is_broken_by_overrun_while_competitor_is_pending),
        PROMISE_TEST(test_beats_owning_compares_with_dedicated_cluster_of_quota_size),
        PROMISE_TEST(test_metric_bounds_summary_value),
        PROMISE_TEST(test_served_counts_only_ready_replicas),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
