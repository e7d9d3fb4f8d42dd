/* A summary of a policy's behaviour, from which the diagnostics that all families share are
 * derived. */
#pragma once

#include "sim/model/placement_request.h"

typedef enum { QUOTA_NOT_ENFORCED, QUOTA_ON_ALL_JOBS, QUOTA_ON_NON_PREEMPTIBLE } QuotaEnforcement;

typedef struct {
    QuotaEnforcement quota_enforcement;
    bool lends_quota;  /* other teams may borrow idle quota, which its owner can reclaim */
    bool lends_floors; /* idle floors are lent even to jobs that cannot be preempted */
    bool preempts_jobs;
    bool cancels_preempted_jobs; /* preempted jobs are not requeued */
    bool has_notice_period; /* preempted jobs receive a notice period before they are stopped */
    Millis notice;          /* the default, if neither the job nor its class sets one */
    Millis max_protected_runtime; /* the policy's own maximum preemption protection */
    /* The keys under `policy` whose locations diagnostics report. */
    const char *quota_key, *preemption_key, *order_key;
} PolicyCapabilities;

/* Returns whether the policy preempts and `scenario` has a preemptible class. */
bool policy_can_preempt(const PolicyCapabilities *capabilities, const Scenario *scenario);
/* Returns the notice period that `job` receives when the policy preempts it. */
Millis policy_get_notice(const PolicyCapabilities *capabilities, const Scenario *scenario,
                         const Job *job);
