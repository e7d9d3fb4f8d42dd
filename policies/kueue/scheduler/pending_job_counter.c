#include "policies/kueue/scheduler/pending_job_counter.h"

struct PendingJobCounter {
    Engine *engine;
    int64_t gpus_by_reason[REASON_COUNT];
};

PendingJobCounter *pending_job_counter_new(Engine *engine)
{
    PendingJobCounter *job_counter = g_new(PendingJobCounter, 1);
    *job_counter = (PendingJobCounter){.engine = engine};
    return job_counter;
}

void pending_job_counter_free(PendingJobCounter *job_counter)
{
    g_free(job_counter);
}

void pending_job_counter_add(PendingJobCounter *job_counter, int32_t team, int32_t gpus,
                             WaitReason reason, int32_t job_count)
{
    engine_count_pending_jobs(job_counter->engine, team, reason, job_count);
    job_counter->gpus_by_reason[reason] += (int64_t)job_count * gpus;
}

void pending_job_counter_report_demand(const PendingJobCounter *job_counter)
{
    const int64_t *gpus = job_counter->gpus_by_reason;
    PendingGpuDemand demand = {.held_gpus = gpus[REASON_ORDER] + gpus[REASON_RESERVED] +
                                            gpus[REASON_CAPACITY] + gpus[REASON_PREEMPTION],
                               .fragmented_gpus = gpus[REASON_FRAGMENTATION],
                               .quota_gpus = gpus[REASON_QUOTA] + gpus[REASON_CEILING] +
                                             gpus[REASON_BUDGET] + gpus[REASON_WINDOW]};
    engine_set_pending_demand(job_counter->engine, demand);
}
