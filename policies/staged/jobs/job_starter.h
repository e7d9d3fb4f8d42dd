/* Selects a zone and nodes for a pending job that needs no preemption, and starts it. */
#pragma once

#include "policies/staged/jobs/allocation_manager.h"
#include "policies/staged/placement/job_placer.h"

typedef struct JobStarter JobStarter;

JobStarter *job_starter_new(Engine *engine, const StagedClock *clock, const ZoneTable *zone_table,
                            JobPlacer *placer, AdmissionController *admission_controller,
                            StagedQueue *queue, AllocationTracker *tracker,
                            const ElasticScaler *elastic_scaler,
                            AllocationManager *allocation_manager);
void job_starter_free(JobStarter *self);

/* Starts `job` if it fits and delays no reservation, and returns whether it did. The job must be
 * admitted, and the ZoneFits of its request must be up to date. */
bool job_starter_try_start(JobStarter *self, const StagedCandidate *job);

/* Starts those of engine_get_warm_start_jobs that fit, regardless of order and limits. It must be
 * called before any job is blocked in the current round. */
void job_starter_start_warm_start_jobs(JobStarter *self);
