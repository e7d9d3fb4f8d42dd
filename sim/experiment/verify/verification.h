/* Property-based testing of a scenario's promises. Checks each promise on the trace, on directed
 * tests and on random test cases. For each broken promise, produces a counterexample and a fix. */
#pragma once

#include "sim/experiment/verify/counterexample.h"
#include "sim/experiment/verify/fix_search.h"

typedef struct {
    const Promise *promise;
    /* The counterexample's result if the promise is broken, and otherwise the closest result. */
    PromiseResult result;
    TestSource source; /* of `result` */
    int64_t exercised_counts[TEST_TIER_COUNT];
    PromiseResult trace_result; /* zeroed if there is no trace */
    /* `counterexample` and `fix` are zeroed unless the promise is broken. */
    Counterexample counterexample;
    FixResult fix;
} PromiseReport;

typedef struct {
    const ConfigNode *user_config; /* borrowed */
    Evaluation original;           /* `user_config`, loaded, and run if it has a trace */
    int64_t run_counts[TEST_TIER_COUNT];
    ARRAY(PromiseReport) reports; /* by promise */
} Verification;

/* Loads `user_config`, which must outlive verification_run. If `user_config` has no promises, adds
 * the implied promises of the policy. Clear `verification` even on failure. */
[[nodiscard]] bool verification_load(Verification *verification, const ConfigNode *user_config,
                                     Error *error);
/* `output_directory` is created only if there is a counterexample to write. `is_default_directory`
 * is true if the user did not specify the directory. */
[[nodiscard]] bool verification_run(Verification *verification, CampaignOptions options,
                                    const char *output_directory, bool is_default_directory,
                                    Error *error);
void verification_clear(Verification *verification);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Verification, verification_clear)

static inline const Scenario *verification_get_scenario(const Verification *verification)
{
    return &verification->original.simulation.scenario;
}

/* Returns the default of `max_random_runs`, which is lower for large scenarios, whose runs are
 * slower. */
int64_t verification_get_default_run_count(const Verification *verification);

/* A promise fails if it is broken or, unless `allow_unexercised`, specified but not exercised. */
bool promise_report_fails(const PromiseReport *report, bool allow_unexercised);
bool verification_fails(const Verification *verification, bool allow_unexercised);
