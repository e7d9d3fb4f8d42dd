#include "sim/experiment/verify/directed_tests.h"

#include "sim/experiment/verify/test_patterns.h"
#include "sim/experiment/verify/time_rounding.h"

constexpr int MAX_COMPETITOR_CLASSES = 8;
constexpr int MAX_REQUEST_TIMES = 5;
constexpr int MAX_PREEMPTING_TEAMS = 4;
/* Beyond this count, promises of the same kind have a reduced set of tests. */
constexpr int MAX_FULLY_TESTED_PROMISES = 12;

/* Passed by value, so that each function can vary the parameters for its callees. */
typedef struct {
    PatternParams params;
    bool has_full_coverage;
} DirectedTestPlan;

/* Without full coverage, uses only the most and the least preemptible class. */
static void add_cases_per_competitor_class(DirectedTestPlan plan, AddPatternFn *add_pattern)
{
    const IndexArray *classes = &plan.params.limits->classes;
    for (int32_t i = 0; plan.params.gpus > 0 && i < classes->count; i++) {
        plan.params.competitor_class = classes->data[i];
        if (i == 0 || i == classes->count - 1 ||
            (plan.has_full_coverage && i < MAX_COMPETITOR_CLASSES))
            add_pattern(&plan.params);
    }
}

/* The delay from the competitors' start to the request at which a preemption loses the most work:
 * after any protected run time, and just before a periodic checkpoint. */
static Millis get_worst_case_lead_time(const PatternParams *params)
{
    const Scenario *scenario = params->limits->scenario;
    Millis min_lead_time = get_promise_time_bound(params->promise) + MINUTE;
    FOR_EACH (job_class, scenario->classes)
        min_lead_time = MAX(min_lead_time, job_class->protected_runtime + MINUTE);
    Millis interval = scenario->checkpoint.interval;
    if (!scenario->checkpoint.enabled || interval <= 0)
        return round_time_up(MAX(min_lead_time, HOUR));
    return (min_lead_time / interval + 1) * interval - get_rounding_unit(interval / 6);
}

/* The first time after `time` at which a limit of the target team or class changes, or NEVER. */
static Millis find_next_limit_change(const PatternParams *params, Millis time)
{
    static const LimitKind TEAM_LIMITS[] = {LIMIT_QUOTA, LIMIT_FLOOR, LIMIT_CEILING, LIMIT_LEND};
    const Scenario *scenario = params->limits->scenario;
    Millis next_change_time = NEVER;
    for (size_t i = 0; i < G_N_ELEMENTS(TEAM_LIMITS); i++)
        team_get_limit(scenario, params->target_team, TEAM_LIMITS[i], time, &next_change_time);
    class_get_limit(scenario, params->target_class, LIMIT_FLOOR, time, &next_change_time);
    return next_change_time;
}

static int32_t get_request_gpus(const PatternParams *params)
{
    const Scenario *scenario = params->limits->scenario;
    if (params->promise->kind == PROMISE_FLOOR)
        return get_promise_gpu_bound(scenario, params->promise, params->request_time);
    const Team *team = &scenario->teams.data[params->target_team];
    int32_t guaranteed_gpus = team->floor ? team->floor : team->quota;
    return guaranteed_gpus ? guaranteed_gpus
                           : find_primary_zone(scenario, params->target_team).gpus_per_node;
}

/* The first request is at `lead_time`, and each later request at a change of the target's limits.
 * The competitors start `lead_time` before the request. */
static void add_cases_per_request_time(DirectedTestPlan plan, Millis lead_time,
                                       AddPatternFn *add_pattern)
{
    PatternParams *params = &plan.params;
    params->request_time = lead_time;
    for (int i = 0; i < MAX_REQUEST_TIMES && params->request_time < MAX_SIM_TIME / 2; i++) {
        params->start_time = params->request_time - lead_time;
        params->gpus = get_request_gpus(params);
        add_cases_per_competitor_class(plan, add_pattern);
        params->request_time = find_next_limit_change(params, params->request_time);
    }
}

static void add_floor_tests(DirectedTestPlan plan)
{
    add_cases_per_request_time(plan, MINUTE, add_burst_cases);
    add_cases_per_request_time(plan, MINUTE, add_fragmentation_cases);
    if (plan.has_full_coverage) {
        add_cases_per_request_time(plan, MINUTE, add_drain_cases);
        add_cases_per_request_time(plan, get_worst_case_lead_time(&plan.params), add_burst_cases);
    }
}

static void add_starvation_tests(DirectedTestPlan plan)
{
    PatternParams *params = &plan.params;
    const GeneratorLimits *limits = params->limits;
    if (params->promise->job_class == NONE)
        params->target_class = limits->classes.data[0];
    int32_t max_gpus =
        MIN(find_primary_zone(limits->scenario, params->target_team).gpus,
            get_max_allocatable_gpus(limits, params->target_team, params->target_class));
    params->gpus = max_gpus;
    add_cases_per_competitor_class(plan, add_stream_cases);
    int32_t quota = limits->scenario->teams.data[params->target_team].quota;
    params->gpus = MAX(quota, params->promise->min_gpus);
    if (params->gpus < max_gpus)
        add_cases_per_competitor_class(plan, add_stream_cases);
}

/* The preemptible class with the highest priority, since only preemptible jobs can borrow. */
static int32_t select_default_class(const GeneratorLimits *limits)
{
    int32_t selected_class = limits->classes.data[0];
    FOR_EACH (job_class, limits->classes)
        if (limits->scenario->classes.data[*job_class].preemptible)
            selected_class = *job_class;
    return selected_class;
}

/* The promise applies to the victims, so the promise's team must be a competitor. The target is the
 * team that preempts. */
static void add_preemption_tests(DirectedTestPlan plan)
{
    PatternParams *params = &plan.params;
    const IndexArray *teams = &params->limits->teams;
    Promise promise_for_all_teams = *params->promise;
    promise_for_all_teams.team = NONE;
    params->promise = &promise_for_all_teams;
    params->target_class = select_default_class(params->limits);
    int32_t team_count = MIN(teams->count, plan.has_full_coverage ? MAX_PREEMPTING_TEAMS : 1);
    for (int32_t i = 0; i < team_count; i++) {
        params->target_team = teams->data[i];
        add_cases_per_request_time(plan, get_worst_case_lead_time(params), add_burst_cases);
    }
}

static const Service *get_promised_service(const GeneratorLimits *limits, const Promise *promise)
{
    return &limits->harness->original->scenario.services.data[promise->service];
}

static void add_promise_tests(DirectedTestPlan plan)
{
    PatternParams *params = &plan.params;
    switch (params->promise->kind) {
    case PROMISE_FLOOR:
        add_floor_tests(plan);
        break;
    case PROMISE_NOTICE:
    case PROMISE_RESUME:
    case PROMISE_EVICTIONS:
        add_preemption_tests(plan);
        break;
    case PROMISE_OVERTAKEN:
        add_starvation_tests(plan);
        break;
    case PROMISE_CEILING:
        params->gpus = MAX(get_promise_gpu_bound(params->limits->scenario, params->promise, 0), 1);
        add_overload_case(params);
        break;
    case PROMISE_SERVED:
        params->gpus = get_promised_service(params->limits, params->promise)->gpus;
        add_cases_per_competitor_class(plan, add_service_contention_cases);
        break;
    default:
        break;
    }
}

static int compare_by_source(const void *left, const void *right, void *)
{
    return (int)((const TestCase *)left)->source - (int)((const TestCase *)right)->source;
}

TestCases build_directed_tests(const GeneratorLimits *limits)
{
    TestCases test_cases = {};
    int32_t promise_count_by_kind[PROMISE_KIND_COUNT] = {};
    FOR_EACH (promise, *harness_get_promises(limits->harness)) {
        PatternParams params = {
            .limits = limits,
            .output = &test_cases,
            .promise = promise,
            .target_team = promise->kind == PROMISE_SERVED
                               ? get_promised_service(limits, promise)->team
                               : select_target_team(limits, promise),
            .target_class =
                promise->job_class != NONE ? promise->job_class : select_default_class(limits),
        };
        bool has_full_coverage = promise_count_by_kind[promise->kind]++ < MAX_FULLY_TESTED_PROMISES;
        if (params.target_team != NONE &&
            find_primary_zone(limits->scenario, params.target_team).gpus > 0)
            add_promise_tests((DirectedTestPlan){params, has_full_coverage});
    }
    add_sustained_backlog_case(limits, 4 * HOUR, &test_cases);
    add_sustained_backlog_case(limits, DAY, &test_cases);
    /* g_qsort_with_data is stable. */
    g_qsort_with_data(test_cases.data, test_cases.count, sizeof(TestCase), compare_by_source,
                      nullptr);
    return test_cases;
}
