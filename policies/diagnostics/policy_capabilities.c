#include "policies/diagnostics/policy_capabilities.h"

bool policy_can_preempt(const PolicyCapabilities *capabilities, const Scenario *scenario)
{
    bool has_preemptible_class = false;
    FOR_EACH (job_class, scenario->classes)
        has_preemptible_class |= job_class->preemptible;
    return has_preemptible_class && capabilities->preempts_jobs;
}

Millis policy_get_notice(const PolicyCapabilities *capabilities, const Scenario *scenario,
                         const Job *job)
{
    return capabilities->has_notice_period ? job_get_notice(scenario, job, capabilities->notice)
                                           : 0;
}
