#include "policies/kueue/scheduler/cycle/schedule_loop.h"

#include "policies/kueue/scheduler/state_hash.h"
#include "sim/util/timer_queue.h"

/* Once RepeatDetector.interval exceeds this cycle count, the flavor scans are assumed to repeat. */
constexpr int MAX_SCAN_CHECK_INTERVAL = 1 << 12;

struct ScheduleLoop {
    const Engine *engine;
    SchedulerCache *cache;
    SchedulingCycle *cycle;
    bool uses_admission_fair_sharing;
    ARRAY(SchedulingDomain *) domains;
    bool *is_domain_requested;    /* by domain */
    IndexArray requested_domains; /* in the order of the requests */
    SchedulerEntries entries;     /* by ClusterQueue */
    SchedulerEntries cycle_entries;
    TimerQueue sample_timers; /* by ClusterQueue */
};

ScheduleLoop *schedule_loop_new(const KueueConfig *config, const Engine *engine,
                                SchedulerCache *cache, const QueueManager *queue_manager,
                                const PreemptionBounds *bounds, SchedulingCycle *cycle)
{
    int32_t domain_count = scheduler_cache_get_domain_count(cache);
    ScheduleLoop *loop = g_new(ScheduleLoop, 1);
    *loop = (ScheduleLoop){.engine = engine,
                           .cache = cache,
                           .cycle = cycle,
                           .uses_admission_fair_sharing = config->admission_fair_sharing.is_enabled,
                           .domains = {NEW(SchedulingDomain *, domain_count), 0, domain_count},
                           .is_domain_requested = NEW(bool, domain_count)};
    for (int32_t i = 0; i < domain_count; i++)
        ARRAY_PUSH(loop->domains, scheduling_domain_new(cache, i, config->disable_optimizations));
    for (int32_t i = 0; i < scheduler_cache_get_queue_count(cache); i++) {
        SchedulingDomain *domain =
            loop->domains.data[scheduler_cache_find_queue(cache, i)->domain_index];
        ARRAY_PUSH(loop->entries, scheduling_domain_add_queue(
                                      domain, queue_manager_get_queue(queue_manager, i), bounds));
    }
    return loop;
}

void schedule_loop_free(ScheduleLoop *loop)
{
    FOR_EACH (domain, loop->domains)
        scheduling_domain_free(*domain);
    ARRAY_FREE(loop->domains);
    g_free(loop->is_domain_requested);
    ARRAY_FREE(loop->requested_domains);
    ARRAY_FREE(loop->entries);
    ARRAY_FREE(loop->cycle_entries);
    timer_queue_clear(&loop->sample_timers);
    g_free(loop);
}

const SchedulerEntry *schedule_loop_get_entry(const ScheduleLoop *loop, int32_t queue_index)
{
    return loop->entries.data[queue_index];
}

void schedule_loop_request_cycles(ScheduleLoop *loop, int32_t domain_index)
{
    if (!loop->is_domain_requested[domain_index])
        ARRAY_PUSH(loop->requested_domains, domain_index);
    loop->is_domain_requested[domain_index] = true;
}

void schedule_loop_notify_head_changed(ScheduleLoop *loop, int32_t queue_index)
{
    SchedulerEntry *entry = loop->entries.data[queue_index];
    int32_t domain_index = entry->cluster_queue->domain_index;
    if (scheduling_domain_notify_head_changed(loop->domains.data[domain_index], entry))
        schedule_loop_request_cycles(loop, domain_index);
}

/* Flavor scans wrap around, so they can advance forever without any other change. */
static bool have_flavor_scans_repeated(RepeatDetector *detector, const SchedulerEntries *entries)
{
    uint64_t hash = 0;
    FOR_EACH (entry, *entries)
        hash += last_assignments_hash_state(
            cluster_queue_heap_get_last_assignments((*entry)->pending_queue));
    if (detector->interval &&
        (hash == detector->saved_hash || detector->interval > MAX_SCAN_CHECK_INTERVAL))
        return true;
    if (repeat_detector_advance(detector))
        repeat_detector_save(detector, hash);
    return false;
}

static void run_cycles_to_fixed_point(ScheduleLoop *loop, SchedulingDomain *domain)
{
    SchedulerEntries *entries = &loop->cycle_entries;
    RepeatDetector scan_detector = {};
    while (!engine_has_stopped(loop->engine)) {
        int64_t next_due_cycle_index = scheduling_domain_collect_due_queues(domain, entries);
        CycleResult result =
            entries->count ? scheduling_cycle_run(loop->cycle, domain, entries) : CYCLE_NO_CHANGE;
        if (result == CYCLE_NO_CHANGE) {
            if (next_due_cycle_index == NO_CYCLE)
                return;
            scheduling_domain_skip_to_cycle(domain, next_due_cycle_index, entries);
        } else if (result == CYCLE_STATE_CHANGED || next_due_cycle_index != NO_CYCLE ||
                   scheduling_domain_has_deferred_queue(domain)) {
            scan_detector = (RepeatDetector){};
        } else if (have_flavor_scans_repeated(&scan_detector, entries)) {
            return;
        }
    }
}

static void set_sample_timers(ScheduleLoop *loop, const SchedulerEntries *active_entries)
{
    FOR_EACH (entry, *active_entries) {
        Millis reorder_time = cluster_queue_heap_get_next_reorder_time((*entry)->pending_queue);
        int32_t queue_index = (*entry)->cluster_queue->index;
        if (reorder_time != NEVER)
            timer_queue_set(&loop->sample_timers, (Timer){reorder_time, queue_index, queue_index});
    }
}

void schedule_loop_run(ScheduleLoop *loop)
{
    for (int32_t i = 0; i < loop->requested_domains.count; i++) {
        int32_t domain_index = loop->requested_domains.data[i];
        SchedulingDomain *domain = loop->domains.data[domain_index];
        /* AFS scores, and so the order of preemption candidates, change with time alone. */
        if (loop->uses_admission_fair_sharing)
            scheduler_cache_increment_version(loop->cache, domain_index);
        run_cycles_to_fixed_point(loop, domain);
        const SchedulerEntries *active_entries = scheduling_domain_finish_cycles(domain);
        if (loop->uses_admission_fair_sharing)
            set_sample_timers(loop, active_entries);
        loop->is_domain_requested[domain_index] = false;
    }
    loop->requested_domains.count = 0;
}

Millis schedule_loop_get_next_sample_time(const ScheduleLoop *loop)
{
    return timer_queue_peek_time(&loop->sample_timers);
}

void schedule_loop_fire_timers(ScheduleLoop *loop, Millis now)
{
    while (timer_queue_peek_time(&loop->sample_timers) <= now) {
        const SchedulerEntry *entry = loop->entries.data[timer_queue_pop(&loop->sample_timers)];
        schedule_loop_request_cycles(loop, entry->cluster_queue->domain_index);
    }
}
