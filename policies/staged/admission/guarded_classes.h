/* Extends the starvation guards across the quota tiers of one team. A floor or a quota protects a
 * team from other teams, so it must not let the team's small jobs starve the team's own large job.
 *
 * The guarded classes are that of the oldest overdue job, and all draining classes. A class is
 * considered only if it could start once nothing but other teams' jobs of better tiers were
 * running; otherwise its team would give up its guarantees indefinitely.
 *
 * A class yields to a guarded class of its team if it has a better tier, or if both are
 * WITHIN_FLOOR and it is smaller. It then ranks in the tier of the guarded class and respects
 * reservations. It does not yield if it could preempt the guarded job as soon as that started. */
#pragma once

#include "policies/staged/order/starvation_guard.h"
#include "policies/staged/state/allocation_table.h"
#include "policies/staged/state/victim_protection.h"

typedef struct GuardedClasses GuardedClasses;

/* Returns nullptr if `policy` has no starvation guard, or if all jobs have the same tier. */
GuardedClasses *guarded_classes_new(const StagedPolicy *policy, const Scenario *scenario,
                                    const ZoneTable *zone_table,
                                    const AllocationTable *allocation_table, TeamTable *team_table,
                                    const StarvationGuard *starvation_guard,
                                    const VictimProtection *victim_protection);
/* Accepts nullptr. */
void guarded_classes_free(GuardedClasses *self);

/* Selects the guarded classes, and marks the teams of the old and the new selection as stale. The
 * tiers of all allocations and active classes must be up to date. */
void guarded_classes_update(GuardedClasses *self);
/* Returns the selection. It omits a class if no class of its team has a tier and a size to yield.
 */
const StagedClasses *guarded_classes_get_selection(const GuardedClasses *self);
/* Returns the class of the worst tier to which `pending_class` yields, or nullptr. */
const StagedClass *guarded_classes_find_blocking_class(const GuardedClasses *self,
                                                       const StagedClass *pending_class);
