#include "policies/kueue/scheduler/cycle/entry_processor.h"

#include "policies/kueue/scheduler/cycle/entry_iterator.h"

/* The quota that an entry has assumed or reserved. The entry also occupies the nodes of its
 * topology assignment. */
typedef struct {
    const SchedulerEntry *entry;
    FlavorResourceQuantities quota;
} EntryUsage;

struct EntryProcessor {
    FlavorAssigner *assigner;
    EntryIterator *iterator;
    bool must_simulate_single_entry;
    int64_t batch_count;
    /* The changes to the usage in the current batch. */
    ARRAY(EntryUsage) added_usages;
    AdmittedWorkloads preempted_workloads; /* the targets of the entries processed so far */
    /* The usage of `preempted_workloads` counts, except in the test of whether an entry fits. That
     * usage is restored lazily, before any other read of the usage. */
    bool is_preempted_usage_removed;
};

typedef enum { ENTRY_FITS, ENTRY_LACKS_QUOTA, ENTRY_LACKS_NODES } EntryFit;

EntryProcessor *entry_processor_new(const KueueConfig *config, const SchedulerCache *cache,
                                    FlavorAssigner *assigner)
{
    bool uses_tas = scheduler_cache_uses_tas(cache);
    EntryProcessor *processor = g_new(EntryProcessor, 1);
    *processor = (EntryProcessor){
        .assigner = assigner,
        .iterator = entry_iterator_new(config, scheduler_cache_get_hierarchy(cache), uses_tas),
        .must_simulate_single_entry = uses_tas || config->disable_optimizations};
    return processor;
}

void entry_processor_free(EntryProcessor *processor)
{
    entry_iterator_free(processor->iterator);
    ARRAY_FREE(processor->added_usages);
    ARRAY_FREE(processor->preempted_workloads);
    g_free(processor);
}

static void set_preempted_usage_removed(EntryProcessor *processor, bool is_removed)
{
    if (processor->is_preempted_usage_removed == is_removed)
        return;
    processor->is_preempted_usage_removed = is_removed;
    FOR_EACH (workload, processor->preempted_workloads)
        admitted_workload_update_usage(*workload, is_removed ? -1 : 1);
}

/* Removes (`sign` -1) or restores (`sign` 1) the usage of the targets of `entry` that no earlier
 * entry preempts. */
static void update_new_target_usage(const SchedulerEntry *entry, int32_t sign)
{
    FOR_EACH (target, entry->assignment.targets)
        if (!target->workload->is_cycle_target)
            admitted_workload_update_usage(target->workload, sign);
}

/* Removes the usage of `preempted_workloads` and of the targets of `entry`, and tests whether
 * `entry` then fits. The caller must restore the entry's new targets, or add them to
 * `preempted_workloads`. */
static EntryFit remove_targets_and_check_fit(EntryProcessor *processor, const SchedulerEntry *entry)
{
    const WorkloadAdmission *admission = &entry->assignment.admission;
    set_preempted_usage_removed(processor, true);
    update_new_target_usage(entry, -1);
    if (!resource_node_fits_with_borrowing(entry->cluster_queue->node, &admission->usage))
        return ENTRY_LACKS_QUOTA;
    return topology_assignment_fits(&admission->topology,
                                    &scheduler_entry_get_workload_info(entry)->pod_set)
               ? ENTRY_FITS
               : ENTRY_LACKS_NODES;
}

/* Recomputes the assignment if earlier entries occupy the nodes of its topology assignment. */
static void update_assignment_if_needed(EntryProcessor *processor, SchedulerEntry *entry)
{
    EntryFit fit = remove_targets_and_check_fit(processor, entry);
    update_new_target_usage(entry, 1);
    if (fit != ENTRY_LACKS_NODES)
        return;
    set_preempted_usage_removed(processor, false);
    entry->cache_version = NONE;
    flavor_assigner_reassign(processor->assigner, entry->head.job,
                             scheduler_entry_get_workload_info(entry), &entry->assignment);
}

static void update_entry_usage(const EntryUsage *usage, int32_t sign)
{
    const SchedulerEntry *entry = usage->entry;
    resource_node_update_usage(entry->cluster_queue->node, &usage->quota, sign);
    topology_assignment_update_usage(&entry->assignment.admission.topology,
                                     &scheduler_entry_get_workload_info(entry)->pod_set, sign);
}

static void add_entry_usage(EntryProcessor *processor, const SchedulerEntry *entry,
                            FlavorResourceQuantities quota)
{
    ARRAY_PUSH(processor->added_usages, ((EntryUsage){entry, quota}));
    update_entry_usage(&processor->added_usages.data[processor->added_usages.count - 1], 1);
}

/* The entry's requests, capped at the unused nominal quota or, if it borrows, at the borrowing
 * limit. The reservation prevents later entries from borrowing quota that `entry` could not
 * reclaim. */
static FlavorResourceQuantities compute_quota_to_reserve(const SchedulerEntry *entry)
{
    FlavorResourceQuantities reserved_quota = entry->assignment.admission.usage;
    FOR_EACH_RESOURCE (resource, reserved_quota.resources) {
        const ResourceQuota *quota =
            &entry->cluster_queue->node->quotas[reserved_quota.flavor_resources[resource]];
        int64_t excess = resource_quota_get_excess(quota);
        int64_t max_amount =
            entry->assignment.borrowing_level ? quota->borrowing_limit - excess : MAX(-excess, 0);
        reserved_quota.amounts[resource] = MIN(reserved_quota.amounts[resource], max_amount);
    }
    return reserved_quota;
}

static bool has_overlapping_targets(const SchedulerEntry *entry)
{
    FOR_EACH (target, entry->assignment.targets)
        if (target->workload->is_cycle_target)
            return true;
    return false;
}

/* The status that the assignment implies if no other entry interferes. */
static SchedulerEntryStatus get_uncontended_status(const FlavorAssignment *assignment)
{
    if (assignment->mode == ASSIGNMENT_FIT)
        return ENTRY_ASSUMED;
    return assignment->targets.count ? ENTRY_PREEMPTING : ENTRY_NOT_NOMINATED;
}

static SchedulerEntryStatus process_entry(EntryProcessor *processor, SchedulerEntry *entry)
{
    if (entry->assignment.admission.topology.count)
        update_assignment_if_needed(processor, entry);
    SchedulerEntryStatus status = get_uncontended_status(&entry->assignment);
    if (status == ENTRY_NOT_NOMINATED) {
        if (scheduler_entry_reserves_capacity(entry)) {
            set_preempted_usage_removed(processor, false);
            add_entry_usage(processor, entry, compute_quota_to_reserve(entry));
        }
        return status;
    }
    if (has_overlapping_targets(entry))
        return ENTRY_SKIPPED;
    if (remove_targets_and_check_fit(processor, entry) != ENTRY_FITS) {
        update_new_target_usage(entry, 1);
        return ENTRY_SKIPPED;
    }
    FOR_EACH (target, entry->assignment.targets) {
        target->workload->is_cycle_target = true;
        ARRAY_PUSH(processor->preempted_workloads, target->workload);
    }
    add_entry_usage(processor, entry, entry->assignment.admission.usage);
    return status;
}

static void restore_usage(EntryProcessor *processor)
{
    set_preempted_usage_removed(processor, false);
    FOR_EACH (workload, processor->preempted_workloads)
        (*workload)->is_cycle_target = false;
    processor->preempted_workloads.count = 0;
    while (processor->added_usages.count)
        update_entry_usage(&processor->added_usages.data[--processor->added_usages.count], -1);
}

static void process_entries_in_order(EntryProcessor *processor, SchedulerEntry *const *entries,
                                     int32_t entry_count)
{
    entry_iterator_start(processor->iterator, entries, entry_count);
    for (SchedulerEntry *entry; (entry = entry_iterator_get_next_entry(processor->iterator));) {
        entry->status = process_entry(processor, entry);
        if (entry_iterator_depends_on_usage(processor->iterator, entry))
            set_preempted_usage_removed(processor, false);
    }
    restore_usage(processor);
}

/* Whether exactly `entries`, with their current assignments, formed an earlier batch. Their
 * statuses are then still valid. */
static bool is_repeated_batch(SchedulerEntry *const *entries, int32_t entry_count)
{
    for (int32_t i = 0; i < entry_count; i++)
        if (entries[i]->batch_id == NONE || entries[i]->batch_id != entries[0]->batch_id)
            return false;
    return entries[0]->batch_size == entry_count;
}

void entry_processor_process_batch(EntryProcessor *processor, SchedulerEntry *const *entries,
                                   int32_t entry_count)
{
    if (!entry_count || is_repeated_batch(entries, entry_count))
        return;
    if (entry_count == 1 && !processor->must_simulate_single_entry &&
        !flavor_assignment_is_false_fit(&entries[0]->assignment))
        entries[0]->status = get_uncontended_status(&entries[0]->assignment);
    else
        process_entries_in_order(processor, entries, entry_count);
    for (int32_t i = 0; i < entry_count; i++) {
        entries[i]->batch_id = processor->batch_count;
        entries[i]->batch_size = entry_count;
    }
    processor->batch_count++;
}
