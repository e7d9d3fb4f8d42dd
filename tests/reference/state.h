/* The state of the reference scheduler, from which all other values are recomputed. */
#pragma once

#include "policies/staged/builtin_modules.h"
#include "policies/staged/staged_policy.h"
#include "sim/engine/engine.h"

typedef struct {
    JobAllocation base;
    bool is_excluded; /* temporarily counted in no node and no limit */

    /* For an elastic job */
    Allocation extra_nodes;       /* beyond `base` */
    int32_t committed_extra_gpus; /* as of the last engine_resize_job */
    Millis cooldown_end_time;
} ReferenceAllocation;

typedef ARRAY(ReferenceAllocation *) ReferenceAllocations;

typedef enum {
    RULE_NONE,
    RULE_WINDOW,
    RULE_BUDGET,
    RULE_USER_CEILING,
    RULE_NON_PREEMPTIBLE_QUOTA,
    RULE_TEAM_TOTAL,
    RULE_CLASS_CEILING,
    /* The remaining rules reserve part of the nodes that no team owns. */
    RULE_UNLENT_QUOTA,
    RULE_UNLENT_QUOTA_OR_FLOORS, /* only without preemption */
    RULE_TEAM_FLOORS,
    RULE_CLASS_FLOORS
} LimitRule;

/* Compared as bytes. A field that `rule` does not use is 0. */
typedef struct {
    LimitRule rule;
    int32_t owner; /* a team or a job class */
    int32_t user;
} ReferenceLimit;

typedef struct {
    ReferenceLimit limit;
    bool is_for_nodes; /* the job is blocked by nodes, rather than by `limit` */
    Millis start_time;
    int64_t spare_gpus;
} ReferenceLimitReservation;

typedef struct {
    int32_t zone;
    Millis start_time, end_time;
    Allocation nodes;
} ReferenceNodeReservation;

typedef struct {
    int32_t pending_gpus, allocated_gpus;
} ReferenceDemand;

/* `cascade_depth` and `victim_count` are reset when the job starts. */
typedef struct {
    int32_t preemption_count;
    int32_t cascade_depth;
    int32_t victim_count;
} ReferenceJobCounters;

/* A pending job's quota tiers and lending-limit exemption. Nomination freezes these values. */
typedef struct {
    QuotaTier tier;      /* for preempting, and for ignoring reservations */
    QuotaTier rank_tier; /* for sorting */
    bool ignores_lending_limits;
} ReferenceAdmission;

typedef struct {
    const StagedPolicy *policy;
    const Scenario *scenario;
    Engine *engine;
    struct PluginStages *plugin_stages; /* or nullptr */
    void *order_state;
    TeamUsers users;

    IndexArray pending_jobs;
    ReferenceAllocations allocations;  /* oldest first */
    ReferenceAllocations elastic_jobs; /* in order of start */
    bool *is_node_down;
    ReferenceDemand *reported_demands;  /* by team, as last reported to the order */
    ReferenceJobCounters *job_counters; /* by job */
    ReferenceAdmission *admissions;     /* by job */
    bool has_guarded_team;              /* a guarded job restricts other jobs of its team */
    bool counts_extra_gpus;             /* temporarily, in nodes and limits */

    /* The remaining fields are reset at the end of each round. */
    ARRAY(ReferenceNodeReservation) node_reservations;
    ARRAY(ReferenceLimitReservation) limit_reservations;
    IndexArray contended_zones, closed_zones;
    IndexArray limit_blocked_teams, fully_blocked_teams;
    IndexArray blocked_jobs;
} ReferenceScheduler;

/* A query time at which every allocation still counts, even one that has overrun its end time. */
constexpr Millis BEFORE_ANY_END = -1;

static inline const Job *reference_get_job(const ReferenceScheduler *scheduler, JobId job)
{
    return &scheduler->scenario->trace.jobs.data[job];
}

static inline const IndexArray *reference_get_zones(const ReferenceScheduler *scheduler, JobId job)
{
    return &scheduler->scenario->teams.data[reference_get_job(scheduler, job)->team].zones;
}

static inline bool reference_is_preemptible(const ReferenceScheduler *scheduler, JobId job)
{
    return scheduler->scenario->classes.data[reference_get_job(scheduler, job)->job_class]
        .preemptible;
}

static inline int32_t reference_get_min_gpus(const ReferenceScheduler *scheduler, JobId job)
{
    return job_get_min_gpus(scheduler->scenario, reference_get_job(scheduler, job));
}

static inline double reference_get_team_limit(const ReferenceScheduler *scheduler, int32_t team,
                                              LimitKind limit_kind)
{
    return team_get_limit(scheduler->scenario, team, limit_kind, engine_get_time(scheduler->engine),
                          nullptr);
}

static inline double reference_get_class_limit(const ReferenceScheduler *scheduler,
                                               int32_t job_class, LimitKind limit_kind)
{
    return class_get_limit(scheduler->scenario, job_class, limit_kind,
                           engine_get_time(scheduler->engine), nullptr);
}

static inline bool contains_index(const IndexArray *indices, int32_t index)
{
    FOR_EACH (stored_index, *indices)
        if (*stored_index == index)
            return true;
    return false;
}
