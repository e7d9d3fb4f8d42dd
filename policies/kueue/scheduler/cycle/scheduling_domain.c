#include "policies/kueue/scheduler/cycle/scheduling_domain.h"

#include "policies/kueue/scheduler/cycle/admission_bounds.h"

typedef struct {
    SchedulerEntry entry; /* must be the first member */
    AdmissionBounds *bounds;
    int64_t due_cycle_index;
    int64_t due_cache_version;  /* for which `due_cycle_index` is valid, or NONE */
    int64_t synced_cycle_index; /* the pending queue reflects the heads of all earlier cycles */
    bool is_strict_fifo;
    bool is_in_active_queues; /* see SchedulingDomain.active_queues */
} DomainQueue;

struct SchedulingDomain {
    const SchedulerCache *cache;
    int32_t index;
    bool disable_optimizations, has_reserving_queue;
    int64_t cycle_index;
    SchedulerEntries all_queues;
    SchedulerEntries active_queues; /* with active workloads, in order of activation */
};

static DomainQueue *get_domain_queue(SchedulerEntry *entry)
{
    return (DomainQueue *)entry;
}

SchedulingDomain *scheduling_domain_new(const SchedulerCache *cache, int32_t domain_index,
                                        bool disable_optimizations)
{
    SchedulingDomain *domain = g_new(SchedulingDomain, 1);
    *domain =
        (SchedulingDomain){cache, domain_index, .disable_optimizations = disable_optimizations};
    return domain;
}

void scheduling_domain_free(SchedulingDomain *domain)
{
    FOR_EACH (entry, domain->all_queues) {
        DomainQueue *queue = get_domain_queue(*entry);
        flavor_assignment_clear(&queue->entry.assignment);
        admission_bounds_free(queue->bounds);
        g_free(queue);
    }
    ARRAY_FREE(domain->all_queues);
    ARRAY_FREE(domain->active_queues);
    g_free(domain);
}

SchedulerEntry *scheduling_domain_add_queue(SchedulingDomain *domain,
                                            ClusterQueueHeap *pending_queue,
                                            const PreemptionBounds *bounds)
{
    ClusterQueue *cluster_queue = cluster_queue_heap_get_cluster_queue(pending_queue);
    DomainQueue *queue = g_new(DomainQueue, 1);
    *queue = (DomainQueue){
        .entry = {cluster_queue, pending_queue, .cache_version = NONE, .batch_id = NONE},
        .bounds = admission_bounds_new(pending_queue, bounds),
        .is_strict_fifo = cluster_queue->spec->is_strict_fifo};
    domain->has_reserving_queue |= cluster_queue_reserves_capacity(cluster_queue);
    ARRAY_PUSH(domain->all_queues, &queue->entry);
    return &queue->entry;
}

int64_t scheduling_domain_get_cycle_index(const SchedulingDomain *domain)
{
    return domain->cycle_index;
}

bool scheduling_domain_has_reserving_queue(const SchedulingDomain *domain)
{
    return domain->has_reserving_queue;
}

static bool is_queue_deferred(const SchedulingDomain *domain, const DomainQueue *queue)
{
    return queue->due_cycle_index > domain->cycle_index;
}

bool scheduling_domain_has_deferred_queue(const SchedulingDomain *domain)
{
    FOR_EACH (entry, domain->active_queues) {
        const DomainQueue *queue = get_domain_queue(*entry);
        if (!queue->is_strict_fifo && is_queue_deferred(domain, queue))
            return true;
    }
    return false;
}

static int32_t get_active_count(const DomainQueue *queue)
{
    return cluster_queue_heap_get_active_count(queue->entry.pending_queue);
}

bool scheduling_domain_notify_head_changed(SchedulingDomain *domain, SchedulerEntry *entry)
{
    DomainQueue *queue = get_domain_queue(entry);
    queue->due_cache_version = NONE;
    if (!get_active_count(queue))
        return false;
    if (!queue->is_in_active_queues) {
        queue->is_in_active_queues = true;
        queue->synced_cycle_index = domain->cycle_index;
        ARRAY_PUSH(domain->active_queues, entry);
    }
    return true;
}

/* Makes the heads of the cycles in which `queue` was deferred inadmissible. A StrictFIFO head stays
 * active when it fails. */
static void sync_pending_queue(const SchedulingDomain *domain, DomainQueue *queue)
{
    if (!queue->is_strict_fifo && queue->synced_cycle_index < domain->cycle_index)
        cluster_queue_heap_skip_heads(queue->entry.pending_queue,
                                      domain->cycle_index - queue->synced_cycle_index);
    queue->synced_cycle_index = domain->cycle_index;
}

/* The first cycle in which the head may be feasible, if the cache does not change. */
static int64_t find_due_cycle(const SchedulingDomain *domain, DomainQueue *queue)
{
    ClusterQueueHeap *pending_queue = queue->entry.pending_queue;
    const ClusterQueue *cluster_queue = queue->entry.cluster_queue;
    last_assignments_remove_outdated(cluster_queue_heap_get_last_assignments(pending_queue),
                                     domain->cycle_index, cluster_queue->generation);
    bool can_defer =
        !domain->disable_optimizations && cluster_queue_heap_can_skip_heads(pending_queue);
    if (can_defer && !admission_bounds_has_feasible_workload(queue->bounds))
        return NO_CYCLE;
    sync_pending_queue(domain, queue);
    if (!get_active_count(queue))
        return NO_CYCLE;
    if (!can_defer || queue->is_strict_fifo || cluster_queue->afs ||
        cluster_queue_heap_has_active_sticky_workload(pending_queue))
        return domain->cycle_index;
    int32_t infeasible_count = admission_bounds_find_first_feasible_index(queue->bounds);
    return infeasible_count == NONE ? NO_CYCLE : domain->cycle_index + infeasible_count;
}

/* Returns false if `queue` has no active workloads. The caller must then remove it from
 * `active_queues`. */
static bool update_active_membership(DomainQueue *queue)
{
    queue->is_in_active_queues = get_active_count(queue) > 0;
    if (!queue->is_in_active_queues)
        wait_reasons_clear_override(
            cluster_queue_heap_get_wait_reasons(queue->entry.pending_queue));
    return queue->is_in_active_queues;
}

int64_t scheduling_domain_collect_due_queues(SchedulingDomain *domain, SchedulerEntries *entries)
{
    int64_t cache_version = scheduler_cache_get_version(domain->cache, domain->index);
    int64_t next_due_cycle_index = NO_CYCLE;
    int32_t retained_count = 0;
    entries->count = 0;
    FOR_EACH (entry, domain->active_queues) {
        DomainQueue *queue = get_domain_queue(*entry);
        /* Under AFS a class can have several heaps, so the number of heaps does not determine
         * whether the deferred cycles have exhausted the queue. */
        if (queue->entry.cluster_queue->afs ||
            get_active_count(queue) <= domain->cycle_index - queue->synced_cycle_index)
            sync_pending_queue(domain, queue);
        if (queue->due_cache_version != cache_version && get_active_count(queue)) {
            queue->due_cache_version = cache_version;
            queue->due_cycle_index = find_due_cycle(domain, queue);
        }
        if (!update_active_membership(queue))
            continue;
        domain->active_queues.data[retained_count++] = &queue->entry;
        if (is_queue_deferred(domain, queue))
            next_due_cycle_index = MIN(next_due_cycle_index, queue->due_cycle_index);
        else
            ARRAY_PUSH(*entries, &queue->entry);
    }
    domain->active_queues.count = retained_count;
    return next_due_cycle_index;
}

void scheduling_domain_collect_deferred_queues(const SchedulingDomain *domain,
                                               bool excludes_non_reserving,
                                               SchedulerEntries *entries)
{
    FOR_EACH (entry, domain->active_queues)
        if (is_queue_deferred(domain, get_domain_queue(*entry)) &&
            (!excludes_non_reserving || cluster_queue_reserves_capacity((*entry)->cluster_queue)))
            ARRAY_PUSH(*entries, *entry);
}

bool scheduling_domain_begin_head_evaluation(const SchedulingDomain *domain, SchedulerEntry *entry)
{
    DomainQueue *queue = get_domain_queue(entry);
    sync_pending_queue(domain, queue);
    queue->synced_cycle_index++;
    return get_active_count(queue) > 0;
}

void scheduling_domain_end_cycle(SchedulingDomain *domain, const SchedulerEntries *entries)
{
    /* Even the head of a deferred queue can find targets, if its assignment is recomputed in the
     * middle of the cycle. */
    FOR_EACH (entry, *entries)
        if ((*entry)->status != ENTRY_NOT_NOMINATED)
            get_domain_queue(*entry)->due_cycle_index = domain->cycle_index;
    domain->cycle_index++;
}

void scheduling_domain_skip_to_cycle(SchedulingDomain *domain, int64_t cycle_index,
                                     const SchedulerEntries *entries)
{
    domain->cycle_index = cycle_index;
    FOR_EACH (entry, *entries)
        get_domain_queue(*entry)->synced_cycle_index = cycle_index;
}

static WaitReason get_head_wait_reason(const SchedulingDomain *domain, const DomainQueue *queue)
{
    const FlavorAssignment *assignment = &queue->entry.assignment;
    if (is_queue_deferred(domain, queue))
        return REASON_QUOTA;
    if (queue->entry.status == ENTRY_NOT_NOMINATED || flavor_assignment_is_false_fit(assignment))
        return assignment->wait_reason;
    return assignment->targets.count ? REASON_PREEMPTION : REASON_RESERVED;
}

const SchedulerEntries *scheduling_domain_finish_cycles(SchedulingDomain *domain)
{
    int32_t retained_count = 0;
    FOR_EACH (entry, domain->active_queues) {
        DomainQueue *queue = get_domain_queue(*entry);
        ClusterQueueHeap *pending_queue = queue->entry.pending_queue;
        if (!queue->is_strict_fifo && is_queue_deferred(domain, queue))
            cluster_queue_heap_skip_heads(pending_queue, get_active_count(queue));
        if (!update_active_membership(queue))
            continue;
        domain->active_queues.data[retained_count++] = &queue->entry;
        PendingWorkload head = cluster_queue_heap_get_head(pending_queue);
        wait_reasons_override_head(cluster_queue_heap_get_wait_reasons(pending_queue), head.job,
                                   head.heap->workload_class, get_head_wait_reason(domain, queue));
    }
    domain->active_queues.count = retained_count;
    return &domain->active_queues;
}
