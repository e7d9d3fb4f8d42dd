/* The interface for policy modules. A module is a shared object that implements one stage of a
 * policy, or a complete scheduler:
 *
 *     cc -O2 -shared -fPIC $(pkg-config --cflags clustersim) my_policy.c -o my_policy.so
 *
 * A module does not link against the simulator. Later releases only append to these structs and
 * enumerations, and still load modules that were built against this header.
 *
 * Jobs, teams, users, classes, nodes and pools are identified by indices from 0. Jobs are indexed
 * in order of submission. Times and durations are in milliseconds.
 *
 * Call csim_ functions only from within a callback. An invalid call does not return: the callback
 * is aborted, and the run ends with an error that names the module. An action that ends the run,
 * for example in a livelock, does not return either. So free resources in `destroy`.
 *
 * One process may perform many runs, so keep all state in `self` and none in global variables. */
#ifndef CLUSTERSIM_MODULE_H
#define CLUSTERSIM_MODULE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define CSIM_VERSION 1

/* An absent index or value; a time later than any other; a limit that is not set. */
#define CSIM_NONE (-1)
#define CSIM_NEVER (INT64_MAX / 8)
#define CSIM_UNLIMITED (INT32_MAX / 2)

/* An opaque handle for one module in one run. */
typedef struct CsimRun CsimRun;
/* An opaque equivalence class of pending jobs with the same team, class, priority and shape. It is
 * valid only during the callback that receives it. */
typedef struct CsimKind CsimKind;

/* The module descriptor */

/* Values of CsimModule.stage. */
enum {
    CSIM_ADMISSION = 1,
    CSIM_ORDER,
    CSIM_BACKFILL,
    CSIM_PREEMPTION,
    CSIM_PLACEMENT,
    CSIM_SCHEDULER
};

/* Values of CsimSetting.type. */
enum {
    CSIM_NUMBER = 1,
    CSIM_INTEGER,
    CSIM_FRACTION,
    CSIM_DURATION,
    CSIM_FLAG,
    CSIM_CHOICE,
    CSIM_TEXT
};

/* A setting that a scenario can specify for the module. */
typedef struct {
    const char *key;
    int32_t type;
    const char *fallback; /* the default, in scenario syntax. NULL: the setting is required */
    const char *help;
    /* The inclusive minimum and maximum, in seconds for a duration. A maximum of 0 means none. */
    double least, most;
    const char *const *choices; /* for CSIM_CHOICE; NULL-terminated */
} CsimSetting;

/* Results of CsimModule.blocked. Later jobs may overtake the blocked job, may overtake it only if
 * they do not delay its start, or must wait. */
enum { CSIM_PASS, CSIM_PASS_IF_NO_DELAY, CSIM_WAIT };

/* Flags of CsimModule.duties: responsibilities that a scheduler takes over from the simulator. */
enum {
    CSIM_JUDGES_FIT = 1 << 0,        /* jobs that can never fit are queued too, and may block */
    CSIM_KEEPS_TIME_LIMITS = 1 << 1, /* a job runs past its time limit until CSIM_TIME_OUT */
    CSIM_JUDGES_LIVELOCK = 1 << 2,   /* preemption without progress continues until csim_halt */
    CSIM_TAKES_CPU_JOBS = 1 << 3     /* CSIM_JUDGES_FIT, and jobs with no GPUs are kept too */
};

/* The descriptor of a module. Define it with CSIM_MODULE. A callback is optional unless it is
 * marked as required, and a module may not set the fields of another stage. */
typedef struct {
    uint32_t size, version, setting_size; /* set by CSIM_MODULE */
    int32_t stage;
    const char *help;            /* one line, for `clustersim help` */
    const CsimSetting *settings; /* terminated by {0}; or NULL */
    /* For admission, backfill and preemption: the name of the built-in stage whose rules and
     * settings this module inherits. NULL selects "none", "easy" and "checkpoint" respectively. */
    const char *like;

    /* Any stage */

    /* Called at the start of a run. The result is passed to the other callbacks as `self`. */
    void *(*create)(CsimRun *run);
    /* Called at the end of a run, even after an error, unless `create` was aborted. */
    void (*destroy)(void *self, CsimRun *run);
    /* `job` has been allocated `gpus` more GPUs, or has released some if `gpus` is negative. During
     * a replay of recorded history, this also reports starts that no module selected. */
    void (*charged)(void *self, CsimRun *run, int32_t job, int32_t gpus);
    /* `node` has left or entered service. If it is CSIM_NONE, a limit or a weight has changed. */
    void (*revised)(void *self, CsimRun *run, int32_t node);

    /* Admission */

    /* Required. Returns the maximum GPUs that `team` may hold after one of its jobs starts. Called
     * before each scheduling pass. */
    int32_t (*limit)(void *self, CsimRun *run, int32_t team);

    /* Order. The job with the highest sum of team score and job score is scheduled first. */

    /* Returns the sort key of `job`. Called each time that the job is queued. Within a CsimKind,
     * the job with the lowest key is first. */
    double (*key)(void *self, CsimRun *run, int32_t job);
    /* Returns the score at `time` of a job with this `kind` and `key`. The default is -key. The
     * result must depend only on the arguments, and must not increase with `key`. */
    double (*score)(void *self, CsimRun *run, const CsimKind *kind, double key, int64_t time);
    /* An optimization that reduces calls to `score`. Returns a time, not in the past, until which
     * the score of a job with this `key` does not decrease, and increases only slightly. */
    int64_t (*horizon)(void *self, CsimRun *run, double key);
    /* Returns the score of `team`. Called again at each new simulated time, and after `charged` for
     * one of the team's jobs. */
    double (*team_score)(void *self, CsimRun *run, int32_t team);

    /* Backfill */

    /* Required. `job` is next in order, but does not fit. Returns CSIM_PASS, CSIM_PASS_IF_NO_DELAY
     * or CSIM_WAIT. Called only if the result may affect the schedule. */
    int32_t (*blocked)(void *self, CsimRun *run, int32_t job);

    /* Preemption */

    /* Returns the cost of preempting `victim` for a job of the kind `preemptor`. Among candidates
     * in the same quota tier, the cheapest is preempted first. INFINITY exempts `victim`. */
    double (*victim_cost)(void *self, CsimRun *run, int32_t victim, const CsimKind *preemptor);
    /* Returns the notice period of `victim`. The inherited rules would give `default_notice`. */
    int64_t (*notice)(void *self, CsimRun *run, int32_t victim, int64_t default_notice);

    /* Placement */

    /* Required. Returns the element of `nodes` on which to place the chunk of `job` with the index
     * `chunk`. `nodes` is in ascending order, and the chunk fits on each of them. The placement may
     * be only a plan, so this callback must not change persistent state. */
    int32_t (*choose)(void *self, CsimRun *run, int32_t job, int32_t chunk, const int32_t *nodes,
                      int32_t node_count);
    /* Returns the cost of the placement of `job` that begins with `first_node`. If the job fits in
     * several pools, the cheapest placement is used. */
    int32_t (*pool_cost)(void *self, CsimRun *run, int32_t job, int32_t first_node);

    /* A complete scheduler */

    /* Required. The scheduling pass. Called after all other callbacks, at each time at which an
     * event occurred or that csim_wake requested. */
    void (*schedule)(void *self, CsimRun *run);
    /* `job` has become pending: it has arrived, or has been requeued. */
    void (*queued)(void *self, CsimRun *run, int32_t job);
    /* `job` is terminating: it has stopped working, and releases its GPUs by CSIM_JOB_END. */
    void (*leaving)(void *self, CsimRun *run, int32_t job);
    /* The pending `job` was cancelled, and is removed from the queue when this callback returns. */
    void (*withdrawn)(void *self, CsimRun *run, int32_t job);
    uint32_t duties; /* flags such as CSIM_JUDGES_FIT */
} CsimModule;

#ifdef __cplusplus
#define CSIM_LINKAGE extern "C"
#else
#define CSIM_LINKAGE
#endif

/* Defines and exports the descriptor. The arguments are designated initializers of CsimModule:
 *
 *     CSIM_MODULE(.stage = CSIM_ORDER, .help = "smallest job first", .key = get_job_gpus);
 */
#define CSIM_MODULE(...)                                                                           \
    CSIM_LINKAGE __attribute__((visibility("default")))                                            \
    const CsimModule clustersim_module = {.size = sizeof(CsimModule),                              \
                                          .version = CSIM_VERSION,                                 \
                                          .setting_size = sizeof(CsimSetting),                     \
                                          __VA_ARGS__}

/* Constants for the csim_ functions */

/* Lists, for csim_count and csim_name. */
enum { CSIM_JOBS = 100, CSIM_TEAMS, CSIM_USERS, CSIM_CLASSES, CSIM_NODES, CSIM_POOLS };

/* Values of CSIM_JOB_STATE: not yet arrived or already finished; pending; running; and terminating,
 * which means that the job has stopped working but still holds its GPUs. */
enum { CSIM_ABSENT, CSIM_WAITING, CSIM_RUNNING, CSIM_LEAVING };

/* Attributes for csim_job. csim_kind accepts the first four. */
enum {
    CSIM_JOB_TEAM = 200,
    CSIM_JOB_CLASS,
    CSIM_JOB_PRIORITY,
    CSIM_JOB_LEAST_GPUS, /* the minimum with which the job can start */
    CSIM_JOB_GPUS,       /* the job's full size */
    CSIM_JOB_USER,
    CSIM_JOB_SUBMIT,        /* the submit time */
    CSIM_JOB_ELIGIBLE,      /* the time at which the job becomes eligible to start */
    CSIM_JOB_TIME_LIMIT,    /* or CSIM_NEVER */
    CSIM_JOB_LENGTH,        /* the time limit, or else the next attempt's minimum duration */
    CSIM_JOB_TRUE_DURATION, /* not known to a real scheduler */
    CSIM_JOB_NODES,         /* the number of equal chunks, one per node; 0: unspecified */
    CSIM_JOB_PODS,          /* the same for chunks that may share a node */
    CSIM_JOB_MILLICPUS,     /* the total over all nodes; 0: unspecified */
    CSIM_JOB_MEMORY_MIB,    /* the total over all nodes; 0: unspecified */
    CSIM_JOB_IS_REPLICA,    /* 1 if the job is a replica of a service */
    CSIM_JOB_PREEMPTIBLE,
    CSIM_JOB_PROTECTED, /* the run time before which it should not be preempted; 0: none */
    CSIM_JOB_NOTICE,    /* the notice period of the job or its class, or CSIM_NONE */
    CSIM_JOB_STATE,
    CSIM_JOB_WAITING_SINCE, /* the current time minus the total time spent pending */
    CSIM_JOB_HELD_GPUS,
    CSIM_JOB_HELD_NODES,
    CSIM_JOB_START,        /* the start time of the current attempt, or CSIM_NONE */
    CSIM_JOB_END,          /* the end of its notice or time limit, or else its projected end */
    CSIM_JOB_UNSAVED_WORK, /* the work that the job would lose if it stopped now */
    CSIM_JOB_FATE /* the final state; CSIM_NONE until after the last `charged` for the job */
};

/* Values of CSIM_JOB_FATE. */
enum { CSIM_COMPLETED, CSIM_TIMED_OUT, CSIM_CANCELLED };

/* Attributes for csim_team, at the current time. A limit that is not set is CSIM_UNLIMITED. */
enum {
    CSIM_TEAM_HELD_GPUS = 300, /* including those of its descendants */
    CSIM_TEAM_QUOTA,
    CSIM_TEAM_FLOOR,
    CSIM_TEAM_CEILING,
    CSIM_TEAM_LEND,
    CSIM_TEAM_WEIGHT, /* relative to its siblings */
    CSIM_TEAM_BUDGET, /* in GPU-hours per period */
    CSIM_TEAM_PARENT  /* or CSIM_NONE */
};

/* Attributes for csim_node. During `choose`, the free resources are those that the job may use,
 * minus the job's chunks that are already placed. */
enum {
    CSIM_NODE_FREE_GPUS = 400, /* 0 while the node is out of service */
    CSIM_NODE_FREE_MILLICPUS,
    CSIM_NODE_FREE_MEMORY_MIB,
    CSIM_NODE_GPUS,
    CSIM_NODE_MILLICPUS,  /* 0 if CPUs are not limited */
    CSIM_NODE_MEMORY_MIB, /* 0 if memory is not limited */
    CSIM_NODE_IN_SERVICE,
    CSIM_NODE_POOL,
    CSIM_NODE_ZONE,  /* same pool, owner and connected fabric; a job cannot span zones */
    CSIM_NODE_SPEED, /* in thousandths of the speed at which the trace was recorded */
    CSIM_NODE_LEAF,  /* this and the next three: the switch above the node at that level */
    CSIM_NODE_SPINE,
    CSIM_NODE_CORE,
    CSIM_NODE_TOP
};

/* Reasons why a job is pending. CSIM_FOR_EVER means that the policy will never start it. */
enum {
    CSIM_FOR_QUOTA = 500,
    CSIM_FOR_CEILING,
    CSIM_FOR_BUDGET,
    CSIM_FOR_WINDOW,
    CSIM_FOR_FLOORS,
    CSIM_FOR_ORDER,
    CSIM_FOR_RESERVATION,
    CSIM_FOR_CAPACITY,
    CSIM_FOR_FRAGMENTATION,
    CSIM_FOR_EVICTION,
    CSIM_FOR_HOLD, /* such as a dependency */
    CSIM_FOR_EVER
};

/* Preemption modes, for csim_evict. */
enum {
    CSIM_REQUEUE = 600, /* stops working, may checkpoint during its notice, and is requeued */
    CSIM_CANCEL,        /* stops working, and is not requeued */
    CSIM_WARN,          /* CSIM_REQUEUE if the job responds to notices; else it keeps working */
    CSIM_TIME_OUT       /* ends immediately, as if it had reached its time limit */
};

/* The simulator's function table. A CsimRun begins with a pointer to it. Do not use it directly:
 * call the csim_ functions below. */
typedef struct {
    uint32_t size;
    int64_t (*now)(CsimRun *);
    int64_t (*wall_clock)(CsimRun *, int64_t);
    double (*setting)(CsimRun *, int32_t);
    const char *(*text)(CsimRun *, int32_t);
    int32_t (*count)(CsimRun *, int32_t);
    const char *(*name)(CsimRun *, int32_t, int32_t);
    int64_t (*job)(CsimRun *, int32_t, int32_t);
    int32_t (*kind)(CsimRun *, const CsimKind *, int32_t);
    const char *(*column)(CsimRun *, int32_t, const char *);
    int32_t (*held_node)(CsimRun *, int32_t, int32_t, int32_t *);
    double (*team)(CsimRun *, int32_t, int32_t);
    int32_t (*node)(CsimRun *, int32_t, int32_t);
    bool (*may_use)(CsimRun *, int32_t, int32_t);
    double (*random)(CsimRun *);
    void (*fail)(CsimRun *, const char *);
    void (*wake)(CsimRun *, int64_t);
    int32_t (*next)(CsimRun *, int32_t, int32_t);
    int32_t (*bar)(CsimRun *, int32_t, int32_t);
    bool (*fits)(CsimRun *, int32_t, const int32_t *, int32_t);
    bool (*start)(CsimRun *, int32_t);
    void (*place)(CsimRun *, int32_t, const int32_t *, const int32_t *, int32_t);
    void (*evict)(CsimRun *, int32_t, int32_t, int64_t, int32_t);
    void (*reject)(CsimRun *, int32_t);
    void (*explain)(CsimRun *, int32_t, int32_t, int32_t, const char *);
    void (*stand_by)(CsimRun *, int32_t, int32_t);
    void (*halt)(CsimRun *, bool, const int32_t *, int32_t);
} CsimHost;

#define CSIM_HOST(run) (*(const CsimHost *const *)(const void *)(run))

// clang-format off
/* Functions for any module */

/* Returns the current simulated time. */
static inline int64_t csim_now(CsimRun *run) { return CSIM_HOST(run)->now(run); }
/* Converts the simulated `time` to the cluster's local time, in milliseconds since 1970, so that
 * gmtime on the seconds gives the local date. A trace with no dates begins on Monday, 1 January
 * 2001. */
static inline int64_t csim_wall_clock(CsimRun *run, int64_t time)
    { return CSIM_HOST(run)->wall_clock(run, time); }
/* Returns the value of CsimModule.settings[index], which must not be a CSIM_TEXT. A flag is 0 or 1,
 * a choice is its index in `choices`, and a duration is in milliseconds. */
static inline double csim_setting(CsimRun *run, int32_t index)
    { return CSIM_HOST(run)->setting(run, index); }
/* Returns the value of CsimModule.settings[index], which must be a CSIM_TEXT. */
static inline const char *csim_text(CsimRun *run, int32_t index)
    { return CSIM_HOST(run)->text(run, index); }

/* Returns the number of items in `list`, such as CSIM_TEAMS. */
static inline int32_t csim_count(CsimRun *run, int32_t list)
    { return CSIM_HOST(run)->count(run, list); }
/* Returns the name of the item at `index` in `list`. The result is valid until the next call of
 * csim_name or csim_column. */
static inline const char *csim_name(CsimRun *run, int32_t list, int32_t index)
    { return CSIM_HOST(run)->name(run, list, index); }

/* Returns a CSIM_JOB_ attribute of `job`. */
static inline int64_t csim_job(CsimRun *run, int32_t job, int32_t attribute)
    { return CSIM_HOST(run)->job(run, job, attribute); }
/* Returns one of the first four CSIM_JOB_ attributes of the jobs of `kind`. */
static inline int32_t csim_kind(CsimRun *run, const CsimKind *kind, int32_t attribute)
    { return CSIM_HOST(run)->kind(run, kind, attribute); }
/* Returns the value of `job` in an optional `column` of the native trace format, such as "qos", or
 * "" if it has none. The result is valid until the next call of csim_name or csim_column. */
static inline const char *csim_column(CsimRun *run, int32_t job, const char *column)
    { return CSIM_HOST(run)->column(run, job, column); }
/* Returns the node at `index` in the allocation of `job`, which has CSIM_JOB_HELD_NODES nodes. Sets
 * `*gpus` to the job's GPUs on that node, unless `gpus` is NULL. */
static inline int32_t csim_held_node(CsimRun *run, int32_t job, int32_t index, int32_t *gpus)
    { return CSIM_HOST(run)->held_node(run, job, index, gpus); }
/* Returns a CSIM_TEAM_ attribute of `team`. */
static inline double csim_team(CsimRun *run, int32_t team, int32_t attribute)
    { return CSIM_HOST(run)->team(run, team, attribute); }
/* Returns a CSIM_NODE_ attribute of `node`. */
static inline int32_t csim_node(CsimRun *run, int32_t node, int32_t attribute)
    { return CSIM_HOST(run)->node(run, node, attribute); }
/* Returns whether the team of `job` may use `node`, and `node` has the requested GPU type. */
static inline bool csim_may_use(CsimRun *run, int32_t job, int32_t node)
    { return CSIM_HOST(run)->may_use(run, job, node); }

/* Returns the next pseudorandom number in [0, 1). The scenario's seed determines the sequence. */
static inline double csim_random(CsimRun *run) { return CSIM_HOST(run)->random(run); }
/* Ends the run with an error that includes `message`. Does not return. */
__attribute__((noreturn)) static inline void csim_fail(CsimRun *run, const char *message)
    { CSIM_HOST(run)->fail(run, message); __builtin_unreachable(); }
/* Requests a scheduling pass no later than `time`, which must be in the future. Call it only from
 * `limit` or `schedule`. Each pass discards the earlier requests. */
static inline void csim_wake(CsimRun *run, int64_t time) { CSIM_HOST(run)->wake(run, time); }

/* Queries for a complete scheduler only */

/* Returns the first job in `state` whose index is greater than `previous`, or CSIM_NONE. `state` is
 * CSIM_WAITING, CSIM_RUNNING or CSIM_LEAVING. Pass CSIM_NONE as `previous` to begin. */
static inline int32_t csim_next(CsimRun *run, int32_t state, int32_t previous)
    { return CSIM_HOST(run)->next(run, state, previous); }
/* Returns the CSIM_FOR_ reason if a ceiling, hard budget or window denies `job` `gpus` more GPUs
 * now, and otherwise CSIM_NONE. These limits are enforced under every policy. */
static inline int32_t csim_bar(CsimRun *run, int32_t job, int32_t gpus)
    { return CSIM_HOST(run)->bar(run, job, gpus); }
/* Returns whether `job` would fit at its minimum size if `excluded_jobs` released their resources.
 * Each of those must be running or terminating. Limits are not checked. */
static inline bool csim_fits(CsimRun *run, int32_t job, const int32_t *excluded_jobs,
                             int32_t excluded_count)
    { return CSIM_HOST(run)->fits(run, job, excluded_jobs, excluded_count); }

/* Actions, for `schedule` only. Each takes effect immediately, and may invoke callbacks such as
 * `charged` before it returns. */

/* Starts the pending `job` at its minimum size, with best-fit placement. If the job exceeds a limit
 * or does not fit, records that as its wait reason and returns false. */
static inline bool csim_start(CsimRun *run, int32_t job) { return CSIM_HOST(run)->start(run, job); }
/* Starts a pending `job`, or resizes a running elastic one, with gpus[i] GPUs on nodes[i] and a
 * proportional share of its CPUs and memory. A job with no GPUs is allocated no resources, so the
 * module must track its CPUs. */
static inline void csim_place(CsimRun *run, int32_t job, const int32_t *nodes, const int32_t *gpus,
                              int32_t node_count)
    { CSIM_HOST(run)->place(run, job, nodes, gpus, node_count); }
/* Preempts the running `job` on behalf of the job `preemptor`, or CSIM_NONE, with the notice period
 * `notice`. `mode` is a preemption mode such as CSIM_REQUEUE. */
static inline void csim_evict(CsimRun *run, int32_t job, int32_t preemptor, int64_t notice,
                              int32_t mode)
    { CSIM_HOST(run)->evict(run, job, preemptor, notice, mode); }
/* Removes the pending `job` from the queue permanently. */
static inline void csim_reject(CsimRun *run, int32_t job) { CSIM_HOST(run)->reject(run, job); }
/* Sets the wait reason of the pending `job` from now on. It is initially CSIM_FOR_ORDER.
 * `clustersim explain` also shows `blocking_job` and the text `detail`, unless they are CSIM_NONE
 * and NULL. */
static inline void csim_explain(CsimRun *run, int32_t job, int32_t reason, int32_t blocking_job,
                                const char *detail)
    { CSIM_HOST(run)->explain(run, job, reason, blocking_job, detail); }
/* Records that the pending `job` occupies `gpus` GPUs of nodes or quota without running, from now
 * until it stops pending. This reserves nothing: the module must keep other jobs off those GPUs. */
static inline void csim_stand_by(CsimRun *run, int32_t job, int32_t gpus)
    { CSIM_HOST(run)->stand_by(run, job, gpus); }
/* Ends the run in a deadlock or livelock of `jobs`, which is a result and not an error. Does not
 * return. */
static inline void csim_halt(CsimRun *run, bool is_deadlock, const int32_t *jobs, int32_t job_count)
    { CSIM_HOST(run)->halt(run, is_deadlock, jobs, job_count); }
// clang-format on

#endif
