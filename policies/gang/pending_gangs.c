#include "policies/gang/pending_gangs.h"

void pending_gangs_init(PendingGangs *pending_gangs, const Scenario *scenario, Engine *engine,
                        const GangConfig *config, GangPolicy policy, LimitTracker *limits)
{
    *pending_gangs = (PendingGangs){.policy = policy};
    PendingQueueOptions options = {
        .keys = {.users = &limits->users,
                 .min_non_preemptible_priority = config->min_non_preemptible_priority,
                 .ignores_priority = policy.ops->get_sort_key != nullptr},
        .indexes_jobs = true,
        .tracker = limits,
        .reserves_for_blocked_jobs = policy.ops->get_sort_key != nullptr,
        .class_size = sizeof(GangClass),
        .request_size = sizeof(GangRequest)};
    pending_queue_init(&pending_gangs->queue, scenario, engine, options);
}

void pending_gangs_clear(PendingGangs *pending_gangs)
{
    pending_queue_clear(&pending_gangs->queue);
    timer_queue_clear(&pending_gangs->key_expiries);
}

void pending_gangs_add(PendingGangs *pending_gangs, JobId job, Millis now)
{
    Millis expiry_time;
    int64_t key = gang_policy_get_sort_key(pending_gangs->policy, job, now, &expiry_time);
    EquivalenceClass *pending_class = pending_queue_get_class(&pending_gangs->queue, job);
    if (!pending_class)
        return;
    pending_queue_add_job(&pending_gangs->queue, pending_class, job, key);
    EquivalenceClass **first_class = &((GangRequest *)pending_class->request)->cached_first_class;
    if (*first_class && pending_job_precedes(pending_class->jobs.head, (*first_class)->jobs.head))
        *first_class = pending_class;
    if (expiry_time != NEVER)
        timer_queue_set(&pending_gangs->key_expiries, (Timer){expiry_time, job, job});
}

void pending_gangs_remove(PendingGangs *pending_gangs, JobId job)
{
    const EquivalenceClass *pending_class = pending_gangs->queue.entries[job].pending_class;
    GangRequest *request = (GangRequest *)pending_class->request;
    if (request->cached_first_class == pending_class)
        request->cached_first_class = nullptr;
    pending_queue_remove_job(&pending_gangs->queue, job);
    timer_queue_cancel(&pending_gangs->key_expiries, job);
}

EquivalenceClass *pending_gangs_get_first_class(ResourceRequest *request)
{
    EquivalenceClass **first_class = &((GangRequest *)request)->cached_first_class;
    if (!*first_class)
        FOR_EACH (pending_class, request->classes)
            if (!*first_class ||
                pending_job_precedes((*pending_class)->jobs.head, (*first_class)->jobs.head))
                *first_class = *pending_class;
    return *first_class;
}

void pending_gangs_update_keys(PendingGangs *pending_gangs, Millis now)
{
    while (timer_queue_peek_time(&pending_gangs->key_expiries) <= now) {
        JobId job = timer_queue_pop(&pending_gangs->key_expiries);
        pending_gangs_remove(pending_gangs, job);
        pending_gangs_add(pending_gangs, job, now);
    }
}
