#include "policies/staged/preemption/victim_selector.h"

#include "policies/staged/admission/cohort/cohort.h"
#include "policies/staged/admission/cohort/quota_coverage.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    JobAllocation *allocation;
    double score, cost;
} ScoredVictim;

struct VictimSelector {
    const Scenario *scenario;
    const Engine *engine;
    PluginStages *cost_plugins; /* nullptr unless the preemption stage is a plugin */
    const JobScorer *scorer;
    const VictimProtection *victim_protection;
    QuotaTiers *quota_tiers;
    VictimOrder victim_order;
    bool order_scores_victims, order_counts_demand;

    AllocationIndex (*preemptible_allocations)[QUOTA_TIER_COUNT]; /* by zone and tier */
    ARRAY(ScoredVictim) sorted_victims;                           /* of the current iterator */
};

VictimSelector *victim_selector_new(const StagedPolicy *policy, const Scenario *scenario,
                                    const Engine *engine, PluginStages *plugin_stages,
                                    const JobScorer *scorer,
                                    const VictimProtection *victim_protection,
                                    QuotaTiers *quota_tiers)
{
    VictimSelector *self = g_new(VictimSelector, 1);
    *self = (VictimSelector){
        .scenario = scenario,
        .engine = engine,
        .cost_plugins = policy->preemption->module.plugin ? plugin_stages : nullptr,
        .scorer = scorer,
        .victim_protection = victim_protection,
        .quota_tiers = quota_tiers,
        .victim_order = staged_policy_get_preemption_settings(policy)->victims,
        .order_scores_victims = policy->order->get_victim_score != nullptr,
        .order_counts_demand = policy->order->count_demand != nullptr,
        .preemptible_allocations =
            g_malloc0_n(scenario->cluster.zones.count, sizeof *self->preemptible_allocations)};
    return self;
}

void victim_selector_free(VictimSelector *self)
{
    for (int32_t zone = 0; zone < self->scenario->cluster.zones.count; zone++)
        for (int tier = 0; tier < QUOTA_TIER_COUNT; tier++)
            allocation_index_clear(&self->preemptible_allocations[zone][tier]);
    ARRAY_FREE(self->sorted_victims);
    g_free(self->preemptible_allocations);
    g_free(self);
}

void victim_selector_add_allocation(VictimSelector *self, JobAllocation *allocation)
{
    if (allocation->is_preemptible)
        allocation_index_add(&self->preemptible_allocations[allocation->zone][allocation->tier],
                             make_coverage_key(allocation), allocation);
}

void victim_selector_remove_allocation(VictimSelector *self, const JobAllocation *allocation,
                                       QuotaTier tier)
{
    if (allocation->is_preemptible)
        allocation_index_remove(&self->preemptible_allocations[allocation->zone][tier],
                                make_coverage_key(allocation));
}

const AllocationIndex *victim_selector_get_allocations(const VictimSelector *self, int32_t zone,
                                                       QuotaTier tier)
{
    return &self->preemptible_allocations[zone][tier];
}

/* Eligibility */

static bool is_scored_by_order(const VictimSelector *self, const StagedClass *preemptor)
{
    return self->order_scores_victims && preemptor->admission.tier == BORROWING;
}

double victim_selector_get_score(const VictimSelector *self, const StagedClass *preemptor,
                                 const JobAllocation *victim)
{
    if (!is_scored_by_order(self, preemptor))
        return cohort_may_preempt(self->scenario, &preemptor->signature, preemptor->admission.tier,
                                  victim);
    return victim->tier == BORROWING
               ? job_scorer_get_victim_score(self->scorer, victim->signature, &preemptor->signature)
               : 0;
}

static bool is_protected(const VictimSelector *self, const StagedClass *preemptor,
                         const JobAllocation *victim)
{
    return victim_protection_is_enabled(self->victim_protection) &&
           victim_protection_check_victim(self->victim_protection, preemptor, victim) !=
               NO_CONFLICT;
}

bool victim_selector_may_preempt(const VictimSelector *self, const StagedClass *preemptor,
                                 const JobAllocation *victim)
{
    return victim_selector_get_score(self, preemptor, victim) > 0 &&
           !is_protected(self, preemptor, victim);
}

bool victim_selector_is_preemption_stable(const VictimSelector *self, const StagedClass *preemptor,
                                          const JobAllocations *victims)
{
    /* The tier by the guarantees of the job's own team does not depend on the victims. */
    if (preemptor->team_tier <= preemptor->admission.tier || !victims->count)
        return true;
    QuotaTier tier = quota_tiers_predict_tier(self->quota_tiers, preemptor, victims);
    if (tier <= preemptor->admission.tier)
        return true;
    if (tier == BORROWING && self->order_scores_victims)
        return false;
    FOR_EACH (victim, *victims)
        if (!cohort_may_preempt(self->scenario, &preemptor->signature, tier, *victim))
            return false;
    return true;
}

/* Order */

bool victim_selector_uses_priority_order(const VictimSelector *self, const StagedClass *preemptor)
{
    return !is_scored_by_order(self, preemptor) && !self->order_counts_demand &&
           !self->cost_plugins && self->victim_order == VICTIMS_LOWEST_PRIORITY;
}

static double get_builtin_cost(const VictimSelector *self, const JobAllocation *victim)
{
    switch (self->victim_order) {
    case VICTIMS_NEWEST:
        return 0;
    case VICTIMS_LEAST_LOST_WORK:
        return victim->state == ALLOCATION_NOMINATED
                   ? 0
                   : (double)victim->gpus *
                         (double)engine_get_unsaved_work(self->engine, victim->job);
    default:
        return victim->priority;
    }
}

static int compare_victims(const void *left, const void *right)
{
    const ScoredVictim *a = left, *b = right;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    if (a->cost != b->cost)
        return a->cost < b->cost ? -1 : 1;
    return a->allocation->serial > b->allocation->serial ? -1 : 1;
}

/* Moves the cursor back to the next eligible victim. The result's `cost` is not set, and its
 * `allocation` is nullptr if there is no further victim. */
static ScoredVictim find_next_indexed_victim(const VictimSelector *self, VictimIterator *iterator)
{
    const StagedClass *preemptor = iterator->preemptor;
    for (JobAllocation *victim;
         (victim = index_entry_get_allocation(index_cursor_previous(&iterator->cursor)));) {
        if (iterator->requires_lower_priority && victim->priority >= preemptor->signature.priority)
            break;
        if (is_protected(self, preemptor, victim))
            continue;
        double score = victim_selector_get_score(self, preemptor, victim);
        if (score > 0)
            return (ScoredVictim){.allocation = victim, .score = score};
    }
    return (ScoredVictim){};
}

static void collect_victims(VictimSelector *self, VictimIterator *iterator)
{
    for (ScoredVictim victim; (victim = find_next_indexed_victim(self, iterator)).allocation;) {
        victim.cost = get_builtin_cost(self, victim.allocation);
        if (self->cost_plugins)
            victim.cost =
                plugin_stages_get_victim_cost(self->cost_plugins, victim.allocation->job,
                                              &iterator->preemptor->signature, victim.cost);
        if (victim.cost != INFINITY)
            ARRAY_PUSH(self->sorted_victims, victim);
    }
}

VictimIterator victim_selector_iterate(VictimSelector *self, const StagedClass *preemptor,
                                       int32_t zone, QuotaTier tier)
{
    VictimIterator iterator = {
        .preemptor = preemptor,
        .requires_lower_priority =
            tier == preemptor->admission.tier && !is_scored_by_order(self, preemptor),
        .cursor = allocation_index_end(&self->preemptible_allocations[zone][tier])};
    bool is_rejected = preemptor->admission.rejecting_counter != nullptr;
    int32_t first_zone = is_rejected ? 0 : zone;
    int32_t last_zone = is_rejected ? self->scenario->cluster.zones.count - 1 : zone;
    if (first_zone == last_zone && victim_selector_uses_priority_order(self, preemptor))
        return iterator;

    self->sorted_victims.count = 0;
    for (int32_t index = first_zone; index <= last_zone; index++) {
        iterator.cursor = allocation_index_end(&self->preemptible_allocations[index][tier]);
        collect_victims(self, &iterator);
    }
    if (self->sorted_victims.count)
        qsort(self->sorted_victims.data, self->sorted_victims.count, sizeof(ScoredVictim),
              compare_victims);
    iterator.cursor.index = nullptr;
    return iterator;
}

JobAllocation *victim_selector_next_victim(const VictimSelector *self, VictimIterator *iterator)
{
    if (iterator->cursor.index)
        return find_next_indexed_victim(self, iterator).allocation;
    while (iterator->sorted_index < self->sorted_victims.count) {
        JobAllocation *victim = self->sorted_victims.data[iterator->sorted_index++].allocation;
        /* If the order counts demand, the removal of earlier victims can lower this one's score. */
        if (!self->order_counts_demand ||
            victim_selector_get_score(self, iterator->preemptor, victim) > 0)
            return victim;
    }
    return nullptr;
}
