#include "policies/plugin/wait_tracker.h"

struct WaitTracker {
    const Scenario *scenario;
    Engine *engine;
    uint8_t *reasons;                   /* by job: its WaitReason while it is pending */
    int64_t pending_gpus[REASON_COUNT]; /* the minimum GPUs of the pending jobs, by reason */
    GHashTable *open_standbys;          /* job id -> Standby */
    JobId traced_job;
    WaitEvent traced_event; /* the current reason of `traced_job`; `detail` is owned */
};

WaitTracker *wait_tracker_new(const Scenario *scenario, Engine *engine, JobId traced_job)
{
    uint8_t *reasons = TRY_NEW(uint8_t, scenario->trace.jobs.count);
    if (!reasons)
        return nullptr;
    WaitTracker *tracker = g_new(WaitTracker, 1);
    *tracker =
        (WaitTracker){.scenario = scenario,
                      .engine = engine,
                      .reasons = reasons,
                      .open_standbys = g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                      .traced_job = traced_job};
    return tracker;
}

void wait_tracker_free(WaitTracker *tracker)
{
    if (!tracker)
        return;
    g_hash_table_destroy(tracker->open_standbys);
    g_free(tracker->traced_event.detail);
    g_free(tracker->reasons);
    g_free(tracker);
}

/* Adds `job` to the totals for its current reason if `sign` is 1, and removes it if `sign` is -1.
 */
static void update_pending_totals(WaitTracker *tracker, JobId job, int32_t sign)
{
    const Job *job_spec = &tracker->scenario->trace.jobs.data[job];
    WaitReason reason = tracker->reasons[job];
    engine_count_pending_jobs(tracker->engine, job_spec->team, reason, sign);
    tracker->pending_gpus[reason] += (int64_t)sign * job_get_min_gpus(tracker->scenario, job_spec);
}

static void set_traced_event(WaitTracker *tracker, WaitReason reason, JobId blocking_job,
                             const char *detail)
{
    g_free(tracker->traced_event.detail);
    tracker->traced_event =
        (WaitEvent){.reason = reason, .blocking_job = blocking_job, .detail = g_strdup(detail)};
}

void wait_tracker_add_job(WaitTracker *tracker, JobId job)
{
    tracker->reasons[job] = REASON_ORDER;
    update_pending_totals(tracker, job, 1);
    if (job == tracker->traced_job)
        set_traced_event(tracker, REASON_ORDER, NONE, nullptr);
}

void wait_tracker_remove_job(WaitTracker *tracker, JobId job)
{
    update_pending_totals(tracker, job, -1);
    if (g_hash_table_size(tracker->open_standbys))
        wait_tracker_set_standby(tracker, job, 0);
}

void wait_tracker_set_reason(WaitTracker *tracker, JobId job, WaitReason reason, JobId blocking_job,
                             const char *detail)
{
    if (job == tracker->traced_job)
        set_traced_event(tracker, reason, blocking_job, detail);
    if (tracker->reasons[job] == reason)
        return;
    update_pending_totals(tracker, job, -1);
    tracker->reasons[job] = reason;
    update_pending_totals(tracker, job, 1);
}

void wait_tracker_set_standby(WaitTracker *tracker, JobId job, int32_t gpus)
{
    const Standby *previous_standby =
        g_hash_table_lookup(tracker->open_standbys, GINT_TO_POINTER(job));
    if (previous_standby && previous_standby->gpus == gpus)
        return;
    if (previous_standby)
        engine_record_standby(tracker->engine, job, previous_standby->start,
                              previous_standby->gpus);
    Standby standby = {.start = engine_get_time(tracker->engine), .job = job, .gpus = gpus};
    if (gpus)
        g_hash_table_insert(tracker->open_standbys, GINT_TO_POINTER(job),
                            g_memdup2(&standby, sizeof standby));
    else
        g_hash_table_remove(tracker->open_standbys, GINT_TO_POINTER(job));
}

/* Jobs with REASON_HELD are not eligible to start, so they are not part of the demand. */
static PendingGpuDemand compute_pending_demand(const WaitTracker *tracker)
{
    PendingGpuDemand demand = {};
    for (WaitReason reason = 0; reason < REASON_COUNT; reason++) {
        if (reason < REASON_ORDER)
            demand.quota_gpus += tracker->pending_gpus[reason];
        else if (reason == REASON_FRAGMENTATION)
            demand.fragmented_gpus += tracker->pending_gpus[reason];
        else if (reason != REASON_HELD)
            demand.held_gpus += tracker->pending_gpus[reason];
    }
    return demand;
}

void wait_tracker_record_pass(const WaitTracker *tracker)
{
    Engine *engine = tracker->engine;
    JobId traced_job = tracker->traced_job;
    if (traced_job != NONE && engine_get_job_view(engine, traced_job).phase == JOB_PHASE_PENDING) {
        WaitEvent event = tracker->traced_event;
        event.start = engine_get_time(engine);
        event.detail = g_strdup(event.detail);
        engine_record_wait_event(engine, traced_job, event);
    }
    if (engine_get_idle_gpus(engine))
        engine_set_pending_demand(engine, compute_pending_demand(tracker));
}

void wait_tracker_end_standbys(WaitTracker *tracker)
{
    for (JobId job = 0; g_hash_table_size(tracker->open_standbys); job++)
        wait_tracker_set_standby(tracker, job, 0);
}
