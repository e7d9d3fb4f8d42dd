#include "policies/gang/scheduler.h"

#include "policies/gang/actions.h"
#include "policies/gang/global_order.h"
#include "policies/gang/scale_up.h"
#include "policies/gang/wait_reasons.h"

typedef struct {
    const Scenario *scenario;
    Engine *engine;
    const GangRunOptions *options;
    GangClock clock; /* valid during a session */
    GangResources resources;
    QueueTree tree;
    GangPolicy policy;
    PendingGangs pending_gangs;
    VictimFilter filter;
    GangAllocator *allocator;
    GangJobOrder *order;
    GangActions *actions;          /* only for a queue policy */
    GlobalOrderSelector *selector; /* only for a global-order policy */
} GangScheduler;

static void *create_scheduler(const void *settings, const Scenario *scenario, Engine *engine)
{
    const GangRunOptions *options = settings;
    const GangConfig *config = options->config;
    GangScheduler *scheduler = g_new(GangScheduler, 1);
    *scheduler = (GangScheduler){.scenario = scenario, .engine = engine, .options = options};
    GangResources *resources = &scheduler->resources;
    QueueTree *tree = &scheduler->tree;
    PendingGangs *pending_gangs = &scheduler->pending_gangs;

    gang_resources_init(resources, scenario, engine_get_limits(engine));
    queue_tree_init(tree, scenario, options->queue_configs, config->has_flat_queues,
                    options->policy->get_sort_key != nullptr);
    GangPolicyContext context = {.settings = options->settings,
                                 .scenario = scenario,
                                 .engine = engine,
                                 .tree = tree,
                                 .limits = &resources->future_usage};
    GangPolicy policy = {options->policy, options->policy->create(&context)};
    scheduler->policy = policy;
    pending_gangs_init(pending_gangs, scenario, engine, config, policy, &resources->future_usage);
    victim_filter_init(&scheduler->filter, scenario, config, policy, tree, &scheduler->clock);
    scheduler->allocator =
        gang_allocator_new(scenario, engine, policy, resources, tree, pending_gangs);
    scheduler->order = job_order_new(tree, policy.ops);
    if (tree->has_global_order)
        scheduler->selector = global_order_new(engine, &scheduler->filter, resources, pending_gangs,
                                               scheduler->allocator);
    else
        scheduler->actions =
            gang_actions_new(engine, &scheduler->filter, resources, &pending_gangs->queue,
                             scheduler->order, scheduler->allocator);
    return scheduler;
}

static void destroy_scheduler(void *self)
{
    GangScheduler *scheduler = self;
    g_clear_pointer(&scheduler->actions, gang_actions_free);
    g_clear_pointer(&scheduler->selector, global_order_free);
    job_order_free(scheduler->order);
    gang_allocator_free(scheduler->allocator);
    pending_gangs_clear(&scheduler->pending_gangs);
    if (scheduler->policy.ops->destroy)
        scheduler->policy.ops->destroy(scheduler->policy.self);
    queue_tree_clear(&scheduler->tree);
    gang_resources_clear(&scheduler->resources);
    g_free(scheduler);
}

static void add_queue_request(GangScheduler *scheduler, JobId job, int32_t sign)
{
    const Job *job_spec = &scheduler->scenario->trace.jobs.data[job];
    queue_tree_add_request(&scheduler->tree, job_spec->team, (int64_t)sign * job_spec->gpus);
}

static bool on_job_queued(void *self, JobId job)
{
    GangScheduler *scheduler = self;
    add_queue_request(scheduler, job, 1);
    pending_gangs_add(&scheduler->pending_gangs, job, engine_get_time(scheduler->engine));
    return true;
}

static void on_job_terminating(void *self, void *gang, Millis)
{
    GangScheduler *scheduler = self;
    gang_allocator_set_releasing(scheduler->allocator, gang);
}

static void on_job_released(void *self, void *tag)
{
    GangScheduler *scheduler = self;
    GangAllocation *gang = tag;
    add_queue_request(scheduler, gang->job, -1);
    gang_allocator_release(scheduler->allocator, gang);
}

static void on_job_cancelled(void *self, JobId job)
{
    GangScheduler *scheduler = self;
    gang_allocator_unpipeline_job(scheduler->allocator, job);
    pending_gangs_remove(&scheduler->pending_gangs, job);
    add_queue_request(scheduler, job, -1);
}

static void on_limits_changed(void *self)
{
    GangScheduler *scheduler = self;
    limit_tracker_mark_all_changed(&scheduler->resources.future_usage);
    queue_tree_update_limits(&scheduler->tree, engine_get_time(scheduler->engine));
}

static void on_node_changed(void *self, int32_t node, bool is_up)
{
    GangScheduler *scheduler = self;
    gang_resources_set_node_up(&scheduler->resources, node, is_up);
}

static Millis get_default_notice(const void *self)
{
    const GangScheduler *scheduler = self;
    return scheduler->options->config->notice;
}

static bool has_pending_or_pipelined_jobs(const GangScheduler *scheduler)
{
    return scheduler->pending_gangs.queue.requests.count ||
           gang_allocator_get_pipelined_gangs(scheduler->allocator)->count;
}

static bool has_elastic_jobs(const GangScheduler *scheduler)
{
    return gang_allocator_get_elastic_gangs(scheduler->allocator)->count;
}

/* Without an event, a session can change the schedule only if a job is pending or pipelined while
 * an allocation exists, or if an elastic job may scale up. */
static Millis get_wakeup_time(const GangScheduler *scheduler)
{
    Millis requested_time = scheduler->clock.wakeup_time;
    if (!has_pending_or_pipelined_jobs(scheduler) || gang_allocator_is_empty(scheduler->allocator))
        return has_elastic_jobs(scheduler) ? requested_time : NEVER;
    Millis rank_expiry = gang_allocator_get_next_rank_expiry(scheduler->allocator);
    Millis key_expiry = timer_queue_peek_time(&scheduler->pending_gangs.key_expiries);
    return MIN(requested_time, MIN(rank_expiry, key_expiry));
}

static void run_session(void *self)
{
    GangScheduler *scheduler = self;
    Engine *engine = scheduler->engine;
    GangAllocator *allocator = scheduler->allocator;
    const NodePool *future_idle = &scheduler->resources.future_idle;
    GangClock *clock = &scheduler->clock;
    *clock = (GangClock){.now = engine_get_time(engine), .wakeup_time = NEVER};

    gang_allocator_update_ranks(allocator);
    pending_gangs_update_keys(&scheduler->pending_gangs, clock->now);
    if (clock->now < scheduler->scenario->warm_start_end)
        gang_allocator_start_warm_start_jobs(allocator);
    if (has_pending_or_pipelined_jobs(scheduler) || has_elastic_jobs(scheduler)) {
        GangPolicy policy = scheduler->policy;
        if (policy.ops->open_session)
            policy.ops->open_session(policy.self, future_idle->in_service_gpus, clock);
        gang_allocator_reset_pipelined_gangs(allocator);
        bool may_scale_up = true;
        if (scheduler->selector)
            may_scale_up = global_order_select_jobs(scheduler->selector);
        else
            gang_actions_execute(scheduler->actions);
        if (may_scale_up)
            scale_up_elastic_jobs(allocator, &scheduler->resources, scheduler->scenario, clock);
    }
    if (engine_has_stopped(engine))
        return;

    const GangAllocations *pipelined_gangs = gang_allocator_get_pipelined_gangs(allocator);
    gang_report_wait_reasons(engine, &scheduler->pending_gangs.queue, future_idle, pipelined_gangs);
    if (scheduler->options->traced_job != NONE)
        gang_trace_job(engine, &scheduler->pending_gangs, pipelined_gangs, scheduler->order,
                       scheduler->options->traced_job);
    engine_set_wakeup(engine, get_wakeup_time(scheduler));
}

const SchedulerOps GANG_SCHEDULER = {.create = create_scheduler,
                                     .destroy = destroy_scheduler,
                                     .on_job_queued = on_job_queued,
                                     .on_job_terminating = on_job_terminating,
                                     .on_job_released = on_job_released,
                                     .on_job_cancelled = on_job_cancelled,
                                     .on_limits_changed = on_limits_changed,
                                     .on_node_changed = on_node_changed,
                                     .get_default_notice = get_default_notice,
                                     .schedule = run_session};
