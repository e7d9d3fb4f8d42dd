#include "sim/experiment/verify/campaign.h"

#include "sim/experiment/verify/applicability.h"
#include "sim/experiment/verify/directed_tests.h"
#include "sim/experiment/verify/generator.h"
#include "sim/experiment/verify/test_runner.h"
#include "sim/experiment/worker_pool.h"

/* The generator uses results only between rounds, so completion order does not affect the test
 * cases. */
constexpr int RANDOM_CASES_PER_ROUND = 400;

typedef struct {
    Campaign *campaign;
    const TestHarness *harness;
    int worker_count;
    /* The current round. */
    const TestCases *test_cases; /* by task index */
    int64_t first_case_index;    /* of test_cases[0], in the whole campaign */
    IndexArray active_promise_indices;
    int64_t failed_task_index; /* the lowest index of a failed task, or NONE */
    Error task_error;
} CampaignRunner;

/* A task's payload is an array of IndexedPromiseResult, which is empty if the test case applies to
 * no promise. */
typedef struct {
    int32_t promise_index;
    PromiseResult result;
} IndexedPromiseResult;

/* Copies field by field, because struct assignment would also copy uninitialized padding. */
static void append_result(GByteArray *payload, int32_t promise_index, const PromiseResult *result)
{
    IndexedPromiseResult indexed_result = {};
    indexed_result.promise_index = promise_index;
    PromiseResult *copy = &indexed_result.result;
    copy->verdict = result->verdict;
    copy->worst_value = result->worst_value;
    copy->bound = result->bound;
    copy->closeness = result->closeness;
    g_strlcpy(copy->units, result->units, sizeof copy->units);
    g_strlcpy(copy->sentence, result->sentence, sizeof copy->sentence);
    memcpy(&copy->witness, &result->witness,
           offsetof(Witness, blocking_jobs) + result->witness.blocking_job_count * sizeof(JobId));
    g_byte_array_append(payload, (const guint8 *)&indexed_result, sizeof indexed_result);
}

static bool run_test_task(void *context, int64_t task_index, GByteArray *payload, Error *error)
{
    const CampaignRunner *runner = context;
    const TestHarness *harness = runner->harness;
    const TestCase *test_case = &runner->test_cases->data[task_index];
    IndexArray applicable_indices = {};
    FOR_EACH (promise_index, runner->active_promise_indices)
        if (test_case_applies(harness_get_scenario(harness), test_case,
                              harness_get_promise(harness, *promise_index)))
            ARRAY_PUSH(applicable_indices, *promise_index);
    if (applicable_indices.count == 0)
        return true;

    g_auto(Evaluation) evaluation = {};
    bool ok = run_test_case(harness, test_case, applicable_indices.data, applicable_indices.count,
                            &evaluation, error);
    for (int32_t i = 0; ok && i < applicable_indices.count; i++)
        append_result(payload, applicable_indices.data[i], &evaluation.promise_results.data[i]);
    ARRAY_FREE(applicable_indices);
    return ok;
}

/* Ties are broken by the lower case index, so the worst case does not depend on completion order.
 */
static bool is_new_worst(const PromiseCoverage *coverage, const PromiseResult *result,
                         int64_t case_index)
{
    const PromiseResult *worst_result = &coverage->worst_result;
    if (result->verdict != worst_result->verdict)
        return result->verdict > worst_result->verdict;
    if (result->verdict == VERDICT_NOT_EXERCISED && !*result->sentence)
        return false;
    if (result->verdict == VERDICT_HELD && result->closeness != worst_result->closeness)
        return result->closeness > worst_result->closeness;
    return case_index < coverage->worst_case_index;
}

static bool collect_test_results(TaskBatch *batch, const TaskResult *task_result, Error *)
{
    CampaignRunner *runner = batch->context;
    if (task_result->error) {
        runner->failed_task_index = batch->task_count = task_result->task_index;
        runner->task_error = *task_result->error;
        return true;
    }
    const TestCase *test_case = &runner->test_cases->data[task_result->task_index];
    TestTier tier = get_test_tier(test_case->source);
    int64_t case_index = runner->first_case_index + task_result->task_index;
    runner->campaign->run_counts[tier] += task_result->payload_size > 0;
    const IndexedPromiseResult *indexed_results = task_result->payload;
    for (size_t i = 0; i < task_result->payload_size / sizeof *indexed_results; i++) {
        PromiseCoverage *coverage =
            &runner->campaign->promises.data[indexed_results[i].promise_index];
        const PromiseResult *result = &indexed_results[i].result;
        coverage->exercised_counts[tier] += result->verdict != VERDICT_NOT_EXERCISED;
        if (is_new_worst(coverage, result, case_index)) {
            test_case_clear(&coverage->worst_case);
            coverage->worst_case = test_case_copy(test_case);
            coverage->worst_result = *result;
            coverage->worst_case_index = case_index;
        }
    }
    return true;
}

static bool run_round(CampaignRunner *runner, const TestCases *test_cases, Error *error)
{
    runner->test_cases = test_cases;
    runner->failed_task_index = NONE;
    TaskBatch batch = {.task_count = test_cases->count,
                       .worker_count = runner->worker_count,
                       .context = runner,
                       .run_task = run_test_task,
                       .collect_result = collect_test_results};
    if (test_cases->count > 0 && !worker_pool_run(&batch, error))
        return false;
    runner->first_case_index += test_cases->count;
    if (runner->failed_task_index == NONE)
        return true;
    Campaign *campaign = runner->campaign;
    campaign->has_failed_case = true;
    campaign->failed_case = test_case_copy(&test_cases->data[runner->failed_task_index]);
    return set_system_error(error, "a run of %s failed: %s",
                            TEST_SOURCE_DESCRIPTIONS[campaign->failed_case.source],
                            runner->task_error.message);
}

static bool is_promise_broken(const Campaign *campaign, int32_t promise_index)
{
    return campaign->promises.data[promise_index].worst_result.verdict == VERDICT_BROKEN;
}

/* Selects the promises that are not yet broken, and to which `tier` applies. */
static void select_active_promises(CampaignRunner *runner, TestTier tier)
{
    runner->active_promise_indices.count = 0;
    for (int32_t i = 0; i < runner->campaign->promises.count; i++)
        if (!is_promise_broken(runner->campaign, i) &&
            get_last_applicable_tier(harness_get_promise(runner->harness, i)->kind) >= tier)
            ARRAY_PUSH(runner->active_promise_indices, i);
}

/* Random test cases target the active promises round-robin. Of every four test cases for a promise,
 * one mutates the promise's worst case, one mutates a directed test, and two are new. */
static TestCase generate_random_case(const CampaignRunner *runner, const GeneratorLimits *limits,
                                     const TestCases *directed_tests, int64_t random_index)
{
    const IndexArray *active_indices = &runner->active_promise_indices;
    int32_t promise_index = active_indices->data[random_index % active_indices->count];
    const PromiseCoverage *coverage = &runner->campaign->promises.data[promise_index];
    int64_t phase = random_index / active_indices->count % 4;
    const TestCase *parent_case = nullptr;
    if (phase == 1 && coverage->worst_result.verdict == VERDICT_HELD)
        parent_case = &coverage->worst_case;
    else if (phase == 3 && directed_tests->count > 0)
        parent_case = &directed_tests->data[random_index / 4 % directed_tests->count];
    /* A test case with a stop time is slow to run, and tests totals instead of single jobs. */
    if (parent_case && parent_case->stop_time)
        parent_case = nullptr;
    return generate_test_case(limits, harness_get_promise(runner->harness, promise_index),
                              parent_case, random_index);
}

bool campaign_run(Campaign *campaign, const TestHarness *harness, CampaignOptions options,
                  int32_t stop_promise_index, Error *error)
{
    *campaign = (Campaign){};
    for (int32_t i = 0; i < harness_get_promises(harness)->count; i++)
        ARRAY_PUSH(campaign->promises, (PromiseCoverage){.worst_case_index = INT64_MAX});
    g_auto(GeneratorLimits) limits = {};
    generator_limits_init(&limits, harness);
    g_auto(TestCases) directed_tests = build_directed_tests(&limits);

    CampaignRunner runner = {
        .campaign = campaign, .harness = harness, .worker_count = options.worker_count};
    select_active_promises(&runner, TIER_DIRECTED);
    bool ok = run_round(&runner, &directed_tests, error);
    for (int64_t first_index = 0; ok && first_index < options.max_random_runs;
         first_index += RANDOM_CASES_PER_ROUND) {
        select_active_promises(&runner, TIER_RANDOM);
        if (runner.active_promise_indices.count == 0 ||
            (stop_promise_index != NONE && is_promise_broken(campaign, stop_promise_index)))
            break;
        g_auto(TestCases) random_cases = {};
        int64_t end_index = MIN(first_index + RANDOM_CASES_PER_ROUND, options.max_random_runs);
        for (int64_t i = first_index; i < end_index; i++)
            ARRAY_PUSH(random_cases, generate_random_case(&runner, &limits, &directed_tests, i));
        ok = run_round(&runner, &random_cases, error);
    }
    ARRAY_FREE(runner.active_promise_indices);
    return ok;
}

void campaign_clear(Campaign *campaign)
{
    FOR_EACH (coverage, campaign->promises)
        test_case_clear(&coverage->worst_case);
    ARRAY_FREE(campaign->promises);
    test_case_clear(&campaign->failed_case);
}
