/* ResourceQuota admission: a pod is created only if its team's quota covers its GPUs plus those of
 * all existing pods, bound or not. The scenario's ceilings, budgets and windows also apply to pod
 * creation. */
#pragma once

#include "policies/kubernetes/kube_job.h"

typedef struct {
    LimitTracker usage; /* of all existing pods */
    bool enforces_quotas;
} QuotaAdmission;

void quota_admission_init(QuotaAdmission *quota_admission, const Scenario *scenario,
                          const ActiveLimits *limits, bool enforces_quotas);
void quota_admission_clear(QuotaAdmission *quota_admission);

/* For SchedulerOps.on_limits_changed. */
void quota_admission_update_limits(QuotaAdmission *quota_admission, Millis now);

/* Returns why `job` may not create pods with `gpus` more GPUs, or NOT_REJECTED. */
static inline WaitReason quota_admission_check(const QuotaAdmission *quota_admission,
                                               const KubeJob *job, int32_t gpus)
{
    return limit_tracker_check(&quota_admission->usage, kube_job_get_charge_key(job), gpus).reason;
}

/* `gpus` is negative for deleted pods. */
static inline void quota_admission_charge(QuotaAdmission *quota_admission, const KubeJob *job,
                                          int32_t gpus)
{
    limit_tracker_charge(&quota_admission->usage, kube_job_get_charge_key(job), gpus);
}
