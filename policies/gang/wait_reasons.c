#include "policies/gang/wait_reasons.h"

void gang_report_wait_reasons(Engine *engine, PendingQueue *pending_queue,
                              const NodePool *future_idle, const GangAllocations *pipelined_gangs)
{
    PendingGpuDemand demand = {};
    FOR_EACH (gang, *pipelined_gangs)
        demand.held_gpus += (*gang)->gpus;
    pending_queue_check_limits(pending_queue);
    pending_queue_classify_waits(pending_queue, future_idle, &demand);
    engine_set_pending_demand(engine, demand);
}

/* Returns the first job among `traced_class` and the classes that compete with it for a zone. A
 * class that a limit rejects competes with no other class. */
static GangCandidate find_first_competitor(const PendingQueue *pending_queue, GangJobOrder *order,
                                           const EquivalenceClass *traced_class)
{
    EquivalenceClasses competitors = {};
    FOR_EACH (request, pending_queue->requests)
        FOR_EACH (other_class, (*request)->classes)
            if (*other_class == traced_class ||
                (traced_class->rejection.reason == NOT_REJECTED &&
                 (*other_class)->rejection.reason == NOT_REJECTED &&
                 zone_requests_overlap(&(*request)->zones, &traced_class->request->zones)))
                ARRAY_PUSH(competitors, *other_class);
    GangCandidate first_candidate = job_order_select_first(order, &competitors);
    ARRAY_FREE(competitors);
    return first_candidate;
}

void gang_trace_job(Engine *engine, const PendingGangs *pending_gangs,
                    const GangAllocations *pipelined_gangs, GangJobOrder *order, JobId job)
{
    WaitEvent event = {
        .start = engine_get_time(engine), .reason = REASON_PREEMPTION, .blocking_job = NONE};
    FOR_EACH (gang, *pipelined_gangs)
        if ((*gang)->job == job)
            engine_record_wait_event(engine, job, event);
    GangCandidate traced_candidate = pending_gangs_find(pending_gangs, job);
    if (!traced_candidate.pending_class)
        return;
    GangPolicy policy = pending_gangs->policy;
    GangCandidate first_candidate =
        find_first_competitor(&pending_gangs->queue, order, traced_candidate.pending_class);
    event.reason = pending_queue_get_wait_reason(traced_candidate.pending_class);
    event.detail = policy.ops->describe_job(policy.self, traced_candidate);
    if (first_candidate.pending.job != job) {
        g_autofree char *first_detail = policy.ops->describe_job(policy.self, first_candidate);
        g_autofree char *traced_detail = event.detail;
        event.blocking_job = first_candidate.pending.job;
        event.detail =
            g_strdup_printf("blocking job: %s; this job: %s", first_detail, traced_detail);
    }
    engine_record_wait_event(engine, job, event);
}
