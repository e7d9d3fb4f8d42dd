/* Compares JobTree with a linear scan, on seeded random operations. */
#include "policies/common/job_tree.h"
#include "tests/support/sim_fixture.h"

constexpr int JOB_COUNT = 60;
constexpr int STEP_COUNT = 30000;

static bool job_precedes(PendingJob a, PendingJob b)
{
    return a.key < b.key || (a.key == b.key && a.job < b.job);
}

/* A duration of 0 marks a job that is not in the tree. */
static JobId find_next_job_by_scan(const PendingJob *jobs, PendingJob previous_job,
                                   Millis max_duration)
{
    PendingJob next_job = NO_PENDING_JOB;
    for (const PendingJob *job = jobs; job < jobs + JOB_COUNT; job++)
        if (job->duration && job->duration <= max_duration && job_precedes(previous_job, *job) &&
            (next_job.job == NONE || job_precedes(*job, next_job)))
            next_job = *job;
    return next_job.job;
}

static void test_tree_finds_first_job_within_max_duration(void **)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    JobTreePool pool = {};
    JobTree tree = {};
    PendingJob jobs[JOB_COUNT] = {};
    for (int step_index = 0; step_index < STEP_COUNT; step_index++) {
        JobId job = g_rand_int_range(rng, 0, JOB_COUNT);
        if (jobs[job].duration) {
            job_tree_remove(&pool, &tree, jobs[job]);
            jobs[job].duration = 0;
        } else {
            jobs[job] =
                (PendingJob){g_rand_int_range(rng, 0, 20), job, g_rand_int_range(rng, 1, 40)};
            assert_true(job_tree_add(&pool, &tree, jobs[job]));
        }
        Millis max_duration = g_rand_int_range(rng, 0, 15);
        assert_int_equal(job_tree_find_next(&pool, &tree, jobs[job], max_duration).job,
                         find_next_job_by_scan(jobs, jobs[job], max_duration));
        JobId first_job = tree.count && tree.min_duration <= max_duration
                              ? job_tree_find_first(&pool, &tree, max_duration).job
                              : NONE;
        assert_int_equal(first_job, find_next_job_by_scan(jobs, NO_PENDING_JOB, max_duration));
    }
    ARRAY_FREE(pool.nodes);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_tree_finds_first_job_within_max_duration),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
