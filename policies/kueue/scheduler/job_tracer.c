#include "policies/kueue/scheduler/job_tracer.h"

#include "policies/kueue/scheduler/status_messages.h"

struct KueueJobTracer {
    JobId job;
    const Trace *trace;
    Engine *engine;
    QueueManager *queue_manager;
    const PodScheduler *pod_scheduler;
    const ScheduleLoop *schedule_loop;
    /* The most recent wait event, if there has been one since the job was last queued. */
    bool has_event;
    WaitReason reason;
    JobId blocking_job;
    /* An eviction before the job's pods started, which is included in the detail of the next
     * event. */
    bool was_evicted;
    JobId preemptor;
    KueuePreemptionReason preemption_reason;
};

KueueJobTracer *job_tracer_new(JobId traced_job, const Trace *trace, Engine *engine,
                               QueueManager *queue_manager, const PodScheduler *pod_scheduler,
                               const ScheduleLoop *loop)
{
    KueueJobTracer *tracer = g_new(KueueJobTracer, 1);
    *tracer = (KueueJobTracer){traced_job,    trace,         engine,
                               queue_manager, pod_scheduler, .schedule_loop = loop};
    return tracer;
}

void job_tracer_free(KueueJobTracer *tracer)
{
    g_free(tracer);
}

void job_tracer_on_queued(KueueJobTracer *tracer, JobId job)
{
    if (job == tracer->job)
        tracer->has_event = false;
}

void job_tracer_on_unscheduled_eviction(KueueJobTracer *tracer, const PendingEviction *eviction)
{
    if (eviction->target.workload->job != tracer->job)
        return;
    tracer->was_evicted = true;
    tracer->preemptor = eviction->preemptor;
    tracer->preemption_reason = eviction->target.reason;
}

static void append_rejection(GString *message, const QueueManager *queue_manager, JobId job)
{
    const ClusterQueueHeap *pending_queue = queue_manager_find_queue(queue_manager, job);
    const KueueClusterQueue *spec =
        pending_queue ? cluster_queue_heap_get_cluster_queue(pending_queue)->spec : nullptr;
    const KueueLocalQueue *local_queue = queue_manager_find_local_queue(queue_manager, job);
    begin_status_clause(message);
    if (!spec)
        g_string_append(message, "the job's LocalQueue or ClusterQueue doesn't exist");
    else if (spec->inactive_reason)
        g_string_append_printf(message, "ClusterQueue %s is inactive: %s", spec->name,
                               spec->inactive_reason);
    else if (local_queue->is_stopped)
        g_string_append_printf(message, "LocalQueue %s is inactive", local_queue->name);
    else
        g_string_append(message, "workload namespace doesn't match ClusterQueue selector");
}

static void append_entry_status(GString *message, const SchedulerEntry *entry)
{
    int32_t target_count = entry->assignment.targets.count;
    if (entry->status == ENTRY_PREEMPTING)
        g_string_append_printf(begin_status_clause(message),
                               "pending the preemption of %d workload(s)", target_count);
    else if (entry->status == ENTRY_SKIPPED)
        g_string_append(begin_status_clause(message),
                        target_count
                            ? "workload has overlapping preemption targets with another workload"
                            : "workload no longer fits after processing another workload");
}

static void append_pending_status(GString *message, const ScheduleLoop *loop,
                                  const WorkloadInfo *workload_info, const WaitEvent *event)
{
    if (event->reason == REASON_ORDER) {
        g_string_append_printf(begin_status_clause(message), "ClusterQueue %s is StrictFIFO",
                               workload_info->cluster_queue->spec->name);
        return;
    }
    append_no_fit_reasons(message, workload_info);
    if (event->reason == REASON_PREEMPTION || event->reason == REASON_RESERVED)
        append_entry_status(message,
                            schedule_loop_get_entry(loop, workload_info->cluster_queue->index));
    if (!message->len && event->reason == REASON_QUOTA)
        g_string_append(message,
                        event->blocking_job == NONE
                            ? "inadmissible until the cohort's workloads are requeued"
                            : "only the head of a ClusterQueue is considered in each cycle");
}

/* `unscheduled_workload` and `heap` are both nullptr for a rejected job. Returns nullptr instead of
 * an empty string. */
static char *format_detail(const KueueJobTracer *tracer,
                           const AdmittedWorkload *unscheduled_workload, const WorkloadHeap *heap,
                           const WaitEvent *event)
{
    GString *message = g_string_new(nullptr);
    IdBuffer id_buffer;
    if (tracer->was_evicted)
        g_string_printf(message, "preempted for job %s (%s) before its pods started",
                        trace_format_job_id(tracer->trace, tracer->preemptor, &id_buffer),
                        get_preemption_reason_name(tracer->preemption_reason));
    if (unscheduled_workload) {
        g_autofree char *flavor_names = format_flavor_names(&unscheduled_workload->admission);
        g_string_append_printf(begin_status_clause(message),
                               "admitted on flavor %s, holding quota while its pods are pending",
                               flavor_names);
    } else if (heap) {
        append_pending_status(message, tracer->schedule_loop, &heap->workload_class->workload_info,
                              event);
    } else {
        append_rejection(message, tracer->queue_manager, tracer->job);
    }
    return g_string_free(message, !message->len);
}

/* Returns the head of `pending_queue` if `workload` is active and is not the head, or NONE. */
static JobId find_blocking_job(ClusterQueueHeap *pending_queue, PendingWorkload workload)
{
    if (!cluster_queue_heap_is_active(pending_queue, workload.heap))
        return NONE;
    JobId head_job = cluster_queue_heap_get_head(pending_queue).job;
    return head_job == workload.job ? NONE : head_job;
}

void job_tracer_record_wait(KueueJobTracer *tracer)
{
    JobId job = tracer->job;
    if (job == NONE || engine_get_job_view(tracer->engine, job).phase != JOB_PHASE_PENDING)
        return;
    const AdmittedWorkload *unscheduled_workload =
        pod_scheduler_find_unscheduled_workload(tracer->pod_scheduler, job);
    WorkloadHeap *heap = queue_manager_find_heap(tracer->queue_manager, job);
    WaitEvent event = {
        .start = engine_get_time(tracer->engine), .reason = REASON_QUOTA, .blocking_job = NONE};
    if (unscheduled_workload) {
        event.reason = pod_scheduler_get_wait_reason(tracer->pod_scheduler, unscheduled_workload);
    } else if (heap) {
        ClusterQueueHeap *pending_queue = queue_manager_find_queue(tracer->queue_manager, job);
        event.reason = wait_reasons_get_for_job(cluster_queue_heap_get_wait_reasons(pending_queue),
                                                job, heap->workload_class);
        event.blocking_job = find_blocking_job(pending_queue, (PendingWorkload){job, heap});
    }
    if (tracer->has_event && event.reason == tracer->reason &&
        event.blocking_job == tracer->blocking_job)
        return;
    event.detail = format_detail(tracer, unscheduled_workload, heap, &event);
    tracer->has_event = true;
    tracer->reason = event.reason;
    tracer->blocking_job = event.blocking_job;
    tracer->was_evicted = unscheduled_workload && unscheduled_workload->is_evicted;
    engine_record_wait_event(tracer->engine, job, event);
}
