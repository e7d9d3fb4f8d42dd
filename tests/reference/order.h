/* The reference scheduler's calls to the order stage, and its sorting of pending jobs. */
#pragma once

#include "policies/staged/state/job_rank.h"
#include "tests/reference/state.h"

typedef struct {
    JobId job;
    QuotaTier tier;
    Urgency urgency;
    double score;
} ReferenceRank;

JobSignature reference_get_signature(const ReferenceScheduler *scheduler, JobId job);
/* `gpus` is negative to release GPUs. */
void reference_charge_usage(ReferenceScheduler *scheduler, JobId job, int32_t gpus);
/* Reports each team's demand to the order. An excluded allocation counts as pending. */
void reference_report_demand(ReferenceScheduler *scheduler);

/* Returns the time from which the pending `job` is overdue, or NEVER. */
Millis reference_get_overdue_time(const ReferenceScheduler *scheduler, JobId job);
Urgency reference_get_urgency(const ReferenceScheduler *scheduler, JobId job);
/* Returns one element for each pending job, the best rank first. Free it with g_free. */
ReferenceRank *reference_sort_pending_jobs(ReferenceScheduler *scheduler);
