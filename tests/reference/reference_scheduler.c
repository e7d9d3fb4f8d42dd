#include "tests/reference/reference_scheduler.h"

#include "policies/staged/plugin/plugin_order.h"
#include "tests/reference/allocations.h"
#include "tests/reference/elastic.h"
#include "tests/reference/order.h"
#include "tests/reference/pass.h"

static void *create_scheduler(const void *settings, const Scenario *scenario, Engine *engine)
{
    const StagedPolicy *policy = settings;
    ReferenceScheduler *scheduler = g_new(ReferenceScheduler, 1);
    *scheduler =
        (ReferenceScheduler){.policy = policy,
                             .scenario = scenario,
                             .engine = engine,
                             .is_node_down = NEW(bool, scenario->cluster.nodes.count),
                             .reported_demands = NEW(ReferenceDemand, scenario->teams.count),
                             .admissions = NEW(ReferenceAdmission, scenario->trace.jobs.count),
                             .job_counters = NEW(ReferenceJobCounters, scenario->trace.jobs.count)};
    if (policy->order->module.plugin) {
        scheduler->plugin_stages = plugin_stages_new(policy, scenario, engine);
        scheduler->order_state = plugin_order_new(scheduler->plugin_stages);
    } else if (policy->order->create) {
        scheduler->order_state =
            policy->order->create(policy->settings[STAGE_ORDER], scenario, &scheduler->users);
    }
    return scheduler;
}

static void destroy_scheduler(void *untyped_scheduler)
{
    ReferenceScheduler *scheduler = untyped_scheduler;
    while (scheduler->allocations.count)
        reference_destroy_allocation(scheduler, scheduler->allocations.data[0]);
    if (scheduler->order_state)
        scheduler->policy->order->destroy(scheduler->order_state);
    plugin_stages_free(scheduler->plugin_stages);
    ARRAY_FREE(scheduler->allocations);
    ARRAY_FREE(scheduler->pending_jobs);
    ARRAY_FREE(scheduler->elastic_jobs);
    g_free(scheduler->reported_demands);
    g_free(scheduler->job_counters);
    g_free(scheduler->admissions);
    g_free(scheduler->is_node_down);
    team_users_clear(&scheduler->users);
    g_free(scheduler);
}

static bool on_job_queued(void *untyped_scheduler, JobId job)
{
    ReferenceScheduler *scheduler = untyped_scheduler;
    ARRAY_PUSH(scheduler->pending_jobs, job);
    return true;
}

static void on_job_terminating(void *untyped_scheduler, void *untyped_allocation, Millis end_time)
{
    ReferenceAllocation *allocation = untyped_allocation;
    reference_freeze_size(untyped_scheduler, allocation);
    allocation->base.state = ALLOCATION_TERMINATING;
    allocation->base.termination_time =
        engine_get_time(((ReferenceScheduler *)untyped_scheduler)->engine);
    allocation->base.end_time = end_time;
}

static void on_job_released(void *untyped_scheduler, void *untyped_allocation)
{
    ReferenceAllocation *allocation = untyped_allocation;
    reference_freeze_size(untyped_scheduler, allocation);
    reference_charge_usage(untyped_scheduler, allocation->base.job, -allocation->base.gpus);
    reference_destroy_allocation(untyped_scheduler, allocation);
}

static void on_job_cancelled(void *untyped_scheduler, JobId job)
{
    ReferenceScheduler *scheduler = untyped_scheduler;
    for (int32_t i = 0; i < scheduler->allocations.count; i++)
        if (scheduler->allocations.data[i]->base.job == job)
            reference_revoke_nomination(scheduler, scheduler->allocations.data[i]);
    reference_remove_pending_job(scheduler, job);
}

static void on_limits_changed(void *untyped_scheduler)
{
    ReferenceScheduler *scheduler = untyped_scheduler;
    if (scheduler->policy->order->update_limits)
        scheduler->policy->order->update_limits(scheduler->order_state,
                                                engine_get_time(scheduler->engine));
}

static void on_node_changed(void *untyped_scheduler, int32_t node, bool is_up)
{
    ReferenceScheduler *scheduler = untyped_scheduler;
    scheduler->is_node_down[node] = !is_up;
    for (int32_t i = scheduler->allocations.count - 1; i >= 0; i--) {
        ReferenceAllocation *allocation = scheduler->allocations.data[i];
        Allocation nodes = reference_get_cluster_nodes(scheduler, allocation);
        if (allocation->base.state == ALLOCATION_NOMINATED &&
            allocation_count_gpus_on_node(&nodes, node))
            reference_revoke_nomination(scheduler, allocation);
        ARRAY_FREE(nodes);
    }
}

static Millis get_default_notice(const void *untyped_scheduler)
{
    const ReferenceScheduler *scheduler = untyped_scheduler;
    return staged_policy_get_eviction_notice(scheduler->policy);
}

static void run_pass(void *untyped_scheduler)
{
    reference_run_pass(untyped_scheduler);
}

const SchedulerOps REFERENCE_SCHEDULER = {
    .create = create_scheduler,
    .destroy = destroy_scheduler,
    .on_job_queued = on_job_queued,
    .on_job_terminating = on_job_terminating,
    .on_job_released = on_job_released,
    .on_job_cancelled = on_job_cancelled,
    .on_limits_changed = on_limits_changed,
    .on_node_changed = on_node_changed,
    .get_default_notice = get_default_notice,
    .schedule = run_pass,
};
