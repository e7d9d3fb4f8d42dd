#include "sim/experiment/verify/generator_limits.h"

#include "sim/experiment/verify/applicability.h"
#include "sim/simulation/diagnostics.h"
#include "sim/util/unicode.h"
#include "sim/util/units.h"

/* Small enough that a queue of generated jobs drains before MAX_SIM_TIME. */
constexpr Millis MAX_GENERATED_TIME = MAX_SIM_TIME / 20;

static int compare_by_preemptibility(const void *left, const void *right, void *classes)
{
    const JobClass *left_class = (const JobClass *)classes + *(const int32_t *)left;
    const JobClass *right_class = (const JobClass *)classes + *(const int32_t *)right;
    if (left_class->preemptible != right_class->preemptible)
        return left_class->preemptible ? -1 : 1;
    return (left_class->priority > right_class->priority) -
           (left_class->priority < right_class->priority);
}

/* A scenario can declare a team or class whose name is not a valid cell of a trace. */
static bool is_valid_trace_name(const char *name)
{
    if (!*name || !g_utf8_validate(name, -1, nullptr) || g_ascii_isspace(*name) ||
        g_ascii_isspace(name[strlen(name) - 1]))
        return false;
    for (; *name; name = g_utf8_next_char(name))
        if (is_control_character(g_utf8_get_char(name)))
            return false;
    return true;
}

static Millis get_class_time_limit(const TestHarness *harness, const char *class_name)
{
    const ConfigNode *classes = config_get(harness->config, "classes");
    const ConfigNode *node = config_get(config_get(classes, class_name), "time_limit");
    Millis time_limit;
    return node && duration_parse(node->text, &time_limit) && time_limit ? time_limit : NEVER;
}

static void collect_classes(GeneratorLimits *limits)
{
    const Scenario *scenario = limits->scenario;
    limits->time_limit_by_class = g_new(Millis, scenario->classes.count);
    for (int32_t i = 0; i < scenario->classes.count; i++) {
        const JobClass *job_class = &scenario->classes.data[i];
        limits->time_limit_by_class[i] = get_class_time_limit(limits->harness, job_class->name);
        limits->has_limit_schedule |= has_limit_schedule(job_class->limit_schedules);
        if (is_valid_trace_name(job_class->name))
            ARRAY_PUSH(limits->classes, i);
    }
    g_qsort_with_data(limits->classes.data, limits->classes.count, sizeof(int32_t),
                      compare_by_preemptibility, scenario->classes.data);
}

/* A team to which the policy grants no GPUs still requests its quota, so that the tests detect the
 * misconfiguration. */
static int32_t get_policy_max_gpus(const TestHarness *harness, int32_t team)
{
    const Scenario *scenario = harness_get_scenario(harness);
    if (!scenario->policy_defines_teams)
        return UNLIMITED;
    int32_t max_gpus = simulation_get_team_max_gpus(&harness->simulation, team);
    return max_gpus > 0 ? max_gpus : scenario->teams.data[team].quota;
}

static void collect_teams(GeneratorLimits *limits)
{
    const Scenario *scenario = limits->scenario;
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        const Team *team = &scenario->teams.data[i];
        int32_t max_gpus = get_policy_max_gpus(limits->harness, i);
        ARRAY_PUSH(limits->max_gpus_by_team, max_gpus);
        limits->has_limit_schedule |= has_limit_schedule(team->limit_schedules);
        if (!team->has_children && max_gpus > 0 && is_valid_trace_name(team->name) &&
            find_primary_zone(scenario, i).gpus > 0)
            ARRAY_PUSH(limits->teams, i);
    }
}

void generator_limits_init(GeneratorLimits *limits, const TestHarness *harness)
{
    *limits = (GeneratorLimits){.harness = harness, .scenario = harness_get_scenario(harness)};
    collect_classes(limits);
    collect_teams(limits);
}

void generator_limits_clear(GeneratorLimits *limits)
{
    ARRAY_FREE(limits->teams);
    ARRAY_FREE(limits->max_gpus_by_team);
    ARRAY_FREE(limits->classes);
    g_clear_pointer(&limits->time_limit_by_class, g_free);
}

PrimaryZone find_primary_zone(const Scenario *scenario, int32_t team)
{
    const Cluster *cluster = &scenario->cluster;
    PrimaryZone primary_zone = {.zone = NONE};
    FOR_EACH (zone_index, scenario->teams.data[team].zones) {
        const Zone *zone = &cluster->zones.data[*zone_index];
        int32_t node_count = zone->nodes.count;
        while (node_count > 0 &&
               cluster->nodes.data[zone->nodes.data[node_count - 1]].join_time > 0)
            node_count--;
        int32_t gpus_per_node = cluster->pools.data[zone->pool].node_size.gpus;
        int32_t gpus = node_count * gpus_per_node;
        if (gpus > primary_zone.gpus)
            primary_zone = (PrimaryZone){*zone_index, node_count, gpus_per_node, gpus,
                                         primary_zone.gpus_in_all_zones};
        primary_zone.gpus_in_all_zones += gpus;
    }
    return primary_zone;
}

int32_t get_max_allocatable_gpus(const GeneratorLimits *limits, int32_t team, int32_t job_class)
{
    const Scenario *scenario = limits->scenario;
    double max_gpus = MIN(find_primary_zone(scenario, team).gpus_in_all_zones,
                          scenario->teams.data[team].user_ceiling);
    max_gpus = MIN(max_gpus, limits->max_gpus_by_team.data[team]);
    FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
        max_gpus = MIN(max_gpus, team_get_max_limit(scenario, ancestor, LIMIT_CEILING));
    return (int32_t)MIN(max_gpus, class_get_max_limit(scenario, job_class, LIMIT_CEILING));
}

bool clamp_job_template(const GeneratorLimits *limits, JobTemplate *template)
{
    PrimaryZone zone = find_primary_zone(limits->scenario, template->team);
    int32_t max_gpus =
        MIN(zone.gpus, get_max_allocatable_gpus(limits, template->team, template->job_class));
    template->gpus = MIN(template->gpus, max_gpus);
    if (template->gpus <= 0)
        return false;
    if (template->attributes.node_count) {
        int32_t node_count =
            MIN(template->attributes.node_count, MIN(template->gpus, zone.node_count));
        int32_t gpus_per_node = MIN(template->gpus / node_count, zone.gpus_per_node);
        template->gpus = node_count * gpus_per_node;
        template->attributes.node_count =
            node_count > 1 && gpus_per_node < zone.gpus_per_node ? node_count : 0;
    }
    Millis max_duration = MIN(limits->time_limit_by_class[template->job_class], MAX_GENERATED_TIME);
    template->submit_time = CLAMP(template->submit_time, 0, MAX_GENERATED_TIME);
    template->repeat_interval =
        MIN(template->repeat_interval, MAX_GENERATED_TIME / template->job_count);
    template->duration = CLAMP(template->duration, 1, max_duration);
    if (template->time_limit != NEVER)
        template->time_limit = CLAMP(template->time_limit, template->duration, max_duration);
    return true;
}

void add_clamped_template(const GeneratorLimits *limits, TestCase *test_case, JobTemplate template)
{
    if (clamp_job_template(limits, &template))
        ARRAY_PUSH(test_case->templates, template);
}

void add_zone_outages(const Scenario *scenario, TestCase *test_case, OutageSpec outage,
                      int32_t team, int64_t max_gpus, bool takes_last_nodes)
{
    PrimaryZone zone = find_primary_zone(scenario, team);
    if (zone.gpus_per_node == 0)
        return;
    const int32_t *nodes = scenario->cluster.zones.data[zone.zone].nodes.data;
    int32_t node_count = (int32_t)MIN(max_gpus / zone.gpus_per_node, zone.node_count);
    int32_t first_index = takes_last_nodes ? zone.node_count - node_count : 0;
    /* A zone's node indices can have gaps, so each consecutive range becomes one outage. */
    for (int32_t end_index = first_index + node_count; first_index < end_index;
         first_index += outage.node_count) {
        outage.first_node_index = nodes[first_index];
        outage.node_count = 1;
        while (first_index + outage.node_count < end_index &&
               nodes[first_index + outage.node_count] ==
                   outage.first_node_index + outage.node_count)
            outage.node_count++;
        ARRAY_PUSH(test_case->outages, outage);
    }
}

int32_t select_target_team(const GeneratorLimits *limits, const Promise *promise)
{
    const Team *teams = limits->scenario->teams.data;
    int32_t target_team = NONE;
    FOR_EACH (team, limits->teams)
        if (promise_covers_team(limits->scenario, promise, *team) &&
            (target_team == NONE || teams[*team].quota > teams[target_team].quota))
            target_team = *team;
    return target_team;
}

int32_t get_promise_gpu_bound(const Scenario *scenario, const Promise *promise, Millis time)
{
    if (promise->kind != PROMISE_FLOOR && promise->kind != PROMISE_CEILING)
        return 0;
    return (int32_t)promise_get_gpus(scenario, promise, time, nullptr);
}

Millis get_promise_time_bound(const Promise *promise)
{
    switch (promise->kind) {
    case PROMISE_FLOOR:
        return promise->within;
    case PROMISE_OVERTAKEN:
        return promise->max_overtaken_time;
    case PROMISE_RESUME:
        return promise->max_lost_work;
    default:
        return 0;
    }
}
