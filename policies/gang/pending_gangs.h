/* The pending jobs, sorted within each class by the policy's sort key. */
#pragma once

#include "policies/gang/gang_policy.h"
#include "sim/util/timer_queue.h"

typedef struct {
    PendingQueue queue;      /* its classes are GangClass */
    TimerQueue key_expiries; /* by job */
    GangPolicy policy;
} PendingGangs;

/* `limits` determines which classes are rejected. */
void pending_gangs_init(PendingGangs *pending_gangs, const Scenario *scenario, Engine *engine,
                        const GangConfig *config, GangPolicy policy, LimitTracker *limits);
void pending_gangs_clear(PendingGangs *pending_gangs);

void pending_gangs_add(PendingGangs *pending_gangs, JobId job, Millis now);
void pending_gangs_remove(PendingGangs *pending_gangs, JobId job);
/* Returns the class that contains the first pending job of `request`. */
EquivalenceClass *pending_gangs_get_first_class(ResourceRequest *request);
/* Reinserts the jobs whose sort keys have expired. */
void pending_gangs_update_keys(PendingGangs *pending_gangs, Millis now);

/* The result's `pending_class` is nullptr if `job` is not pending. */
static inline GangCandidate pending_gangs_find(const PendingGangs *pending_gangs, JobId job)
{
    QueueEntry queue_entry = pending_gangs->queue.entries[job];
    return (GangCandidate){queue_entry.pending_class, {.key = queue_entry.key, .job = job}};
}
