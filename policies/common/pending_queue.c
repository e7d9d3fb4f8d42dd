#include "policies/common/pending_queue.h"

#include "sim/util/hash.h"

DEFINE_HASH_TABLE(create_request_table, ResourceRequestKey)
DEFINE_HASH_TABLE(create_class_table, ClassKey)

void pending_queue_init(PendingQueue *queue, const Scenario *scenario, Engine *engine,
                        PendingQueueOptions options)
{
    options.class_size = MAX(options.class_size, sizeof(EquivalenceClass));
    options.request_size = MAX(options.request_size, sizeof(ResourceRequest));
    *queue = (PendingQueue){.scenario = scenario,
                            .engine = engine,
                            .options = options,
                            .class_table = create_class_table(nullptr, g_free),
                            .request_table = create_request_table(nullptr, g_free),
                            .team_classes = g_new0(EquivalenceClasses, scenario->teams.count),
                            .unattributed_gpus = g_new(int64_t, scenario->cluster.zones.count)};
    class_key_builder_init(&queue->key_builder, scenario, options.keys);
    if (options.indexes_jobs && !(queue->entries = TRY_NEW(QueueEntry, scenario->trace.jobs.count)))
        engine_fail_out_of_memory(engine);
}

void pending_queue_clear(PendingQueue *queue)
{
    GHashTableIter iterator;
    g_hash_table_iter_init(&iterator, queue->class_table);
    for (gpointer value;
         queue->options.clear_class && g_hash_table_iter_next(&iterator, nullptr, &value);)
        queue->options.clear_class(value);
    g_hash_table_iter_init(&iterator, queue->request_table);
    for (gpointer value; g_hash_table_iter_next(&iterator, nullptr, &value);) {
        ResourceRequest *request = value;
        if (queue->options.clear_request)
            queue->options.clear_request(request);
        ARRAY_FREE(request->zones);
        ARRAY_FREE(request->classes);
    }
    g_hash_table_destroy(queue->class_table);
    g_hash_table_destroy(queue->request_table);
    for (int32_t team = 0; team < queue->scenario->teams.count; team++)
        ARRAY_FREE(queue->team_classes[team]);
    class_key_builder_clear(&queue->key_builder);
    ARRAY_FREE(queue->requests);
    ARRAY_FREE(queue->tree_pool.nodes);
    g_free(queue->team_classes);
    g_free(queue->entries);
    g_free(queue->unattributed_gpus);
}

static ResourceRequest *get_or_create_request(PendingQueue *queue, const ResourceRequestKey *key,
                                              const Job *job)
{
    ResourceRequest *request = g_hash_table_lookup(queue->request_table, key);
    if (request)
        return request;
    request = g_malloc0(queue->options.request_size);
    request->key = *key;
    request->id = (int32_t)g_hash_table_size(queue->request_table);
    request->clock.reason = request->floors_clock.reason = REASON_CAPACITY;
    zone_requests_build(&request->zones, queue->scenario, job);
    if (key->locality_mode == LOCALITY_MODE_REQUIRED_UNTIL_TIMEOUT)
        zone_requests_require_locality(&request->zones, &queue->scenario->cluster);
    FOR_EACH (zone_request, request->zones)
        request->chunk_gpus = MAX(request->chunk_gpus, zone_request->placement.chunk.gpus);
    g_hash_table_insert(queue->request_table, &request->key, request);
    return request;
}

static EquivalenceClass *create_class(PendingQueue *queue, const ClassKey *key, const Job *job)
{
    EquivalenceClass *pending_class = g_try_malloc0(queue->options.class_size);
    if (!pending_class) {
        engine_fail_out_of_memory(queue->engine);
        return nullptr;
    }
    ResourceRequest *request = get_or_create_request(queue, &key->request, job);
    const LimitTracker *tracker = queue->options.tracker;
    *pending_class = (EquivalenceClass){
        .request = request,
        .rejection.reason = NOT_REJECTED,
        .exceeds_max_cap =
            tracker && limit_tracker_never_admits(tracker, key->charge, key->request.min_gpus),
        .id = (int32_t)g_hash_table_size(queue->class_table),
        .wait_counter = {.clock = &request->clock, .team = key->charge.team},
        .key = *key};
    g_hash_table_insert(queue->class_table, &pending_class->key, pending_class);
    return pending_class;
}

EquivalenceClass *pending_queue_get_class_by_key(PendingQueue *queue, const ClassKey *key,
                                                 const Job *job)
{
    EquivalenceClass *pending_class = g_hash_table_lookup(queue->class_table, key);
    return pending_class ? pending_class : create_class(queue, key, job);
}

EquivalenceClass *pending_queue_get_class(PendingQueue *queue, JobId job)
{
    const Job *job_spec = &queue->scenario->trace.jobs.data[job];
    ClassKey key;
    class_key_build(&queue->key_builder, job_spec, &key);
    return pending_queue_get_class_by_key(queue, &key, job_spec);
}

bool pending_queue_insert_job(PendingQueue *queue, EquivalenceClass *pending_class, PendingJob job)
{
    if (!job_tree_add(&queue->tree_pool, &pending_class->jobs, job)) {
        engine_fail_out_of_memory(queue->engine);
        return false;
    }
    if (queue->entries)
        queue->entries[job.job] = (QueueEntry){pending_class, job.key};
    return true;
}

void pending_queue_erase_job(PendingQueue *queue, EquivalenceClass *pending_class, PendingJob job)
{
    job_tree_remove(&queue->tree_pool, &pending_class->jobs, job);
    if (queue->entries)
        queue->entries[job.job].pending_class = nullptr;
}

void pending_queue_activate_class(PendingQueue *queue, EquivalenceClass *pending_class)
{
    ResourceRequest *request = pending_class->request;
    if (!request->classes.count) {
        request->index = queue->requests.count;
        ARRAY_PUSH(queue->requests, request);
    }
    pending_class->index_in_request = request->classes.count;
    ARRAY_PUSH(request->classes, pending_class);
    EquivalenceClasses *team_classes = &queue->team_classes[pending_class->key.charge.team];
    pending_class->index_in_team = team_classes->count;
    ARRAY_PUSH(*team_classes, pending_class);
}

void pending_queue_deactivate_class(PendingQueue *queue, const EquivalenceClass *pending_class)
{
    ResourceRequest *request = pending_class->request;
    EquivalenceClasses *team_classes = &queue->team_classes[pending_class->key.charge.team];
    int32_t index_in_request = pending_class->index_in_request;
    int32_t index_in_team = pending_class->index_in_team;
    ARRAY_SWAP_REMOVE(request->classes, index_in_request)->index_in_request = index_in_request;
    ARRAY_SWAP_REMOVE(*team_classes, index_in_team)->index_in_team = index_in_team;
    if (!request->classes.count)
        ARRAY_SWAP_REMOVE(queue->requests, request->index)->index = request->index;
}

/* Adds `job_count`, which may be negative, to the pending job count for the class's current
 * rejection. */
static inline void report_pending_jobs(PendingQueue *queue, EquivalenceClass *pending_class,
                                       int32_t job_count)
{
    WaitReason reason = pending_class->rejection.reason;
    if (reason == NOT_REJECTED)
        pending_class->request->admitted_count += job_count;
    else
        pending_class->request->rejected_count += job_count;
    if (pending_class->wait_counter.clock)
        engine_count_clocked_jobs(queue->engine, &pending_class->wait_counter, job_count);
    else
        engine_count_pending_jobs(queue->engine, pending_class->wait_counter.team, reason,
                                  job_count);
}

void pending_queue_count_jobs(PendingQueue *queue, EquivalenceClass *pending_class,
                              int32_t job_count)
{
    pending_class->counted_job_count += job_count;
    report_pending_jobs(queue, pending_class, job_count);
}

static const ReasonClock *select_clock(const PendingQueue *queue, const ResourceRequest *request,
                                       WaitReason rejection_reason)
{
    if (rejection_reason == NOT_REJECTED)
        return &request->clock;
    return rejection_reason == REASON_FLOORS && queue->options.capacity_precedes_floors
               ? &request->floors_clock
               : nullptr;
}

void pending_queue_set_rejection(PendingQueue *queue, EquivalenceClass *pending_class,
                                 Rejection rejection)
{
    pending_class->rejection.shortfall = rejection.shortfall;
    if (rejection.reason == pending_class->rejection.reason)
        return;
    int32_t job_count = pending_class->counted_job_count;
    if (job_count)
        report_pending_jobs(queue, pending_class, -job_count);
    pending_class->rejection.reason = rejection.reason;
    pending_class->wait_counter.clock =
        select_clock(queue, pending_class->request, rejection.reason);
    if (job_count)
        report_pending_jobs(queue, pending_class, job_count);
}

static void check_class_limits(PendingQueue *queue, EquivalenceClass *pending_class)
{
    const ClassKey *key = &pending_class->key;
    int32_t gpus = queue->options.checks_one_chunk ? pending_class->request->chunk_gpus
                                                   : key->request.min_gpus;
    Rejection rejection = pending_class->exceeds_max_cap
                              ? (Rejection){REASON_QUOTA, UNLIMITED}
                              : limit_tracker_check(queue->options.tracker, key->charge, gpus);
    pending_queue_set_rejection(queue, pending_class, rejection);
}

void pending_queue_check_limits(PendingQueue *queue)
{
    LimitTracker *tracker = queue->options.tracker;
    int32_t team_count = tracker->have_all_teams_changed ? queue->scenario->teams.count
                                                         : tracker->changed_teams.count;
    for (int32_t i = 0; i < team_count; i++) {
        int32_t team = tracker->have_all_teams_changed ? i : tracker->changed_teams.data[i];
        FOR_EACH (pending_class, queue->team_classes[team])
            check_class_limits(queue, *pending_class);
    }
    limit_tracker_reset_changes(tracker);
}

void pending_queue_add_job(PendingQueue *queue, EquivalenceClass *pending_class, JobId job,
                           int64_t key)
{
    if (!pending_queue_insert_job(queue, pending_class, (PendingJob){key, job, 0}))
        return;
    if (pending_class->jobs.count == 1) {
        pending_queue_activate_class(queue, pending_class);
        if (queue->options.tracker)
            check_class_limits(queue, pending_class);
    }
    pending_queue_count_jobs(queue, pending_class, 1);
    if (pending_class->exceeds_max_cap)
        engine_record_obstacle(queue->engine, job, OBSTACLE_QUOTA);
}

void pending_queue_remove_job(PendingQueue *queue, JobId job)
{
    QueueEntry queue_entry = queue->entries[job];
    pending_queue_erase_job(queue, queue_entry.pending_class,
                            (PendingJob){queue_entry.key, job, 0});
    pending_queue_count_jobs(queue, queue_entry.pending_class, -1);
    if (!queue_entry.pending_class->jobs.count)
        pending_queue_deactivate_class(queue, queue_entry.pending_class);
}

void pending_queue_set_request_reason(const PendingQueue *queue, ResourceRequest *request,
                                      WaitReason reason)
{
    if (reason == request->clock.reason)
        return;
    Millis now = engine_get_time(queue->engine);
    reason_clock_set(&request->clock, reason, now);
    if (queue->options.capacity_precedes_floors) {
        bool fits = reason != REASON_CAPACITY && reason != REASON_FRAGMENTATION;
        reason_clock_set(&request->floors_clock, fits ? REASON_FLOORS : reason, now);
    }
}

WaitReason pending_queue_get_wait_reason(const EquivalenceClass *pending_class)
{
    const ReasonClock *clock = pending_class->wait_counter.clock;
    return clock ? clock->reason : pending_class->rejection.reason;
}

/* Attributes idle GPUs to the requests whose reason is REASON_FRAGMENTATION if `is_fragmented`, and
 * otherwise to all other requests. Demand beyond the idle GPUs of a request's own zones counts as
 * quota, because exclusion from other nodes is also a limit. */
static void attribute_idle_gpus_to_requests(PendingQueue *queue, bool is_fragmented,
                                            PendingGpuDemand *demand)
{
    int64_t attributed_gpus = 0, limited_gpus = 0;
    FOR_EACH (request_slot, queue->requests) {
        const ResourceRequest *request = *request_slot;
        if ((request->clock.reason == REASON_FRAGMENTATION) != is_fragmented)
            continue;
        int64_t remaining_gpus = request->admitted_count * request->key.min_gpus;
        if (request->clock.reason != REASON_QUOTA)
            FOR_EACH (zone_request, request->zones) {
                int64_t gpus = MIN(remaining_gpus, queue->unattributed_gpus[zone_request->zone]);
                queue->unattributed_gpus[zone_request->zone] -= gpus;
                attributed_gpus += gpus;
                remaining_gpus -= gpus;
            }
        limited_gpus += remaining_gpus + request->rejected_count * request->key.min_gpus;
    }
    *(is_fragmented ? &demand->fragmented_gpus : &demand->held_gpus) += attributed_gpus;
    demand->quota_gpus += limited_gpus;
}

void pending_queue_attribute_idle_gpus(PendingQueue *queue, PendingGpuDemand *demand)
{
    attribute_idle_gpus_to_requests(queue, false, demand);
    /* The engine attributes idle GPUs to `held` first, so the other categories apply only if idle
     * GPUs remain. */
    if (demand->held_gpus < engine_get_idle_gpus(queue->engine))
        attribute_idle_gpus_to_requests(queue, true, demand);
}

void pending_queue_classify_waits(PendingQueue *queue, const NodePool *pool,
                                  PendingGpuDemand *demand)
{
    FOR_EACH (request, queue->requests) {
        const ZoneRequests *zones = &(*request)->zones;
        WaitReason reason = REASON_FRAGMENTATION;
        if (!node_pool_has_enough_gpus(pool, zones))
            reason = REASON_CAPACITY;
        else if (queue->options.reserves_for_blocked_jobs && node_pool_find_first_fit(pool, zones))
            reason = REASON_ORDER;
        pending_queue_set_request_reason(queue, *request, reason);
    }
    for (int32_t zone = 0; zone < pool->cluster->zones.count; zone++)
        queue->unattributed_gpus[zone] = pool->zones[zone].free_gpus;
    pending_queue_attribute_idle_gpus(queue, demand);
}
