#include "policies/slurm/controller/preempt/preemptee_candidates.h"

PreempteeCandidates *preemptee_candidates_new(const SlurmConfig *config)
{
    PreempteeCandidates *self = g_new0(PreempteeCandidates, 1);
    self->config = config;
    return self;
}

void preemptee_candidates_free(PreempteeCandidates *self)
{
    ARRAY_FREE(self->jobs);
    g_free(self);
}

/* By default the lowest QOS priority or PriorityTier is first, and then the fewest nodes. */
static int64_t calc_preempt_order(const SlurmConfig *config, const RunningJobRec *running_job)
{
    if (config->preemption.youngest_first)
        return -running_job->start_time;
    const JobDetails *details = running_job->details;
    int64_t priority = config->preemption.type == PREEMPT_TYPE_QOS
                           ? config->qos.data[details->qos].priority
                           : config->partitions.data[details->partition].priority_tier;
    return MIN(priority, UINT16_MAX) << 16 | MIN(details->node_count, UINT16_MAX);
}

static bool is_preempted_before(const RunningJobRec *left, const RunningJobRec *right)
{
    return left->preempt_order != right->preempt_order ? left->preempt_order < right->preempt_order
                                                       : left->job < right->job;
}

static int32_t find_sorted_index(const PreempteeCandidates *self, const RunningJobRec *running_job)
{
    return LOWER_BOUND(i, 0, self->jobs.count,
                       is_preempted_before(self->jobs.data[i], running_job));
}

void preemptee_candidates_add(PreempteeCandidates *self, RunningJobRec *running_job)
{
    running_job->preempt_order = calc_preempt_order(self->config, running_job);
    running_job->is_preemptable = true;
    int32_t index = find_sorted_index(self, running_job);
    ARRAY_INSERT(self->jobs, index, running_job);
}

void preemptee_candidates_remove(PreempteeCandidates *self, RunningJobRec *running_job)
{
    if (!running_job->is_preemptable)
        return;
    running_job->is_preemptable = false;
    int32_t index = find_sorted_index(self, running_job);
    ARRAY_REMOVE(self->jobs, index);
}
