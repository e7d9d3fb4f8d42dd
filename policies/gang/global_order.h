/* The session of a global-order policy, after Algorithm 1 of Tiresias (NSDI 2019).
 *
 * Running and pending jobs are selected in sort key order while the total resources of their zone
 * suffice, regardless of how the resources are distributed over nodes. A running job that is not
 * selected is preempted. A selected job that has no valid placement stays pending, and reserves its
 * resources against all later jobs. */
#pragma once

#include "policies/gang/allocator.h"
#include "policies/gang/victim_filter.h"

typedef struct GlobalOrderSelector GlobalOrderSelector;

GlobalOrderSelector *global_order_new(Engine *engine, const VictimFilter *filter,
                                      GangResources *resources, PendingGangs *pending_gangs,
                                      GangAllocator *allocator);
void global_order_free(GlobalOrderSelector *selector);

/* Preempts and starts jobs. Returns false if a selected job could not be placed. */
bool global_order_select_jobs(GlobalOrderSelector *selector);
