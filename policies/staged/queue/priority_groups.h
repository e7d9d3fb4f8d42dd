/* Dominance pruning for traces in which jobs have individual priorities, and so individual classes.
 *
 * Classes that differ only in priority form a group. A class is dominated if another class of its
 * group outranks it regardless of wait times and has a job at least as short as its shortest. That
 * class would start, preempt or be blocked first, so the dominated class can stay inactive. Each
 * group thus has few active classes, however many priorities are pending. */
#pragma once

#include "policies/staged/state/staged_class.h"

typedef struct PriorityGroups PriorityGroups;

/* Returns nullptr if pruning is invalid under `policy`, or if every job has the priority of its job
 * class. `dominant_priority_gap` is that of the OrderStage. */
PriorityGroups *priority_groups_new(const StagedPolicy *policy, PendingQueue *pending_queue,
                                    double dominant_priority_gap, bool has_shared_guarantees);
/* Accepts nullptr. */
void priority_groups_free(PriorityGroups *self);

/* Sets the `priority_group` of a new class, unless pruning is invalid for that class. */
void priority_groups_add_class(PriorityGroups *self, StagedClass *pending_class);

/* The remaining functions require a class that has a group. */

/* Returns the group's non-dominated classes that have jobs, by descending priority. The address is
 * constant, and priority_groups_update_class updates the contents. */
const StagedClasses *priority_groups_get_non_dominated_classes(const StagedClass *pending_class);
/* Must be called after a job has been added to or removed from the class. Returns the classes that
 * have become dominated or empty; the result is valid until the next call. */
const StagedClasses *priority_groups_update_class(PriorityGroups *self, StagedClass *pending_class);
