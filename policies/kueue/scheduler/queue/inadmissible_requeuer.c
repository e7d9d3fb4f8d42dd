#include "policies/kueue/scheduler/queue/inadmissible_requeuer.h"

#include "policies/kueue/scheduler/state_hash.h"
#include "sim/util/timer_queue.h"

/* The period over which Kueue batches events before it requeues inadmissible workloads. */
constexpr Millis REQUEUE_BATCH_PERIOD = SECOND;

struct InadmissibleRequeuer {
    QueueManager *queue_manager;
    const CohortHierarchy *hierarchy;
    TimerQueue timers;      /* by tree */
    bool *is_limit_blocked; /* by tree */
};

InadmissibleRequeuer *inadmissible_requeuer_new(QueueManager *queue_manager,
                                                const CohortHierarchy *hierarchy)
{
    InadmissibleRequeuer *requeuer = g_new(InadmissibleRequeuer, 1);
    *requeuer = (InadmissibleRequeuer){queue_manager, hierarchy,
                                       .is_limit_blocked = NEW(bool, hierarchy->trees.count)};
    return requeuer;
}

void inadmissible_requeuer_free(InadmissibleRequeuer *requeuer)
{
    timer_queue_clear(&requeuer->timers);
    g_free(requeuer->is_limit_blocked);
    g_free(requeuer);
}

static void requeue_tree(InadmissibleRequeuer *requeuer, int32_t tree_index)
{
    requeuer->is_limit_blocked[tree_index] = false;
    FOR_EACH (queue_index, requeuer->hierarchy->trees.data[tree_index].cluster_queues)
        queue_manager_queue_inadmissible_workloads(requeuer->queue_manager, *queue_index);
}

void inadmissible_requeuer_schedule_requeue(InadmissibleRequeuer *requeuer,
                                            const ClusterQueue *queue, Millis now)
{
    int32_t tree_index = queue->node->tree_index;
    if (!timer_queue_contains(&requeuer->timers, tree_index))
        timer_queue_set(&requeuer->timers,
                        (Timer){now + REQUEUE_BATCH_PERIOD, tree_index, tree_index});
}

void inadmissible_requeuer_fire_timers(InadmissibleRequeuer *requeuer, Millis now)
{
    while (timer_queue_peek_time(&requeuer->timers) <= now)
        requeue_tree(requeuer, timer_queue_pop(&requeuer->timers));
}

Millis inadmissible_requeuer_get_next_requeue_time(const InadmissibleRequeuer *requeuer)
{
    return timer_queue_peek_time(&requeuer->timers);
}

void inadmissible_requeuer_mark_limit_blocked(InadmissibleRequeuer *requeuer,
                                              const ClusterQueue *queue)
{
    requeuer->is_limit_blocked[queue->node->tree_index] = true;
}

void inadmissible_requeuer_requeue_blocked_trees(InadmissibleRequeuer *requeuer)
{
    for (int32_t i = 0; i < requeuer->hierarchy->trees.count; i++)
        if (requeuer->is_limit_blocked[i])
            requeue_tree(requeuer, i);
}

uint64_t inadmissible_requeuer_hash_state(const InadmissibleRequeuer *requeuer, Millis now)
{
    uint64_t hash_sum = 0;
    FOR_EACH (timer, requeuer->timers.timers)
        hash_sum += state_hash_mix(state_hash_mix(STATE_HASH_SEED, timer->id), timer->time - now);
    return hash_sum;
}
