/* A staged policy: one module for each stage, and the settings of each. */
#pragma once

#include "policies/diagnostics/policy_capabilities.h"
#include "policies/staged/stages.h"

/* Starvation guards move the guarded jobs, those of at least `min_gpus`, to the front of their
 * QuotaTier. The field names are public keys. */
typedef struct {
    int32_t min_gpus;
    Millis max_wait;      /* after this wait time a guarded job is overdue; 0: never */
    ValueSchedule *drain; /* 1 while no job may overtake a guarded job; or nullptr */
} StarvationSettings;

typedef struct {
    const AdmissionStage *admission;
    const OrderStage *order;
    const BackfillStage *backfill;
    const PreemptionStage *preemption;
    const PlacementStage *placement;
    void *settings[STAGE_COUNT];
    StarvationSettings starvation;
    /* Under `warn_only`, the configured module, while `preemption` is `none`; otherwise nullptr. */
    const PreemptionStage *warn_only_preemption;
    ARRAY(union StageAdapter) adapters; /* one for each plugin that the scenario loads */
} StagedPolicy;

static inline const StageModule *staged_policy_get_module(const StagedPolicy *policy, Stage stage)
{
    const StageModule *modules[STAGE_COUNT] = {
        &policy->admission->module, &policy->order->module, &policy->backfill->module,
        &policy->preemption->module, &policy->placement->module};
    return modules[stage];
}

static inline const PreemptionSettings *
staged_policy_get_preemption_settings(const StagedPolicy *policy)
{
    return policy->settings[STAGE_PREEMPTION];
}

static inline bool staged_policy_has_starvation_guards(const StagedPolicy *policy)
{
    return policy->starvation.max_wait || policy->starvation.drain;
}

/* The notice of an `evict` event, which applies even if the preemption module gives no notice. */
static inline Millis staged_policy_get_eviction_notice(const StagedPolicy *policy)
{
    return policy->preemption->gives_notice ? staged_policy_get_preemption_settings(policy)->notice
                                            : DEFAULT_NOTICE;
}

static inline PolicyCapabilities staged_policy_get_capabilities(const StagedPolicy *policy)
{
    const AdmissionStage *admission = policy->admission;
    QuotaEnforcement enforcement = admission->get_max_gpus ? QUOTA_ON_ALL_JOBS
                                   : admission->get_max_non_preemptible_gpus
                                       ? QUOTA_ON_NON_PREEMPTIBLE
                                       : QUOTA_NOT_ENFORCED;
    return (PolicyCapabilities){.quota_enforcement = enforcement,
                                .lends_quota = admission->lends,
                                .preempts_jobs = policy->preemption->preempts,
                                .cancels_preempted_jobs = policy->preemption->cancels,
                                .has_notice_period = policy->preemption->gives_notice,
                                .notice = staged_policy_get_preemption_settings(policy)->notice,
                                .quota_key = "admission",
                                .preemption_key = "preemption",
                                .order_key = "backfill"};
}
