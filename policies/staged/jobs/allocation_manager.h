/* The life cycle of a JobAllocation:
 *
 *   create --> [nominate --> unnominate] --> start --> [terminate] --> release
 *
 * A nominated allocation may also be released directly. From nomination or start until release, an
 * allocation is counted in its zone and in its limit counters. */
#pragma once

#include "policies/staged/jobs/allocation_tracker.h"
#include "policies/staged/jobs/elastic_scaler.h"
#include "policies/staged/queue/staged_queue.h"

typedef struct AllocationManager AllocationManager;

AllocationManager *allocation_manager_new(Engine *engine, const StagedClock *clock,
                                          const ZoneTable *zone_table,
                                          AllocationTable *allocation_table, JobScorer *scorer,
                                          AdmissionController *admission_controller,
                                          VictimProtection *victim_protection, StagedQueue *queue,
                                          AllocationTracker *tracker,
                                          ElasticScaler *elastic_scaler);
void allocation_manager_free(AllocationManager *self);

/* Removes `job` from the queue, and allocates a copy of `nodes` in `zone` to it. */
JobAllocation *allocation_manager_create(AllocationManager *self, const StagedCandidate *job,
                                         int32_t zone, const Allocation *nodes);
/* `end_time` is the expected end of the job, including its wait for the victims. */
void allocation_manager_nominate(AllocationManager *self, JobAllocation *allocation,
                                 Millis end_time);
void allocation_manager_unnominate(AllocationManager *self, JobAllocation *allocation);
void allocation_manager_start(AllocationManager *self, JobAllocation *allocation);
/* The job has stopped working, and releases its resources by `end_time`. */
void allocation_manager_terminate(AllocationManager *self, JobAllocation *allocation,
                                  Millis end_time);
void allocation_manager_release(AllocationManager *self, JobAllocation *allocation);
