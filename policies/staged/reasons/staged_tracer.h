/* Records the wait events of the traced job, for `clustersim explain`. An event has the job's wait
 * reason, the competing job with the best rank, and a description. */
#pragma once

#include "policies/staged/queue/staged_queue.h"
#include "policies/staged/state/allocation_table.h"

typedef struct StagedTracer StagedTracer;

StagedTracer *staged_tracer_new(JobId traced_job, const StagedClock *clock,
                                const PendingQueue *pending_queue,
                                const AllocationTable *allocation_table, JobScorer *scorer,
                                const LimitTable *limit_table,
                                AdmissionController *admission_controller,
                                const StagedQueue *queue);
/* Accepts nullptr. */
void staged_tracer_free(StagedTracer *self);

/* Must be called after update_request_wait_reasons. Does nothing unless the traced job is pending.
 */
void staged_tracer_record_event(StagedTracer *self);
