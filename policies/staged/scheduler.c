/* The composition root of the staged scheduler. It creates the components, and translates the
 * engine's callbacks into calls to them.
 *
 * Overload is normal, so the cost of a pass must depend on what has changed rather than on the
 * number of pending jobs. Each directory depends only on those listed before it:
 *   state/       the clock, zones, teams, allocations and their protection, and pending classes
 *   plugin/      calls to stages that are plugins
 *   order/       scores, and bounds on ranks
 *   placement/   selection of nodes
 *   backfill/    rounds, and the reservations of blocked jobs
 *   admission/   limits and quota tiers
 *   preemption/  selection of victims
 *   queue/       the pending jobs
 *   jobs/        starting, preempting and resizing jobs
 *   pass/        the main loop
 *   reasons/     why jobs are pending */
#include "policies/staged/scheduler.h"

#include "policies/staged/pass/scheduling_pass.h"
#include "policies/staged/reasons/conflict_recorder.h"
#include "policies/staged/reasons/staged_tracer.h"
#include "policies/staged/reasons/wait_reasons.h"

typedef struct {
    const StagedPolicy *policy;
    const Scenario *scenario;
    Engine *engine;
    bool needs_wakeups; /* a pass may be needed at a time when the engine has no event */
    StagedClock clock;

    /* In order of creation. */
    TeamUsers users;
    ZoneTable *zone_table;
    AllocationTable *allocation_table;
    PluginStages *plugin_stages; /* or nullptr */
    JobScorer *scorer;
    LimitTable *limit_table;
    PendingQueue pending_queue;
    TeamTable *team_table;
    StarvationGuard starvation_guard;
    RankIndex *rank_index;
    JobPlacer *placer;
    QuotaTiers *quota_tiers;
    VictimProtection *victim_protection;
    GuardedClasses *guarded_classes; /* or nullptr */
    AdmissionController *admission_controller;

    VictimSelector *victim_selector;
    NodeVictimIndex *node_victim_index;
    ReclaimableCapacity *reclaimable_capacity;
    PreemptionFilter *preemption_filter;
    PreemptionDryRun dry_run;
    PreemptionSearch *preemption_search;

    PriorityGroups *priority_groups; /* or nullptr */
    JobClassifier *classifier;
    StagedQueue *queue;

    AllocationTracker *tracker;
    ElasticScaler *elastic_scaler;
    AllocationManager *allocation_manager;
    Nominations *nominations;
    PreemptionExecutor *executor;
    JobStarter *starter;

    SchedulingRound *scheduling_round;
    StagedBackfill *backfill;
    CandidateFilter *candidate_filter;
    CandidateSearch *candidate_search;
    SchedulingPass *pass;

    ConflictRecorder *conflict_recorder; /* or nullptr */
    StagedTracer *tracer;                /* or nullptr */
} StagedScheduler;

/* Features of a run. The scheduler skips the work for those that a run does not use. */

/* Whether a job can leave its class without starting, or is looked up by its id. */
static bool needs_job_index(const StagedScheduler *self, JobId traced_job)
{
    const Scenario *scenario = self->scenario;
    FOR_EACH (attributes, scenario->trace.attributes)
        if (attributes->cancel_after != UNSET)
            return true;
    return scenario_has_locality(scenario) || scenario->services.count > 0 ||
           scenario->warm_start_end > 0 || self->policy->starvation.max_wait || traced_job != NONE;
}

static bool needs_wakeups(const StagedScheduler *self)
{
    const StagedPolicy *policy = self->policy;
    FOR_EACH (attributes, self->scenario->trace.attributes)
        if (attributes->min_gpus > 0)
            return true;
    return self->pending_queue.options.indexes_jobs ||
           victim_protection_is_enabled(self->victim_protection) ||
           staged_policy_has_starvation_guards(policy) || policy->admission->module.plugin ||
           (policy->preemption->preempts && policy->order->get_victim_score);
}

/* Whether ranks are constant and only nodes can block a job; see SchedulingRound. */
static bool may_retain_rounds(const StagedScheduler *self)
{
    const StagedPolicy *policy = self->policy;
    return policy->backfill->planner && !policy->order->get_team_score &&
           !policy->order->get_score_horizon && !policy->preemption->preempts &&
           !self->plugin_stages && limit_table_is_empty(self->limit_table) && !self->needs_wakeups;
}

/* Composition */

static void create_base_components(StagedScheduler *self, JobId traced_job)
{
    const StagedPolicy *policy = self->policy;
    const Scenario *scenario = self->scenario;
    self->zone_table = zone_table_new(policy, &scenario->cluster);
    self->allocation_table = allocation_table_new();
    self->plugin_stages = plugin_stages_new(policy, scenario, self->engine);
    self->scorer =
        job_scorer_new(policy, scenario, &self->clock, self->plugin_stages, &self->users);
    self->limit_table = limit_table_new(policy, scenario, engine_get_limits(self->engine),
                                        self->plugin_stages, self->scorer, &self->users);
    PendingQueueOptions options = {
        .keys = {.users = &self->users, .min_non_preemptible_priority = INT64_MAX},
        .indexes_jobs = needs_job_index(self, traced_job),
        .capacity_precedes_floors = limit_table_has_reserves(self->limit_table),
        .class_size = sizeof(StagedClass),
        .request_size = sizeof(StagedRequest),
        .clear_class = staged_class_clear,
        .clear_request = staged_request_clear};
    pending_queue_init(&self->pending_queue, scenario, self->engine, options);
    self->team_table = team_table_new(&self->pending_queue);
    self->starvation_guard = (StarvationGuard){.settings = &policy->starvation};
    self->rank_index = rank_index_new(&self->clock, &self->pending_queue, self->scorer);
    self->placer = job_placer_new(policy->placement, self->plugin_stages);
    self->quota_tiers = quota_tiers_new(policy, scenario);
    self->victim_protection = victim_protection_new(policy, scenario, self->engine, &self->clock);
    self->guarded_classes =
        guarded_classes_new(policy, scenario, self->zone_table, self->allocation_table,
                            self->team_table, &self->starvation_guard, self->victim_protection);
    self->admission_controller = admission_controller_new(
        policy, &self->pending_queue, self->team_table, &self->starvation_guard, self->rank_index,
        self->limit_table, self->quota_tiers, self->allocation_table, self->victim_protection,
        self->guarded_classes);
}

static void create_preemption_components(StagedScheduler *self)
{
    const StagedPolicy *policy = self->policy;
    const Scenario *scenario = self->scenario;

    self->victim_selector =
        victim_selector_new(policy, scenario, self->engine, self->plugin_stages, self->scorer,
                            self->victim_protection, self->quota_tiers);
    self->node_victim_index =
        node_victim_index_new(self->zone_table, self->allocation_table, self->victim_selector);
    self->reclaimable_capacity = reclaimable_capacity_new(
        self->zone_table, self->team_table, self->allocation_table, self->quota_tiers);
    self->preemption_filter =
        preemption_filter_new(policy, &scenario->trace, &self->clock, self->victim_protection,
                              self->victim_selector, self->reclaimable_capacity);
    preemption_dry_run_init(&self->dry_run, policy, &scenario->cluster, self->allocation_table,
                            self->scorer, self->reclaimable_capacity);
    self->preemption_search = preemption_search_new(
        staged_policy_get_preemption_settings(policy), &self->clock, self->placer,
        self->victim_selector, self->node_victim_index, self->preemption_filter, &self->dry_run);
}

static void create_queue_components(StagedScheduler *self)
{
    self->priority_groups = priority_groups_new(
        self->policy, &self->pending_queue, job_scorer_get_dominant_priority_gap(self->scorer),
        quota_tiers_has_shared_guarantees(self->quota_tiers));
    self->classifier =
        job_classifier_new(self->policy->order, &self->pending_queue, self->zone_table,
                           self->team_table, &self->starvation_guard, self->admission_controller,
                           self->victim_protection, self->priority_groups);
    self->queue = staged_queue_new(
        &self->clock, &self->pending_queue, self->team_table, self->scorer, self->rank_index,
        self->limit_table, self->admission_controller, self->priority_groups, self->classifier);
}

static void create_job_components(StagedScheduler *self)
{
    self->tracker = allocation_tracker_new(self->policy->preemption, self->zone_table,
                                           self->team_table, self->scorer, self->quota_tiers,
                                           self->admission_controller, self->victim_selector,
                                           self->node_victim_index, self->reclaimable_capacity);
    self->elastic_scaler =
        elastic_scaler_new(self->scenario, self->engine, &self->clock, self->zone_table,
                           self->allocation_table, self->scorer);
    self->allocation_manager =
        allocation_manager_new(self->engine, &self->clock, self->zone_table, self->allocation_table,
                               self->scorer, self->admission_controller, self->victim_protection,
                               self->queue, self->tracker, self->elastic_scaler);
    self->nominations = nominations_new(self->zone_table, self->allocation_table, self->queue,
                                        self->allocation_manager);
    self->executor = preemption_executor_new(self->policy, self->scenario, self->engine,
                                             self->plugin_stages, self->victim_protection,
                                             self->allocation_manager, self->nominations);
    self->starter = job_starter_new(self->engine, &self->clock, self->zone_table, self->placer,
                                    self->admission_controller, self->queue, self->tracker,
                                    self->elastic_scaler, self->allocation_manager);
}

static void create_pass_components(StagedScheduler *self)
{
    const StagedPolicy *policy = self->policy;
    self->scheduling_round = scheduling_round_new(&self->clock, self->zone_table, self->scorer,
                                                  self->rank_index, may_retain_rounds(self));
    self->backfill = staged_backfill_new(policy, &self->clock, self->plugin_stages,
                                         self->rank_index, self->placer, self->scheduling_round);
    self->candidate_filter =
        candidate_filter_new(policy->preemption, &self->clock, &self->pending_queue,
                             self->limit_table, self->backfill, self->preemption_filter);
    self->candidate_search =
        candidate_search_new(&self->clock, &self->pending_queue, self->team_table, self->scorer,
                             self->rank_index, self->backfill, self->candidate_filter);
    self->pass =
        scheduling_pass_new(policy->order, &self->scenario->cluster, self->engine,
                            self->scheduling_round, self->backfill, self->preemption_filter,
                            self->preemption_search, self->tracker, self->executor, self->starter,
                            self->candidate_filter, self->candidate_search, self->guarded_classes);
}

static void *create_scheduler(const void *settings, const Scenario *scenario, Engine *engine)
{
    const StagedRun *run = settings;
    StagedScheduler *self = g_new(StagedScheduler, 1);
    *self = (StagedScheduler){
        .policy = &run->policy, .scenario = scenario, .engine = engine, .clock.round = 1};
    create_base_components(self, run->traced_job);
    create_preemption_components(self);
    create_queue_components(self);
    create_job_components(self);
    self->needs_wakeups = needs_wakeups(self);
    create_pass_components(self);
    self->conflict_recorder = conflict_recorder_new(&self->pending_queue, self->zone_table,
                                                    self->allocation_table, self->victim_protection,
                                                    self->victim_selector, self->guarded_classes);
    if (run->traced_job != NONE)
        self->tracer = staged_tracer_new(run->traced_job, &self->clock, &self->pending_queue,
                                         self->allocation_table, self->scorer, self->limit_table,
                                         self->admission_controller, self->queue);
    return self;
}

static void destroy_scheduler(void *untyped_scheduler)
{
    StagedScheduler *self = untyped_scheduler;
    staged_tracer_free(self->tracer);
    conflict_recorder_free(self->conflict_recorder);

    scheduling_pass_free(self->pass);
    candidate_search_free(self->candidate_search);
    candidate_filter_free(self->candidate_filter);
    staged_backfill_free(self->backfill);
    scheduling_round_free(self->scheduling_round);

    job_starter_free(self->starter);
    preemption_executor_free(self->executor);
    nominations_free(self->nominations);
    allocation_manager_free(self->allocation_manager);
    elastic_scaler_free(self->elastic_scaler);
    allocation_tracker_free(self->tracker);

    staged_queue_free(self->queue);
    job_classifier_free(self->classifier);
    priority_groups_free(self->priority_groups);

    preemption_search_free(self->preemption_search);
    preemption_dry_run_clear(&self->dry_run);
    preemption_filter_free(self->preemption_filter);
    reclaimable_capacity_free(self->reclaimable_capacity);
    node_victim_index_free(self->node_victim_index);
    victim_selector_free(self->victim_selector);
    admission_controller_free(self->admission_controller);
    guarded_classes_free(self->guarded_classes);
    victim_protection_free(self->victim_protection);
    quota_tiers_free(self->quota_tiers);
    job_placer_free(self->placer);
    rank_index_free(self->rank_index);
    team_table_free(self->team_table);
    pending_queue_clear(&self->pending_queue);
    limit_table_free(self->limit_table);
    job_scorer_free(self->scorer);
    plugin_stages_free(self->plugin_stages);
    allocation_table_free(self->allocation_table);
    zone_table_free(self->zone_table);
    team_users_clear(&self->users);
    g_free(self);
}

/* Events */

static StagedScheduler *sync_clock(void *untyped_scheduler)
{
    StagedScheduler *self = untyped_scheduler;
    self->clock.now = engine_get_time(self->engine);
    return self;
}

/* For every event other than an arrival. */
static StagedScheduler *prepare_for_change(void *untyped_scheduler)
{
    StagedScheduler *self = sync_clock(untyped_scheduler);
    nominations_mark_stale(self->nominations);
    scheduling_round_discard_retained_round(self->scheduling_round);
    return self;
}

static bool on_job_queued(void *untyped_scheduler, JobId id)
{
    StagedScheduler *self = sync_clock(untyped_scheduler);
    StagedCandidate job = staged_queue_add_job(self->queue, id);
    if (!job.pending_class)
        return false;
    scheduling_round_on_job_queued(self->scheduling_round, &job);
    return true;
}

static void on_job_terminating(void *untyped_scheduler, void *allocation, Millis end_time)
{
    allocation_manager_terminate(prepare_for_change(untyped_scheduler)->allocation_manager,
                                 allocation, end_time);
}

static void on_job_released(void *untyped_scheduler, void *allocation)
{
    allocation_manager_release(prepare_for_change(untyped_scheduler)->allocation_manager,
                               allocation);
}

static void on_job_cancelled(void *untyped_scheduler, JobId id)
{
    StagedScheduler *self = prepare_for_change(untyped_scheduler);
    StagedCandidate job = staged_queue_find_job(self->queue, id);
    if (job.pending_class)
        staged_queue_remove_job(self->queue, &job);
    else
        nominations_cancel_job(self->nominations, id);
}

static void on_limits_changed(void *untyped_scheduler)
{
    StagedScheduler *self = prepare_for_change(untyped_scheduler);
    job_scorer_update_limits(self->scorer);
    if (self->plugin_stages)
        plugin_stages_notify_change(self->plugin_stages, NONE);
    admission_controller_update_limits(self->admission_controller, self->clock.now);
    rank_index_update_all_classes(self->rank_index);
}

static void on_node_changed(void *untyped_scheduler, int32_t node, bool is_up)
{
    StagedScheduler *self = prepare_for_change(untyped_scheduler);
    nominations_revoke_on_node(self->nominations, node);
    const JobAllocation *outage = zone_table_set_node_up(self->zone_table, node, is_up);
    reclaimable_capacity_count_allocation(self->reclaimable_capacity, outage, is_up ? -1 : 1);
    admission_controller_resize_zone(self->admission_controller,
                                     &self->zone_table->zones[outage->zone],
                                     is_up ? outage->gpus : -outage->gpus);
    if (self->plugin_stages)
        plugin_stages_notify_change(self->plugin_stages, node);
}

static Millis get_default_notice(const void *untyped_scheduler)
{
    const StagedScheduler *self = untyped_scheduler;
    return staged_policy_get_eviction_notice(self->policy);
}

/* The pass */

/* Applies the changes that depend only on time. Returns the next time at which the drain window or
 * the limits of an admission plugin may change. */
static Millis process_timers(StagedScheduler *self)
{
    Millis next_rule_change_time = NEVER;
    staged_queue_reclassify_jobs(self->queue);
    if (victim_protection_remove_expired_timers(self->victim_protection))
        admission_controller_on_protection_expired(self->admission_controller);
    if (starvation_guard_update(&self->starvation_guard, self->scenario, self->clock.now,
                                &next_rule_change_time))
        team_table_mark_active_teams_stale(self->team_table);
    if (self->policy->admission->module.plugin &&
        plugin_stages_update_team_limits(self->plugin_stages, &next_rule_change_time)) {
        admission_controller_update_limits(self->admission_controller, self->clock.now);
        nominations_mark_stale(self->nominations);
    }
    return next_rule_change_time;
}

/* Returns the next time at which a pending job may become schedulable without an event. */
static Millis get_next_retry_time(const StagedScheduler *self, Millis next_rule_change_time)
{
    if (!self->team_table->active_teams.count)
        return NEVER;
    Millis next_reclassification_time = staged_queue_get_next_reclassification_time(self->queue);
    Millis next_expiry_time = victim_protection_get_next_expiry_time(self->victim_protection);
    Millis next_review_time = self->policy->preemption->preempts
                                  ? job_scorer_get_next_reevaluation_time(self->scorer)
                                  : NEVER;
    return MIN(MIN(next_rule_change_time, next_reclassification_time),
               MIN(next_expiry_time, next_review_time));
}

static void run_pass(void *untyped_scheduler)
{
    StagedScheduler *self = sync_clock(untyped_scheduler);
    job_scorer_invalidate_team_scores(self->scorer);
    scheduling_round_begin_pass(self->scheduling_round);
    Millis next_rule_change_time = self->needs_wakeups ? process_timers(self) : NEVER;
    nominations_start_ready_jobs(self->nominations);
    if (self->clock.now < self->scenario->warm_start_end)
        job_starter_start_warm_start_jobs(self->starter);
    scheduling_pass_run(self->pass);
    if (engine_has_stopped(self->engine))
        return;

    update_request_wait_reasons(&self->pending_queue);
    if (self->tracer)
        staged_tracer_record_event(self->tracer);
    if (self->conflict_recorder)
        conflict_recorder_check_pending_jobs(self->conflict_recorder);
    if (self->needs_wakeups) {
        Millis next_growth_time = elastic_scaler_grow_jobs(self->elastic_scaler);
        Millis next_retry_time = get_next_retry_time(self, next_rule_change_time);
        engine_set_wakeup(self->engine, MIN(next_growth_time, next_retry_time));
    }
    report_pending_demand(&self->pending_queue, self->zone_table, self->allocation_table);
    scheduling_round_end_pass(self->scheduling_round);
}

const SchedulerOps STAGED_SCHEDULER = {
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
