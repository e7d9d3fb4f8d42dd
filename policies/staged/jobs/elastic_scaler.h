/* Grows and shrinks running elastic jobs.
 *
 * An elastic job is scheduled at its minimum size, which is its JobAllocation. Its extra GPUs are
 * not subtracted from any capacity or counter, so they appear free to all other components. If
 * another job is allocated some of the extra GPUs, the elastic job shrinks by the minimum amount.
 */
#pragma once

#include "policies/staged/order/job_scorer.h"
#include "policies/staged/state/allocation_table.h"

typedef struct ElasticScaler ElasticScaler;

ElasticScaler *elastic_scaler_new(const Scenario *scenario, Engine *engine,
                                  const StagedClock *clock, const ZoneTable *zone_table,
                                  const AllocationTable *allocation_table, JobScorer *scorer);
void elastic_scaler_free(ElasticScaler *self);

/* The notifications do nothing for a job that is not elastic. elastic_scaler_on_job_terminating
 * moves the job's extra GPUs into `allocation`, which must not be counted in any zone, counter or
 * index during the call. */
void elastic_scaler_on_job_started(ElasticScaler *self, JobAllocation *allocation);
void elastic_scaler_on_job_terminating(ElasticScaler *self, JobAllocation *allocation);
void elastic_scaler_on_job_released(ElasticScaler *self, const JobAllocation *allocation);

bool elastic_scaler_has_jobs(const ElasticScaler *self);
/* Subtracts the extra GPUs in `zone` from `capacity` if `sign` is 1; adds them back if it is -1. */
void elastic_scaler_subtract_extra_gpus(const ElasticScaler *self, int32_t zone, Capacity *capacity,
                                        int32_t sign);

/* Shrinks jobs until `allocation`, which is not yet counted, fits once the terminating jobs have
 * ended. If `starts_now` is true, it must also fit immediately. */
void elastic_scaler_shrink_jobs(ElasticScaler *self, const JobAllocation *allocation,
                                bool starts_now);
/* Returns the next time at which a cooldown ends and lets a job grow, or NEVER. */
Millis elastic_scaler_grow_jobs(ElasticScaler *self);
