#include "sim/config/scenario/default_quotas.h"

#include "sim/util/units.h"

#include <math.h>

/* A team's demand for the GPUs that no explicit quota covers. */
typedef struct {
    int32_t team;
    int32_t quota_ancestor; /* the nearest ancestor with an explicit quota, or NONE */
    int32_t min_quota;      /* MAX(floor, GPUs of the largest runnable job) */
    int32_t max_job_gpus;   /* the maximum size of a runnable job */
    double gpu_time;        /* of the team's runnable jobs, in GPU-milliseconds */
    double suffix_gpu_time; /* `gpu_time` summed from this array element to the last */
    double remainder;       /* the exact proportional quota minus the integer quota */
} QuotaDemand;

/* Orders two demands by descending key, and then by ascending team index. */
static int compare_keys_descending(double key_a, double key_b, const QuotaDemand *demand_a,
                                   const QuotaDemand *demand_b)
{
    return key_a != key_b ? (key_a < key_b) - (key_a > key_b) : demand_a->team - demand_b->team;
}

static double get_min_quota_ratio(const QuotaDemand *demand)
{
    return demand->gpu_time > 0 ? demand->min_quota / demand->gpu_time : INFINITY;
}

static int compare_min_quota_ratios(const void *a, const void *b)
{
    return compare_keys_descending(get_min_quota_ratio(a), get_min_quota_ratio(b), a, b);
}

static int compare_remainders(const void *a, const void *b)
{
    return compare_keys_descending(((const QuotaDemand *)a)->remainder,
                                   ((const QuotaDemand *)b)->remainder, a, b);
}

/* Divides `gpus` in proportion to GPU time, by the largest remainder method. */
static void apportion_gpus(Team *teams, QuotaDemand *demands, int32_t demand_count, int64_t gpus)
{
    double total_gpu_time = demands->suffix_gpu_time;
    int64_t unassigned_gpus = gpus;
    for (QuotaDemand *demand = demands; demand < demands + demand_count; demand++) {
        double exact_quota = (double)gpus * demand->gpu_time / total_gpu_time;
        int32_t quota = MAX((int32_t)exact_quota, demand->min_quota);
        teams[demand->team].quota = quota;
        demand->remainder = exact_quota - quota;
        unassigned_gpus -= quota;
    }
    qsort(demands, demand_count, sizeof *demands, compare_remainders);
    for (int32_t i = 0; i < MIN(unassigned_gpus, demand_count); i++)
        teams[demands[i].team].quota++;
}

/* Teams whose proportional quota would be below `min_quota` are assigned `min_quota`. The remaining
 * GPUs are apportioned among the remaining teams. */
static void divide_gpus(Team *teams, QuotaDemand *demands, int32_t demand_count, int64_t gpus)
{
    qsort(demands, demand_count, sizeof *demands, compare_min_quota_ratios);
    double total_gpu_time = 0;
    for (int32_t i = demand_count - 1; i >= 0; i--)
        demands[i].suffix_gpu_time = total_gpu_time += demands[i].gpu_time;
    for (; demand_count > 0; demands++, demand_count--) {
        if ((double)gpus * demands->gpu_time > demands->min_quota * demands->suffix_gpu_time) {
            apportion_gpus(teams, demands, demand_count, gpus);
            return;
        }
        teams[demands->team].quota = demands->min_quota;
        gpus -= demands->min_quota;
    }
}

static int32_t find_quota_ancestor(const Scenario *scenario, const TeamBuildState *team_states,
                                   int32_t team)
{
    do
        team = scenario->teams.data[team].parent;
    while (team != NONE && !team_states[team].has_explicit_quota);
    return team;
}

/* Jobs that can never run are ignored. If the trace is empty, all leaf teams have equal demand. */
static void compute_demands(const Scenario *scenario, const TeamBuildState *team_states,
                            QuotaDemand *demands)
{
    const Team *teams = scenario->teams.data;
    for (int32_t team = 0; team < scenario->teams.count; team++) {
        QuotaDemand demand = {.team = team,
                              .quota_ancestor = find_quota_ancestor(scenario, team_states, team),
                              .max_job_gpus = team_states[team].total_gpus};
        if (!teams[team].has_children) {
            demand.min_quota = (int32_t)team_get_max_limit(scenario, team, LIMIT_FLOOR);
            demand.gpu_time = scenario->trace.jobs.count == 0;
        }
        FOR_EACH_TEAM_TO_ROOT (ancestor, scenario, team)
            demand.max_job_gpus = (int32_t)fmin(
                demand.max_job_gpus, team_get_max_limit(scenario, ancestor, LIMIT_CEILING));
        demands[team] = demand;
    }
    FOR_EACH (job, scenario->trace.jobs) {
        QuotaDemand *demand = &demands[job->team];
        int32_t min_gpus = trace_get_attributes(&scenario->trace, job)->min_gpus;
        if ((min_gpus ? min_gpus : job->gpus) <= demand->max_job_gpus) {
            demand->min_quota = MAX(demand->min_quota, MIN(job->gpus, demand->max_job_gpus));
            demand->gpu_time += (double)job->gpus * (double)job->duration;
        }
    }
}

static void record_quota_assumption(Scenario *scenario, const QuotaDemand *demands,
                                    int32_t demand_count, int64_t gpus)
{
    const Team *teams = scenario->teams.data;
    int64_t assigned_gpus = 0;
    for (int32_t i = 0; i < demand_count; i++)
        assigned_gpus += teams[demands[i].team].quota;
    g_autofree char *parent_clause =
        demands->quota_ancestor == NONE
            ? g_strdup("")
            : g_strdup_printf(" under '%s'", teams[demands->quota_ancestor].name);
    if (demand_count == 1)
        scenario_add_assumption(
            scenario, "quotas", "Team '%s'%s specifies no quota and defaults to %s GPUs: %s.",
            teams[demands->team].name, parent_clause, format_count(assigned_gpus).text,
            assigned_gpus == 0      ? "it has no schedulable job"
            : assigned_gpus == gpus ? "all unassigned GPUs"
                                    : "the minimum for its floor and largest job");
    else if (assigned_gpus == 0)
        scenario_add_assumption(
            scenario, "quotas",
            "%s teams%s specify no quota and default to 0 GPUs: they have no schedulable job.",
            format_count(demand_count).text, parent_clause);
    else if (scenario->trace.jobs.count == 0)
        scenario_add_assumption(
            scenario, "quotas",
            "%s teams%s specify no quota and split %s GPUs evenly; each gets at least its floor.",
            format_count(demand_count).text, parent_clause, format_count(gpus).text);
    else if (assigned_gpus > gpus)
        scenario_add_assumption(
            scenario, "quotas",
            "%s teams%s specify no quota; each gets the minimum for its floor and largest job: %s "
            "GPUs in total, although only %s are unassigned.",
            format_count(demand_count).text, parent_clause, format_count(assigned_gpus).text,
            format_count(gpus).text);
    else
        scenario_add_assumption(scenario, "quotas",
                                "%s teams%s specify no quota and split %s GPUs by GPU-hours; each "
                                "gets at least its largest job.",
                                format_count(demand_count).text, parent_clause,
                                format_count(gpus).text);
}

static void warn_if_limit_exceeds_nodes(Scenario *scenario, const Team *team,
                                        const TeamBuildState *team_state, int64_t shared_gpus)
{
    int32_t limit = MAX(team->floor, team->quota);
    bool is_restricted = team_state->owned_node_count > 0 || team_state->initial_gpus < shared_gpus;
    if (is_restricted && limit > team_state->total_gpus)
        scenario_add_warning(scenario, "limit-beyond-nodes", team_state->location,
                             "team '%s' has a %s of %d GPUs, but its nodes have only %d",
                             team->name, limit == team->floor ? "floor" : "quota", limit,
                             team_state->total_gpus);
}

static void warn_about_teams_without_nodes(Scenario *scenario, const TeamBuildState *team_states,
                                           FileLocation location)
{
    g_auto(StringTable) names = {};
    for (int32_t i = 0; i < scenario->teams.count; i++)
        if (team_states[i].total_gpus == 0)
            string_table_intern(&names, scenario->teams.data[i].name);
    g_autofree char *name_list = format_name_list(&names, 0);
    if (names.strings.count > 0 && scenario->cluster.gpus > 0)
        scenario_add_warning(scenario, "team-without-nodes", location,
                             "these teams have no usable GPU nodes: %s", name_list);
}

static int compare_quota_ancestors(const void *a, const void *b)
{
    return compare_keys_descending(((const QuotaDemand *)b)->quota_ancestor,
                                   ((const QuotaDemand *)a)->quota_ancestor, a, b);
}

/* Fills `unassigned_gpus`, indexed by quota ancestor + 1 so that the cluster is at index 0. A
 * time-varying quota counts at its maximum. Also sets the default quota of teams that own nodes. */
static void count_unassigned_gpus(ScenarioParser *parser, const TeamBuildState *team_states,
                                  const QuotaDemand *demands, int64_t *unassigned_gpus)
{
    Scenario *scenario = parser->scenario;
    int64_t shared_gpus = unassigned_gpus[0] = parser->initial_gpus;
    for (int32_t i = 0; i < scenario->teams.count; i++)
        shared_gpus -= team_states[i].owned_node_count > 0 ? team_states[i].initial_gpus : 0;
    for (int32_t i = 0; i < scenario->teams.count; i++) {
        const TeamBuildState *team_state = &team_states[i];
        warn_if_limit_exceeds_nodes(scenario, &scenario->teams.data[i], team_state, shared_gpus);
        if (team_state->owned_node_count > 0 && !config_get(team_state->config, "quota"))
            scenario->teams.data[i].quota = team_state->initial_gpus;
        int64_t quota = (int64_t)team_get_max_limit(scenario, i, LIMIT_QUOTA);
        unassigned_gpus[i + 1] += quota;
        unassigned_gpus[demands[i].quota_ancestor + 1] -=
            team_state->owned_node_count > 0 ? team_state->initial_gpus : quota;
    }
}

bool assign_default_quotas(ScenarioParser *parser, const TeamBuildState *team_states,
                           FileLocation location)
{
    Scenario *scenario = parser->scenario;
    warn_about_teams_without_nodes(scenario, team_states, location);
    g_autofree QuotaDemand *demands = TRY_NEW(QuotaDemand, scenario->teams.count);
    g_autofree int64_t *unassigned_gpus = TRY_NEW(int64_t, scenario->teams.count + 1);
    if (!demands || !unassigned_gpus)
        return set_out_of_memory_error(parser->error);
    compute_demands(scenario, team_states, demands);
    count_unassigned_gpus(parser, team_states, demands, unassigned_gpus);

    int32_t demand_count = 0;
    for (int32_t i = 0; i < scenario->teams.count; i++)
        if (!team_states[i].has_explicit_quota &&
            (!scenario->teams.data[i].has_children || demands[i].gpu_time > 0))
            demands[demand_count++] = demands[i];
    qsort(demands, demand_count, sizeof *demands, compare_quota_ancestors);
    for (int32_t first_index = 0, end_index = 0; first_index < demand_count;
         first_index = end_index) {
        while (end_index < demand_count &&
               demands[end_index].quota_ancestor == demands[first_index].quota_ancestor)
            end_index++;
        int64_t gpus = MAX(unassigned_gpus[demands[first_index].quota_ancestor + 1], 0);
        divide_gpus(scenario->teams.data, demands + first_index, end_index - first_index, gpus);
        record_quota_assumption(scenario, demands + first_index, end_index - first_index, gpus);
    }
    return true;
}
