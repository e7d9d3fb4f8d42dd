#include "policies/kueue/scheduler/queue/cluster_queue_heap.h"

#include "policies/kueue/scheduler/state_hash.h"

struct ClusterQueueHeap {
    ClusterQueue *cluster_queue;
    JobHeapState *job_states;
    PendingTrees trees;
    int32_t active_count; /* summed over `trees` */
    int32_t job_count, namespace_mismatch_count;
    int64_t version;
    PendingWorkload sticky_workload; /* `job` is NONE if there is none */
    LastAssignments last_assignments;
    QueueWaitReasons wait_reasons;
};

ClusterQueueHeap *cluster_queue_heap_new(ClusterQueue *cluster_queue,
                                         PendingJobCounter *job_counter, JobHeapState *job_states)
{
    int32_t tree_count = cluster_queue->afs ? afs_get_slot_count(cluster_queue->afs) : 1;
    ClusterQueueHeap *queue = g_new(ClusterQueueHeap, 1);
    *queue = (ClusterQueueHeap){.cluster_queue = cluster_queue,
                                .job_states = job_states,
                                .trees = {NEW(PendingTree, tree_count), tree_count, tree_count},
                                .sticky_workload.job = NONE,
                                .wait_reasons = {.job_counter = job_counter, .head_job = NONE}};
    return queue;
}

void cluster_queue_heap_free(ClusterQueueHeap *queue)
{
    FOR_EACH (tree, queue->trees)
        pending_tree_clear(tree);
    ARRAY_FREE(queue->trees);
    ARRAY_FREE(queue->last_assignments);
    g_free(queue);
}

ClusterQueue *cluster_queue_heap_get_cluster_queue(const ClusterQueueHeap *queue)
{
    return queue->cluster_queue;
}

const PendingTrees *cluster_queue_heap_get_trees(const ClusterQueueHeap *queue)
{
    return &queue->trees;
}

QueueWaitReasons *cluster_queue_heap_get_wait_reasons(ClusterQueueHeap *queue)
{
    return &queue->wait_reasons;
}

LastAssignments *cluster_queue_heap_get_last_assignments(ClusterQueueHeap *queue)
{
    return &queue->last_assignments;
}

int32_t cluster_queue_heap_get_job_count(const ClusterQueueHeap *queue)
{
    return queue->job_count;
}

int32_t cluster_queue_heap_get_active_count(const ClusterQueueHeap *queue)
{
    return queue->active_count;
}

int64_t cluster_queue_heap_get_version(const ClusterQueueHeap *queue)
{
    return queue->version;
}

static PendingTree *get_tree(const ClusterQueueHeap *queue, const WorkloadHeap *heap)
{
    return &queue->trees.data[heap->afs_slot_index];
}

static void update_active_count(ClusterQueueHeap *queue)
{
    int32_t active_count = 0;
    FOR_EACH (tree, queue->trees)
        active_count += tree->active_count;
    queue->active_count = active_count;
}

bool cluster_queue_heap_is_active(const ClusterQueueHeap *queue, const WorkloadHeap *heap)
{
    return pending_tree_is_active(get_tree(queue, heap), heap);
}

bool cluster_queue_heap_is_class_inadmissible(const ClusterQueueHeap *queue,
                                              const WorkloadClass *workload_class)
{
    for (const WorkloadHeap *heap = workload_class->heaps; heap; heap = heap->next_in_class)
        if (heap->job_count)
            return !cluster_queue_heap_is_active(queue, heap);
    return false;
}

static void update_job_counts(ClusterQueueHeap *queue, const WorkloadHeap *heap, int32_t delta)
{
    heap->workload_class->job_count += delta;
    queue->job_count += delta;
    queue->namespace_mismatch_count += heap->has_namespace_mismatch * delta;
    wait_reasons_add_jobs(&queue->wait_reasons, heap->workload_class, delta);
}

bool cluster_queue_heap_push(ClusterQueueHeap *queue, PendingWorkload workload,
                             bool *head_may_change)
{
    WorkloadHeap *heap = workload.heap;
    bool was_empty = !heap->job_count;
    bool becomes_first_job = was_empty || workload.job < heap->first_job, is_active = false;
    if (was_empty)
        is_active = !cluster_queue_heap_is_class_inadmissible(queue, heap->workload_class);
    else if (becomes_first_job)
        is_active = pending_tree_remove(get_tree(queue, heap), heap);
    bool was_pushed = workload_heap_push(heap, queue->job_states, workload.job);
    if (becomes_first_job && heap->job_count) {
        pending_tree_insert(get_tree(queue, heap), heap, is_active);
        update_active_count(queue);
        queue->version += was_empty || queue->cluster_queue->spec->is_strict_fifo;
    }
    if (was_pushed)
        update_job_counts(queue, heap, 1);
    *head_may_change = is_active;
    return was_pushed;
}

void cluster_queue_heap_delete(ClusterQueueHeap *queue, PendingWorkload workload)
{
    WorkloadHeap *heap = workload.heap;
    if (queue->wait_reasons.head_job == workload.job)
        wait_reasons_clear_override(&queue->wait_reasons);
    if (queue->sticky_workload.job == workload.job)
        queue->sticky_workload.job = NONE;
    last_assignments_remove(&queue->last_assignments, workload.job);

    bool was_first_job = heap->first_job == workload.job;
    bool is_active = was_first_job && pending_tree_remove(get_tree(queue, heap), heap);
    workload_heap_remove(heap, queue->job_states, workload.job);
    if (was_first_job && heap->job_count)
        pending_tree_insert(get_tree(queue, heap), heap, is_active);
    update_active_count(queue);
    update_job_counts(queue, heap, -1);
    queue->version++;
    if (!heap->workload_class->job_count)
        wait_reasons_set_for_class(&queue->wait_reasons, heap->workload_class,
                                   get_default_wait_reason(queue->cluster_queue));
}

void cluster_queue_heap_set_sticky_workload(ClusterQueueHeap *queue, PendingWorkload workload)
{
    if (!queue->cluster_queue->spec->is_strict_fifo)
        queue->sticky_workload = workload;
}

bool cluster_queue_heap_has_active_sticky_workload(const ClusterQueueHeap *queue)
{
    return queue->sticky_workload.job != NONE &&
           cluster_queue_heap_is_active(queue, queue->sticky_workload.heap);
}

static bool precedes_under_afs(const AdmissionFairSharing *afs, const WorkloadHeap *a,
                               const WorkloadHeap *b)
{
    double score_a = afs_get_score(afs, a->afs_slot_index),
           score_b = afs_get_score(afs, b->afs_slot_index);
    return score_a != score_b ? score_a < score_b
                              : workload_heap_get_sort_key(a) < workload_heap_get_sort_key(b);
}

static PendingWorkload get_head_under_afs(ClusterQueueHeap *queue, AdmissionFairSharing *afs)
{
    afs_refresh_scores(afs);
    WorkloadHeap *first_heap = nullptr;
    FOR_EACH (tree, queue->trees) {
        WorkloadHeap *heap = pending_tree_get_first_active_heap(tree);
        if (heap && (!first_heap || precedes_under_afs(afs, heap, first_heap)))
            first_heap = heap;
    }
    g_assert(first_heap);
    if (cluster_queue_heap_has_active_sticky_workload(queue) &&
        afs_get_score(afs, queue->sticky_workload.heap->afs_slot_index) ==
            afs_get_score(afs, first_heap->afs_slot_index))
        return queue->sticky_workload;
    return (PendingWorkload){first_heap->first_job, first_heap};
}

PendingWorkload cluster_queue_heap_get_head(ClusterQueueHeap *queue)
{
    if (queue->cluster_queue->afs)
        return get_head_under_afs(queue, queue->cluster_queue->afs);
    if (cluster_queue_heap_has_active_sticky_workload(queue))
        return queue->sticky_workload;
    WorkloadHeap *first_heap = pending_tree_get_first_active_heap(&queue->trees.data[0]);
    return (PendingWorkload){first_heap->first_job, first_heap};
}

void cluster_queue_heap_mark_class_inadmissible(ClusterQueueHeap *queue,
                                                const WorkloadClass *workload_class)
{
    for (const WorkloadHeap *heap = workload_class->heaps; heap; heap = heap->next_in_class)
        if (heap->job_count)
            pending_tree_deactivate(get_tree(queue, heap), heap);
    update_active_count(queue);
}

static void set_all_heaps_active(ClusterQueueHeap *queue, bool is_active)
{
    int32_t active_count = 0;
    FOR_EACH (tree, queue->trees) {
        pending_tree_set_all_active(tree, is_active);
        active_count += tree->active_count;
    }
    queue->active_count = active_count;
}

void cluster_queue_heap_queue_inadmissible_workloads(ClusterQueueHeap *queue)
{
    set_all_heaps_active(queue, true);
}

bool cluster_queue_heap_can_skip_heads(const ClusterQueueHeap *queue)
{
    return !queue->namespace_mismatch_count && !queue->wait_reasons.non_default_class_count &&
           !queue->last_assignments.count;
}

void cluster_queue_heap_skip_heads(ClusterQueueHeap *queue, int64_t cycle_count)
{
    if (cycle_count >= queue->active_count) {
        set_all_heaps_active(queue, false);
        return;
    }
    /* Under AFS or with a sticky workload, the heads do not follow the order of one tree. */
    for (; cycle_count > 0 && queue->active_count &&
           (queue->cluster_queue->afs || cluster_queue_heap_has_active_sticky_workload(queue));
         cycle_count--)
        cluster_queue_heap_mark_class_inadmissible(
            queue, cluster_queue_heap_get_head(queue).heap->workload_class);
    pending_tree_deactivate_prefix(&queue->trees.data[0], (int32_t)cycle_count);
    update_active_count(queue);
}

Millis cluster_queue_heap_get_next_reorder_time(const ClusterQueueHeap *queue)
{
    const AdmissionFairSharing *afs = queue->cluster_queue->afs;
    if (!afs)
        return NEVER;
    Millis next_time = NEVER;
    int32_t active_tree_count = 0;
    for (int32_t slot_index = 0; slot_index < queue->trees.count; slot_index++) {
        if (!queue->trees.data[slot_index].active_count)
            continue;
        Millis sample_time = afs_get_next_sample_time(afs, slot_index);
        next_time = MIN(next_time, sample_time);
        active_tree_count++;
    }
    return active_tree_count > 1 ? next_time : NEVER;
}

uint64_t cluster_queue_heap_hash_state(const ClusterQueueHeap *queue)
{
    uint64_t hash = state_hash_mix(STATE_HASH_SEED, queue->sticky_workload.job);
    hash = state_hash_mix(hash, last_assignments_hash_state(&queue->last_assignments));
    FOR_EACH (tree, queue->trees) {
        const WorkloadHeap *first_heap = pending_tree_get_first_active_heap(tree);
        hash = state_hash_mix(hash, tree->active_count);
        hash = state_hash_mix(hash, first_heap ? first_heap->first_job : NONE);
    }
    return hash;
}
