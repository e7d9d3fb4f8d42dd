#include "policies/kueue/scheduler/cycle/scheduling_cycle.h"

#include "policies/kueue/scheduler/cache/dominant_resource_share.h"
#include "policies/kueue/scheduler/cycle/entry_processor.h"

struct SchedulingCycle {
    CycleDependencies dependencies;
    EntryProcessor *processor;
    bool uses_fair_sharing, disable_optimizations;
};

SchedulingCycle *scheduling_cycle_new(const KueueConfig *config, CycleDependencies dependencies)
{
    SchedulingCycle *cycle = g_new(SchedulingCycle, 1);
    *cycle = (SchedulingCycle){
        .dependencies = dependencies,
        .processor = entry_processor_new(config, dependencies.cache, dependencies.assigner),
        .uses_fair_sharing = is_fair_sharing_enabled(&config->fair_sharing),
        .disable_optimizations = config->disable_optimizations};
    return cycle;
}

void scheduling_cycle_free(SchedulingCycle *cycle)
{
    entry_processor_free(cycle->processor);
    g_free(cycle);
}

/* Reuses the entry's assignment if neither the head nor the cache has changed. */
static void assign_flavors_to_head(SchedulingCycle *cycle, int64_t cycle_index,
                                   SchedulerEntry *entry, PendingWorkload head)
{
    const ClusterQueue *queue = entry->cluster_queue;
    LastAssignments *last_assignments =
        cluster_queue_heap_get_last_assignments(entry->pending_queue);
    last_assignments_remove_outdated(last_assignments, cycle_index, queue->generation);
    const LastAssignment *last_assignment = last_assignments_find(last_assignments, head.job);
    int64_t cache_version =
        scheduler_cache_get_version(cycle->dependencies.cache, queue->domain_index);
    bool is_reusable =
        !last_assignment && entry->head.job == head.job && entry->cache_version == cache_version;
    entry->head = head;
    if (is_reusable)
        return;
    entry->cache_version = last_assignment || cycle->disable_optimizations ? NONE : cache_version;
    entry->batch_id = NONE;
    flavor_assigner_assign(
        cycle->dependencies.assigner, head.job, scheduler_entry_get_workload_info(entry),
        last_assignment ? last_assignment->scan : (FlavorScanState){}, &entry->assignment);
}

/* Treats a head that a scenario limit blocks like a head that does not fit. */
static void apply_scenario_limits(SchedulingCycle *cycle, SchedulerEntry *entry)
{
    WaitReason reason;
    if (!flavor_assignment_is_feasible(&entry->assignment) ||
        !scenario_limits_is_job_blocked(cycle->dependencies.limits, entry->head.job, &reason))
        return;
    flavor_assignment_set_no_fit(&entry->assignment, reason);
    entry->cache_version = entry->batch_id = NONE;
    inadmissible_requeuer_mark_limit_blocked(cycle->dependencies.requeuer, entry->cluster_queue);
    if (entry->assignment.borrowing_level == 0)
        scenario_limits_record_conflict(cycle->dependencies.limits, entry->head.job, reason);
}

/* Returns false if the queue has no head, or its head is rejected. */
static bool nominate_head(SchedulingCycle *cycle, const SchedulingDomain *domain,
                          SchedulerEntry *entry)
{
    if (!scheduling_domain_begin_head_evaluation(domain, entry))
        return false;
    PendingWorkload head = cluster_queue_heap_get_head(entry->pending_queue);
    if (head.heap->has_namespace_mismatch) {
        queue_manager_reject_workload(cycle->dependencies.queue_manager, head);
        return false;
    }
    assign_flavors_to_head(cycle, scheduling_domain_get_cycle_index(domain), entry, head);
    if (cycle->dependencies.limits)
        apply_scenario_limits(cycle, entry);
    return true;
}

/* Nominates the entries from `begin_index` on. Removes the entries without a head, and returns
 * whether any entry was removed. */
static bool nominate_entries(SchedulingCycle *cycle, const SchedulingDomain *domain,
                             SchedulerEntries *entries, int32_t begin_index)
{
    int32_t end_index = entries->count;
    entries->count = begin_index;
    for (int32_t i = begin_index; i < end_index; i++)
        if (nominate_head(cycle, domain, entries->data[i]))
            entries->data[entries->count++] = entries->data[i];
    return entries->count < end_index;
}

static int32_t count_feasible_entries(const SchedulerEntries *entries)
{
    int32_t feasible_count = 0;
    FOR_EACH (entry, *entries)
        feasible_count += flavor_assignment_is_feasible(&(*entry)->assignment);
    return feasible_count;
}

/* An infeasible head normally affects other entries only by reserving quota. With TAS it can also
 * reserve nodes, and in a nested tournament it can represent its cohort. */
static bool must_process_all_heads(const SchedulingCycle *cycle, const SchedulingDomain *domain,
                                   const SchedulerEntries *entries, int32_t feasible_count)
{
    if (cycle->disable_optimizations || scheduler_cache_uses_tas(cycle->dependencies.cache))
        return true;
    bool is_order_significant =
        feasible_count > 1 ||
        (feasible_count == 1 && scheduling_domain_has_reserving_queue(domain));
    if (!is_order_significant || !cycle->uses_fair_sharing)
        return false;
    int32_t tree_index = entries->data[0]->cluster_queue->node->tree_index;
    return scheduler_cache_get_hierarchy(cycle->dependencies.cache)
        ->trees.data[tree_index]
        .has_nested_cohorts;
}

/* Moves the entries that are feasible or reserve capacity to the front, and returns their number.
 * Sets the status of the remaining entries. */
static int32_t partition_entries(SchedulerEntries *entries)
{
    int32_t front_count = 0;
    FOR_EACH (entry_pointer, *entries) {
        SchedulerEntry *entry = *entry_pointer;
        if (flavor_assignment_is_feasible(&entry->assignment) ||
            scheduler_entry_reserves_capacity(entry)) {
            *entry_pointer = entries->data[front_count];
            entries->data[front_count++] = entry;
        } else {
            entry->status = ENTRY_NOT_NOMINATED;
        }
    }
    return front_count;
}

/* Returns whether the head's LastAssignment changed. */
static bool update_last_assignment(const SchedulerEntry *entry, int64_t cycle_index)
{
    LastAssignments *assignments = cluster_queue_heap_get_last_assignments(entry->pending_queue);
    bool resumes_scan = (entry->status == ENTRY_SKIPPED || entry->status == ENTRY_NOT_NOMINATED) &&
                        flavor_scan_has_pending_flavors(&entry->assignment.scan);
    if (!resumes_scan)
        return last_assignments_remove(assignments, entry->head.job);
    return last_assignments_store(assignments,
                                  (LastAssignment){entry->head.job, entry->assignment.scan,
                                                   cycle_index, entry->cluster_queue->generation});
}

static void admit_workload(SchedulingCycle *cycle, PendingWorkload pending_workload,
                           const WorkloadAdmission *admission)
{
    AdmittedWorkload *workload =
        scheduler_cache_add_workload(cycle->dependencies.cache, pending_workload.job,
                                     &pending_workload.heap->workload_class->workload_info,
                                     pending_workload.heap->afs_slot_index, admission);
    queue_manager_delete_workload(cycle->dependencies.queue_manager, pending_workload);
    pod_scheduler_add_workload(cycle->dependencies.pod_scheduler, workload);
}

/* Returns whether any target is newly evicted. */
static bool issue_preemptions(SchedulingCycle *cycle, const SchedulerEntry *entry)
{
    bool has_new_eviction = false;
    FOR_EACH (target, entry->assignment.targets) {
        if (target->workload->is_evicted)
            continue;
        scheduler_cache_mark_evicted(cycle->dependencies.cache, target->workload);
        ARRAY_PUSH(*cycle->dependencies.evictions, ((PendingEviction){*target, entry->head.job}));
        has_new_eviction = true;
    }
    cluster_queue_heap_set_sticky_workload(entry->pending_queue, entry->head);
    return has_new_eviction;
}

/* A head that failed stays active under StrictFIFO, or if it has untried flavors. Otherwise its
 * class becomes inadmissible, and the result is true. */
static bool requeue_head(SchedulingCycle *cycle, const SchedulerEntry *entry)
{
    if (entry->cluster_queue->spec->is_strict_fifo ||
        flavor_scan_has_pending_flavors(&entry->assignment.scan))
        return false;
    queue_manager_mark_inadmissible(cycle->dependencies.queue_manager,
                                    entry->head.heap->workload_class,
                                    entry->assignment.wait_reason);
    return true;
}

/* Returns whether the cache or the pending queue changed. */
static bool commit_entry(SchedulingCycle *cycle, const SchedulerEntry *entry)
{
    switch (entry->status) {
    case ENTRY_ASSUMED:
        admit_workload(cycle, entry->head, &entry->assignment.admission);
        return true;
    case ENTRY_PREEMPTING:
        return issue_preemptions(cycle, entry);
    case ENTRY_NOT_NOMINATED:
        return requeue_head(cycle, entry);
    case ENTRY_SKIPPED:
        break;
    }
    return false;
}

CycleResult scheduling_cycle_run(SchedulingCycle *cycle, SchedulingDomain *domain,
                                 SchedulerEntries *entries)
{
    bool has_state_changed = nominate_entries(cycle, domain, entries, 0);

    /* The heads of deferred queues are infeasible, but may affect the other entries. */
    int32_t due_count = entries->count, feasible_count = count_feasible_entries(entries);
    bool processes_all_heads = must_process_all_heads(cycle, domain, entries, feasible_count);
    if (processes_all_heads || (feasible_count && scheduling_domain_has_reserving_queue(domain))) {
        scheduling_domain_collect_deferred_queues(domain, !processes_all_heads, entries);
        has_state_changed |= nominate_entries(cycle, domain, entries, due_count);
    }

    int32_t batch_size = processes_all_heads ? entries->count : partition_entries(entries);
    entry_processor_process_batch(cycle->processor, entries->data, batch_size);

    /* LastAssignments record the generations from before this cycle's admissions and evictions. */
    bool has_scan_advanced = false;
    FOR_EACH (entry, *entries)
        has_scan_advanced |=
            update_last_assignment(*entry, scheduling_domain_get_cycle_index(domain));
    FOR_EACH (entry, *entries)
        has_state_changed |= commit_entry(cycle, *entry);
    scheduling_domain_end_cycle(domain, entries);

    if (has_state_changed)
        return CYCLE_STATE_CHANGED;
    return has_scan_advanced ? CYCLE_FLAVOR_SCAN_ADVANCED : CYCLE_NO_CHANGE;
}

void scheduling_cycle_force_admission(SchedulingCycle *cycle, JobId job)
{
    WorkloadHeap *heap = queue_manager_find_heap(cycle->dependencies.queue_manager, job);
    FlavorAssignment assignment = {};
    if (heap && assign_flavors_ignoring_quota(&heap->workload_class->workload_info, &assignment))
        admit_workload(cycle, (PendingWorkload){job, heap}, &assignment.admission);
    flavor_assignment_clear(&assignment);
}
