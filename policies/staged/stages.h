/* The interfaces of the five stages of a policy. The scheduler queries a stage; no stage calls
 * another stage or changes the state of a job. */
#pragma once

#include "policies/common/capacity.h"
#include "policies/common/team_users.h"
#include "policies/staged/state/allocation_index.h"
#include "sim/config/settings.h"
#include "sim/engine/scheduler.h"

typedef enum {
    STAGE_ADMISSION,
    STAGE_ORDER,
    STAGE_BACKFILL,
    STAGE_PREEMPTION,
    STAGE_PLACEMENT,
    STAGE_COUNT
} Stage;

/* The first member of every stage's struct. */
typedef struct {
    const char *name;
    const char *help;
    const Setting *settings;           /* or nullptr */
    size_t settings_size;              /* of the struct to which `settings` bind */
    const struct LoadedModule *plugin; /* nullptr unless it implements clustersim_module.h */
} StageModule;

/* Admission: which limits a team's quota imposes. */

/* Returns a number of GPUs that applies at `now` to `team` together with its descendants. */
typedef int32_t TeamGpusFn(const Scenario *scenario, int32_t team, Millis now);

/* Every function is optional; a missing one imposes no limit. */
typedef struct {
    StageModule module;
    TeamGpusFn *get_max_gpus;
    TeamGpusFn *get_max_non_preemptible_gpus;
    /* The GPUs that other teams must leave free for the team, even while it does not use them. */
    TeamGpusFn *get_unlent_gpus;
    bool lends; /* jobs within quota have a better QuotaTier than borrowers */
} AdmissionStage;

/* Order: which job is scheduled first within a QuotaTier. The highest sum of team score and job
 * score is first. Among jobs with the same JobSignature, a lower sort key must not have a lower
 * score. */

/* The maximum of a setting that is a weight in a score. */
constexpr double MAX_SCORE_WEIGHT = 1e9;

/* Every function is optional; a missing sort key or score is 0. */
typedef struct {
    StageModule module;
    /* An order that distinguishes users must build `users`. */
    void *(*create)(const void *settings, const Scenario *scenario, TeamUsers *users);
    void (*destroy)(void *self);
    /* Called when a scheduled limit or weight may have changed. */
    void (*update_limits)(void *self, Millis now);

    int64_t (*get_sort_key)(const void *self, const Job *job, Millis pending_since);
    /* Must not decrease as `time` advances from now to the score horizon. */
    double (*get_job_score)(void *self, const JobSignature *job, int64_t key, Millis time);
    /* Required if job scores change. Returns a time, not before `now`, at which the score of a job
     * with `key` is only slightly higher than now. That score serves as an upper bound. */
    Millis (*get_score_horizon)(const void *self, int64_t key, Millis now);
    /* For a fixed `now`, the result may change only through `count_demand`. */
    double (*get_team_score)(void *self, int32_t team, Millis now);
    /* Upper bounds on the scores from `now` to `end_time`, whichever jobs start or end. If the
     * settings permit no bound, `get_max_team_score` must always return INFINITY. */
    double (*get_max_team_score)(void *self, int32_t team, Millis now, Millis end_time);
    double (*get_max_job_score)(void *self, const JobSignature *job, int64_t key, Millis now,
                                Millis end_time);
    /* Returns the priority difference above which a job outranks an otherwise identical job,
     * whatever their wait times; or INFINITY if there is none, which is the default. */
    double (*get_dominant_priority_gap)(const void *self);
    /* Returns the terms of the job's score as text. Free it with g_free. */
    char *(*describe_score)(void *self, const JobSignature *job, int64_t key, Millis now);

    /* `job` was allocated `gpus`, or released them if `gpus` is negative. */
    void (*charge_usage)(void *self, const JobSignature *job, int32_t gpus, Millis now);
    /* Reports changes in the GPUs of pending jobs, and in those of running and nominated jobs. */
    void (*count_demand)(void *self, const JobSignature *job, int32_t pending_gpus,
                         int32_t allocated_gpus);

    /* Returns the maximum GPUs of `team`. UNLIMITED must be returned always or never. */
    int32_t (*get_team_cap)(const void *self, int32_t team);
    /* Replaces the comparison of priorities between two borrowers. The result is positive if
     * `preemptor` may preempt `victim`; victims with higher scores are preempted first. */
    double (*get_victim_score)(void *self, const JobSignature *victim,
                               const JobSignature *preemptor, Millis now);
    /* The period of the extra passes that detect changes in victim scores between events. */
    Millis (*get_reevaluation_interval)(const void *self);
} OrderStage;

/* Placement: on which nodes of a zone a job runs. */

typedef struct {
    StageModule module;
    /* Sets `nodes` for `request`, which fits in `free_capacity`. `free_capacity` must be unchanged
     * on return. Returns a cost; the zone with the lowest cost is selected. */
    int64_t (*place_job)(Capacity *free_capacity, const PlacementRequest *request,
                         Allocation *nodes);
    /* For a request without a locality, nodes that fit no chunk do not affect the result. */
    bool ignores_unusable_nodes;
} PlacementStage;

/* Backfill: which jobs may start in a zone after a job is blocked there. */

/* A deadline that no job meets. */
constexpr Millis IMPOSSIBLE_DEADLINE = -1;

/* Manages the node reservations of one zone. */
typedef struct {
    /* The scheduler owns `free_capacity`, and updates it before each call. */
    void *(*create)(const void *settings, Capacity *free_capacity, const PlacementStage *placement);
    void (*destroy)(void *self);
    void (*add_allocation)(void *self, JobAllocation *allocation);
    /* Never called while there are reservations. */
    void (*remove_allocation)(void *self, JobAllocation *allocation);
    void (*clear_reservations)(void *self);
    /* Whether another blocked job would get a reservation, after at least one has. */
    bool (*can_reserve_more)(const void *self);
    /* The earliest end time of any allocation. Until then, time alone changes no result. */
    Millis (*get_first_end_time)(const void *self);

    /* Returns the first time from which `request` fits for `duration`, or NEVER. Sets
     * `*free_capacity` to the resources that are free for it then. */
    Millis (*find_start_time)(void *self, const PlacementRequest *request, Millis duration,
                              Millis now, Capacity **free_capacity);
    /* `start_time` is the result of the last `find_start_time`. Returns false only if no result of
     * `get_deadline` has changed. */
    bool (*reserve_nodes)(void *self, const Allocation *nodes, Millis start_time, Millis duration);

    /* For a `request` that fits now: the time by which it must end to delay no reservation. */
    Millis (*get_deadline)(void *self, const PlacementRequest *request);
    /* The resources available to a job that runs from now until `end_time`. */
    Capacity *(*get_usable_capacity)(void *self, Millis end_time);
    /* Returns `free_resources`, reduced to what the reservations on `node` leave for other jobs. */
    Resources (*clamp_to_unreserved)(const void *self, int32_t node, Resources free_capacity);
    /* Applies `clamp_to_unreserved` to each node of `capacity`, and appends the differences to
     * `removed_resources`. */
    void (*subtract_reservations)(void *self, Capacity *capacity, Allocation *removed_resources);
} ReservationPlanner;

typedef struct {
    StageModule module;
    bool is_strict;                    /* no job may overtake a blocked job */
    bool has_multiple_reservations;    /* in one zone */
    const ReservationPlanner *planner; /* nullptr if no nodes are reserved */
} BackfillStage;

/* Preemption: what happens to a victim. */

typedef enum { VICTIMS_LOWEST_PRIORITY, VICTIMS_NEWEST, VICTIMS_LEAST_LOST_WORK } VictimOrder;

/* The field names are public keys. */
typedef struct {
    Millis notice;
    VictimOrder victims;
    int32_t max_victims, max_evictions, max_cascade; /* 0: no limit */
    bool warn_only;
} PreemptionSettings;

typedef struct {
    StageModule module; /* its settings are PreemptionSettings */
    /* Returns how the engine is to stop `victim`. Required if `preempts` is true. */
    PreemptionRequest (*build_request)(const PreemptionSettings *settings, const Scenario *scenario,
                                       JobId preemptor, JobId victim);
    bool preempts;
    bool cancels, gives_notice; /* properties of the results of `build_request` */
} PreemptionStage;
