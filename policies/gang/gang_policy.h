/* The decisions in which the gang presets differ; Volcano and KAI implement them as plugins.
 *
 * A queue policy (Volcano, Run:ai) orders queues and determines the GPUs that each queue may
 * reclaim. Within a queue, jobs are ordered by priority. A global-order policy (SRTF, Tiresias)
 * instead assigns a sort key to each job, and a job preempts jobs with a higher key. */
#pragma once

#include "policies/gang/gang_clock.h"
#include "policies/gang/queue_tree.h"

/* The objects that the fields point to outlive the policy. */
typedef struct {
    const void *settings; /* the preset's settings struct */
    const Scenario *scenario;
    Engine *engine;
    QueueTree *tree;
    LimitTracker *limits; /* the policy may set its per-team caps */
} GangPolicyContext;

/* `self` is the result of `create`. */
typedef struct {
    void *(*create)(const GangPolicyContext *context);
    /* Optional. */
    void (*destroy)(void *self);
    /* Optional. `job` occupies `gpus` more GPUs from `now` on; fewer if `gpus` is negative. */
    void (*charge_job)(void *self, JobId job, int32_t gpus, Millis now);
    /* For `explain`: formats the values that determine the order of `candidate`. Free the result
     * with g_free. */
    char *(*describe_job)(const void *self, GangCandidate candidate);

    /* Only for a queue policy. */

    /* Sets each queue's fair share and caps, given `total_gpus` in service. */
    void (*open_session)(void *self, int64_t total_gpus, GangClock *clock);
    /* Returns a negative value if `a` precedes its sibling `b`, and 0 on a tie. `a_gpus` and
     * `b_gpus` are the sizes of their next jobs. */
    int (*compare_queues)(const GangQueue *a, int32_t a_gpus, const GangQueue *b, int32_t b_gpus);
    /* Returns the maximum size, in GPUs, of a job for which `queue` may reclaim. */
    double (*get_unused_share)(const GangQueue *queue);
    /* Returns the GPUs by which the queue of `team` exceeds the allocation that is protected from
     * `reclaimer`. Victims are selected from the queue only while the result is positive. */
    double (*get_excess_gpus)(const QueueTree *tree, const EquivalenceClass *reclaimer,
                              int32_t team);
    /* Optional. Called for the `team` of each victim, with all victims subtracted from
     * GangQueue.allocated. If it returns false, that victim is not evicted. */
    bool (*validate_reclaim)(const QueueTree *tree, const EquivalenceClass *reclaimer,
                             int32_t team);

    /* Only for a global-order policy. */

    /* The job with the lowest key is first. If the key is time-dependent, sets
     * `*expiry_time` to the time of its next change. */
    int64_t (*get_sort_key)(void *self, JobId job, Millis now, Millis *expiry_time);
    bool key_decreases_with_time; /* a running job's key decreases by 1 each millisecond */
} GangPolicyOps;

typedef struct {
    const GangPolicyOps *ops;
    void *self;
} GangPolicy;

/* Under a queue policy every key is 0. Sets `*expiry_time` to NEVER if the key is constant. */
static inline int64_t gang_policy_get_sort_key(GangPolicy policy, JobId job, Millis now,
                                               Millis *expiry_time)
{
    *expiry_time = NEVER;
    return policy.ops->get_sort_key ? policy.ops->get_sort_key(policy.self, job, now, expiry_time)
                                    : 0;
}

/* Returns the rank of a job that starts at `now` with the sort key `key`. A higher rank is evicted
 * earlier. Unlike a key that decreases with time, a rank stays constant while the job runs. */
static inline int64_t gang_policy_get_rank(GangPolicy policy, const EquivalenceClass *pending_class,
                                           int64_t key, Millis now)
{
    return key - pending_class->key.priority + (policy.ops->key_decreases_with_time ? now : 0);
}

/* A three-way comparison, for GangPolicyOps.compare_queues. */
static inline int compare_ascending(double a, double b)
{
    return (a > b) - (a < b);
}
