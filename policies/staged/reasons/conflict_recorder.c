#include "policies/staged/reasons/conflict_recorder.h"

struct ConflictRecorder {
    const PendingQueue *pending_queue;
    const AllocationTable *allocation_table;
    const VictimProtection *victim_protection;
    const VictimSelector *selector;
    const GuardedClasses *guarded_classes; /* or nullptr */
    QuotaTier max_tier;                    /* jobs of worse tiers have no conflicts */
    int64_t pass_count;

    /* Scratch */
    ARRAY(Capacity) capacities; /* by zone */
    JobAllocations conflicting_allocations;
};

ConflictRecorder *conflict_recorder_new(const PendingQueue *pending_queue,
                                        const ZoneTable *zone_table,
                                        const AllocationTable *allocation_table,
                                        const VictimProtection *victim_protection,
                                        const VictimSelector *selector,
                                        const GuardedClasses *guarded_classes)
{
    bool has_protection = victim_protection_is_enabled(victim_protection);
    if (!has_protection && !guarded_classes && !scenario_has_floors(pending_queue->scenario))
        return nullptr;
    ConflictRecorder *self = g_new(ConflictRecorder, 1);
    /* Without protection, a job within quota can wait only for other jobs within quota. */
    *self = (ConflictRecorder){.pending_queue = pending_queue,
                               .allocation_table = allocation_table,
                               .victim_protection = victim_protection,
                               .selector = selector,
                               .guarded_classes = guarded_classes,
                               .max_tier = has_protection ? WITHIN_QUOTA : WITHIN_FLOOR};
    for (int32_t zone = 0; zone < zone_table->zone_count; zone++) {
        Capacity capacity;
        capacity_clone(&capacity, zone_table->zones[zone].free_capacity);
        ARRAY_PUSH(self->capacities, capacity);
    }
    return self;
}

void conflict_recorder_free(ConflictRecorder *self)
{
    if (!self)
        return;
    FOR_EACH (capacity, self->capacities)
        capacity_clear(capacity);
    ARRAY_FREE(self->capacities);
    ARRAY_FREE(self->conflicting_allocations);
    g_free(self);
}

/* Returns the rule by which `allocation` retains its GPUs despite the guarantee of `pending_class`.
 * The result is NO_CONFLICT if it may be preempted, or if it has an equal right to the GPUs. */
static ConflictKind classify_allocation(const ConflictRecorder *self,
                                        const StagedClass *pending_class,
                                        const JobAllocation *allocation)
{
    if (victim_selector_get_score(self->selector, pending_class, allocation) > 0)
        return victim_protection_check_victim(self->victim_protection, pending_class, allocation);
    bool has_competing_floor = allocation->tier == WITHIN_FLOOR &&
                               pending_class->admission.tier == WITHIN_FLOOR &&
                               allocation->team != pending_class->signature.team;
    return has_competing_floor ? CONFLICT_FLOORS : NO_CONFLICT;
}

/* Tests the zone of `fit` without the job's victims, and without the allocations whose conflict is
 * at most `max_kind`. Returns whether it has found a conflict and completed `conflict`. */
static bool find_node_conflict(ConflictRecorder *self, const StagedClass *pending_class,
                               const ZoneFit *fit, ConflictKind max_kind, Conflict *conflict)
{
    Capacity *free_capacity = &self->capacities.data[fit->zone->index];
    capacity_copy(free_capacity, fit->zone->free_capacity);
    self->conflicting_allocations.count = 0;
    FOR_EACH (slot, self->allocation_table->slots) {
        JobAllocation *allocation = *slot;
        if (allocation->job == NONE || allocation->zone != fit->zone->index)
            continue;
        bool is_terminating = allocation->state == ALLOCATION_TERMINATING;
        bool is_conflicting =
            !is_terminating && classify_allocation(self, pending_class, allocation) <= max_kind;
        if (is_conflicting)
            ARRAY_PUSH(self->conflicting_allocations, allocation);
        if (is_conflicting || is_terminating ||
            victim_selector_get_score(self->selector, pending_class, allocation) > 0)
            capacity_add(free_capacity, &allocation->nodes, 1);
    }
    if (!capacity_fits(free_capacity, fit->placement))
        return false;

    /* The cause is the allocation after whose restoration the job no longer fits. */
    FOR_EACH (allocation, self->conflicting_allocations) {
        capacity_add(free_capacity, &(*allocation)->nodes, -1);
        if (!capacity_fits(free_capacity, fit->placement)) {
            conflict->blocking_job = (*allocation)->job;
            conflict->kind = classify_allocation(self, pending_class, *allocation);
            return true;
        }
    }
    conflict->kind = CONFLICT_CASCADE;
    return pending_class->variant.may_not_preempt || pending_class->exceeded_max_victims;
}

/* Returns whether the class has a conflict, and then completes `conflict`. */
static bool find_conflict(ConflictRecorder *self, const StagedClass *pending_class,
                          Conflict *conflict)
{
    const LimitCounter *counter = staged_class_get_blocking_counter(pending_class);
    if (counter) {
        conflict->kind = counter->reason == REASON_BUDGET   ? CONFLICT_BUDGET
                         : counter->reason == REASON_WINDOW ? CONFLICT_WINDOW
                                                            : CONFLICT_CEILING;
        return pending_class->admission.tier == WITHIN_FLOOR && counter->reason != REASON_QUOTA &&
               counter->reason != REASON_FLOORS;
    }
    FOR_EACH (fit, pending_class->request->zone_fits)
        if (find_node_conflict(self, pending_class, fit, CONFLICT_CASCADE, conflict) ||
            find_node_conflict(self, pending_class, fit, CONFLICT_FLOORS, conflict))
            return true;
    return false;
}

static void check_first_job(ConflictRecorder *self, StagedClass *pending_class)
{
    JobId job = pending_class->base.jobs.head.job;
    if (pending_class->admission.tier > self->max_tier || pending_class->last_checked_job == job ||
        pending_class->admission.is_yielding)
        return;
    pending_class->last_checked_job = job;
    Engine *engine = self->pending_queue->engine;
    Conflict conflict = {.time = engine_get_time(engine), .job = job, .blocking_job = NONE};
    if (find_conflict(self, pending_class, &conflict))
        engine_record_conflict(engine, conflict);
}

/* Records a conflict whenever the first job of a class begins to yield to a guarded job. */
static void check_yielding_classes(const ConflictRecorder *self, const StagedTeam *team)
{
    Engine *engine = self->pending_queue->engine;
    FOR_EACH (class_entry, *team->classes) {
        StagedClass *pending_class = get_staged_class(*class_entry);
        if (!pending_class->admission.is_yielding || pending_class->tier > WITHIN_QUOTA)
            continue;
        JobId job = pending_class->base.jobs.head.job;
        JobId guarded_job =
            guarded_classes_find_blocking_class(self->guarded_classes, pending_class)
                ->base.jobs.head.job;
        if (pending_class->last_yielding_pass < self->pass_count - 1 ||
            job != pending_class->last_yielding_job ||
            guarded_job != pending_class->last_guarded_job)
            engine_record_conflict(engine, (Conflict){engine_get_time(engine), job, guarded_job,
                                                      CONFLICT_STARVATION_GUARD});
        pending_class->last_yielding_pass = self->pass_count;
        pending_class->last_yielding_job = job;
        pending_class->last_guarded_job = guarded_job;
    }
}

void conflict_recorder_check_pending_jobs(ConflictRecorder *self)
{
    self->pass_count++;
    if (self->guarded_classes)
        FOR_EACH (guarded_class, *guarded_classes_get_selection(self->guarded_classes))
            check_yielding_classes(self, (*guarded_class)->team);
    FOR_EACH (request_entry, self->pending_queue->requests) {
        const StagedRequest *request = get_staged_request(*request_entry);
        if (request->admitted_counts[WITHIN_FLOOR] || request->admitted_counts[self->max_tier] ||
            request->rejected_within_floor_count)
            FOR_EACH (pending_class, request->base.classes)
                check_first_job(self, get_staged_class(*pending_class));
    }
}
