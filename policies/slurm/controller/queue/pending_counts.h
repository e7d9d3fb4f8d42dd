/* Totals of the queued jobs by wait reason: jobs per team, which the engine integrates over time,
 * and requested GPUs per partition, which explain idle GPUs. */
#pragma once

#include "policies/slurm/controller/state/node_table.h"

typedef struct PendingCounts PendingCounts;

PendingCounts *pending_counts_new(Engine *engine, const SlurmNodeTable *nodes);
void pending_counts_free(PendingCounts *self);

/* `job_count` may be negative. */
void pending_counts_add_jobs(PendingCounts *self, const JobDetails *details, WaitReason reason,
                             int32_t job_count);
/* Passes the current GPU totals to the engine. */
void pending_counts_report_demand(const PendingCounts *self);
