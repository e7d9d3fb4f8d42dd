/* The allocate, reclaim and preempt actions of a queue policy. Each action iterates over the
 * pending jobs in the policy's order. Placement is all-or-nothing, and a job that cannot be placed
 * is skipped.
 */
#pragma once

#include "policies/gang/allocator.h"
#include "policies/gang/job_order.h"
#include "policies/gang/victim_filter.h"

typedef struct GangActions GangActions;

GangActions *gang_actions_new(Engine *engine, const VictimFilter *filter, GangResources *resources,
                              PendingQueue *pending_queue, GangJobOrder *order,
                              GangAllocator *allocator);
void gang_actions_free(GangActions *actions);

/* Executes the enabled actions, for one session. */
void gang_actions_execute(GangActions *actions);
