/* The event loop: the order of events within an instant, and when a run ends. */
#include "sim/engine/internal.h"
#include "sim/engine/prefetch.h"
#include "sim/engine/recorder.h"

/* Bounds on a stalled run, which has pending jobs but no running job and no future arrival. */
constexpr int MAX_STALLED_INSTANTS = 200000;
constexpr Millis MAX_STALLED_DURATION = 3 * (365 * DAY);

static void process_cancellation(Engine *engine, JobId job)
{
    int32_t slot = engine->jobs.statuses[job].slot;
    if (slot >= 0)
        attempts_handle_cancellation(&engine->attempts, slot);
    else
        job_table_cancel(&engine->jobs, job);
}

static void process_node_transition(Engine *engine)
{
    NodeTransition transition = outage_schedule_pop(engine->outages);
    node_table_apply_transition(&engine->nodes, &transition);
    if (transition.type == TRANSITION_OUTAGE_START)
        attempts_handle_outage(&engine->attempts, &transition);
}

/* Returns the obstacle that prevents `job` from starting under every policy. */
static Obstacle find_obstacle(const Engine *engine, const Job *job)
{
    const Scenario *scenario = engine->run.scenario;
    bool scheduler_checks_fit = engine->run.ops->checks_fit;
    if (!scheduler_checks_fit && !job_fits_empty_cluster(scenario, job))
        return OBSTACLE_NODES;
    int32_t gpus = scheduler_checks_fit ? job->gpus : job_get_min_gpus(scenario, job);
    return active_limits_can_admit_job(engine->limits, job, gpus) ? OBSTACLE_NONE
                                                                  : OBSTACLE_CEILING;
}

/* During a warm start, a job arrives only after the wait that the trace records for it. */
static void register_warm_start_job(Engine *engine, JobId job_id)
{
    RunState *run = &engine->run;
    const Job *job = run_state_get_job(run, job_id);
    Millis wait_time = run->now - job->eligible_time;
    engine->jobs.statuses[job_id].wait_clock = wait_time;
    wait_accounting_add_duration(engine->waits, job->team, REASON_HELD, wait_time);
    bool starts_now = run->now < run->scenario->warm_start_end && job->recorded_start != UNSET &&
                      trace_get_cancel_time(&run->scenario->trace, job) > run->now;
    if (starts_now && !ARRAY_TRY_PUSH(engine->warm_start_jobs, job_id))
        run_state_fail_out_of_memory(run);
}

static void process_arrival(Engine *engine, JobId job_id)
{
    RunState *run = &engine->run;
    prefetch_later_arrival(&engine->jobs, job_id);
    const Job *job = run_state_get_job(run, job_id);
    Millis cancel_time =
        job->attributes ? trace_get_cancel_time(&run->scenario->trace, job) : NEVER;
    if (cancel_time != NEVER)
        timer_queue_set(&engine->jobs.cancellations, (Timer){cancel_time, job_id, job_id});
    Obstacle obstacle = find_obstacle(engine, job);
    run->record->job_results[job_id].obstacle = obstacle;
    run->record->end = run->now;
    job_table_count_progress(&engine->jobs);
    if (obstacle == OBSTACLE_NONE) {
        if (job->eligible_time < run->scenario->warm_start_end)
            register_warm_start_job(engine, job_id);
        job_table_enqueue(&engine->jobs, job_id);
    }
    if (cancel_time <= run->now && !run->has_stopped)
        process_cancellation(engine, job_id);
}

/* The scheduling pass runs last, after every release and arrival of the instant. */
static void process_instant(Engine *engine, Millis now)
{
    RunState *run = &engine->run;
    run->now = now;
    while (timer_queue_peek_time(&engine->running_jobs.timers) == now && !run->has_stopped) {
        int32_t slot = timer_queue_pop(&engine->running_jobs.timers);
        prefetch_next_ending_jobs(&engine->jobs, &engine->running_jobs);
        attempts_handle_timer(&engine->attempts, slot);
    }
    while (timer_queue_peek_time(&engine->jobs.cancellations) == now && !run->has_stopped)
        process_cancellation(engine, timer_queue_pop(&engine->jobs.cancellations));
    if (active_limits_update(engine->limits, now) && run->ops->on_limits_changed)
        run->ops->on_limits_changed(run->scheduler);
    while (outage_schedule_peek_time(engine->outages) == now && !run->has_stopped)
        process_node_transition(engine);
    while (engine->arrivals.next_time == now && !run->has_stopped)
        process_arrival(engine, arrival_queue_pop(&engine->arrivals));
    if (engine->wakeup_time == now)
        engine->wakeup_time = NEVER;
    if (!run->has_stopped)
        run->ops->schedule(run->scheduler);
    engine->warm_start_jobs.count = 0;
    recorder_add_idle_step(run, engine->nodes.idle_gpus,
                           engine->nodes.unavailable_gpus - engine->nodes.unjoined_gpus,
                           &engine->pending_demand);
}

static void record_team_waits(Engine *engine)
{
    wait_accounting_get_totals(engine->waits, engine->run.now, engine->run.record->team_waits);
    engine->team_waits_time = engine->run.now;
}

/* With no running job and no future arrival, repeating timers would make the run infinite. The run
 * continues to `time` only within the measured window, or if a repair or a change of limits might
 * still let a pending job start. */
static bool should_continue_stalled_run(Engine *engine, Millis time)
{
    const RunState *run = &engine->run;
    if (time <= run->scenario->measure_end && run->scenario->measure_end != NEVER)
        return true;
    return engine->jobs.pending_count > engine->jobs.unschedulable_count &&
           engine->stalled_instant_count++ < MAX_STALLED_INSTANTS &&
           time - run->record->end < MAX_STALLED_DURATION;
}

/* Returns the time of the next instant regardless of the deadline, or NEVER if there is none. */
static Millis find_next_instant(Engine *engine)
{
    Millis job_event_time = engine->arrivals.next_time;
    job_event_time = MIN(job_event_time, timer_queue_peek_time(&engine->running_jobs.timers));
    job_event_time = MIN(job_event_time, timer_queue_peek_time(&engine->jobs.cancellations));
    Millis limit_time = active_limits_get_next_change_time(engine->limits);
    Millis outage_time = outage_schedule_peek_time(engine->outages);
    Millis timer_time = MIN(MIN(limit_time, outage_time), engine->wakeup_time);
    if (job_event_time != NEVER) {
        engine->stalled_instant_count = 0;
        return MIN(job_event_time, timer_time);
    }
    /* The record ends here unless a pending job starts later, so later waits may be excluded. */
    if (engine->jobs.pending_count && engine->run.record->end == engine->run.now)
        record_team_waits(engine);
    return timer_time != NEVER && should_continue_stalled_run(engine, timer_time) ? timer_time
                                                                                  : NEVER;
}

static void truncate_run(Engine *engine, Millis end_time)
{
    engine->run.record->stop_reason = STOP_UNTIL;
    engine->run.record->end = engine->run.now = end_time;
}

Engine *engine_create(const Scenario *scenario, const SchedulerOps *ops, const void *settings,
                      Record *record, Error *error)
{
    *record = (Record){};
    error->kind = ERROR_NONE;
    Engine *engine = g_new(Engine, 1);
    *engine = (Engine){.run = {.scenario = scenario, .record = record, .error = error, .ops = ops},
                       .wakeup_time = NEVER,
                       .deadline = scenario->until,
                       .team_waits_time = UNSET};
    RunState *run = &engine->run;
    if (!job_table_init(&engine->jobs, run) ||
        !ARRAY_TRY_RESERVE(record->attempts, scenario->trace.jobs.count)) {
        job_table_clear(&engine->jobs);
        g_free(engine);
        set_out_of_memory_error(error);
        return nullptr;
    }
    record->team_waits = g_malloc0_n(scenario->teams.count, sizeof *record->team_waits);
    engine->outages = outage_schedule_new(scenario);
    engine->limits = active_limits_new(scenario);
    engine->waits = wait_accounting_new(scenario->teams.count);
    arrival_queue_init(&engine->arrivals, scenario);
    node_table_init(&engine->nodes, run);
    running_jobs_init(&engine->running_jobs, run);
    engine->attempts = (Attempts){.run = run,
                                  .jobs = &engine->jobs,
                                  .running_jobs = &engine->running_jobs,
                                  .nodes = &engine->nodes,
                                  .limits = engine->limits};

    run->scheduler = ops->create(settings, scenario, engine);
    node_table_disable_unjoined(&engine->nodes);
    job_table_report_progress(&engine->jobs);
    return engine;
}

bool engine_step(Engine *engine)
{
    if (engine->has_ended || engine->run.has_stopped)
        return false;
    Millis time = find_next_instant(engine), max_time = MIN(engine->deadline, MAX_SIM_TIME);
    if (time <= max_time) {
        process_instant(engine, time);
        return !engine->run.has_stopped;
    }
    if (time != NEVER)
        truncate_run(engine, max_time);
    engine->has_ended = true;
    return false;
}

bool engine_finish(Engine *engine)
{
    RunState *run = &engine->run;
    if (!engine->has_ended && !run->has_stopped && find_next_instant(engine) != NEVER) {
        engine->deadline = run->now;
        truncate_run(engine, run->now);
    }
    /* The totals are read first, because the scheduler owns the reason clocks. */
    if (engine->team_waits_time != run->record->end)
        record_team_waits(engine);
    run->ops->destroy(run->scheduler);
    attempts_finish_record(&engine->attempts);
    recorder_truncate_to_end(run->record);

    bool ok = run->error->kind == ERROR_NONE;
    arrival_queue_clear(&engine->arrivals);
    outage_schedule_free(engine->outages);
    active_limits_free(engine->limits);
    node_table_clear(&engine->nodes);
    job_table_clear(&engine->jobs);
    running_jobs_clear(&engine->running_jobs);
    wait_accounting_free(engine->waits);
    ARRAY_FREE(engine->warm_start_jobs);
    g_free(engine);
    return ok;
}

bool engine_run(const Scenario *scenario, const SchedulerOps *ops, const void *settings,
                Record *record, Error *error)
{
    Engine *engine = engine_create(scenario, ops, settings, record, error);
    if (!engine)
        return false;
    while (engine_step(engine))
        continue;
    return engine_finish(engine);
}
