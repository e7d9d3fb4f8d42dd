/* A test campaign: runs the directed tests and then random test cases against the promises of a
 * harness, on a worker pool. The result depends on the seed and `max_random_runs`, but not on
 * `worker_count`. */
#pragma once

#include "sim/experiment/verify/harness.h"
#include "sim/experiment/verify/test_case.h"

typedef struct {
    int64_t max_random_runs;
    int worker_count; /* 0: one per available core */
} CampaignOptions;

/* The results of all generated test cases for one promise. */
typedef struct {
    int64_t exercised_counts[TEST_TIER_COUNT];
    /* The first test case that broke the promise, or else the case with the highest closeness. */
    TestCase worst_case;
    PromiseResult worst_result;
    int64_t worst_case_index; /* in the campaign's order of test cases */
} PromiseCoverage;

typedef struct {
    ARRAY(PromiseCoverage) promises;
    int64_t run_counts[TEST_TIER_COUNT];
    bool has_failed_case; /* the campaign stopped because the simulation of `failed_case` failed */
    TestCase failed_case;
} Campaign;

/* Stops early when every applicable promise is broken, or when the promise at `stop_promise_index`
 * (which may be NONE) is broken. Clear `campaign` whether or not this succeeds. */
[[nodiscard]] bool campaign_run(Campaign *campaign, const TestHarness *harness,
                                CampaignOptions options, int32_t stop_promise_index, Error *error);
void campaign_clear(Campaign *campaign);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Campaign, campaign_clear)
