/* Scheduler behaviour that the conformance recordings do not cover. The expected values are derived
 * from Kueue's rules. */
#include "tests/support/sim_fixture.h"

#define API_VERSION "apiVersion: kueue.x-k8s.io/v1beta2, "
#define GPU_QUOTA(flavor, quota)                                                                   \
    "{name: " flavor ", resources: [{name: nvidia.com/gpu, nominalQuota: " #quota "}]}, "
#define CLUSTER_QUEUE(name, flavors, spec_fields)                                                  \
    name ": {" API_VERSION "spec: {namespaceSelector: {}, " spec_fields                            \
         "resourceGroups: [{coveredResources: [nvidia.com/gpu], flavors: [" flavors "]}]}}, "
#define KUEUE_POLICY(queues, other_objects)                                                        \
    "checkpoint: none, policy: {kueue: {ResourceFlavor: {h100: {" API_VERSION                      \
    "}, a100: {" API_VERSION "}}, ClusterQueue: {" queues "}, " other_objects "}}"
#define SINGLE_QUEUE_POLICY(quota, spec_fields)                                                    \
    KUEUE_POLICY(CLUSTER_QUEUE("q", GPU_QUOTA("h100", quota), spec_fields), "")
#define PREEMPT_LOWER_PRIORITY "preemption: {withinClusterQueue: LowerPriority}, "

static void assert_wait_time(const SimFixture *fixture, WaitReason reason, double expected_seconds)
{
    assert_near(fixture->record.team_waits[0][reason], expected_seconds, 0);
}

static void test_admitted_job_holds_quota_while_unscheduled(void **state)
{
    SimFixture *fixture = *state;
    run_jobs(fixture, "a 0 100 8 team=q; b 0 50 8 team=q; c 10 10 8 team=q",
             "measure: {to: end}, " ONE_NODE SINGLE_QUEUE_POLICY(16, ""));
    assert_starts(fixture, "a=0 b=100 c=150");
    /* Job b is unscheduled from t=0 to t=100, and job c from its requeue at t=101 to t=150. */
    assert_near(fixture->results.summary.metrics.standby_gpu_hours * 3600, 8 * (100 + 49), 1e-6);
    assert_wait_time(fixture, REASON_QUOTA, 91);
    assert_wait_time(fixture, REASON_CAPACITY, 149);
}

static void test_unscheduled_job_is_evicted_in_one_second(void **state)
{
    SimFixture *fixture = *state;
    run_jobs(fixture, "a 0 100 8 team=q priority=5; b 1 50 8 team=q; c 10 20 8 team=q priority=9",
             ONE_NODE SINGLE_QUEUE_POLICY(16, PREEMPT_LOWER_PRIORITY));
    assert_starts(fixture, "a=0 c=100 b=120");
    assert_preemptions(fixture, "");
    assert_wait_time(fixture, REASON_PREEMPTION, 1);
}

static void test_pod_does_not_start_on_fragmented_gpus(void **state)
{
    SimFixture *fixture = *state;
    run_jobs(fixture, "a 0 100 5 team=q; b 0 200 5 team=q; c 1 10 6 team=q pods=1",
             TWO_NODES SINGLE_QUEUE_POLICY(16, ""));
    assert_starts(fixture, "c=100");
    assert_wait_time(fixture, REASON_FRAGMENTATION, 99);
}

static void test_flavor_restricts_pods_to_its_node_pool(void **state)
{
    run_jobs(
        *state, "a 0 100 8 team=q; b 0 100 8 team=q; c 0 100 8 team=q gpu_type=h100",
        "cluster: {pools: {a100: {nodes: 2, gpu_type: a100}, h100: {nodes: 1}}}, " KUEUE_POLICY(
            CLUSTER_QUEUE("q", GPU_QUOTA("h100", 8) GPU_QUOTA("a100", 16), ""), ""));
    assert_placement(*state, "a", "2:8");
    assert_placement(*state, "b", "0:8");
    assert_starts(*state, "c=101");
}

static void test_grace_period_defaults_to_thirty_seconds(void **state)
{
    SimFixture *fixture = *state;
    run_jobs(fixture, "a 0 100 8 team=q; b 10 20 8 team=q priority=1",
             SINGLE_QUEUE_POLICY(8, PREEMPT_LOWER_PRIORITY));
    assert_attempts(fixture, "a", "0-40:8 61-161:8");
    assert_starts(fixture, "b=40");
    assert_wait_time(fixture, REASON_PREEMPTION, 30);
    assert_string_equal(attempt_get_cause(&fixture->record, get_attempt(fixture, "a", 0)),
                        "InClusterQueue");
}

static void test_job_on_failed_node_is_requeued(void **state)
{
    run_jobs(*state, "a 0 100 8 team=q",
             ONE_NODE "events: [{at: 50, fail: 1, for: 25}], " SINGLE_QUEUE_POLICY(8, ""));
    assert_attempts(*state, "a", "0-50:8 75-175:8");
}

static void test_job_outside_its_window_holds_no_quota(void **state)
{
    SimFixture *fixture = *state;
    run_jobs(fixture, "a 0 100 8 team=q class=training; b 1 100 8 team=q",
             "classes: {training: {window: 01:00-02:00}}, " SINGLE_QUEUE_POLICY(8, ""));
    assert_starts(fixture, "a=3600 b=1");
    assert_wait_time(fixture, REASON_WINDOW, 3600);
}

static void test_cancelling_strict_fifo_head_unblocks_next_job(void **state)
{
    SimFixture *fixture = *state;
    run_jobs(fixture, "a 0 100 4 team=q; b 1 100 8 team=q cancel_after=20; c 2 10 4 team=q",
             SINGLE_QUEUE_POLICY(8, "queueingStrategy: StrictFIFO, "));
    assert_starts(fixture, "b=never c=21");
    assert_wait_time(fixture, REASON_ORDER, 19);
}

#define AFS_POLICY(quota, spec_fields, x_weight)                                                   \
    KUEUE_POLICY(                                                                                  \
        CLUSTER_QUEUE("q", GPU_QUOTA("h100", quota),                                               \
                      spec_fields                                                                  \
                      "admissionScope: {admissionMode: UsageBasedAdmissionFairSharing}, "),        \
        "Configuration: {apiVersion: config.kueue.x-k8s.io/v1beta2, admissionFairSharing: "        \
        "{usageHalfLifeTime: 100s, usageSamplingInterval: 100s}}, LocalQueue: {n/x: {" API_VERSION \
        "spec: {clusterQueue: q, fairSharing: {weight: " #x_weight "}}}, n/y: {" API_VERSION       \
        "spec: {clusterQueue: q}}}")

static void test_afs_orders_by_local_queue_usage_before_priority(void **state)
{
    run_jobs(*state, "a 0 100 8 queue=x; b 1 100 8 queue=x priority=9; c 2 100 8 queue=y",
             AFS_POLICY(8, "", 1));
    assert_starts(*state, "c=101 b=202");
}

/* The entry penalty is half of the request, and each periodic sample has a weight of 0.5. The usage
 * of x is 4 at t=0, 6 at t=100 and 3 at t=200. The usage of y is 8 * (1 - 0.5^0.5) + 4 = 6.34 at
 * t=150 and 7.17 at t=250. So at t=251, y precedes x only if the weight of x is below 3 / 7.17. */
static void test_afs_usage_decays_and_is_divided_by_weight(void **state)
{
    const char *jobs = "a 0 149 8 queue=x; b 1 101 8 queue=y; c 160 9 8 queue=y; d 161 9 8 queue=x";
    run_jobs(*state, jobs, AFS_POLICY(8, "", 430m));
    assert_starts(*state, "b=150 d=252 c=262");
    run_jobs(*state, jobs, AFS_POLICY(8, "", 410m));
    assert_starts(*state, "b=150 c=252 d=262");
}

static void test_afs_preempts_local_queue_with_higher_usage_first(void **state)
{
    run_jobs(*state, "a 0 900 6 queue=x priority=1; b 1 900 2 queue=y; c 9 9 2 queue=y priority=5",
             AFS_POLICY(8, PREEMPT_LOWER_PRIORITY, 1));
    assert_preemptions(*state, "a<c@9 b<a@39");
}

/* A preemption loop: `small` reclaims quota from `borrower`, `large` preempts `small`, and
 * `borrower` is readmitted on the freed quota. */
#define PREEMPTION_LOOP_POLICY                                                                     \
    KUEUE_POLICY(                                                                                  \
        CLUSTER_QUEUE("a", GPU_QUOTA("h100", 8), "cohortName: c, queueingStrategy: StrictFIFO, ")  \
            CLUSTER_QUEUE(                                                                         \
                "b", GPU_QUOTA("h100", 4),                                                         \
                "cohortName: c, preemption: {withinClusterQueue: LowerPriority, "                  \
                "reclaimWithinCohort: Any, borrowWithinCohort: {policy: LowerPriority}}, "),       \
        "")
#define PREEMPTION_LOOP_JOBS(grace)                                                                \
    "small 0 1000 4 team=b grace=" grace "; borrower 100 1000 12 team=a priority=9 grace=" grace   \
    "; large 200 1000 12 team=b priority=9 grace=" grace

/* Without `low`, the queue of `preemptor` has a lower share than the queue of `victim`, so
 * `preemptor` selects `low` and `victim` as targets and then fills `low` back. With `low` running,
 * the queue of `preemptor` has the higher share, so `victim` is readmitted first. */
static void test_preemption_loop_within_one_timestamp_halts_run(void **state)
{
    SimFixture *fixture = *state;
    run_jobs(fixture,
             "low 0 900 4 team=b; victim 1 900 8 team=a grace=0; preemptor 9 9 6 team=b priority=1",
             KUEUE_POLICY(CLUSTER_QUEUE("a", GPU_QUOTA("h100", 0), "cohortName: c, ")
                              CLUSTER_QUEUE("idle", GPU_QUOTA("h100", 12), "cohortName: c, ")
                                  CLUSTER_QUEUE("b", GPU_QUOTA("h100", 0),
                                                "cohortName: c, preemption: {withinClusterQueue: "
                                                "LowerPriority, reclaimWithinCohort: Any}, "),
                          "Configuration: {apiVersion: config.kueue.x-k8s.io/v1beta2, fairSharing: "
                          "{preemptionStrategies: [LessThanInitialShare]}}"));
    assert_int_equal(fixture->record.stop_reason, STOP_LIVELOCK);
    assert_int_equal(fixture->record.end, 9 * SECOND);
    assert_int_equal(fixture->record.stuck_jobs.count, 2);
    assert_int_equal(fixture->record.stuck_jobs.data[0], find_job(fixture, "victim"));
    assert_int_equal(fixture->record.stuck_jobs.data[1], find_job(fixture, "preemptor"));
}

static void test_preemption_loop_continues_until_scheduled_cancellation(void **state)
{
    SimFixture *fixture = *state;
    run_jobs(fixture, PREEMPTION_LOOP_JOBS("1") " cancel_after=30000", PREEMPTION_LOOP_POLICY);
    assert_int_equal(fixture->record.stop_reason, STOP_DRAINED);
    assert_int_equal(fixture->record.stuck_jobs.count, 0);
    assert_in_range(fixture->record.attempts.count, 15000, 30010);
    assert_int_equal(fixture->record.job_results[find_job(fixture, "borrower")].state,
                     JOB_COMPLETED);
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_admitted_job_holds_quota_while_unscheduled),
        SIM_TEST(test_unscheduled_job_is_evicted_in_one_second),
        SIM_TEST(test_pod_does_not_start_on_fragmented_gpus),
        SIM_TEST(test_flavor_restricts_pods_to_its_node_pool),
        SIM_TEST(test_grace_period_defaults_to_thirty_seconds),
        SIM_TEST(test_job_on_failed_node_is_requeued),
        SIM_TEST(test_job_outside_its_window_holds_no_quota),
        SIM_TEST(test_cancelling_strict_fifo_head_unblocks_next_job),
        SIM_TEST(test_afs_orders_by_local_queue_usage_before_priority),
        SIM_TEST(test_afs_usage_decays_and_is_divided_by_weight),
        SIM_TEST(test_afs_preempts_local_queue_with_higher_usage_first),
        SIM_TEST(test_preemption_loop_within_one_timestamp_halts_run),
        SIM_TEST(test_preemption_loop_continues_until_scheduled_cancellation),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
