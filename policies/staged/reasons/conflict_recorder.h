/* Records a Conflict when another rule denies a job the GPUs that its floor or quota
 * guarantees. The first job of each class is checked once, after the first pass that leaves it
 * pending. */
#pragma once

#include "policies/staged/admission/guarded_classes.h"
#include "policies/staged/preemption/victim_selector.h"
#include "policies/staged/state/allocation_table.h"

typedef struct ConflictRecorder ConflictRecorder;

/* Returns nullptr if no conflict can occur in this run. `guarded_classes` may be nullptr. */
ConflictRecorder *conflict_recorder_new(const PendingQueue *pending_queue,
                                        const ZoneTable *zone_table,
                                        const AllocationTable *allocation_table,
                                        const VictimProtection *victim_protection,
                                        const VictimSelector *selector,
                                        const GuardedClasses *guarded_classes);
/* Accepts nullptr. */
void conflict_recorder_free(ConflictRecorder *self);

/* Must be called after scheduling_pass_run. */
void conflict_recorder_check_pending_jobs(ConflictRecorder *self);
