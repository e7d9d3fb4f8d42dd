#include "sim/experiment/verify/test_patterns.h"

#include "sim/experiment/verify/applicability.h"
#include "sim/experiment/verify/time_rounding.h"

/* Upper bounds on the size of a test case, independent of the cluster size. */
constexpr int MAX_SUBMITTING_TEAMS = 64;
constexpr int MAX_SPLIT_JOBS = 128;
constexpr int MAX_REPEATS = 2000;
constexpr int MAX_BACKLOG_DAYS = 93;
/* For patterns that have a separate test case per competitor. */
constexpr int MAX_INDIVIDUAL_COMPETITORS = 2;

typedef enum {
    LOAD_MAXIMUM,    /* each competitor's maximum allocation, in small jobs */
    LOAD_QUOTA,      /* each competitor's quota, in small jobs */
    LOAD_SINGLE_JOB, /* each competitor's maximum allocation, in one job */
    COMPETITOR_LOAD_COUNT
} CompetitorLoad;

/* Takes ownership of `test_case`. */
static void append_case_if_nonempty(TestCases *output, TestCase test_case)
{
    if (test_case.templates.count > 0)
        ARRAY_PUSH(*output, test_case);
    else
        test_case_clear(&test_case);
}

static PrimaryZone find_target_zone(const PatternParams *params)
{
    return find_primary_zone(params->limits->scenario, params->target_team);
}

/* Returns a job duration that exceeds the promise's time bound, so that the job's completion cannot
 * satisfy the promise. */
static Millis get_long_duration(const PatternParams *params)
{
    Millis lead_time = params->request_time - params->start_time;
    return round_time_up(MAX(8 * HOUR, 2 * (lead_time + get_promise_time_bound(params->promise))));
}

static int32_t compute_gcd(int32_t a, int32_t b)
{
    return b ? compute_gcd(b, a % b) : a;
}

/* Splits the GPUs of `template` into equal jobs, so that the policy can admit any subset of the
 * jobs. */
static JobTemplate split_into_equal_jobs(const PatternParams *params, JobTemplate template)
{
    int32_t total_gpus = template.gpus;
    int32_t gpus_per_node =
        find_primary_zone(params->limits->scenario, template.team).gpus_per_node;
    template.gpus = compute_gcd(compute_gcd(gpus_per_node, total_gpus), params->gpus);
    while (total_gpus / template.gpus > MAX_SPLIT_JOBS)
        template.gpus *= 2;
    template.job_count = MAX(total_gpus / template.gpus, 1);
    return template;
}

/* A competitor is outside the promise's subject, and can use the target's primary zone. */
static bool is_competitor(const PatternParams *params, int32_t team)
{
    const Scenario *scenario = params->limits->scenario;
    int32_t subject_team =
        params->promise->team != NONE ? params->promise->team : params->target_team;
    if (team_is_in_subtree(scenario, team, subject_team))
        return false;
    int32_t target_zone = find_target_zone(params).zone;
    FOR_EACH (zone, scenario->teams.data[team].zones)
        if (*zone == target_zone)
            return true;
    return false;
}

/* Returns the GPUs that `team` requests, which are at most `max_gpus`. */
static int32_t add_competitor(const PatternParams *params, TestCase *test_case, CompetitorLoad load,
                              int32_t team, int32_t max_gpus)
{
    const GeneratorLimits *limits = params->limits;
    int32_t gpus = MIN(get_max_allocatable_gpus(limits, team, params->competitor_class), max_gpus);
    if (load == LOAD_QUOTA)
        gpus = MIN(gpus, (int32_t)team_get_limit(limits->scenario, team, LIMIT_QUOTA,
                                                 params->start_time, nullptr));
    if (gpus <= 0)
        return 0;
    JobTemplate template = job_template_make(team, params->competitor_class, gpus,
                                             params->start_time, get_long_duration(params));
    add_clamped_template(limits, test_case,
                         load == LOAD_SINGLE_JOB ? template
                                                 : split_into_equal_jobs(params, template));
    return gpus;
}

/* Adds competitors until they request all the target's GPUs, starting with the target's cohort. If
 * the policy defines the teams, a team may be allocated fewer GPUs than requested, so the whole
 * cohort submits. */
static void add_competitors(const PatternParams *params, TestCase *test_case, CompetitorLoad load)
{
    const Scenario *scenario = params->limits->scenario;
    int32_t remaining_gpus = find_target_zone(params).gpus_in_all_zones, competitor_count = 0;
    for (int is_in_cohort = 1; is_in_cohort >= 0; is_in_cohort--)
        FOR_EACH (team, params->limits->teams) {
            bool always_submits = is_in_cohort && scenario->policy_defines_teams;
            if ((remaining_gpus <= 0 && !always_submits) ||
                competitor_count == MAX_SUBMITTING_TEAMS ||
                teams_share_cohort(scenario, *team, params->target_team) != is_in_cohort ||
                !is_competitor(params, *team))
                continue;
            /* A competitor that can use more zones than the target must fill all of its zones. */
            int32_t max_gpus = competitor_count == 0 || always_submits
                                   ? find_primary_zone(scenario, *team).gpus_in_all_zones
                                   : remaining_gpus;
            int32_t gpus = add_competitor(params, test_case, load, *team, max_gpus);
            remaining_gpus -= gpus;
            competitor_count += gpus > 0;
        }
}

static JobTemplate make_target_request(const PatternParams *params)
{
    return job_template_make(params->target_team, params->target_class, params->gpus,
                             params->request_time, HOUR);
}

/* For an `evictions` promise: repeats the request once more than the allowed preemptions per job,
 * and extends the competitors' jobs in `test_case` to outlast all the requests. */
static void add_repeated_requests(const PatternParams *params, TestCase *test_case)
{
    JobTemplate request = make_target_request(params);
    request.job_count = CLAMP(params->promise->max_per_job, 1, MAX_REPEATS) + 1;
    request.duration = 10 * MINUTE;
    request.repeat_interval =
        round_time_up(params->request_time - params->start_time + request.duration);
    FOR_EACH (competitor, test_case->templates) {
        competitor->duration =
            round_time_up(MIN(request.repeat_interval, WEEK) * (request.job_count + 1));
        clamp_job_template(params->limits, competitor);
    }
    add_clamped_template(params->limits, test_case, request);
}

void add_burst_cases(const PatternParams *params)
{
    for (CompetitorLoad load = 0; load < COMPETITOR_LOAD_COUNT; load++) {
        TestCase test_case = {.source = SOURCE_BURST};
        add_competitors(params, &test_case, load);
        JobTemplate request = make_target_request(params);
        if (params->promise->kind == PROMISE_EVICTIONS)
            add_repeated_requests(params, &test_case);
        else
            add_clamped_template(params->limits, &test_case,
                                 load == LOAD_SINGLE_JOB ? split_into_equal_jobs(params, request)
                                                         : request);
        append_case_if_nonempty(params->output, test_case);
    }
}

/* A drain before the competitors start is the worst case for a floor under any placement, because
 * the competitors then occupy the remaining nodes. The other variants remove nodes that are in use.
 */
void add_drain_cases(const PatternParams *params)
{
    const Scenario *scenario = params->limits->scenario;
    int64_t spare_gpus = count_spare_gpus(scenario, params->promise);
    Millis midpoint_time = (params->start_time + params->request_time) / 2;
    const struct {
        Millis start_time;
        OutageKind kind;
        bool selects_last_nodes;
    } variants[] = {{midpoint_time, OUTAGE_DRAIN, true},
                    {params->start_time, OUTAGE_DRAIN, true},
                    {midpoint_time, OUTAGE_EVICT, false},
                    {params->request_time + MINUTE, OUTAGE_FAIL, true}};
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++)
        for (CompetitorLoad load = LOAD_MAXIMUM; load <= LOAD_QUOTA; load++) {
            TestCase test_case = {.source = SOURCE_DRAIN};
            OutageSpec outage = {.kind = variants[i].kind,
                                 .start_time = variants[i].start_time,
                                 .duration = get_long_duration(params),
                                 .notice = UNSET};
            add_zone_outages(scenario, &test_case, outage, params->target_team, spare_gpus,
                             variants[i].selects_last_nodes);
            if (test_case.outages.count == 0)
                return;
            add_competitors(params, &test_case, load);
            add_clamped_template(params->limits, &test_case, make_target_request(params));
            append_case_if_nonempty(params->output, test_case);
        }
}

/* A long job occupies one GPU on every node, and short jobs of the same shape arrive periodically,
 * so that some job of `competitor` is always within its protected run time. */
static void add_overlapping_protection_case(const PatternParams *params, int32_t competitor)
{
    const GeneratorLimits *limits = params->limits;
    Millis protected_runtime =
        limits->scenario->classes.data[params->competitor_class].protected_runtime;
    if (protected_runtime <= 0)
        return;
    TestCase test_case = {.source = SOURCE_WHOLE_NODES};
    int32_t node_count = find_target_zone(params).node_count;
    Millis lead_time = MIN(get_rounding_unit(protected_runtime / 4), params->request_time);
    JobTemplate template =
        job_template_make(competitor, params->competitor_class, node_count,
                          params->request_time - lead_time, get_long_duration(params));
    template.attributes.node_count = node_count;
    add_clamped_template(limits, &test_case, template);
    add_clamped_template(limits, &test_case, make_target_request(params));

    template.repeat_interval = get_rounding_unit(protected_runtime / 2);
    template.submit_time = params->request_time + template.repeat_interval;
    template.duration = protected_runtime;
    template.job_count = (int32_t)MIN(
        2 * get_promise_time_bound(params->promise) / template.repeat_interval + 1, MAX_REPEATS);
    add_clamped_template(limits, &test_case, template);
    append_case_if_nonempty(params->output, test_case);
}

/* One job of `competitor` occupies the minimum number of GPUs on each of `node_count` nodes to make
 * that node unusable for the target's request. */
static void add_fragmentation_case(const PatternParams *params, int32_t competitor,
                                   int32_t node_count)
{
    int32_t node_gpus = find_target_zone(params).gpus_per_node;
    int32_t gpus_per_node = node_gpus - MIN(params->gpus, node_gpus) + 1;
    TestCase test_case = {.source = SOURCE_WHOLE_NODES};
    JobTemplate template =
        job_template_make(competitor, params->competitor_class, node_count * gpus_per_node,
                          params->start_time, get_long_duration(params));
    template.attributes.node_count = node_count;
    add_clamped_template(params->limits, &test_case, template);
    add_clamped_template(params->limits, &test_case, make_target_request(params));
    append_case_if_nonempty(params->output, test_case);
}

void add_fragmentation_cases(const PatternParams *params)
{
    PrimaryZone zone = find_target_zone(params);
    int32_t required_node_count = MAX(params->gpus / zone.gpus_per_node, 1);
    int32_t min_blocking_node_count = MAX(zone.node_count - required_node_count + 1, 1);
    int32_t competitor_count = 0;
    FOR_EACH (team, params->limits->teams) {
        if (competitor_count == MAX_INDIVIDUAL_COMPETITORS || !is_competitor(params, *team))
            continue;
        competitor_count++;
        add_overlapping_protection_case(params, *team);
        add_fragmentation_case(params, *team, zone.node_count);
        if (min_blocking_node_count != zone.node_count)
            add_fragmentation_case(params, *team, min_blocking_node_count);
    }
}

/* Consecutive small jobs overlap, so the nodes are never all free at once. The stream lasts three
 * times the promise's bound. */
static void add_stream_case(const PatternParams *params, int32_t team, int32_t gpus_per_job)
{
    const GeneratorLimits *limits = params->limits;
    Millis max_duration = get_max_generated_duration(params->promise),
           wait_bound = 2 * max_duration;
    Millis interval = get_rounding_unit(
        MIN(wait_bound / 4, limits->time_limit_by_class[params->competitor_class] / 2));
    JobTemplate stream = job_template_make(team, params->competitor_class, gpus_per_job,
                                           params->start_time, 2 * interval);
    stream.repeat_interval = interval;
    stream.job_count = (int32_t)MIN(3 * wait_bound / interval + 2, MAX_REPEATS);
    JobTemplate request = make_target_request(params);
    request.duration = MIN(request.duration, max_duration);
    request.submit_time = params->start_time + get_rounding_unit(interval / 2);
    TestCase test_case = {.source = SOURCE_STREAM};
    add_clamped_template(limits, &test_case, stream);
    add_clamped_template(limits, &test_case, request);
    append_case_if_nonempty(params->output, test_case);
}

void add_stream_cases(const PatternParams *params)
{
    int32_t zone_gpus = find_target_zone(params).gpus, competitor_count = 0;
    int32_t blocking_gpus = MAX(MIN(zone_gpus - params->gpus + 1, zone_gpus / 2), 1);
    add_stream_case(params, params->target_team, 1);
    FOR_EACH (team, params->limits->teams)
        if (competitor_count < MAX_INDIVIDUAL_COMPETITORS && is_competitor(params, *team)) {
            add_stream_case(params, *team, blocking_gpus);
            competitor_count++;
        }
}

void add_service_contention_cases(const PatternParams *params)
{
    constexpr Millis STOP_TIME = 2 * DAY;
    constexpr int MAX_BACKLOG_FACTOR = 16;
    for (CompetitorLoad load = LOAD_MAXIMUM; load <= LOAD_QUOTA; load++) {
        TestCase test_case = {
            .source = SOURCE_BURST, .includes_services = true, .stop_time = STOP_TIME};
        add_competitors(params, &test_case, load);
        /* If a time limit shortens the jobs, more jobs are queued, so that the competitors always
         * request the GPUs that the service releases. */
        FOR_EACH (template, test_case.templates) {
            template->duration = STOP_TIME;
            clamp_job_template(params->limits, template);
            template->job_count *= (int32_t)MIN(
                (STOP_TIME + template->duration - 1) / template->duration, MAX_BACKLOG_FACTOR);
        }
        append_case_if_nonempty(params->output, test_case);
    }
}

void add_overload_case(const PatternParams *params)
{
    TestCase test_case = {.source = SOURCE_AUDIT};
    int32_t total_gpus = find_target_zone(params).gpus_in_all_zones, team_count = 0;
    FOR_EACH (team, params->limits->teams) {
        if (!promise_covers_team(params->limits->scenario, params->promise, *team) ||
            team_count++ >= MAX_SUBMITTING_TEAMS)
            continue;
        JobTemplate template = split_into_equal_jobs(
            params, job_template_make(*team, params->target_class, total_gpus, 0, HOUR));
        template.job_count++;
        add_clamped_template(params->limits, &test_case, template);
    }
    append_case_if_nonempty(params->output, test_case);
}

/* Returns the duration of `period`, rounded up to days and capped at MAX_BACKLOG_DAYS. */
static Millis get_backlog_duration(Period period)
{
    int64_t day_count = (int64_t)period.month_count * 31 + (period.duration + DAY - 1) / DAY;
    return MIN(day_count, MAX_BACKLOG_DAYS) * DAY;
}

void add_sustained_backlog_case(const GeneratorLimits *limits, Millis job_duration,
                                TestCases *output)
{
    const Scenario *scenario = limits->scenario;
    TestCase test_case = {.source = SOURCE_AUDIT, .stop_time = WEEK};
    FOR_EACH (team, scenario->teams)
        if (team->budget >= 0)
            test_case.stop_time =
                MAX(test_case.stop_time, get_backlog_duration(team->budget_period));
    FOR_EACH (promise, *harness_get_promises(limits->harness))
        test_case.stop_time = MAX(test_case.stop_time, get_backlog_duration(promise->period));
    FOR_EACH (team, limits->teams) {
        PrimaryZone zone = find_primary_zone(scenario, *team);
        int32_t quota = scenario->teams.data[*team].quota;
        int32_t demand_gpus = MIN(zone.gpus_in_all_zones,
                                  quota + 2 * zone.gpus_in_all_zones / limits->teams.count + 1);
        int32_t gpus_per_job = MAX(MIN(demand_gpus, quota ? quota : demand_gpus) / 8, 1);
        /* A multiple or a divisor of the node size, so that fragmentation has no effect. */
        while (gpus_per_job % zone.gpus_per_node && zone.gpus_per_node % gpus_per_job)
            gpus_per_job--;
        JobTemplate template =
            job_template_make(*team, limits->classes.data[0], gpus_per_job, 0, job_duration);
        if (!clamp_job_template(limits, &template))
            continue;
        /* The first template is the initial backlog, and the second maintains the backlog. */
        template.job_count = (demand_gpus + template.gpus - 1) / template.gpus;
        ARRAY_PUSH(test_case.templates, template);
        template.repeat_interval =
            MAX(template.duration / template.job_count / MINUTE * MINUTE, MINUTE);
        template.job_count = (int32_t)(test_case.stop_time / template.repeat_interval);
        ARRAY_PUSH(test_case.templates, template);
    }
    append_case_if_nonempty(output, test_case);
}
