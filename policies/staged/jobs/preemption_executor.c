#include "policies/staged/jobs/preemption_executor.h"

struct PreemptionExecutor {
    const PreemptionStage *stage;
    const PreemptionSettings *settings;
    const Scenario *scenario;
    Engine *engine;
    PluginStages *plugin_stages;
    VictimProtection *victim_protection;
    AllocationManager *allocation_manager;
    Nominations *nominations;
};

PreemptionExecutor *preemption_executor_new(const StagedPolicy *policy, const Scenario *scenario,
                                            Engine *engine, PluginStages *plugin_stages,
                                            VictimProtection *victim_protection,
                                            AllocationManager *allocation_manager,
                                            Nominations *nominations)
{
    PreemptionExecutor *self = g_new(PreemptionExecutor, 1);
    *self = (PreemptionExecutor){.stage = policy->preemption,
                                 .settings = staged_policy_get_preemption_settings(policy),
                                 .scenario = scenario,
                                 .engine = engine,
                                 .plugin_stages = plugin_stages,
                                 .victim_protection = victim_protection,
                                 .allocation_manager = allocation_manager,
                                 .nominations = nominations};
    return self;
}

void preemption_executor_free(PreemptionExecutor *self)
{
    g_free(self);
}

/* Returns the duration of the notice period of `victim`. */
static Millis preempt_running_job(PreemptionExecutor *self, JobId preemptor, JobId victim)
{
    PreemptionRequest request =
        self->stage->build_request(self->settings, self->scenario, preemptor, victim);
    if (self->stage->module.plugin)
        request.notice_duration =
            plugin_stages_get_notice(self->plugin_stages, victim, request.notice_duration);
    victim_protection_on_job_preempted(self->victim_protection, preemptor, victim);
    engine_preempt_job(self->engine, victim, request);
    return request.notice_duration;
}

void preemption_executor_apply_plan(PreemptionExecutor *self, const StagedCandidate *preemptor,
                                    const PreemptionPlan *plan)
{
    JobAllocation *allocation =
        allocation_manager_create(self->allocation_manager, preemptor, plan->zone, &plan->nodes);
    Millis max_notice = self->settings->notice;
    FOR_EACH (victim, plan->victims) {
        if ((*victim)->state == ALLOCATION_NOMINATED) {
            nominations_revoke(self->nominations, *victim);
            continue;
        }
        Millis notice = preempt_running_job(self, preemptor->pending_job.job, (*victim)->job);
        max_notice = MAX(max_notice, notice);
    }
    Millis end_time = engine_get_time(self->engine) + max_notice + preemptor->pending_job.duration;
    nominations_add(self->nominations, allocation, end_time);
}
