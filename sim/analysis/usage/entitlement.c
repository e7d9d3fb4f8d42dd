#include "sim/analysis/usage/entitlement.h"

#include "sim/analysis/usage/limit_averages.h"
#include "sim/analysis/usage/max_min.h"

/* A team's demand in the current segment, in GPU-milliseconds. */
typedef struct {
    double subtree_demand; /* including its descendants */
    double direct_demand;  /* excluding its descendants */
    bool is_active;        /* whether it is in EntitlementCalculator.active_subtrees */
} SubtreeDemand;

struct EntitlementCalculator {
    const Scenario *scenario;
    Timeline *timeline;
    IndexArray variable_weight_teams;
    bool is_hierarchical;
    /* By team, in GPU-milliseconds. A parent's element holds its subtree's share until that has
     * been divided among its children, and afterwards the share of its direct jobs. */
    double *owed_gpu_times;
    MaxMinDemand *demands; /* scratch space for one set of siblings and their parent */

    /* Used only if `is_hierarchical`. */
    IndexArray active_subtrees; /* the active teams and their ancestors */
    SubtreeDemand *subtrees;    /* by team */
};

EntitlementCalculator *entitlement_new(const Scenario *scenario, Timeline *timeline)
{
    int32_t team_count = scenario->teams.count;
    EntitlementCalculator *calculator = g_new(EntitlementCalculator, 1);
    *calculator = (EntitlementCalculator){.scenario = scenario,
                                          .timeline = timeline,
                                          .owed_gpu_times = NEW(double, team_count),
                                          .demands = NEW(MaxMinDemand, team_count + 1),
                                          .subtrees = NEW(SubtreeDemand, team_count)};
    for (int32_t team = 0; team < team_count; team++) {
        calculator->is_hierarchical |= scenario->teams.data[team].parent != NONE;
        if (scenario->teams.data[team].limit_schedules[LIMIT_WEIGHT])
            ARRAY_PUSH(calculator->variable_weight_teams, team);
    }
    return calculator;
}

void entitlement_free(EntitlementCalculator *calculator)
{
    g_free(calculator->owed_gpu_times);
    g_free(calculator->demands);
    g_free(calculator->subtrees);
    ARRAY_FREE(calculator->variable_weight_teams);
    ARRAY_FREE(calculator->active_subtrees);
    g_free(calculator);
}

static inline MaxMinDemand make_weighted_demand(const EntitlementCalculator *calculator,
                                                int32_t team_index, double demand)
{
    const Team *team = &calculator->scenario->teams.data[team_index];
    double weight = team->limit_schedules[LIMIT_WEIGHT]
                        ? compute_mean_limit(calculator->scenario, team_index, LIMIT_WEIGHT,
                                             timeline_get_segment(calculator->timeline))
                        : team->weight;
    return (MaxMinDemand){.demand = demand, .weight = weight, .team = team_index};
}

/* Divides `gpu_time` among the first `demand_count` elements of `calculator->demands`. */
static void assign_shares(EntitlementCalculator *calculator, int32_t demand_count, double gpu_time)
{
    compute_max_min_shares(calculator->demands, demand_count, gpu_time);
    for (int32_t i = 0; i < demand_count; i++)
        calculator->owed_gpu_times[calculator->demands[i].team] = calculator->demands[i].share;
}

static void compute_flat_shares(EntitlementCalculator *calculator)
{
    const Timeline *timeline = calculator->timeline;
    int32_t demand_count = 0;
    FOR_EACH (team, *timeline_get_active_teams(timeline))
        calculator->demands[demand_count++] =
            make_weighted_demand(calculator, *team, timeline_get_demand_gpu_time(timeline, *team));
    assign_shares(calculator, demand_count, timeline_get_available_gpu_time(timeline));
}

static void sum_subtree_demands(EntitlementCalculator *calculator)
{
    FOR_EACH (team, calculator->active_subtrees)
        calculator->subtrees[*team] = (SubtreeDemand){};
    calculator->active_subtrees.count = 0;
    FOR_EACH (team, *timeline_get_active_teams(calculator->timeline)) {
        double demand = timeline_get_demand_gpu_time(calculator->timeline, *team);
        calculator->subtrees[*team].direct_demand = demand;
        FOR_EACH_TEAM_TO_ROOT (ancestor, calculator->scenario, *team) {
            SubtreeDemand *subtree = &calculator->subtrees[ancestor];
            subtree->subtree_demand += demand;
            if (!subtree->is_active)
                ARRAY_PUSH(calculator->active_subtrees, ancestor);
            subtree->is_active = true;
        }
    }
}

/* Orders team indices so that siblings are adjacent and follow their parent. */
static int compare_by_depth_and_parent(const void *left, const void *right, void *context)
{
    const Team *teams = context;
    const Team *a = &teams[*(const int32_t *)left], *b = &teams[*(const int32_t *)right];
    return a->depth != b->depth ? a->depth - b->depth : a->parent - b->parent;
}

/* The parent's direct jobs are included with weight 0, so they are owed only the remainder. */
static void compute_sibling_shares(EntitlementCalculator *calculator, const int32_t *siblings,
                                   int32_t sibling_count)
{
    int32_t parent = calculator->scenario->teams.data[siblings[0]].parent;
    for (int32_t i = 0; i < sibling_count; i++)
        calculator->demands[i] = make_weighted_demand(
            calculator, siblings[i], calculator->subtrees[siblings[i]].subtree_demand);
    if (parent == NONE) {
        assign_shares(calculator, sibling_count,
                      timeline_get_available_gpu_time(calculator->timeline));
        return;
    }
    calculator->demands[sibling_count] =
        (MaxMinDemand){.demand = calculator->subtrees[parent].direct_demand, .team = parent};
    assign_shares(calculator, sibling_count + 1, calculator->owed_gpu_times[parent]);
}

static void compute_hierarchical_shares(EntitlementCalculator *calculator)
{
    Team *teams = calculator->scenario->teams.data;
    sum_subtree_demands(calculator);
    int32_t *active_teams = calculator->active_subtrees.data;
    int32_t active_count = calculator->active_subtrees.count;
    g_qsort_with_data(active_teams, active_count, sizeof *active_teams, compare_by_depth_and_parent,
                      teams);
    for (int32_t first_index = 0, end_index = 0; first_index < active_count;
         first_index = end_index) {
        while (end_index < active_count &&
               teams[active_teams[end_index]].parent == teams[active_teams[first_index]].parent)
            end_index++;
        compute_sibling_shares(calculator, active_teams + first_index, end_index - first_index);
    }
}

bool entitlement_advance(EntitlementCalculator *calculator, Millis max_end_time)
{
    Timeline *timeline = calculator->timeline;
    Millis now = timeline_get_segment(timeline).end, next_weight_change = NEVER;
    FOR_EACH (team, calculator->variable_weight_teams)
        team_get_limit(calculator->scenario, *team, LIMIT_WEIGHT, now, &next_weight_change);
    /* The step that contains a weight change must not be merged with other steps. */
    Interval change_step = timeline_get_step(timeline, next_weight_change);
    if (!timeline_advance(timeline, MIN(max_end_time, change_step.start > now ? change_step.start
                                                                              : change_step.end)))
        return false;
    if (calculator->is_hierarchical)
        compute_hierarchical_shares(calculator);
    else
        compute_flat_shares(calculator);
    return true;
}

TeamGpuTime entitlement_get_team_gpu_time(const EntitlementCalculator *calculator, int32_t team)
{
    return (TeamGpuTime){.allocated_time =
                             timeline_get_allocated_gpu_time(calculator->timeline, team),
                         .queued_time = timeline_get_queued_gpu_time(calculator->timeline, team),
                         .owed_time = calculator->owed_gpu_times[team]};
}

void entitlement_add_gpu_times(const EntitlementCalculator *calculator, TeamGpuTime *team_gpu_times)
{
    FOR_EACH (team, *timeline_get_active_teams(calculator->timeline))
        team_gpu_time_add(&team_gpu_times[*team], entitlement_get_team_gpu_time(calculator, *team));
}
