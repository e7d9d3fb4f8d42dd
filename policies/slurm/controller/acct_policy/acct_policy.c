#include "policies/slurm/controller/acct_policy/acct_policy.h"

#include "policies/slurm/controller/acct_policy/used_limits.h"

/* The 1e-6 tolerance compensates for rounding errors that put `seconds` just below a whole minute.
 */
static int64_t floor_to_minutes(double seconds)
{
    return (int64_t)(seconds / 60 + 1e-6);
}

int64_t acct_policy_get_usage(const AcctPolicyLimit *limit)
{
    const UsedLimits *used_counters = limit->used_limits;
    switch (limit->type) {
    case ACCT_LIMIT_TRES_MINS:
        return floor_to_minutes(used_counters->usage_secs[limit->tres]) +
               (limit->is_safe ? floor_to_minutes(used_counters->tres_run_secs[limit->tres]) : 0);
    case ACCT_LIMIT_TRES_RUN_MINS:
        return floor_to_minutes(used_counters->tres_run_secs[limit->tres]);
    default:
        return used_counters->tres[limit->tres];
    }
}

const AcctPolicyLimit *acct_policy_test_job_runnable(const JobDetails *details)
{
    FOR_EACH (limit, details->limits)
        if (limit->type == ACCT_LIMIT_UNCONDITIONAL ||
            (limit->type != ACCT_LIMIT_SUBMIT_JOBS &&
             acct_policy_get_usage(limit) + limit->requested_amount > limit->max_amount))
            return limit;
    return nullptr;
}

const AcctPolicyLimit *acct_policy_validate_submit(const JobDetails *details)
{
    FOR_EACH (limit, details->limits)
        if (limit->type == ACCT_LIMIT_SUBMIT_JOBS &&
            limit->used_limits->submit_jobs >= limit->max_amount)
            return limit;
    return nullptr;
}

const AcctPolicyLimit *acct_policy_find_unsatisfiable_limit(const JobDetails *details)
{
    FOR_EACH (limit, details->limits)
        if (limit->type == ACCT_LIMIT_UNCONDITIONAL || limit->requested_amount > limit->max_amount)
            return limit;
    return nullptr;
}

bool acct_policy_is_budget_exhausted(const JobDetails *details)
{
    FOR_EACH (limit, details->limits)
        if (limit->type == ACCT_LIMIT_TRES_MINS &&
            floor_to_minutes(limit->used_limits->usage_secs[limit->tres]) >= limit->max_amount)
            return true;
    return false;
}

void acct_policy_add_job_submit(const JobDetails *details)
{
    FOR_EACH (used_counters, details->used_limits)
        (*used_counters)->submit_jobs++;
}

void acct_policy_remove_job_submit(const JobDetails *details)
{
    FOR_EACH (used_counters, details->used_limits)
        (*used_counters)->submit_jobs--;
}

static void adjust_allocated_tres(const RunningJobRec *running_job, int32_t sign)
{
    FOR_EACH (counter_pointer, running_job->details->used_limits) {
        UsedLimits *used_counters = *counter_pointer;
        int64_t node_count = used_counters->tres[TRES_NODE];
        for (int32_t tres = 0; tres < LIMIT_TRES_COUNT; tres++)
            used_counters->tres[tres] += sign * running_job->details->tres_alloc[tres];
        if (!used_counters->node_job_counts)
            continue;
        FOR_EACH (job_node, running_job->nodes) {
            int32_t *job_count = &used_counters->node_job_counts[job_node->node];
            node_count -= *job_count > 0;
            *job_count += sign;
            node_count += *job_count > 0;
        }
        used_counters->tres[TRES_NODE] = node_count;
    }
}

void acct_policy_begin_job(const RunningJobRec *running_job)
{
    adjust_allocated_tres(running_job, 1);
    acct_policy_add_run_time(running_job->details,
                             running_job->limit_end_time - running_job->start_time);
}

void acct_policy_end_job(const RunningJobRec *running_job)
{
    adjust_allocated_tres(running_job, -1);
}

void acct_policy_add_run_time(const JobDetails *details, Millis duration)
{
    double seconds = to_seconds(duration) * details->usage_factor;
    FOR_EACH (counter_pointer, details->used_limits) {
        UsedLimits *used_counters = *counter_pointer;
        /* With no running job, the sum is reset to exactly 0 to discard accumulated rounding
         * errors. */
        for (int32_t tres = 0; tres < LIMIT_TRES_COUNT; tres++)
            used_counters->tres_run_secs[tres] =
                used_counters->tres[PSEUDO_TRES_JOBS]
                    ? used_counters->tres_run_secs[tres] +
                          seconds * (double)details->tres_alloc[tres]
                    : 0;
    }
}

void acct_policy_charge_usage(const JobDetails *details, double seconds, double decayed_seconds)
{
    FOR_EACH (used_counters, details->used_limits)
        for (int32_t tres = 0; tres < LIMIT_TRES_COUNT; tres++)
            (*used_counters)->usage_secs[tres] +=
                ((*used_counters)->is_decayed ? decayed_seconds : seconds) * details->usage_factor *
                (double)details->tres_alloc[tres];
}
