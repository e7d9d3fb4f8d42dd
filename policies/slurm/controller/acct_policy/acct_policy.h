/* Tests jobs against association and QOS limits, and counts their usage. limit_resolver.h
 * determines which limits and counters apply to a JobDetails. */
#pragma once

#include "policies/slurm/controller/state/running_job_table.h"

typedef enum {
    ACCT_LIMIT_TRES,
    ACCT_LIMIT_TRES_MINS,
    ACCT_LIMIT_TRES_RUN_MINS,
    ACCT_LIMIT_SUBMIT_JOBS,
    ACCT_LIMIT_UNCONDITIONAL, /* holds the job regardless of usage, and has no counter */
} AcctPolicyLimitType;

/* One limit, as it applies to the jobs of one JobDetails. */
struct AcctPolicyLimit {
    AcctPolicyLimitType type;
    WaitReason wait_reason;
    /* Squeue's Reason; nullptr for a limit that Slurm does not have. */
    const char *state_reason;
    /* Whether Slurm tests the limit before node selection. If so, backfill does not count the jobs
     * that the limit holds. */
    bool is_pre_select;
    bool is_safe; /* AccountingStorageEnforce=safe: running jobs count up to their time limits */
    int32_t tres;
    int64_t requested_amount, max_amount; /* in minutes for the *_MINS types */
    const UsedLimits *used_limits;
};

/* Returns the current usage, in the unit of limit->max_amount. */
int64_t acct_policy_get_usage(const AcctPolicyLimit *limit);

/* Returns the first limit that prevents a job from starting now, or nullptr if it is runnable. */
const AcctPolicyLimit *acct_policy_test_job_runnable(const JobDetails *details);
/* Returns the limit on submitted jobs that one more job would exceed, or nullptr. */
const AcctPolicyLimit *acct_policy_validate_submit(const JobDetails *details);
/* Returns the first limit that a job exceeds even with no other usage, or nullptr. */
const AcctPolicyLimit *acct_policy_find_unsatisfiable_limit(const JobDetails *details);
/* Returns whether a budget of `details` is exhausted, in which case its running jobs time out. */
bool acct_policy_is_budget_exhausted(const JobDetails *details);

void acct_policy_add_job_submit(const JobDetails *details);
void acct_policy_remove_job_submit(const JobDetails *details);
/* Adds the job's TRES to its counters, and its whole time limit to their `tres_run_secs`. */
void acct_policy_begin_job(const RunningJobRec *running_job);
/* Removes the job's TRES from its counters. The caller must then remove the uncharged run time with
 * acct_policy_add_run_time. */
void acct_policy_end_job(const RunningJobRec *running_job);

/* Adds `duration`, which may be negative, to the time for which a job is still expected to run. */
void acct_policy_add_run_time(const JobDetails *details, Millis duration);
/* Charges a job's budgets for `seconds` of run time, which is `decayed_seconds` after decay. */
void acct_policy_charge_usage(const JobDetails *details, double seconds, double decayed_seconds);
