#include "sim/experiment/verify/fix_search.h"

#include "sim/experiment/verify/applicability.h"
#include "sim/experiment/verify/fix_candidate.h"
#include "sim/experiment/verify/scenario_builder.h"
#include "sim/experiment/verify/test_runner.h"
#include "sim/simulation/diagnostics.h"

/* If no single change suffices, the search continues from the next violation. A class setting may
 * have to change in each of the four built-in classes. */
constexpr int MAX_FIX_ASSIGNMENTS = 4;
/* Per promise, the trace is rerun until this many jobs are simulated, but at least MIN_TRACE_RERUNS
 * times. */
constexpr int MAX_RERUN_JOBS = 3000000;
constexpr int MIN_TRACE_RERUNS = 2;

/* The outcome of verifying a candidate on all tiers. */
typedef struct {
    int32_t unschedulable_trace_job_count; /* relative to the baseline */
    Verdict verdicts[];                    /* by promise */
} CandidateVerdicts;

struct FixFinder {
    FixBaseline baseline;
    GHashTable *cache; /* from a candidate's assignments, one per line, to CandidateVerdicts */
};

/* A candidate, with the violation that its verification found. */
typedef struct {
    FixCandidate candidate;
    PromiseResult violation; /* zeroed if there is none */
    TestSource violation_source;
    TestCase violating_case; /* empty unless the campaign found the violation */
} FixTrial;

/* The search for one promise. */
typedef struct {
    const FixBaseline *baseline;
    GHashTable *cache;
    const TestCase *counterexample; /* or nullptr */
    int32_t promise_index;
    bool is_cache_only;
    int64_t remaining_trace_reruns;
    double min_trace_closeness; /* over the baseline and all reruns of the trace */
    FixResult result;
    FixSuggestions best_steps; /* of `result`, if it is verified */
} FixSearch;

static void fix_trial_clear(FixTrial *trial)
{
    fix_candidate_clear(&trial->candidate);
    test_case_clear(&trial->violating_case);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(FixTrial, fix_trial_clear)

/* Runs the user's scenario as if the candidate's assignments were added to the command line, but
 * with the baseline's promises, including implied promises. Returns false if the run fails or
 * breaks the promise. */
static bool verify_fix_on_trace(FixSearch *search, FixTrial *trial, CandidateVerdicts *outcome)
{
    if (search->remaining_trace_reruns-- <= 0)
        return false;
    const TestHarness *harness = search->baseline->harness;
    g_autoptr(ConfigNode) config = config_copy(search->baseline->user_config);
    reset_promise_configs(config);
    for (int32_t i = 0; i < harness_get_promises(harness)->count; i++)
        append_promise_config(harness, i, config);
    g_auto(Evaluation) evaluation = {};
    if (!overrides_apply(&trial->candidate.overrides, config, &(Error){}) ||
        !evaluate_scenario(&evaluation, g_steal_pointer(&config), &(Error){}))
        return false;

    const PromiseResults *results = &evaluation.promise_results;
    for (int32_t i = 0; i < results->count; i++)
        outcome->verdicts[i] = MAX(outcome->verdicts[i], results->data[i].verdict);
    outcome->unschedulable_trace_job_count = count_unschedulable_jobs(&evaluation.simulation) -
                                             count_unschedulable_jobs(harness->original);
    const PromiseResult *result = &results->data[search->promise_index];
    search->min_trace_closeness = MIN(search->min_trace_closeness, result->closeness);
    if (result->verdict != VERDICT_BROKEN)
        return true;
    trial->violation = *result;
    trial->violation_source = SOURCE_TRACE;
    return false;
}

/* Returns false if the campaign fails or breaks the promise. */
static bool verify_fix_on_campaign(const FixSearch *search, FixTrial *trial,
                                   CandidateVerdicts *outcome)
{
    g_auto(Campaign) campaign = {};
    if (!campaign_run(&campaign, &trial->candidate.harness, search->baseline->campaign_options,
                      search->promise_index, &(Error){}))
        return false;
    for (int32_t i = 0; i < campaign.promises.count; i++)
        outcome->verdicts[i] =
            MAX(outcome->verdicts[i], campaign.promises.data[i].worst_result.verdict);
    const PromiseCoverage *coverage = &campaign.promises.data[search->promise_index];
    if (coverage->worst_result.verdict != VERDICT_BROKEN)
        return true;
    trial->violation = coverage->worst_result;
    trial->violation_source = coverage->worst_case.source;
    trial->violating_case = test_case_copy(&coverage->worst_case);
    return false;
}

static char *format_cache_key(const FixCandidate *candidate)
{
    GString *key = g_string_new(nullptr);
    FOR_EACH (assignment, candidate->assignments.strings)
        g_string_append_printf(key, "%s\n", *assignment);
    return g_string_free(key, FALSE);
}

/* Returns the verdicts of all promises with the trial's candidate, or nullptr unless the searched
 * promise is known to be unbroken. `runs_campaign_first` selects the tier that runs first, which
 * should be the tier more likely to break the promise. */
static const CandidateVerdicts *verify_candidate(FixSearch *search, FixTrial *trial,
                                                 bool runs_campaign_first)
{
    g_autofree char *key = format_cache_key(&trial->candidate);
    const CandidateVerdicts *cached_outcome = g_hash_table_lookup(search->cache, key);
    if (cached_outcome && cached_outcome->verdicts[search->promise_index] != VERDICT_BROKEN)
        return cached_outcome;
    if (search->is_cache_only)
        return nullptr;

    int32_t promise_count = harness_get_promises(search->baseline->harness)->count;
    CandidateVerdicts *outcome = g_malloc0(sizeof *outcome + promise_count * sizeof(Verdict));
    bool has_trace = search->baseline->trace_results->count > 0;
    if ((runs_campaign_first && !verify_fix_on_campaign(search, trial, outcome)) ||
        (has_trace && !verify_fix_on_trace(search, trial, outcome)) ||
        (!runs_campaign_first && !verify_fix_on_campaign(search, trial, outcome))) {
        g_free(outcome);
        return nullptr;
    }
    g_hash_table_insert(search->cache, g_steal_pointer(&key), outcome);
    return outcome;
}

/* Returns the node at `path`, or nullptr. Sets `*location`, unless it is nullptr, to the location
 * of the deepest node on the path that exists. */
static const ConfigNode *find_setting(const ConfigNode *node, char *const *path,
                                      FileLocation *location)
{
    for (; *path && node; path++) {
        node = config_get_child(node, *path);
        if (node && location)
            *location = node->location;
    }
    return node;
}

static void violation_cause_clear(ViolationCause *cause)
{
    g_free(cause->key);
    g_free(cause->value);
    g_free(cause->reason);
}

/* Attributes the violation to the setting that the first step of `candidate` changes. */
static void set_violation_cause(FixSearch *search, const FixCandidate *candidate)
{
    const Simulation *original_simulation = search->baseline->harness->original;
    const FixSuggestion *step = &candidate->steps.data[0];
    char *const *path = candidate->overrides.data[0].path;
    const ConfigNode *current_value = find_setting(original_simulation->config, path, nullptr);
    ViolationCause *cause = &search->result.cause;
    violation_cause_clear(cause);
    *cause =
        (ViolationCause){.key = g_strdup(step->key),
                         .value = current_value ? config_to_inline_text(current_value) : nullptr,
                         .reason = g_strdup(step->reason)};
    /* Only the loaded tree has the locations inside a policy's own configuration files. */
    bool is_in_policy_file =
        g_str_equal(path[0], "policy") && original_simulation->scenario.policy_defines_teams;
    find_setting(is_in_policy_file ? original_simulation->config : search->baseline->user_config,
                 path, &cause->location);
}

/* Most promises do not apply to unschedulable jobs, so a change that rejects a job can pass
 * verification. */
static int32_t count_unschedulable_counterexample_jobs(const FixSearch *search,
                                                       const TestHarness *harness)
{
    g_auto(Evaluation) evaluation = {};
    bool ok =
        search->counterexample && run_test_case(harness, search->counterexample,
                                                &search->promise_index, 1, &evaluation, &(Error){});
    return ok ? count_unschedulable_jobs(&evaluation.simulation) : 0;
}

static bool is_verified_for_all_jobs(const FixResult *result)
{
    return result->is_verified && result->unschedulable_job_count <= 0;
}

/* Prefers fewer regressed promises, then no unschedulable jobs, then fewer steps. */
static bool is_better_fix(const FixSearch *search, int32_t regression_count,
                          int32_t unschedulable_job_count, int32_t step_count)
{
    const FixResult *best_fix = &search->result;
    if (!best_fix->is_verified)
        return true;
    if (regression_count != best_fix->regressed_promises.count)
        return regression_count < best_fix->regressed_promises.count;
    if ((unschedulable_job_count > 0) != (best_fix->unschedulable_job_count > 0))
        return unschedulable_job_count <= 0;
    return step_count < search->best_steps.count;
}

/* Makes `candidate` the result if the promise holds with `candidate`, and is_better_fix prefers it
 * to the current result. `outcome` may be nullptr. */
static void accept_fix_if_better(FixSearch *search, const FixCandidate *candidate,
                                 const CandidateVerdicts *outcome)
{
    if (!outcome || outcome->verdicts[search->promise_index] != VERDICT_HELD)
        return;
    const FixBaseline *baseline = search->baseline;
    IndexArray regressed_promises = {};
    for (int32_t i = 0; i < harness_get_promises(baseline->harness)->count; i++)
        if (outcome->verdicts[i] == VERDICT_BROKEN && baseline->verdicts[i] != VERDICT_BROKEN)
            ARRAY_PUSH(regressed_promises, i);
    bool counts_trace_jobs = outcome->unschedulable_trace_job_count > 0;
    int32_t unschedulable_job_count =
        counts_trace_jobs ? outcome->unschedulable_trace_job_count
                          : count_unschedulable_counterexample_jobs(search, &candidate->harness) -
                                count_unschedulable_counterexample_jobs(search, baseline->harness);
    if (!is_better_fix(search, regressed_promises.count, unschedulable_job_count,
                       candidate->steps.count)) {
        ARRAY_FREE(regressed_promises);
        return;
    }
    FixResult *result = &search->result;
    ARRAY_FREE(result->regressed_promises);
    result->regressed_promises = regressed_promises;
    result->is_verified = true;
    result->counts_trace_jobs = counts_trace_jobs;
    result->unschedulable_job_count = unschedulable_job_count;
    fix_candidate_copy_assignments(candidate, &result->assignments);
    fix_candidate_copy_steps(candidate, &search->best_steps);
    set_violation_cause(search, candidate);
}

/* Returns the policy's fix suggestions for the violation in `test_case`, or in the trace if
 * `test_case` is nullptr. */
static FixSuggestions collect_suggestions(const FixSearch *search, const TestHarness *harness,
                                          const TestCase *test_case)
{
    FixSuggestions suggestions = {};
    int32_t promise_index = search->promise_index;
    g_auto(Evaluation) evaluation = {};
    const Simulation *simulation = &evaluation.simulation;
    if (!test_case)
        simulation_suggest_fixes(harness->original, harness_get_promise(harness, promise_index),
                                 &search->baseline->trace_results->data[promise_index],
                                 &suggestions);
    else if (run_test_case(harness, test_case, &promise_index, 1, &evaluation, &(Error){}))
        simulation_suggest_fixes(simulation, &simulation->scenario.promises.data[0],
                                 &evaluation.promise_results.data[0], &suggestions);
    return suggestions;
}

/* Tries each suggestion for `test_case` (nullptr: the trace) as one more step after
 * `parent_candidate`. The first candidate that fixes `test_case` but is not verified is moved to
 * the zeroed `partial_fix`. */
static void try_suggestions(FixSearch *search, const FixCandidate *parent_candidate,
                            const TestCase *test_case, FixTrial *partial_fix)
{
    const TestHarness *base_harness = search->baseline->harness;
    FixResult *result = &search->result;
    g_auto(FixSuggestions) suggestions = collect_suggestions(
        search, fix_candidate_get_harness(parent_candidate, base_harness), test_case);
    FOR_EACH (suggestion, suggestions) {
        bool is_optimal = is_verified_for_all_jobs(result) && result->regressed_promises.count == 0;
        if (is_optimal || search->remaining_trace_reruns <= 0)
            return;
        g_auto(FixTrial) trial = {};
        FixCandidate *candidate = &trial.candidate;
        if (!fix_candidate_extend(candidate, parent_candidate, suggestion, base_harness))
            continue;
        result->tried_candidate_count++;
        /* Suggestions are ordered by likelihood, so the first is the default cause. */
        if (test_case && !result->cause.key)
            set_violation_cause(search, candidate);
        if (test_case &&
            test_case_breaks_promise(&candidate->harness, test_case, search->promise_index))
            continue;

        double previous_closeness = search->min_trace_closeness;
        const CandidateVerdicts *outcome = verify_candidate(search, &trial, test_case);
        accept_fix_if_better(search, candidate, outcome);
        bool is_first_partial_fix =
            test_case && !outcome && partial_fix->candidate.steps.count == 0;
        bool improves_trace = !test_case && search->min_trace_closeness < previous_closeness;
        if ((is_first_partial_fix || improves_trace) && parent_candidate->steps.count == 0 &&
            !result->is_verified)
            set_violation_cause(search, candidate);
        if (is_first_partial_fix) {
            *partial_fix = trial;
            trial = (FixTrial){};
        }
    }
}

static void try_fix_without_step(FixSearch *search, int32_t omitted_index)
{
    g_auto(FixTrial) trial = {};
    for (int32_t i = 0; i < search->best_steps.count; i++) {
        if (i == omitted_index)
            continue;
        g_auto(FixCandidate) parent_candidate = trial.candidate;
        trial.candidate = (FixCandidate){};
        if (!fix_candidate_extend(&trial.candidate, &parent_candidate, &search->best_steps.data[i],
                                  search->baseline->harness))
            return;
    }
    if (!test_case_breaks_promise(&trial.candidate.harness, search->counterexample,
                                  search->promise_index))
        accept_fix_if_better(search, &trial.candidate, verify_candidate(search, &trial, true));
}

/* A later step can make an earlier step redundant. The last step is always necessary. */
static void remove_redundant_steps(FixSearch *search)
{
    for (int32_t step_index = 0; step_index < search->best_steps.count - 1;) {
        int32_t previous_count = search->best_steps.count;
        try_fix_without_step(search, step_index);
        step_index = search->best_steps.count < previous_count ? 0 : step_index + 1;
    }
}

FixResult find_fix(FixFinder *finder, const TestCase *counterexample, int32_t promise_index,
                   bool is_cache_only)
{
    const FixBaseline *baseline = &finder->baseline;
    const PromiseResults *trace_results = baseline->trace_results;
    int64_t trace_job_count = baseline->harness->original->scenario.trace.jobs.count;
    FixSearch search = {
        .baseline = baseline,
        .cache = finder->cache,
        .counterexample = counterexample,
        .promise_index = promise_index,
        .is_cache_only = is_cache_only,
        .remaining_trace_reruns = MAX(MAX_RERUN_JOBS / (trace_job_count + 1), MIN_TRACE_RERUNS),
        .min_trace_closeness =
            trace_results->count > 0 ? trace_results->data[promise_index].closeness : 0};
    /* For a promise on the whole workload, suggestions are derived from the whole trace. */
    PromiseKind promise_kind = harness_get_promise(baseline->harness, promise_index)->kind;
    bool is_trace_only = get_last_applicable_tier(promise_kind) == TIER_TRACE;

    g_auto(FixTrial) partial_fix = {};
    try_suggestions(&search, &(FixCandidate){}, is_trace_only ? nullptr : counterexample,
                    &partial_fix);
    if (!search.result.is_verified) {
        fix_candidate_copy_assignments(&partial_fix.candidate, &search.result.assignments);
        search.result.remaining_violation = partial_fix.violation;
        search.result.remaining_violation_source = partial_fix.violation_source;
    }
    while (!is_verified_for_all_jobs(&search.result) &&
           partial_fix.violating_case.templates.count > 0 &&
           partial_fix.candidate.assignments.strings.count < MAX_FIX_ASSIGNMENTS) {
        FixTrial next_partial_fix = {};
        try_suggestions(&search, &partial_fix.candidate, &partial_fix.violating_case,
                        &next_partial_fix);
        fix_trial_clear(&partial_fix);
        partial_fix = next_partial_fix;
    }
    remove_redundant_steps(&search);
    fix_suggestions_clear(&search.best_steps);
    return search.result;
}

void fix_result_clear(FixResult *fix)
{
    violation_cause_clear(&fix->cause);
    string_table_clear(&fix->assignments);
    ARRAY_FREE(fix->regressed_promises);
}

FixFinder *fix_finder_new(FixBaseline baseline)
{
    FixFinder *finder = g_new(FixFinder, 1);
    *finder = (FixFinder){baseline, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    return finder;
}

void fix_finder_free(FixFinder *finder)
{
    g_hash_table_destroy(finder->cache);
    g_free(finder);
}
