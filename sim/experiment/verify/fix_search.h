/* Searches the policy's fix suggestions for setting changes that make a broken promise hold. Each
 * candidate is tried on the counterexample, and then verified on the campaign and the trace. */
#pragma once

#include "sim/experiment/verify/campaign.h"
#include "sim/util/string_table.h"

/* The setting that most likely causes a violation. */
typedef struct {
    char *key;   /* nullptr if none was identified */
    char *value; /* the current value, on one line; nullptr if `key` is not set */
    FileLocation location;
    char *reason;
} ViolationCause;

typedef struct {
    ViolationCause cause;
    int32_t tried_candidate_count;
    /* Arguments for --set. If `is_verified` is false, the assignments fix only the counterexample.
     */
    StringTable assignments;
    bool is_verified; /* with `assignments`, the promise holds on every tier */

    /* Valid if `is_verified` is true. */
    IndexArray regressed_promises;   /* broken with the fix, but not without it */
    int32_t unschedulable_job_count; /* jobs that can never start because of the fix; may be <= 0 */
    bool counts_trace_jobs;          /* unschedulable_job_count counts jobs of the trace, not of the
                                        counterexample */

    /* If `is_verified` is false: the violation that remains with `assignments`. Its verdict is not
     * VERDICT_BROKEN if none is known. */
    PromiseResult remaining_violation;
    TestSource remaining_violation_source;
} FixResult;

void fix_result_clear(FixResult *fix);

/* The results without any fix. All pointers are borrowed. */
typedef struct {
    const TestHarness *harness;
    const ConfigNode *user_config;
    CampaignOptions campaign_options;
    const PromiseResults *trace_results; /* empty if there is no trace */
    const Verdict *verdicts;             /* by promise, over all tiers */
} FixBaseline;

/* Caches verified candidates across promises, since one change often fixes several. */
typedef struct FixFinder FixFinder;

FixFinder *fix_finder_new(FixBaseline baseline);
void fix_finder_free(FixFinder *finder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FixFinder, fix_finder_free)

/* `counterexample` breaks the promise; it is nullptr if only the whole trace breaks the promise. If
 * `is_cache_only` is true, a candidate counts as verified only if it was verified for an earlier
 * promise. */
FixResult find_fix(FixFinder *finder, const TestCase *counterexample, int32_t promise_index,
                   bool is_cache_only);
