#include "sim/experiment/verify/verification.h"

#include "sim/experiment/verify/input_files.h"
#include "sim/experiment/verify/scenario_builder.h"
#include "sim/experiment/verify/shrinker.h"
#include "sim/experiment/verify/trace_slice.h"
#include "sim/simulation/diagnostics.h"

/* Bounds on the default number of random test cases. */
constexpr int MAX_DEFAULT_RUNS = 4000;
constexpr int MIN_DEFAULT_RUNS = 400;
/* The default run count decreases when node_count + 10 * team_count exceeds this value. */
constexpr int MAX_SIZE_FOR_FULL_RUNS = 1000;
/* The shrinking budget of all counterexamples together, and the minimum per counterexample. */
constexpr int TOTAL_SHRINK_BUDGET = 1000000;
constexpr int MIN_SHRINK_BUDGET = 20000;
/* A slice of the trace with at most this many jobs is preferred to a generated counterexample. */
constexpr int MAX_PREFERRED_SLICE_JOBS = 6;
/* A fix search runs whole campaigns, and one defect often breaks the same promise of every team. */
constexpr int MAX_FULL_FIX_SEARCHES_PER_KIND = 8;

typedef struct {
    Verification *verification;
    CampaignOptions options;
    TestHarness harness;
    Campaign campaign;
    OutputDirectory *output_directory;
} Verifier;

bool verification_load(Verification *verification, const ConfigNode *user_config, Error *error)
{
    *verification = (Verification){.user_config = user_config};
    Simulation *simulation = &verification->original.simulation;
    if (!simulation_load_without_jobs(simulation, config_copy(user_config), error))
        return false;
    simulation_derive_implied_promises(simulation);
    return validate_inputs_are_rereadable(simulation->config, error);
}

int64_t verification_get_default_run_count(const Verification *verification)
{
    const Scenario *scenario = verification_get_scenario(verification);
    int64_t scenario_size = scenario->cluster.nodes.count + 10 * (int64_t)scenario->teams.count;
    int64_t run_count = (int64_t)MAX_DEFAULT_RUNS * MAX_SIZE_FOR_FULL_RUNS /
                        MAX(scenario_size, MAX_SIZE_FOR_FULL_RUNS);
    return MAX(run_count - run_count % MIN_DEFAULT_RUNS, MIN_DEFAULT_RUNS);
}

static bool run_trace(Verification *verification, Error *error)
{
    if (verification_get_scenario(verification)->trace.jobs.count == 0)
        return true;
    verification->run_counts[TIER_TRACE] = 1;
    return evaluation_run(&verification->original, nullptr, error);
}

/* A test case that fails to run indicates a bug in the scheduler, so its scenario is saved. */
static bool run_campaign(Verifier *verifier, Error *error)
{
    Campaign *campaign = &verifier->campaign;
    if (campaign_run(campaign, &verifier->harness, verifier->options, NONE, error)) {
        for (TestTier tier = TIER_DIRECTED; tier < TEST_TIER_COUNT; tier++)
            verifier->verification->run_counts[tier] = campaign->run_counts[tier];
        return true;
    }
    if (!campaign->has_failed_case)
        return false;
    Error run_error = *error;
    g_autoptr(ConfigNode) config = build_test_scenario(&verifier->harness, &campaign->failed_case);
    g_autofree char *path =
        output_directory_write_scenario(verifier->output_directory, "fault",
                                        "a scenario on which the simulation fails", config, error);
    return path && set_system_error(error, "%s (its scenario is in %s)", run_error.message, path);
}

/* Combines the results of the campaign and the trace. At equal closeness, the trace's result is
 * selected. */
static PromiseReport make_promise_report(const Verifier *verifier, int32_t promise_index)
{
    const PromiseCoverage *coverage = &verifier->campaign.promises.data[promise_index];
    PromiseReport report = {.promise = harness_get_promise(&verifier->harness, promise_index),
                            .result = coverage->worst_result,
                            .source = coverage->worst_case.source};
    memcpy(report.exercised_counts, coverage->exercised_counts, sizeof report.exercised_counts);
    const PromiseResults *trace_results = &verifier->verification->original.promise_results;
    if (trace_results->count == 0)
        return report;
    report.trace_result = trace_results->data[promise_index];
    report.exercised_counts[TIER_TRACE] = report.trace_result.verdict != VERDICT_NOT_EXERCISED;
    if (report.trace_result.verdict == VERDICT_BROKEN ||
        report.trace_result.closeness >= report.result.closeness) {
        report.result = report.trace_result;
        report.source = SOURCE_TRACE;
    }
    return report;
}

/* Selects the test case to shrink. In order of preference: a small slice of the trace, a
 * generated test case, a merged slice, or a large slice. Returns false if only the whole trace
 * breaks the promise. */
static bool select_failing_case(const Verifier *verifier, int32_t promise_index,
                                TestCase *test_case)
{
    const TestHarness *harness = &verifier->harness;
    const PromiseReport *report = &verifier->verification->reports.data[promise_index];
    const PromiseCoverage *coverage = &verifier->campaign.promises.data[promise_index];
    const Witness *witness = &report->trace_result.witness;
    PromiseKind promise_kind = report->promise->kind;
    if (promise_kind == PROMISE_METRIC || promise_kind == PROMISE_BEATS_OWNING)
        return false;
    bool has_slice = report->trace_result.verdict == VERDICT_BROKEN &&
                     find_trace_slice(harness, promise_index, witness, test_case);
    if (has_slice) {
        shrink_test_case(harness, test_case, promise_index, MIN_SHRINK_BUDGET);
        if (test_case->templates.count <= MAX_PREFERRED_SLICE_JOBS)
            return true;
    }
    TestCase smaller_case = {};
    if (coverage->worst_result.verdict == VERDICT_BROKEN)
        smaller_case = test_case_copy(&coverage->worst_case);
    else if (promise_kind == PROMISE_SERVED ||
             !find_merged_trace_slice(harness, promise_index, witness, &smaller_case))
        return has_slice;
    test_case_clear(test_case);
    *test_case = smaller_case;
    return true;
}

/* Adds a counterexample and a fix to the report of each broken promise. */
static bool diagnose_broken_promises(Verifier *verifier, Error *error)
{
    Verification *verification = verifier->verification;
    g_autofree Verdict *verdicts = NEW(Verdict, verification->reports.count);
    int32_t broken_count = 0;
    for (int32_t i = 0; i < verification->reports.count; i++) {
        verdicts[i] = verification->reports.data[i].result.verdict;
        broken_count += verdicts[i] == VERDICT_BROKEN;
    }
    int64_t shrink_budget = MAX(TOTAL_SHRINK_BUDGET / MAX(broken_count, 1), MIN_SHRINK_BUDGET);
    g_autoptr(FixFinder) fix_finder =
        fix_finder_new((FixBaseline){.harness = &verifier->harness,
                                     .user_config = verification->user_config,
                                     .campaign_options = verifier->options,
                                     .trace_results = &verification->original.promise_results,
                                     .verdicts = verdicts});
    int32_t search_count_by_kind[PROMISE_KIND_COUNT] = {};
    for (int32_t i = 0; i < verification->reports.count; i++) {
        if (verdicts[i] != VERDICT_BROKEN)
            continue;
        PromiseReport *report = &verification->reports.data[i];
        g_auto(TestCase) selected_case = {};
        TestCase *test_case =
            select_failing_case(verifier, i, &selected_case) ? &selected_case : nullptr;
        if (test_case)
            shrink_test_case(&verifier->harness, test_case, i, shrink_budget);
        if (!counterexample_write(&report->counterexample, verifier->output_directory,
                                  &verifier->harness, test_case, i, error))
            return false;
        report->result = report->counterexample.result;
        report->source = report->counterexample.source;
        bool is_cache_only =
            search_count_by_kind[report->promise->kind]++ >= MAX_FULL_FIX_SEARCHES_PER_KIND;
        report->fix = find_fix(fix_finder, test_case, i, is_cache_only);
    }
    return true;
}

bool verification_run(Verification *verification, CampaignOptions options,
                      const char *output_directory, bool is_default_directory, Error *error)
{
    Verifier verifier = {.verification = verification,
                         .options = options,
                         .output_directory =
                             output_directory_new(output_directory, is_default_directory,
                                                  &verification->original.simulation)};
    bool ok = harness_init(&verifier.harness, &verification->original.simulation,
                           verification->user_config, error) &&
              run_trace(verification, error) && run_campaign(&verifier, error);
    for (int32_t i = 0; ok && i < verifier.campaign.promises.count; i++)
        ARRAY_PUSH(verification->reports, make_promise_report(&verifier, i));
    ok = ok && diagnose_broken_promises(&verifier, error);
    output_directory_free(verifier.output_directory);
    campaign_clear(&verifier.campaign);
    harness_clear(&verifier.harness);
    return ok;
}

void verification_clear(Verification *verification)
{
    FOR_EACH (report, verification->reports) {
        counterexample_clear(&report->counterexample);
        fix_result_clear(&report->fix);
    }
    ARRAY_FREE(verification->reports);
    evaluation_clear(&verification->original);
}

bool promise_report_fails(const PromiseReport *report, bool allow_unexercised)
{
    Verdict verdict = report->result.verdict;
    return verdict == VERDICT_BROKEN ||
           (verdict == VERDICT_NOT_EXERCISED && !report->promise->is_implied && !allow_unexercised);
}

bool verification_fails(const Verification *verification, bool allow_unexercised)
{
    FOR_EACH (report, verification->reports)
        if (promise_report_fails(report, allow_unexercised))
            return true;
    return false;
}
