/* Counts pending jobs and their GPUs by wait reason, and reports both to the engine. */
#pragma once

#include "sim/engine/engine.h"

typedef struct PendingJobCounter PendingJobCounter;

PendingJobCounter *pending_job_counter_new(Engine *engine);
void pending_job_counter_free(PendingJobCounter *job_counter);

/* Adds `job_count` jobs of `team`, each of which requests `gpus`. A negative count removes jobs. */
void pending_job_counter_add(PendingJobCounter *job_counter, int32_t team, int32_t gpus,
                             WaitReason reason, int32_t job_count);
/* Reports the GPU totals, which the engine uses to classify idle GPUs. */
void pending_job_counter_report_demand(const PendingJobCounter *job_counter);
