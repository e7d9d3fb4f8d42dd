/* Property: no covered job is continuously entitled to start for longer than Promise.within. A job
 * is entitled while all of the following are true:
 *   - it is pending and eligible (see eligibility.h; only hard budgets apply);
 *   - its minimum GPUs plus those allocated to covered jobs do not exceed promise_get_gpus();
 *   - it would fit on the nodes in service if only the covered jobs were running.
 * If the promise refers to the subject's floor or quota instead of a number of GPUs, then also:
 *   - the job is within all of its ceilings;
 *   - no job with its request is yielding to a guarded job of the same team;
 *   - if the team's QueueDiscipline is strict, its request equals that of the head of the queue;
 *   - if the discipline preempts serially, each start of a covered job resets the elapsed time.
 *
 * Exercised: a covered job is entitled for a nonzero time; or it starts within the floor, and
 * either it is a preemptor or a job that is not covered is pending at that time.
 *
 * The check is one sweep over time. Pending jobs with equal requests become entitled together, so
 * the sweep evaluates each distinct request instead of each job. */
#include "sim/analysis/promises/kinds/floor.h"

#include "sim/analysis/event_format.h"
#include "sim/analysis/promises/eligibility.h"
#include "sim/analysis/promises/job_ceilings.h"
#include "sim/analysis/promises/node_capacity.h"
#include "sim/analysis/promises/waits.h"
#include "sim/util/hash.h"
#include "sim/util/timer_queue.h"

#include <stdlib.h>

/* The attributes of a job that determine whether it is entitled. */
typedef struct {
    int64_t millicpus, memory_mib; /* 0 unless a pool constrains the resource */
    int64_t locality;
    int64_t requires_locality; /* 0 or 1; NONE if the job's class determines it */
    int32_t team, job_class;
    int32_t user; /* NONE unless the user has a ceiling */
    int32_t gpus, min_gpus, node_count, pod_count, gpu_type;
} FloorRequestKey;

/* The covered jobs that have the same key. */
typedef struct {
    FloorRequestKey key; /* first, so that a pointer to the struct is a valid hash key */
    const Job *representative_job;
    JobCeilings ceilings;
    Millis entitled_since; /* UNSET while not entitled */
    int32_t pending_count, yielding_count;
    /* The head and tail of a list of its waits in start order, or NONE. A wait that has ended
     * remains in the list until it reaches the head. */
    int32_t first_wait_index, last_wait_index;
} FloorRequest;

DEFINE_HASH_TABLE(request_table_new, FloorRequestKey)

/* An interval in which a covered job is pending and eligible. */
typedef struct {
    Interval interval;
    JobId job;
    int32_t next_wait_index; /* of the same request, or NONE */
    FloorRequest *request;
} EligibleWait;

typedef enum : uint8_t {
    FLOOR_EVENT_WAIT,
    FLOOR_EVENT_ATTEMPT,
    FLOOR_EVENT_OUTAGE,
    FLOOR_EVENT_YIELD
} FloorEventKind;

typedef struct {
    Millis time;
    int32_t id; /* the index of a wait, an attempt, a node or a job, depending on `kind` */
    FloorEventKind kind;
    int16_t sign; /* 1 at the start of the interval, and -1 at its end */
} FloorEvent;

typedef struct {
    const PromiseCheck *check;
    QueueDiscipline discipline; /* zero unless it applies to the promise */
    ARRAY(EligibleWait) waits;
    ARRAY(FloorEvent) events;
    GHashTable *requests;                  /* the set of all FloorRequests, which it owns */
    ARRAY(FloorRequest *) active_requests; /* requests whose `last_wait_index` is not NONE */
    NodeCapacity *capacity;                /* with the allocations of covered jobs only */
    int64_t allocated_gpus;                /* to covered jobs */
    /* Empty unless the discipline is strict. It serves as a heap of the current waits, ordered by
     * descending priority and then by submit order. */
    TimerQueue strict_queue;
} FloorSweep;

static bool refers_to_subject_limit(const Promise *promise)
{
    return promise->gpus < 0;
}

static FloorRequestKey make_request_key(const Scenario *scenario, const Job *job)
{
    const JobAttributes *attributes = trace_get_attributes(&scenario->trace, job);
    UserLimits user_limits = team_get_user_limits(&scenario->teams.data[job->team], job->user);
    FloorRequestKey key = {
        .locality = attributes->locality,
        .requires_locality =
            attributes->locality_wait == UNSET ? NONE : attributes->locality_wait == NEVER,
        .team = job->team,
        .job_class = job->job_class,
        .user = user_limits.ceiling < UNLIMITED ? job->user : NONE,
        .gpus = job->gpus,
        .min_gpus = job_get_min_gpus(scenario, job),
        .node_count = attributes->node_count,
        .pod_count = attributes->pod_count,
        .gpu_type = attributes->gpu_type,
    };
    FOR_EACH (pool, scenario->cluster.pools) {
        key.millicpus = pool->node_size.millicpus ? attributes->millicpus : key.millicpus;
        key.memory_mib = pool->node_size.memory_mib ? attributes->memory_mib : key.memory_mib;
    }
    return key;
}

static FloorRequest *intern_request(FloorSweep *sweep, const Job *job)
{
    FloorRequestKey key = make_request_key(sweep->check->scenario, job);
    FloorRequest *request = g_hash_table_lookup(sweep->requests, &key);
    if (!request) {
        request = g_new(FloorRequest, 1);
        *request = (FloorRequest){.key = key,
                                  .representative_job = job,
                                  .ceilings = job_ceilings_make(sweep->check->record_index, job),
                                  .entitled_since = UNSET,
                                  .first_wait_index = NONE,
                                  .last_wait_index = NONE};
        g_hash_table_add(sweep->requests, request);
    }
    return request;
}

static void free_request(void *request)
{
    job_ceilings_clear(&((FloorRequest *)request)->ceilings);
    g_free(request);
}

static void add_interval_events(FloorSweep *sweep, FloorEventKind event_kind, int32_t id,
                                Interval interval)
{
    if (interval.start >= interval.end)
        return;
    RecordIndex *record_index = sweep->check->record_index;
    PUSH_OR_SET_ERROR(record_index, sweep->events,
                      ((FloorEvent){interval.start, id, event_kind, 1}));
    if (interval.end < NEVER)
        PUSH_OR_SET_ERROR(record_index, sweep->events,
                          ((FloorEvent){interval.end, id, event_kind, -1}));
}

static bool is_in_livelock(const Record *record, JobId job)
{
    FOR_EACH (stuck_job, record->stuck_jobs)
        if (*stuck_job == job)
            return record->stop_reason == STOP_LIVELOCK;
    return false;
}

static void add_eligible_wait(FloorSweep *sweep, JobId job, Interval interval)
{
    RecordIndex *record_index = sweep->check->record_index;
    /* A job in a livelock would have started again if the run had continued. */
    if (interval.end >= NEVER && is_in_livelock(record_index->record, job))
        interval.end = record_index->record->end;
    add_interval_events(sweep, FLOOR_EVENT_WAIT, sweep->waits.count, interval);
    EligibleWait wait = {.interval = interval,
                         .job = job,
                         .next_wait_index = NONE,
                         .request = intern_request(sweep, record_index_get_job(record_index, job))};
    PUSH_OR_SET_ERROR(record_index, sweep->waits, wait);
}

static void collect_wait_events(FloorSweep *sweep)
{
    RecordIndex *record_index = sweep->check->record_index;
    FOR_EACH (job, sweep->check->jobs)
        for (WaitIterator iterator = {.record_index = record_index, .job = *job};
             wait_iterator_advance(&iterator);)
            for (Interval remaining_interval = iterator.wait, eligible_interval;
                 take_eligible_interval(record_index, *job, ENFORCE_HARD_BUDGETS,
                                        &remaining_interval, &eligible_interval);)
                add_eligible_wait(sweep, *job, eligible_interval);
}

/* Returns the end of the wait in which `job` is at `time`. An empty attempt does not end a wait. */
static Millis find_wait_end_time(const RecordIndex *record_index, JobId job, Millis time)
{
    FOR_EACH_ATTEMPT (attempt, record_index, job)
        if (time < attempt->start && attempt->start < attempt->end)
            return attempt->start;
    return record_index_get_job_end(record_index, job);
}

/* A job yields from the time of its conflict until either it or the guarded job starts. */
static void collect_yield_events(FloorSweep *sweep)
{
    const RecordIndex *record_index = sweep->check->record_index;
    FOR_EACH (conflict, record_index->record->conflicts)
        if (conflict->kind == CONFLICT_STARVATION_GUARD) {
            Millis end_time =
                MIN(find_wait_end_time(record_index, conflict->job, conflict->time),
                    find_wait_end_time(record_index, conflict->blocking_job, conflict->time));
            add_interval_events(sweep, FLOOR_EVENT_YIELD, conflict->job,
                                (Interval){conflict->time, end_time});
        }
}

/* The time before a node joins the cluster is treated as an outage. */
static void collect_capacity_events(FloorSweep *sweep)
{
    const RecordIndex *record_index = sweep->check->record_index;
    FOR_EACH (job, sweep->check->jobs)
        FOR_EACH_ATTEMPT (attempt, record_index, *job)
            add_interval_events(sweep, FLOOR_EVENT_ATTEMPT,
                                (int32_t)(attempt - record_index->record->attempts.data),
                                attempt_get_interval(attempt));
    FOR_EACH (outage, record_index->record->outages)
        add_interval_events(sweep, FLOOR_EVENT_OUTAGE, outage->node, outage_get_interval(outage));
    const Cluster *cluster = &record_index->scenario->cluster;
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        add_interval_events(sweep, FLOOR_EVENT_OUTAGE, node,
                            (Interval){0, cluster->nodes.data[node].join_time});
}

static int compare_events(const void *left, const void *right)
{
    const FloorEvent *a = left, *b = right;
    return a->time != b->time ? compare_millis(a->time, b->time) : a->id - b->id;
}

/* Observes how long `wait` has been continuously entitled at time `end_time`. */
static void observe_entitled_time(const PromiseCheck *check, const EligibleWait *wait,
                                  Millis end_time)
{
    Millis entitled_since = wait->request->entitled_since;
    Interval entitled_interval = {MAX(wait->interval.start, entitled_since), end_time};
    if (entitled_since != UNSET && entitled_interval.start < entitled_interval.end &&
        promise_result_observe_value(check->result, MAX_SECONDS_BOUND,
                                     interval_to_seconds(entitled_interval),
                                     to_seconds(check->promise->within)))
        check->result->witness =
            witness_from_job(check->record_index, wait->job, entitled_interval);
}

/* Only the oldest wait that lasts until `now` is observed, because it has been entitled longest. */
static void end_entitlement(FloorSweep *sweep, FloorRequest *request, Millis now)
{
    const EligibleWait *waits = sweep->waits.data;
    while (request->first_wait_index != NONE && waits[request->first_wait_index].interval.end < now)
        request->first_wait_index = waits[request->first_wait_index].next_wait_index;
    if (request->first_wait_index != NONE)
        observe_entitled_time(sweep->check, &waits[request->first_wait_index], now);
    request->entitled_since = UNSET;
}

static void apply_wait_event(FloorSweep *sweep, FloorEvent event)
{
    const EligibleWait *wait = &sweep->waits.data[event.id];
    FloorRequest *request = wait->request;
    request->pending_count += event.sign;
    if (event.sign < 0) {
        timer_queue_cancel(&sweep->strict_queue, event.id);
        observe_entitled_time(sweep->check, wait, event.time);
        return;
    }
    if (sweep->discipline.is_strict) {
        Millis priority = record_index_get_job(sweep->check->record_index, wait->job)->priority;
        timer_queue_set(
            &sweep->strict_queue,
            (Timer){.time = -priority, .tie_breaker = (uint32_t)wait->job, .id = event.id});
    }
    if (request->last_wait_index == NONE)
        ARRAY_PUSH(sweep->active_requests, request);
    if (request->first_wait_index == NONE)
        request->first_wait_index = event.id;
    else
        sweep->waits.data[request->last_wait_index].next_wait_index = event.id;
    request->last_wait_index = event.id;
}

/* A Placement has only GPUs, so the job's `total` of another resource is divided in proportion. */
static int32_t prorate_resource(int64_t total, const Placement *placement, const Job *job,
                                int32_t node_limit)
{
    return (int32_t)MIN(ceil((double)total * placement->gpus / MAX(job->gpus, 1)), node_limit);
}

static void apply_attempt_event(FloorSweep *sweep, FloorEvent event)
{
    const RecordIndex *record_index = sweep->check->record_index;
    const Attempt *attempt = &record_index->record->attempts.data[event.id];
    const Job *job = record_index_get_job(record_index, attempt->job);
    const JobAttributes *attributes = trace_get_attributes(&record_index->scenario->trace, job);
    sweep->allocated_gpus += event.sign * attempt->gpus;
    if (sweep->discipline.preempts_serially && event.sign > 0)
        FOR_EACH (request, sweep->active_requests)
            end_entitlement(sweep, *request, event.time);
    int32_t placement_count;
    const Placement *placements =
        attempt_get_placements(record_index->record, attempt, &placement_count);
    for (int32_t i = 0; i < placement_count; i++) {
        const Placement *placement = &placements[i];
        Resources node_size =
            cluster_get_node_size(&record_index->scenario->cluster, placement->node);
        Resources resources = {
            .gpus = placement->gpus,
            .millicpus =
                prorate_resource(attributes->millicpus, placement, job, node_size.millicpus),
            .memory_mib =
                prorate_resource(attributes->memory_mib, placement, job, node_size.memory_mib),
        };
        node_capacity_update_allocation(sweep->capacity, placement->node, resources, event.sign);
    }
}

static bool fits_on_nodes(const FloorSweep *sweep, const FloorRequest *request)
{
    const Scenario *scenario = sweep->check->scenario;
    PlacementRequest placement_request;
    FOR_EACH (zone, scenario->teams.data[request->key.team].zones)
        if (placement_request_init(scenario, request->representative_job, *zone,
                                   &placement_request) &&
            node_capacity_can_place(sweep->capacity, *zone, &placement_request))
            return true;
    return false;
}

static bool is_blocked_by_queue_head(const FloorSweep *sweep, const FloorRequest *request)
{
    return sweep->strict_queue.timers.count > 0 &&
           sweep->waits.data[sweep->strict_queue.timers.data[0].id].request != request;
}

/* Re-evaluates the active requests at `now`, and deactivates the requests with no pending job.
 * Returns the next time at which an entitlement may change without a FloorEvent, or NEVER. */
static Millis update_entitlements(FloorSweep *sweep, Millis now)
{
    const PromiseCheck *check = sweep->check;
    Millis next_change = NEVER;
    if (sweep->active_requests.count == 0)
        return next_change;
    int64_t unused_floor_gpus =
        promise_get_gpus(check->scenario, check->promise, now, &next_change) -
        sweep->allocated_gpus;
    int32_t active_count = 0;
    FOR_EACH (active_request, sweep->active_requests) {
        FloorRequest *request = *active_request;
        int32_t gpus = request->key.min_gpus;
        bool is_entitled = request->pending_count > 0 && request->yielding_count == 0 &&
                           gpus <= unused_floor_gpus && !is_blocked_by_queue_head(sweep, request) &&
                           fits_on_nodes(sweep, request) &&
                           (!refers_to_subject_limit(check->promise) ||
                            job_ceilings_allow_gpus(&request->ceilings, check->record_index, gpus,
                                                    now, &next_change));
        if (is_entitled && request->entitled_since == UNSET)
            request->entitled_since = now;
        else if (!is_entitled && request->entitled_since != UNSET)
            end_entitlement(sweep, request, now);
        if (request->pending_count > 0)
            sweep->active_requests.data[active_count++] = request;
        else
            request->first_wait_index = request->last_wait_index = NONE;
    }
    sweep->active_requests.count = active_count;
    return next_change;
}

/* `sweep->events` must not be empty. */
static void process_events(FloorSweep *sweep)
{
    qsort(sweep->events.data, sweep->events.count, sizeof *sweep->events.data, compare_events);
    const FloorEvent *event = sweep->events.data, *events_end = event + sweep->events.count;
    Millis lookahead_end = sweep->check->record_index->record->end + POST_RUN_LOOKAHEAD;
    for (Millis now = event->time; now < NEVER;) {
        for (; event < events_end && event->time == now; event++)
            if (event->kind == FLOOR_EVENT_WAIT)
                apply_wait_event(sweep, *event);
            else if (event->kind == FLOOR_EVENT_ATTEMPT)
                apply_attempt_event(sweep, *event);
            else if (event->kind == FLOOR_EVENT_YIELD)
                intern_request(sweep, record_index_get_job(sweep->check->record_index, event->id))
                    ->yielding_count += event->sign;
            else
                node_capacity_update_outage(sweep->capacity, event->id, event->sign);
        Millis next_change = update_entitlements(sweep, now);
        now = MIN(now > lookahead_end ? NEVER : next_change,
                  event < events_end ? event->time : NEVER);
    }
    FOR_EACH (request, sweep->active_requests)
        end_entitlement(sweep, *request, NEVER);
}

static void observe_entitled_waits(const PromiseCheck *check)
{
    FloorSweep sweep = {.check = check, .requests = request_table_new(free_request, nullptr)};
    if (refers_to_subject_limit(check->promise) && check->promise->team != NONE)
        sweep.discipline = check->scenario->teams.data[check->promise->team].discipline;
    collect_wait_events(&sweep);
    if (sweep.waits.count > 0)
        collect_capacity_events(&sweep);
    if (sweep.waits.count > 0 && refers_to_subject_limit(check->promise))
        collect_yield_events(&sweep);
    if (sweep.events.count > 0 && check->record_index->error.kind == ERROR_NONE) {
        sweep.capacity = node_capacity_new(&check->scenario->cluster);
        process_events(&sweep);
        node_capacity_free(sweep.capacity);
    }
    g_hash_table_unref(sweep.requests);
    timer_queue_clear(&sweep.strict_queue);
    ARRAY_FREE(sweep.active_requests);
    ARRAY_FREE(sweep.waits);
    ARRAY_FREE(sweep.events);
}

/* Observes a wait of 0 if some attempt starts within the floor under contention. */
static void observe_contended_start(const PromiseCheck *check)
{
    RecordIndex *record_index = check->record_index;
    g_auto(StepFunction) allocation = record_index_compute_allocation(record_index, &check->jobs);
    g_auto(StepFunction) covered_pending_jobs = compute_pending_jobs(record_index, &check->jobs);
    FOR_EACH (job, check->jobs)
        FOR_EACH_ATTEMPT (attempt, record_index, *job) {
            Millis now = attempt->start;
            /* Other attempts may start or end at `now`, so either order of events is accepted. */
            int64_t gpus_if_first =
                step_function_get_value(&allocation, now - 1, nullptr) + attempt->gpus;
            int64_t gpus_if_last = step_function_get_value(&allocation, now, nullptr);
            if (MIN(gpus_if_first, gpus_if_last) >
                promise_get_gpus(check->scenario, check->promise, now, nullptr))
                continue;
            if (record_index->jobs[*job].is_preemptor ||
                step_function_get_value(get_total_pending_jobs(record_index), now, nullptr) >
                    step_function_get_value(&covered_pending_jobs, now, nullptr)) {
                promise_result_observe_value(check->result, MAX_SECONDS_BOUND, 0,
                                             to_seconds(check->promise->within));
                check->result->witness = witness_from_job(record_index, *job, (Interval){now, now});
                return;
            }
        }
}

void check_floor_promise(PromiseCheck *check)
{
    const Scenario *scenario = check->scenario;
    const Promise *promise = check->promise;
    PromiseResult *result = check->result;
    promise_result_set_bound(result, MAX_SECONDS_BOUND, to_seconds(promise->within));
    observe_entitled_waits(check);
    if (result->verdict == VERDICT_NOT_EXERCISED)
        observe_contended_start(check);

    const char *limit_name = promise->gpus == GPUS_OF_QUOTA ? "quota" : "floor";
    const Witness *witness = &result->witness;
    if (result->verdict == VERDICT_NOT_EXERCISED) {
        promise_result_set_sentence(
            result, "No job within the %s competed with other jobs for GPUs.", limit_name);
    } else if (result->worst_value == 0) {
        promise_result_set_sentence(result, "No job was pending while it fit within the %s.",
                                    limit_name);
    } else {
        find_blocking_jobs(check->record_index, check->filter, BLOCKERS_NOT_COVERED, result);
        g_autofree char *wait_text = describe_worst_wait(scenario, result);
        promise_result_set_sentence(
            result, "%s, although it fit within the %s of %s; the promise allows %s.", wait_text,
            limit_name,
            format_gpu_count(promise_get_gpus(scenario, promise, witness->start_time, nullptr))
                .text,
            format_wait_duration(promise->within).text);
    }
}
