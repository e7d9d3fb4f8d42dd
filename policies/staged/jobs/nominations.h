/* A preemptor is nominated for the nodes that its victims free, and starts when they have
 * terminated. Until then the nomination reserves those nodes. A nomination that is
 * revoked returns its job to the queue. */
#pragma once

#include "policies/staged/jobs/allocation_manager.h"

typedef struct Nominations Nominations;

Nominations *nominations_new(const ZoneTable *zone_table, const AllocationTable *allocation_table,
                             StagedQueue *queue, AllocationManager *allocation_manager);
void nominations_free(Nominations *self);

/* Nominates a newly created `allocation`, and then acts like nominations_start_ready_jobs. See
 * allocation_manager_nominate for `end_time`. */
void nominations_add(Nominations *self, JobAllocation *allocation, Millis end_time);
/* Must be called when resources are released or limits change. */
void nominations_mark_stale(Nominations *self);
/* Starts each nominated job whose resources are free. Revokes those that cannot start any more. */
void nominations_start_ready_jobs(Nominations *self);

void nominations_revoke(Nominations *self, JobAllocation *allocation);
/* Revokes each nomination that includes `node`, which is a cluster index. */
void nominations_revoke_on_node(Nominations *self, int32_t node);
/* Releases the nomination of `job`, which must have one, without requeueing the job. */
void nominations_cancel_job(Nominations *self, JobId job);
