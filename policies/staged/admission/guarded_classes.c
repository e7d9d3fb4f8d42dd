#include "policies/staged/admission/guarded_classes.h"

#include "policies/staged/admission/cohort/quota_tiers.h"

#include <stdlib.h>

typedef struct {
    StagedClass *pending_class;
    bool has_yielding_class;
} OverdueClass;

struct GuardedClasses {
    const ZoneTable *zone_table;
    const AllocationTable *allocation_table;
    TeamTable *team_table;
    const StarvationGuard *starvation_guard;
    const VictimProtection *victim_protection;
    StagedClasses selection;

    /* Scratch */
    ARRAY(OverdueClass) overdue_classes;
    JobAllocations released_allocations;
};

GuardedClasses *guarded_classes_new(const StagedPolicy *policy, const Scenario *scenario,
                                    const ZoneTable *zone_table,
                                    const AllocationTable *allocation_table, TeamTable *team_table,
                                    const StarvationGuard *starvation_guard,
                                    const VictimProtection *victim_protection)
{
    if (!staged_policy_has_starvation_guards(policy) ||
        (!policy->admission->lends && !scenario_has_floors(scenario)))
        return nullptr;
    GuardedClasses *self = g_new(GuardedClasses, 1);
    *self = (GuardedClasses){.zone_table = zone_table,
                             .allocation_table = allocation_table,
                             .team_table = team_table,
                             .starvation_guard = starvation_guard,
                             .victim_protection = victim_protection};
    return self;
}

void guarded_classes_free(GuardedClasses *self)
{
    if (!self)
        return;
    ARRAY_FREE(self->selection);
    ARRAY_FREE(self->overdue_classes);
    ARRAY_FREE(self->released_allocations);
    g_free(self);
}

/* Whether the guarantee of `pending_class` would let it overtake `guarded_class`. */
static bool can_overtake_by_tier(const StagedClass *pending_class, const StagedClass *guarded_class)
{
    return pending_class->tier < guarded_class->tier ||
           (pending_class->tier == WITHIN_FLOOR &&
            pending_class->signature.gpus < guarded_class->signature.gpus);
}

/* Returns the smallest class of the team's best tier. If any class of the team satisfies
 * can_overtake_by_tier, that class does. */
static const StagedClass *find_best_tier_class(const StagedTeam *team)
{
    const StagedClass *best_class = get_staged_class(team->classes->data[0]);
    FOR_EACH (class_entry, *team->classes)
        if (can_overtake_by_tier(get_staged_class(*class_entry), best_class))
            best_class = get_staged_class(*class_entry);
    return best_class;
}

static bool can_start(const StagedClass *pending_class)
{
    FOR_EACH (fit, pending_class->request->zone_fits)
        if (capacity_fits(fit->zone->free_capacity, fit->placement))
            return !limit_counters_find_rejection(&pending_class->counters,
                                                  &pending_class->signature,
                                                  pending_class->tier == WITHIN_FLOOR);
    return false;
}

/* Releases the allocations of the class's team, and those of no better tier, until it can start.
 * Then restores them. */
static bool can_start_beside_better_tiers(GuardedClasses *self, const StagedClass *pending_class)
{
    self->released_allocations.count = 0;
    bool ok = can_start(pending_class);
    for (int32_t i = 0; !ok && i < self->allocation_table->slots.count; i++) {
        JobAllocation *allocation = self->allocation_table->slots.data[i];
        if (allocation->job == NONE ||
            (allocation->team != pending_class->signature.team &&
             allocation->tier < pending_class->tier && allocation->state != ALLOCATION_TERMINATING))
            continue;
        charge_allocation(self->zone_table, allocation, -1);
        ARRAY_PUSH(self->released_allocations, allocation);
        ok = can_start(pending_class);
    }
    FOR_EACH (allocation, self->released_allocations)
        charge_allocation(self->zone_table, *allocation, 1);
    return ok;
}

static int compare_first_jobs(const void *left, const void *right)
{
    const OverdueClass *a = left, *b = right;
    return a->pending_class->base.jobs.head.job - b->pending_class->base.jobs.head.job;
}

/* `relevant_count` is the number of overdue classes with `has_yielding_class`. */
static void select_oldest_overdue_class(GuardedClasses *self, int32_t relevant_count)
{
    if (relevant_count)
        qsort(self->overdue_classes.data, self->overdue_classes.count, sizeof(OverdueClass),
              compare_first_jobs);
    for (const OverdueClass *overdue_class = self->overdue_classes.data; relevant_count;
         overdue_class++) {
        if (can_start_beside_better_tiers(self, overdue_class->pending_class)) {
            if (overdue_class->has_yielding_class)
                ARRAY_PUSH(self->selection, overdue_class->pending_class);
            return;
        }
        relevant_count -= overdue_class->has_yielding_class;
    }
}

static void mark_selected_teams_stale(const GuardedClasses *self)
{
    FOR_EACH (guarded_class, self->selection)
        team_table_mark_stale(self->team_table, (*guarded_class)->team);
}

void guarded_classes_update(GuardedClasses *self)
{
    mark_selected_teams_stale(self);
    self->selection.count = self->overdue_classes.count = 0;
    int32_t relevant_count = 0;
    FOR_EACH (team, self->team_table->active_teams) {
        const StagedClass *best_class = find_best_tier_class(*team);
        FOR_EACH (class_entry, *(*team)->classes) {
            StagedClass *pending_class = get_staged_class(*class_entry);
            Urgency urgency = starvation_guard_get_urgency(self->starvation_guard, pending_class);
            bool has_yielding_class = can_overtake_by_tier(best_class, pending_class);
            if (urgency == URGENCY_OVERDUE) {
                ARRAY_PUSH(self->overdue_classes,
                           ((OverdueClass){pending_class, has_yielding_class}));
                relevant_count += has_yielding_class;
            } else if (urgency == URGENCY_DRAINING && has_yielding_class &&
                       can_start_beside_better_tiers(self, pending_class)) {
                ARRAY_PUSH(self->selection, pending_class);
            }
        }
    }
    select_oldest_overdue_class(self, relevant_count);
    mark_selected_teams_stale(self);
}

const StagedClasses *guarded_classes_get_selection(const GuardedClasses *self)
{
    return &self->selection;
}

const StagedClass *guarded_classes_find_blocking_class(const GuardedClasses *self,
                                                       const StagedClass *pending_class)
{
    const StagedClass *blocking_class = nullptr;
    FOR_EACH (class_entry, self->selection) {
        const StagedClass *guarded_class = *class_entry;
        if (guarded_class->team != pending_class->team ||
            !can_overtake_by_tier(pending_class, guarded_class))
            continue;
        bool could_preempt =
            guarded_class->signature.priority < pending_class->signature.priority &&
            victim_protection_allows_class(self->victim_protection, pending_class, guarded_class);
        if (!could_preempt && (!blocking_class || guarded_class->tier > blocking_class->tier))
            blocking_class = guarded_class;
    }
    return blocking_class;
}
