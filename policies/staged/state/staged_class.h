/* The staged scheduler's extension of the EquivalenceClass in its PendingQueue. */
#pragma once

#include "policies/staged/state/limit_counter.h"
#include "policies/staged/state/staged_request.h"
#include "policies/staged/state/team_table.h"

/* The attributes by which the staged scheduler splits classes, as ClassKey.variant. */
typedef union {
    struct {
        uint32_t is_overdue : 1;      /* see StarvationSettings.max_wait */
        uint32_t is_unprotected : 1;  /* see JobSignature */
        uint32_t may_not_preempt : 1; /* the job is at the maximum cascade depth */
        uint32_t victim_count : 29;   /* already counted against `max_victims` */
    };
    uint32_t bits;
} ClassVariant;

/* Applies to every job of a class, until the class's team is marked stale. */
typedef struct {
    uint32_t precedence; /* see JobRank */
    QuotaTier tier; /* determines what the job may preempt, and whether it ignores reservations */
    LimitCounter *rejecting_counter; /* the first that does not admit the job, or nullptr */
    WaitReason reason;               /* that of `rejecting_counter`, or NOT_REJECTED */
    /* A counter would reject the job even if no job were running, so it blocks no other job. */
    bool is_inadmissible;
    /* The class is left out of the RankIndex: it is inadmissible, or its rejection can affect only
     * the jobs of its own team. */
    bool is_deferred;
    bool has_team_victim; /* its team has an allocation that the job might preempt */
    bool is_yielding; /* see GuardedClasses; only then do `precedence` and `tier` differ from the
                         class's tier */
    bool ignores_lending_limits; /* see must_override_lending_limits */
} AdmissionResult;

/* Upper bounds on the scores of a class's jobs. */
typedef struct {
    double max_job_score;
    double max_team_score; /* only if job_scorer_has_team_bounds */
    Millis valid_until;
    /* The number of times that the period of validity has been doubled. It is -1 after a search has
     * visited the class, so that the next renewal uses the shortest period. */
    int32_t doubling_count;
} ScoreBounds;

typedef struct {
    EquivalenceClass base;

    /* Constant after JobClassifier has created the class. */
    StagedRequest *request; /* contains `base.request` */
    StagedTeam *team;
    JobSignature signature;
    ClassVariant variant;
    bool is_preemptible;
    LimitCounters counters; /* the limits that apply, in the order in which they are checked */

    /* Written by StagedQueue. */
    bool is_active; /* it has jobs, and no class of its priority group dominates it */

    /* Written by PriorityGroups. */
    struct PriorityGroup *priority_group; /* or nullptr */
    PendingJob group_entry;

    /* Written by QuotaTiers. The tiers are inputs to the next `admission`. */
    QuotaTier tier, team_tier; /* as in JobAllocation */

    /* Written by AdmissionController. */
    AdmissionResult admission;
    bool needs_evaluation; /* `admission` dates from before the class was last activated */

    /* Written by RankIndex. */
    ScoreBounds bounds;
    bool is_advanced; /* see rank_index_advance_class */

    /* Written by StagedBackfill. */
    int64_t blocked_round; /* the round in which `last_blocked_job` was blocked */
    PendingJob last_blocked_job;

    /* Written by PreemptionFilter and PreemptionSearch. */
    int64_t failed_preemption_round;
    bool exceeded_max_victims; /* in its last dry run */

    /* Written by ConflictRecorder. */
    JobId last_checked_job;
    /* The last pass after which the class was yielding, its first job then, and the guarded job. */
    int64_t last_yielding_pass;
    JobId last_yielding_job, last_guarded_job;
} StagedClass;

typedef ARRAY(StagedClass *) StagedClasses;

/* A pending job and its class. */
typedef struct {
    StagedClass *pending_class; /* nullptr if there is no candidate */
    PendingJob pending_job;
} StagedCandidate;

static inline StagedClass *get_staged_class(EquivalenceClass *pending_class)
{
    return (StagedClass *)pending_class;
}

/* Returns the class in which the job of `allocation` was pending. */
static inline StagedClass *get_allocation_class(const JobAllocation *allocation)
{
    return get_staged_class(allocation->pending_class);
}

/* For PendingQueueOptions.clear_class. */
static inline void staged_class_clear(EquivalenceClass *pending_class)
{
    ARRAY_FREE(get_staged_class(pending_class)->counters);
}

static inline Urgency staged_class_get_urgency(const StagedClass *pending_class)
{
    return pending_class->admission.precedence % PRECEDENCES_PER_TIER;
}

/* Returns the first counter that rejects the class in the counters' current state, or nullptr. */
static inline LimitCounter *staged_class_find_rejection(const StagedClass *pending_class)
{
    return limit_counters_find_rejection(&pending_class->counters, &pending_class->signature,
                                         pending_class->admission.ignores_lending_limits);
}

/* Returns a rank that no job of the class precedes, if its team's score is `team_score`. */
static inline JobRank staged_class_get_best_rank(const StagedClass *pending_class,
                                                 double team_score)
{
    return (JobRank){pending_class->admission.precedence, pending_class->base.jobs.head.job,
                     team_score + pending_class->bounds.max_job_score};
}

/* Returns the counter that blocks the class, or nullptr if the class needs only nodes. A counter
 * with reserves also rejects jobs when the cluster is full, which counts as a lack of nodes. */
static inline LimitCounter *staged_class_get_blocking_counter(const StagedClass *pending_class)
{
    LimitCounter *counter = pending_class->admission.rejecting_counter;
    return counter && counter->reserves && !pending_class->request->fits ? nullptr : counter;
}

/* Whether preemptions, or jobs that are already terminating, might make
 * `result->rejecting_counter` admit the job. */
static inline bool is_rejection_resolvable(const AdmissionResult *result)
{
    const LimitCounter *counter = result->rejecting_counter;
    return counter->terminating_count ||
           (counter->is_reclaimable && (counter->is_shared || result->has_team_victim));
}
