/* Tests of checkpoints and of the work that a preempted job loses. */
#include "tests/support/sim_fixture.h"

/* Job b preempts job a at 250 s, and runs for 100 s. */
#define VICTIM_AND_PREEMPTOR "a 0 1000 8; b 250 100 8 priority=1"
/* Format arguments: additional checkpoint settings, and the preemption stage. */
#define CHECKPOINT_SCENARIO                                                                        \
    ONE_NODE "checkpoint: {interval: 100, write: 20, restore: 30, %s}, policy: {preemption: %s}, " \
             "measure: {to: end}"

static void test_job_preempted_without_notice_resumes_from_last_checkpoint(void **state)
{
    run_jobs(*state, VICTIM_AND_PREEMPTOR, CHECKPOINT_SCENARIO, "", "requeue");
    assert_attempts(*state, "a", "0-250:8 350-1180:8");
    assert_bin(*state, BIN_LOST, 8 * 50);
    assert_bin(*state, BIN_CHECKPOINT, 8 * 30);
}

static void test_victim_releases_gpus_when_write_completes(void **state)
{
    run_jobs(*state, VICTIM_AND_PREEMPTOR, CHECKPOINT_SCENARIO, "", "checkpoint");
    assert_attempts(*state, "a", "0-270:8 370-1150:8");
    assert_bin(*state, BIN_LOST, 0);
    assert_bin(*state, BIN_CHECKPOINT, 8 * (20 + 30));
}

static void test_write_longer_than_notice_is_lost(void **state)
{
    run_jobs(*state, VICTIM_AND_PREEMPTOR, CHECKPOINT_SCENARIO, "", "{checkpoint: {notice: 20}}");
    assert_attempts(*state, "a", "0-270:8 370-1150:8");
    run_jobs(*state, VICTIM_AND_PREEMPTOR, CHECKPOINT_SCENARIO, "", "{checkpoint: {notice: 19}}");
    assert_attempts(*state, "a", "0-269:8 369-1199:8");
}

static void test_job_grace_overrides_class_notice(void **state)
{
    run_jobs(*state, VICTIM_AND_PREEMPTOR, CHECKPOINT_SCENARIO ", classes: {batch: {notice: 5}}",
             "", "checkpoint");
    assert_starts(*state, "b=255");
    run_jobs(*state, "a 0 1000 8 grace=7; b 250 100 8 priority=1",
             CHECKPOINT_SCENARIO ", classes: {batch: {notice: 5}}", "", "checkpoint");
    assert_starts(*state, "b=257");
}

static void test_job_that_writes_no_checkpoint_holds_gpus_for_whole_notice(void **state)
{
    run_jobs(*state, VICTIM_AND_PREEMPTOR, CHECKPOINT_SCENARIO, "heeds_notice: 0", "checkpoint");
    assert_attempts(*state, "a", "0-430:8 530-1360:8");
    run_jobs(*state, VICTIM_AND_PREEMPTOR,
             ONE_NODE "checkpoint: none, policy: {preemption: checkpoint}");
    assert_attempts(*state, "a", "0-430:8 530-1530:8");
}

static void test_job_without_saved_work_skips_restore(void **state)
{
    run_jobs(*state, "a 0 1000 8; b 50 100 8 priority=1", CHECKPOINT_SCENARIO, "", "requeue");
    assert_attempts(*state, "a", "0-50:8 150-1150:8");
}

static void test_periodic_checkpoints_cost_only_stall_time(void **state)
{
    run_jobs(*state, "a 0 350 8", CHECKPOINT_SCENARIO, "", "none");
    assert_ends(*state, "a=350");
    run_jobs(*state, "a 0 350 8", CHECKPOINT_SCENARIO, "stall: true", "none");
    assert_ends(*state, "a=410");
    run_jobs(*state, "a 0 350 8", CHECKPOINT_SCENARIO, "stall: 0.25", "none");
    assert_ends(*state, "a=365");
}

static void test_incomplete_periodic_checkpoint_saves_no_work(void **state)
{
    run_jobs(*state, "a 0 350 8; b 230 100 8 priority=1", CHECKPOINT_SCENARIO, "stall: true",
             "requeue");
    assert_bin(*state, BIN_LOST, 8 * 100);
}

/* The checkpoint sizes are 400 and 800 GB. Each transfer has half of the bandwidth until the
 * smaller one ends: 10 GB/s in total for writes, and 20 GB/s for reads. */
static void test_concurrent_transfers_share_storage_bandwidth(void **state)
{
    run_jobs(*state, "a 0 1000 4; b 0 1000 8; c 100 100 16 priority=1",
             "cluster: {nodes: 2, storage: {write_gb_s: 10, read_gb_s: 20}}, checkpoint: "
             "{gb_per_gpu: 100, restore: 0}, policy: {preemption: checkpoint}");
    assert_attempts(*state, "a", "0-180:4 320-1260:4");
    assert_attempts(*state, "b", "0-220:8 320-1280:8");
}

static void test_node_bandwidth_limits_write_rate(void **state)
{
    run_jobs(*state, VICTIM_AND_PREEMPTOR,
             "cluster: {nodes: 1, storage: {write_gb_s: 100, node_write_gb_s: 4}}, checkpoint: "
             "{gb_per_gpu: 10}, policy: {preemption: checkpoint}");
    assert_starts(*state, "b=270");
}

/* A mean time to failure of 1,000 days and a write of 2.7 s give an interval of sqrt(2 * 2.7 s *
 * 86,400,000 s) = 6 hours. */
static void test_optimal_interval_matches_young_daly_formula(void **state)
{
    run_jobs(*state, "a 0 8h 8; b 7h 100 8 priority=1",
             "cluster: {nodes: 1, failures: {per_1000_node_days: 1}}, checkpoint: {interval: "
             "optimal, write: 2.7}, policy: {preemption: requeue}");
    assert_near(to_seconds(get_attempt(*state, "a", 0)->retained_work), 6 * 3600, 2.7);
}

static void test_preemption_during_restore_loses_no_work(void **state)
{
    run_jobs(*state, VICTIM_AND_PREEMPTOR "; c 360 100 8 priority=1", CHECKPOINT_SCENARIO, "",
             "requeue");
    assert_attempts(*state, "a", "0-250:8 350-360:8 460-1290:8");
}

int main()
{
    const struct CMUnitTest tests[] = {
        SIM_TEST(test_job_preempted_without_notice_resumes_from_last_checkpoint),
        SIM_TEST(test_victim_releases_gpus_when_write_completes),
        SIM_TEST(test_write_longer_than_notice_is_lost),
        SIM_TEST(test_job_grace_overrides_class_notice),
        SIM_TEST(test_job_that_writes_no_checkpoint_holds_gpus_for_whole_notice),
        SIM_TEST(test_job_without_saved_work_skips_restore),
        SIM_TEST(test_periodic_checkpoints_cost_only_stall_time),
        SIM_TEST(test_incomplete_periodic_checkpoint_saves_no_work),
        SIM_TEST(test_concurrent_transfers_share_storage_bandwidth),
        SIM_TEST(test_node_bandwidth_limits_write_rate),
        SIM_TEST(test_optimal_interval_matches_young_daly_formula),
        SIM_TEST(test_preemption_during_restore_loses_no_work),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
