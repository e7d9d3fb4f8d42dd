#include "policies/gang/actions.h"

#include "policies/gang/candidate_set.h"
#include "policies/gang/victim_search.h"

/* Both Volcano and KAI open a session every second. */
constexpr Millis SCHEDULE_PERIOD = SECOND;

struct GangActions {
    Engine *engine;
    const GangConfig *config;
    GangClock *clock;
    GangJobOrder *order;
    GangAllocator *allocator;

    EvictionFailureCache failure_cache;
    EvictionBounds bounds;
    CandidateSet candidates;
    GangVictimSearch *search;
};

GangActions *gang_actions_new(Engine *engine, const VictimFilter *filter, GangResources *resources,
                              PendingQueue *pending_queue, GangJobOrder *order,
                              GangAllocator *allocator)
{
    GangActions *actions = g_new(GangActions, 1);
    *actions = (GangActions){.engine = engine,
                             .config = filter->config,
                             .clock = filter->clock,
                             .order = order,
                             .allocator = allocator,
                             .search = gang_victim_search_new(filter, resources)};
    failure_cache_init(&actions->failure_cache, filter, resources);
    eviction_bounds_init(&actions->bounds, filter, &resources->future_idle,
                         &actions->failure_cache);
    candidate_set_init(&actions->candidates, pending_queue, &resources->future_idle, filter,
                       &actions->bounds, &actions->failure_cache);
    return actions;
}

void gang_actions_free(GangActions *actions)
{
    failure_cache_clear(&actions->failure_cache);
    eviction_bounds_clear(&actions->bounds);
    candidate_set_clear(&actions->candidates);
    gang_victim_search_free(actions->search);
    g_free(actions);
}

/* Evicts allocations so that `candidate` fits, or evicts nothing and returns false. */
static bool try_evict_victims(GangActions *actions, GangAction action, GangCandidate candidate)
{
    if (action == GANG_ACTION_ALLOCATE ||
        (action == GANG_ACTION_PREEMPT &&
         !eviction_bounds_check_nodes(&actions->bounds, candidate.pending_class)))
        return false;
    const GangAllocations *victims =
        gang_victim_search_run(actions->search, action, candidate.pending_class);
    if (!victims)
        return false;
    const char *cause = action == GANG_ACTION_RECLAIM ? "reclaim" : "preempt";
    gang_allocator_evict(actions->allocator, victims, candidate.pending.job, cause,
                         actions->config->notice);
    return true;
}

/* Returns whether `action` evicted any allocation. */
static bool execute_action(GangActions *actions, GangAction action)
{
    CandidateSet *candidates = &actions->candidates;
    bool has_evicted = false;
    candidate_set_begin_round(candidates);
    candidate_set_collect(candidates, action);
    while (candidates->classes.count && !engine_has_stopped(actions->engine)) {
        GangCandidate candidate = job_order_select_first(actions->order, &candidates->classes);
        if (!gang_allocator_place_job(actions->allocator, candidate, false)) {
            if (!try_evict_victims(actions, action, candidate)) {
                candidate_set_remove_failed_classes(candidates, action, candidate.pending_class);
                continue;
            }
            has_evicted = true;
            gang_allocator_place_job(actions->allocator, candidate, true);
        }
        candidate_set_collect(candidates, action);
    }
    return has_evicted;
}

void gang_actions_execute(GangActions *actions)
{
    bool has_evicted = false;
    execute_action(actions, GANG_ACTION_ALLOCATE);
    if (actions->config->reclaim_scope != EVICT_NOTHING)
        has_evicted |= execute_action(actions, GANG_ACTION_RECLAIM);
    if (actions->config->preempt_scope != EVICT_NOTHING)
        has_evicted |= execute_action(actions, GANG_ACTION_PREEMPT);
    if (!has_evicted)
        return;
    /* Queue policies allow preemption loops, so further evictions wait for the next session. */
    execute_action(actions, GANG_ACTION_ALLOCATE);
    gang_clock_request_wakeup(actions->clock, actions->clock->now + SCHEDULE_PERIOD);
}
