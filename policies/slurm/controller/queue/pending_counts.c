#include "policies/slurm/controller/queue/pending_counts.h"

struct PendingCounts {
    Engine *engine;
    const SlurmNodeTable *nodes;
    int64_t gpus[][REASON_COUNT]; /* by partition */
};

PendingCounts *pending_counts_new(Engine *engine, const SlurmNodeTable *nodes)
{
    PendingCounts *self = g_malloc0(sizeof *self + nodes->partition_count * sizeof *self->gpus);
    self->engine = engine;
    self->nodes = nodes;
    return self;
}

void pending_counts_free(PendingCounts *self)
{
    g_free(self);
}

void pending_counts_add_jobs(PendingCounts *self, const JobDetails *details, WaitReason reason,
                             int32_t job_count)
{
    engine_count_pending_jobs(self->engine, details->team, reason, job_count);
    self->gpus[details->partition][reason] += (int64_t)job_count * details->gpus;
}

/* Demand beyond the idle GPUs of a partition counts as limited by quota, because the partition's
 * node list then prevents the jobs from using other idle GPUs. */
void pending_counts_report_demand(const PendingCounts *self)
{
    PendingGpuDemand demand = {};
    for (int32_t partition = 0; partition < self->nodes->partition_count; partition++) {
        const int64_t *gpus = self->gpus[partition];
        int64_t idle_gpus = self->nodes->partitions[partition].idle_gpus;
        int64_t blocked_gpus = gpus[REASON_ORDER] + gpus[REASON_RESERVED] + gpus[REASON_CAPACITY] +
                               gpus[REASON_PREEMPTION];
        int64_t held_gpus = MIN(blocked_gpus, idle_gpus);
        int64_t fragmented_gpus = MIN(gpus[REASON_FRAGMENTATION], idle_gpus - held_gpus);
        demand.held_gpus += held_gpus;
        demand.fragmented_gpus += fragmented_gpus;
        demand.quota_gpus += blocked_gpus - held_gpus + gpus[REASON_FRAGMENTATION] -
                             fragmented_gpus + gpus[REASON_QUOTA] + gpus[REASON_CEILING] +
                             gpus[REASON_BUDGET] + gpus[REASON_WINDOW];
    }
    engine_set_pending_demand(self->engine, demand);
}
