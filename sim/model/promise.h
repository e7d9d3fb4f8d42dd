/* Promises, which are properties that a policy is expected to satisfy, and the results of checking
 * them. docs/promises.md defines each kind. */
#pragma once

#include "sim/model/job.h"
#include "sim/model/limits.h"
#include "sim/util/array.h"
#include "sim/util/error.h"

typedef enum {
    PROMISE_FLOOR,
    PROMISE_SERVED,
    PROMISE_CEILING,
    PROMISE_WAIT,
    PROMISE_OVERTAKEN,
    PROMISE_NOTICE,
    PROMISE_RESUME,
    PROMISE_EVICTIONS,
    PROMISE_DELIVERED,
    PROMISE_BUDGET,
    PROMISE_BEATS_OWNING,
    PROMISE_METRIC,
    PROMISE_KIND_COUNT
} PromiseKind;

/* Sentinels for Promise.gpus, which select the subject's own, possibly time-varying, limit. */
constexpr int GPUS_OF_FLOOR = -1;
constexpr int GPUS_OF_QUOTA = -2;
constexpr int GPUS_OF_CEILING = -3;

typedef enum { WAIT_P50, WAIT_P95, WAIT_P99, WAIT_MAX, WAIT_BOUND_COUNT } WaitBound;

/* A field's comment begins with the kinds that use it, unless all do. */
typedef struct {
    PromiseKind kind;
    bool is_implied;       /* derived from the policy, because the scenario specifies no promises */
    FileLocation location; /* of the promise, or of the setting that implies it */
    char *subject; /* for display: "prod", "interactive jobs of 8 GPUs or more", "all jobs" */

    /* The filter for the jobs that the promise covers. A team includes its descendants. */
    int32_t team, job_class; /* NONE: any */
    int32_t min_gpus;        /* wait, overtaken; 0: any */

    int32_t gpus;    /* floor, ceiling; a count or a GPUS_OF_* sentinel */
    Millis within;   /* floor; the deadline for allocating `gpus` */
    int32_t service; /* served */
    double fraction; /* served (NaN: unspecified), delivered: `at_least`; budget: `tolerance` */
    Millis max_shortfall;               /* served; or UNSET */
    Millis max_waits[WAIT_BOUND_COUNT]; /* wait; upper bounds, or UNSET */
    Millis max_overtaken_time;          /* overtaken */
    Millis min_notice;                  /* notice */
    Millis max_lost_work;               /* resume */
    int32_t max_per_job;                /* evictions; NONE: checks only for preemption loops */
    Period period;                      /* delivered */
    const char *metric;                 /* metric; a name in RUN_METRICS */
    double min, max;                    /* metric; NaN if unspecified */
} Promise;

typedef ARRAY(Promise) Promises;

/* Result files store these values. The combined verdict of several runs is the maximum. */
typedef enum { VERDICT_NOT_EXERCISED, VERDICT_HELD, VERDICT_BROKEN, VERDICT_COUNT } Verdict;

constexpr int MAX_BLOCKING_JOBS = 6;
constexpr double MAX_CLOSENESS = 1e6;

/* Where and when the worst value was observed. */
typedef struct {
    JobId job;    /* or NONE */
    int32_t team; /* or NONE */
    Millis start_time,
        end_time; /* UNSET if not applicable; `to` is NEVER if the job never started */
    int32_t blocking_job_count;
    JobId blocking_jobs[MAX_BLOCKING_JOBS]; /* if broken: the main causes, largest first */
} Witness;

/* The result of one promise in one run. It has no pointers, so it can be sent through a pipe. */
typedef struct {
    Verdict verdict;
    double worst_value,
        bound;      /* in `units`. `worst` is NaN if not exercised, and may be INFINITY */
    char units[16]; /* "s", "GPUs", "evictions", "1" for a fraction, or the metric's units */
    /* The objective that a counterexample search maximizes: 0 if not exercised; in (0, 1] if held,
     * where 1 is at the bound; in (1, MAX_CLOSENESS] if broken. */
    double closeness;
    Witness witness;
    char sentence[400]; /* UTF-8: describes the worst case, or why the promise was not exercised */
} PromiseResult;

typedef ARRAY(PromiseResult) PromiseResults;

/* The names in scenarios and reports. Both arrays are nullptr-terminated. */
extern const char *const PROMISE_KIND_NAMES[PROMISE_KIND_COUNT + 1];
extern const char *const VERDICT_NAMES[VERDICT_COUNT + 1];

/* Returns a promise that covers all jobs and has no bounds set. */
Promise promise_make(PromiseKind kind, FileLocation location);
void promises_clear(Promises *promises);

/* Appends `promise` to `scenario->promises`, and generates its `subject`. */
void scenario_add_promise(Scenario *scenario, Promise promise);

/* For a promise whose `gpus` is a GPUS_OF_* sentinel, return the limit kind that the sentinel
 * selects, and an upper bound on that limit over all time. */
LimitKind promise_get_limit_kind(const Promise *promise);
double promise_get_max_limit(const Scenario *scenario, const Promise *promise);

/* Returns the GPU count of a floor or ceiling promise at `time`. Lowers `*next_change_time` as
 * team_get_limit() does. */
int64_t promise_get_gpus(const Scenario *scenario, const Promise *promise, Millis time,
                         Millis *next_change_time);
