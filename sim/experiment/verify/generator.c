#include "sim/experiment/verify/generator.h"

#include "sim/experiment/verify/applicability.h"
#include "sim/experiment/verify/time_rounding.h"
#include "sim/util/random.h"

#include <math.h>

constexpr int MAX_INITIAL_TEMPLATES = 8;
constexpr int MAX_TEMPLATES = 16;
constexpr int MAX_JOBS_PER_TEMPLATE = 64;
constexpr int TEAMS_PER_CASE = 4;

/* The test cases of a seed depend on the number and the order of draws. Do not draw in an
 * argument of MIN or MAX, which evaluate their arguments twice. */
typedef struct {
    const GeneratorLimits *limits;
    const Promise *promise;
    uint64_t case_index, draw_count;
    /* The teams that submit jobs; their count is limited to create contention. teams[0] is the
     * promise's target. */
    int32_t teams[TEAMS_PER_CASE];
    Millis start_time;
} CaseGenerator;

/* Returns a uniform value in [0, 1). */
static double draw_fraction(CaseGenerator *generator)
{
    return hash_to_fraction(generator->limits->scenario->seed, "verify",
                            generator->case_index << 16 | generator->draw_count++);
}

/* Returns a uniform integer in [0, `upper_bound`). */
static int32_t draw_int(CaseGenerator *generator, int64_t upper_bound)
{
    return (int32_t)(draw_fraction(generator) * (double)upper_bound);
}

/* Returns true with probability 1 / `denominator`. */
static bool draw_one_in(CaseGenerator *generator, int32_t denominator)
{
    return draw_int(generator, denominator) == 0;
}

#define DRAW_ELEMENT(generator, array) ((array)[draw_int(generator, G_N_ELEMENTS(array))])

static int32_t draw_index(CaseGenerator *generator, const IndexArray *indices)
{
    return indices->data[draw_int(generator, indices->count)];
}

/* Boundary values expose defects, so up to half of the draws are at or near a duration that the
 * scenario configures. The other draws are log-uniform between a second and a day. */
static Millis draw_interval(CaseGenerator *generator)
{
    const Scenario *scenario = generator->limits->scenario;
    const JobClass *job_class =
        &scenario->classes.data[draw_index(generator, &generator->limits->classes)];
    const Millis boundaries[] = {get_promise_time_bound(generator->promise),
                                 scenario->checkpoint.interval,
                                 scenario->checkpoint.write,
                                 scenario->checkpoint.restore,
                                 job_class->protected_runtime,
                                 job_class->notice};
    Millis interval = DRAW_ELEMENT(generator, boundaries);
    if (interval > 0 && draw_one_in(generator, 2)) {
        Millis offset = (draw_int(generator, 3) - 1) * get_rounding_unit(interval / 4);
        return MAX(interval + offset, 1);
    }
    interval = (Millis)(SECOND * pow(to_seconds(DAY), draw_fraction(generator)));
    return interval - interval % get_rounding_unit(interval / 2);
}

static Millis draw_duration(CaseGenerator *generator)
{
    Millis long_duration = MIN(MAX(8 * HOUR, 4 * get_promise_time_bound(generator->promise)),
                               get_max_generated_duration(generator->promise));
    return draw_one_in(generator, 2) ? long_duration : draw_interval(generator);
}

/* Returns `start_time`, or a time at or after the submit time of an existing template. */
static Millis draw_timestamp(CaseGenerator *generator, const TestCase *test_case)
{
    if (test_case->templates.count == 0 || draw_one_in(generator, 4))
        return generator->start_time;
    const JobTemplate *reference_template =
        &test_case->templates.data[draw_int(generator, test_case->templates.count)];
    return reference_template->submit_time +
           (draw_one_in(generator, 4) ? 0 : draw_interval(generator));
}

static int32_t draw_gpus(CaseGenerator *generator, int32_t team_index)
{
    const Scenario *scenario = generator->limits->scenario;
    const Team *team = &scenario->teams.data[team_index];
    PrimaryZone zone = find_primary_zone(scenario, team_index);
    int32_t promised_gpus =
        get_promise_gpu_bound(scenario, generator->promise, generator->start_time);
    int32_t gpus_within_zone = 1 + draw_int(generator, zone.gpus);
    int32_t gpus_within_node = 1 + draw_int(generator, zone.gpus_per_node);
    const int32_t gpu_counts[] = {1,
                                  gpus_within_node,
                                  zone.gpus_per_node / 2,
                                  zone.gpus_per_node,
                                  2 * zone.gpus_per_node,
                                  team->quota,
                                  team->quota / 2,
                                  team->floor,
                                  promised_gpus,
                                  promised_gpus / 2,
                                  zone.gpus,
                                  zone.gpus / 2,
                                  zone.gpus - promised_gpus,
                                  gpus_within_zone,
                                  gpus_within_zone - gpus_within_zone % zone.gpus_per_node,
                                  generator->promise->min_gpus};
    int32_t gpus = DRAW_ELEMENT(generator, gpu_counts);
    return gpus > 0 ? gpus : gpus_within_node;
}

/* Draws a class with its default priority, or copies the class and priority of a job of the trace.
 */
static void draw_class_and_priority(CaseGenerator *generator, JobTemplate *template)
{
    template->job_class = draw_index(generator, &generator->limits->classes);
    template->priority = NO_PRIORITY;
    const Scenario *original_scenario = &generator->limits->harness->original->scenario;
    if (original_scenario->trace.jobs.count == 0 || !draw_one_in(generator, 3))
        return;
    const Job *job = &original_scenario->trace.jobs
                          .data[draw_int(generator, original_scenario->trace.jobs.count)];
    template->job_class = job->job_class;
    if (job->priority != original_scenario->classes.data[job->job_class].priority)
        template->priority = job->priority;
}

static void draw_repeats(CaseGenerator *generator, JobTemplate *template)
{
    template->job_count =
        2 + draw_int(generator, draw_one_in(generator, 4) ? MAX_JOBS_PER_TEMPLATE - 1 : 6);
    template->repeat_interval =
        draw_one_in(generator, 2) ? 0 : template->duration / (1 + draw_int(generator, 2));
}

static JobTemplate draw_template(CaseGenerator *generator, const TestCase *test_case, int32_t team)
{
    JobTemplate template = job_template_make(team, 0, draw_gpus(generator, team), 0, 0);
    template.submit_time = draw_timestamp(generator, test_case);
    template.duration = draw_duration(generator);
    draw_class_and_priority(generator, &template);
    if (draw_one_in(generator, 6))
        template.attributes.node_count =
            1 +
            draw_int(generator, find_primary_zone(generator->limits->scenario, team).node_count);
    if (draw_one_in(generator, 6))
        template.time_limit = template.duration * (2 + draw_int(generator, 3));
    if (draw_one_in(generator, 4))
        draw_repeats(generator, &template);
    return template;
}

static void add_random_template(CaseGenerator *generator, TestCase *test_case)
{
    int32_t team = DRAW_ELEMENT(generator, generator->teams);
    add_clamped_template(generator->limits, test_case, draw_template(generator, test_case, team));
}

/* Replaces the outages of `test_case`. Adds no outages for an `overtaken` promise, to which outages
 * do not apply. */
static void draw_outages(CaseGenerator *generator, TestCase *test_case)
{
    const Scenario *scenario = generator->limits->scenario;
    PrimaryZone zone = find_primary_zone(scenario, generator->teams[0]);
    int64_t gpus = generator->promise->kind == PROMISE_FLOOR
                       ? count_spare_gpus(scenario, generator->promise)
                       : zone.gpus / 2;
    if (draw_one_in(generator, 2)) {
        int32_t reduced_gpus = zone.gpus_per_node + draw_int(generator, gpus);
        gpus = MIN(gpus, reduced_gpus);
    }
    OutageSpec outage = {.kind = draw_int(generator, OUTAGE_FAIL + 1), .notice = UNSET};
    outage.start_time = draw_timestamp(generator, test_case);
    Millis duration = draw_duration(generator);
    outage.duration = MIN(duration, MAX_SIM_TIME);
    test_case->outages.count = 0;
    if (generator->promise->kind != PROMISE_OVERTAKEN)
        add_zone_outages(scenario, test_case, outage, generator->teams[0], gpus,
                         draw_one_in(generator, 2));
}

/* If limits vary over time, a defect may appear only at some hour of the week, or just before a
 * `set` event. */
static Millis draw_start_time(CaseGenerator *generator)
{
    if (!generator->limits->has_limit_schedule)
        return 0;
    const Team *team =
        &generator->limits->scenario->teams.data[DRAW_ELEMENT(generator, generator->teams)];
    const ValueSchedule *schedule = team->limit_schedules[draw_int(generator, LIMIT_CEILING + 1)];
    if (!schedule || schedule->overrides.count == 0 || !draw_one_in(generator, 2))
        return draw_int(generator, WEEK / HOUR) * HOUR;
    Millis change_time =
        schedule->overrides.data[draw_int(generator, schedule->overrides.count)].start;
    Millis lead_time = draw_interval(generator);
    return MAX(change_time - lead_time, 0);
}

static void generate_new_case(CaseGenerator *generator, TestCase *test_case)
{
    generator->start_time = draw_start_time(generator);
    for (int32_t remaining_count = 1 + draw_int(generator, MAX_INITIAL_TEMPLATES - 1);
         remaining_count > 0; remaining_count--)
        add_random_template(generator, test_case);
    JobTemplate target_template = draw_template(generator, test_case, generator->teams[0]);
    if (generator->promise->job_class != NONE)
        target_template.job_class = generator->promise->job_class;
    add_clamped_template(generator->limits, test_case, target_template);
    if (draw_one_in(generator, 3))
        draw_outages(generator, test_case);
}

typedef enum {
    MUTATE_GPUS,
    MUTATE_SUBMIT_TIME,
    MUTATE_DURATION,
    MUTATE_PRIORITY,
    MUTATE_TEAM,
    MUTATE_REPEATS,
    MUTATE_OUTAGES,
    MUTATE_REMOVE_TEMPLATE,
    MUTATE_ADD_TEMPLATE,
} Mutation;

static void apply_random_mutation(CaseGenerator *generator, TestCase *test_case)
{
    /* Drawn uniformly, so the number of entries is a mutation's weight. */
    static const Mutation MUTATIONS[] = {
        MUTATE_GPUS,         MUTATE_SUBMIT_TIME,  MUTATE_DURATION,    MUTATE_PRIORITY,
        MUTATE_TEAM,         MUTATE_REPEATS,      MUTATE_OUTAGES,     MUTATE_REMOVE_TEMPLATE,
        MUTATE_ADD_TEMPLATE, MUTATE_ADD_TEMPLATE, MUTATE_ADD_TEMPLATE};
    int32_t template_index = draw_int(generator, test_case->templates.count);
    JobTemplate template = test_case->templates.data[template_index];
    switch (DRAW_ELEMENT(generator, MUTATIONS)) {
    case MUTATE_GPUS:
        template.gpus = draw_gpus(generator, template.team);
        break;
    case MUTATE_SUBMIT_TIME:
        template.submit_time = draw_timestamp(generator, test_case);
        break;
    case MUTATE_DURATION:
        template.duration = draw_duration(generator);
        break;
    case MUTATE_PRIORITY:
        draw_class_and_priority(generator, &template);
        break;
    case MUTATE_TEAM:
        template.team = DRAW_ELEMENT(generator, generator->teams);
        break;
    case MUTATE_REPEATS:
        draw_repeats(generator, &template);
        break;
    case MUTATE_OUTAGES:
        draw_outages(generator, test_case);
        break;
    case MUTATE_REMOVE_TEMPLATE:
        if (test_case->templates.count > 2)
            ARRAY_REMOVE(test_case->templates, template_index);
        return;
    case MUTATE_ADD_TEMPLATE:
        if (test_case->templates.count < MAX_TEMPLATES)
            add_random_template(generator, test_case);
        break;
    }
    if (clamp_job_template(generator->limits, &template))
        test_case->templates.data[template_index] = template;
}

static void mutate_test_case(CaseGenerator *generator, TestCase *test_case)
{
    generator->start_time = test_case->templates.data[0].submit_time;
    for (int32_t remaining_count = 1 + draw_int(generator, 3); remaining_count > 0;
         remaining_count--)
        apply_random_mutation(generator, test_case);
}

/* The repeat interval is scaled with the duration, so that the jobs of a stream still overlap. */
static void limit_durations(TestCase *test_case, Millis max_duration)
{
    FOR_EACH (template, test_case->templates) {
        if (template->duration > max_duration) {
            template->repeat_interval = (Millis)((double)template->repeat_interval *
                                                 (double)max_duration / (double)template->duration);
            template->duration = max_duration;
        }
        if (template->time_limit != NEVER)
            template->time_limit = MIN(template->time_limit, max_duration);
    }
}

/* All teams but the last are in the target's cohort, so that they can borrow from each other. */
static void draw_teams(CaseGenerator *generator)
{
    const GeneratorLimits *limits = generator->limits;
    int32_t *teams = generator->teams;
    for (int i = 0; i < TEAMS_PER_CASE; i++)
        teams[i] = draw_index(generator, &limits->teams);
    int32_t target_team = select_target_team(limits, generator->promise);
    if (target_team != NONE && !promise_covers_team(limits->scenario, generator->promise, teams[0]))
        teams[0] = target_team;

    IndexArray cohort = {};
    FOR_EACH (team, limits->teams)
        if (teams_share_cohort(limits->scenario, *team, teams[0]))
            ARRAY_PUSH(cohort, *team);
    for (int i = 1; cohort.count > 0 && i < TEAMS_PER_CASE - 1; i++)
        if (!teams_share_cohort(limits->scenario, teams[i], teams[0]))
            teams[i] = draw_index(generator, &cohort);
    ARRAY_FREE(cohort);
}

TestCase generate_test_case(const GeneratorLimits *limits, const Promise *promise,
                            const TestCase *parent_case, int64_t case_index)
{
    CaseGenerator generator = {.limits = limits, .promise = promise, .case_index = case_index};
    TestCase test_case = parent_case ? test_case_copy(parent_case) : (TestCase){};
    test_case.source = SOURCE_RANDOM;
    if (limits->teams.count == 0)
        return test_case;
    draw_teams(&generator);
    if (parent_case)
        mutate_test_case(&generator, &test_case);
    else
        generate_new_case(&generator, &test_case);
    limit_durations(&test_case, get_max_generated_duration(promise));
    return test_case;
}
