#include "policies/kueue/scheduler/queue/queue_manager.h"

#include "policies/kueue/scheduler/status_messages.h"

struct QueueManager {
    QueueManagerOptions options;
    const Trace *trace;
    PendingJobCounter *job_counter;
    Engine *engine;
    WorkloadClassTable *class_table;
    ARRAY(ClusterQueueHeap *) queues;
};

QueueManager *queue_manager_new(const QueueManagerOptions *options, const SchedulerCache *cache,
                                PendingJobCounter *job_counter, Engine *engine)
{
    QueueManager *manager = g_new(QueueManager, 1);
    *manager =
        (QueueManager){.options = *options,
                       .trace = &options->scenario->trace,
                       .job_counter = job_counter,
                       .engine = engine,
                       .class_table = workload_class_table_new(options->config, options->scenario,
                                                               options->has_scenario_limits)};
    for (int32_t i = 0; i < scheduler_cache_get_queue_count(cache); i++)
        ARRAY_PUSH(manager->queues, cluster_queue_heap_new(scheduler_cache_find_queue(cache, i),
                                                           job_counter, options->job_states));
    return manager;
}

void queue_manager_free(QueueManager *manager)
{
    FOR_EACH (queue, manager->queues)
        cluster_queue_heap_free(*queue);
    ARRAY_FREE(manager->queues);
    workload_class_table_free(manager->class_table);
    g_free(manager);
}

ClusterQueueHeap *queue_manager_get_queue(const QueueManager *manager, int32_t queue_index)
{
    return manager->queues.data[queue_index];
}

/* Returns NONE if the job's ClusterQueue does not exist. */
static int32_t find_queue_index(const QueueManager *manager, JobId job)
{
    return manager->options.routes->cluster_queue_by_team.data[manager->trace->jobs.data[job].team];
}

ClusterQueueHeap *queue_manager_find_queue(const QueueManager *manager, JobId job)
{
    int32_t queue_index = find_queue_index(manager, job);
    return queue_index == NONE ? nullptr : manager->queues.data[queue_index];
}

const KueueLocalQueue *queue_manager_find_local_queue(const QueueManager *manager, JobId job)
{
    const IndexArray *local_queue_by_label = &manager->options.routes->local_queue_by_label;
    int32_t label_index =
        trace_get_attributes(manager->trace, &manager->trace->jobs.data[job])->queue;
    if (label_index == NONE || label_index >= local_queue_by_label->count ||
        local_queue_by_label->data[label_index] == NONE)
        return nullptr;
    const KueueLocalQueue *local_queue =
        &manager->options.config->local_queues.data[local_queue_by_label->data[label_index]];
    return local_queue->cluster_queue == find_queue_index(manager, job) ? local_queue : nullptr;
}

/* Creates the class and the heap of `job` if necessary. `local_queue` may be nullptr. */
static WorkloadHeap *get_heap(QueueManager *manager, JobId job, ClusterQueue *cluster_queue,
                              const KueueLocalQueue *local_queue)
{
    WorkloadClass *workload_class = workload_class_table_get(
        manager->class_table, &manager->trace->jobs.data[job], cluster_queue);
    int32_t afs_slot_index = 0;
    if (local_queue && cluster_queue->afs)
        afs_slot_index =
            afs_find_slot(cluster_queue->afs,
                          (int32_t)(local_queue - manager->options.config->local_queues.data));
    return workload_class_get_heap(workload_class, afs_slot_index,
                                   local_queue && !local_queue->is_namespace_selected);
}

WorkloadHeap *queue_manager_find_heap(QueueManager *manager, JobId job)
{
    if (!manager->options.job_states[job].is_pending)
        return nullptr;
    const ClusterQueueHeap *queue = manager->queues.data[find_queue_index(manager, job)];
    return get_heap(manager, job, cluster_queue_heap_get_cluster_queue(queue),
                    queue_manager_find_local_queue(manager, job));
}

static void notify_head_changed(const QueueManager *manager, int32_t queue_index)
{
    manager->options.on_head_changed(manager->options.user_data, queue_index);
}

static void count_rejected_job(const QueueManager *manager, JobId job, int32_t delta)
{
    const Job *job_spec = &manager->trace->jobs.data[job];
    pending_job_counter_add(manager->job_counter, job_spec->team, job_spec->gpus, REASON_QUOTA,
                            delta);
}

static const char NAMESPACE_MISMATCH[] = "its namespace does not match the ClusterQueue's selector";

static void record_obstacle(const QueueManager *manager, JobId job, Obstacle obstacle,
                            const char *cause)
{
    engine_record_obstacle(manager->engine, job, obstacle);
    engine_record_obstacle_cause(manager->engine, job, "is inadmissible: %s", cause);
}

static void reject_job(const QueueManager *manager, JobId job, const char *cause)
{
    count_rejected_job(manager, job, 1);
    record_obstacle(manager, job, OBSTACLE_QUOTA, cause);
}

bool queue_manager_add_workload(QueueManager *manager, JobId job)
{
    ClusterQueueHeap *queue = queue_manager_find_queue(manager, job);
    ClusterQueue *cluster_queue = queue ? cluster_queue_heap_get_cluster_queue(queue) : nullptr;
    const KueueLocalQueue *local_queue = queue_manager_find_local_queue(manager, job);
    const char *rejection_cause =
        !queue                                   ? "its ClusterQueue does not exist"
        : cluster_queue->spec->inactive_reason   ? "its ClusterQueue is inactive"
        : local_queue && local_queue->is_stopped ? "its LocalQueue is stopped"
                                                 : nullptr;
    if (rejection_cause) {
        reject_job(manager, job, rejection_cause);
        return true;
    }
    WorkloadHeap *heap = get_heap(manager, job, cluster_queue, local_queue);
    /* Kueue never requeues an inadmissible workload whose namespace does not match. */
    if (heap->has_namespace_mismatch &&
        cluster_queue_heap_is_class_inadmissible(queue, heap->workload_class)) {
        reject_job(manager, job, NAMESPACE_MISMATCH);
        return true;
    }
    const WorkloadInfo *workload_info = &heap->workload_class->workload_info;
    if (workload_info->obstacle != OBSTACLE_NONE) {
        g_autoptr(GString) cause = g_string_new(nullptr);
        append_no_fit_reasons(cause, workload_info);
        record_obstacle(manager, job, workload_info->obstacle, cause->str);
    }
    bool head_may_change;
    if (!cluster_queue_heap_push(queue, (PendingWorkload){job, heap}, &head_may_change))
        return false;
    if (head_may_change)
        notify_head_changed(manager, cluster_queue->index);
    return true;
}

void queue_manager_delete_workload(QueueManager *manager, PendingWorkload workload)
{
    WorkloadClass *workload_class = workload.heap->workload_class;
    int32_t queue_index = workload_class->workload_info.cluster_queue->index;
    cluster_queue_heap_delete(manager->queues.data[queue_index], workload);
    notify_head_changed(manager, queue_index);
    if (!workload_class->job_count)
        workload_class_table_release(manager->class_table, workload_class);
}

void queue_manager_reject_workload(QueueManager *manager, PendingWorkload workload)
{
    queue_manager_delete_workload(manager, workload);
    reject_job(manager, workload.job, NAMESPACE_MISMATCH);
}

void queue_manager_cancel_job(QueueManager *manager, JobId job)
{
    WorkloadHeap *heap = queue_manager_find_heap(manager, job);
    if (heap)
        queue_manager_delete_workload(manager, (PendingWorkload){job, heap});
    else
        count_rejected_job(manager, job, -1);
}

void queue_manager_mark_inadmissible(QueueManager *manager, WorkloadClass *workload_class,
                                     WaitReason reason)
{
    int32_t queue_index = workload_class->workload_info.cluster_queue->index;
    ClusterQueueHeap *queue = manager->queues.data[queue_index];
    QueueWaitReasons *wait_reasons = cluster_queue_heap_get_wait_reasons(queue);
    wait_reasons_clear_override(wait_reasons);
    wait_reasons_set_for_class(wait_reasons, workload_class, reason);
    for (WorkloadHeap *heap = workload_class->heaps; heap; heap = heap->next_in_class)
        while (heap->has_namespace_mismatch && heap->job_count)
            queue_manager_reject_workload(manager, (PendingWorkload){heap->first_job, heap});
    cluster_queue_heap_mark_class_inadmissible(queue, workload_class);
    notify_head_changed(manager, queue_index);
}

void queue_manager_queue_inadmissible_workloads(QueueManager *manager, int32_t queue_index)
{
    ClusterQueueHeap *queue = manager->queues.data[queue_index];
    if (!cluster_queue_heap_get_job_count(queue))
        return;
    cluster_queue_heap_queue_inadmissible_workloads(queue);
    notify_head_changed(manager, queue_index);
}
