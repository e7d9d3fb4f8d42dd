/* Pending jobs, grouped so that a scheduling pass does not have to visit each job.
 *
 * Jobs with the same ClassKey form an equivalence class, which limits admit or reject as a whole.
 * Classes that need the same resources in the same zones share a resource request, which is tested
 * for fit once. A job's wait reason is its class's rejection or else its request's reason; the
 * queue reports each change of wait reason to the engine in constant time.
 *
 * A scheduler attaches its own state by making EquivalenceClass or ResourceRequest the first member
 * of a larger struct. Both structs are zero-initialised, and have stable addresses until the queue
 * is cleared. An allocation failure stops the run. */
#pragma once

#include "policies/common/class_key.h"
#include "policies/common/job_tree.h"
#include "policies/common/node_pool.h"
#include "sim/engine/engine.h"

typedef struct EquivalenceClass EquivalenceClass;
typedef ARRAY(EquivalenceClass *) EquivalenceClasses;

typedef struct {
    ResourceRequestKey key;
    ZoneRequests zones;
    int32_t chunk_gpus;         /* the maximum over `zones` */
    int32_t id;                 /* dense, and unique among requests */
    int32_t index;              /* in PendingQueue.requests, while `classes` is not empty */
    EquivalenceClasses classes; /* the active classes with this request */
    int64_t admitted_count, rejected_count; /* of the counted jobs in `classes` */
    ReasonClock clock;                      /* the wait reason of the admitted jobs */
    ReasonClock floors_clock;               /* see PendingQueueOptions.capacity_precedes_floors */
} ResourceRequest;

struct EquivalenceClass {
    JobTree jobs;
    ResourceRequest *request;
    Rejection rejection;
    bool exceeds_max_cap; /* see limit_tracker_never_admits */
    int32_t id;           /* dense, and unique among classes */
    /* While the class is active: in ResourceRequest.classes and PendingQueue.team_classes. */
    int32_t index_in_request, index_in_team;
    int32_t counted_job_count;      /* see pending_queue_count_jobs */
    ClockedJobCounter wait_counter; /* `clock` is nullptr if `rejection` determines the reason */
    ClassKey key;
};

typedef struct {
    EquivalenceClass *pending_class; /* nullptr if the job is not in the queue */
    int64_t key;                     /* see PendingJob */
} QueueEntry;

typedef struct {
    ClassKeyOptions keys;
    bool indexes_jobs; /* whether PendingQueue.entries is maintained */

    /* Determines the rejections in pending_queue_add_job and pending_queue_check_limits. If
     * nullptr, a class is admitted until pending_queue_set_rejection. */
    LimitTracker *tracker;
    bool checks_one_chunk; /* against `tracker`, instead of the job's minimum size */
    /* A class that is rejected for REASON_FLOORS reports its request's reason instead while that is
     * REASON_CAPACITY or REASON_FRAGMENTATION. */
    bool capacity_precedes_floors;
    /* A job that fits may stay pending behind a blocked job; see pending_queue_classify_waits. */
    bool reserves_for_blocked_jobs;

    /* Optional: the sizes of the scheduler's structs, and functions that free their members. */
    size_t class_size, request_size;
    void (*clear_class)(EquivalenceClass *pending_class);
    void (*clear_request)(ResourceRequest *request);
} PendingQueueOptions;

typedef struct {
    const Scenario *scenario;
    Engine *engine;
    PendingQueueOptions options;
    ClassKeyBuilder key_builder;
    GHashTable *class_table, *request_table;
    JobTreePool tree_pool;

    ARRAY(ResourceRequest *) requests; /* the requests that have an active class */
    EquivalenceClasses *team_classes;  /* by team: its active classes */
    QueueEntry *entries;               /* by job; nullptr unless `options.indexes_jobs` */
    int64_t *unattributed_gpus;        /* by zone; see pending_queue_attribute_idle_gpus */
} PendingQueue;

void pending_queue_init(PendingQueue *queue, const Scenario *scenario, Engine *engine,
                        PendingQueueOptions options);
void pending_queue_clear(PendingQueue *queue);

/* Both functions find or create a class, and return nullptr if out of memory. `key` is the result
 * of class_key_build for `job`; the scheduler may have set its variant and locality mode. */
EquivalenceClass *pending_queue_get_class(PendingQueue *queue, JobId job);
EquivalenceClass *pending_queue_get_class_by_key(PendingQueue *queue, const ClassKey *key,
                                                 const Job *job);

/* With pending_queue_add_job and pending_queue_remove_job, a class is active exactly while it has
 * jobs, and counts its own jobs. Both require `options.indexes_jobs`. */
void pending_queue_add_job(PendingQueue *queue, EquivalenceClass *pending_class, JobId job,
                           int64_t key);
void pending_queue_remove_job(PendingQueue *queue, JobId job);

/* The individual steps of adding and removing a job, for a scheduler that excludes some classes
 * from its passes. */

/* Returns false if out of memory. */
[[nodiscard]] bool pending_queue_insert_job(PendingQueue *queue, EquivalenceClass *pending_class,
                                            PendingJob job);
void pending_queue_erase_job(PendingQueue *queue, EquivalenceClass *pending_class, PendingJob job);
/* An active class is listed under its request and its team. Deactivating a class moves the last
 * element of each list to the vacated index. */
void pending_queue_activate_class(PendingQueue *queue, EquivalenceClass *pending_class);
void pending_queue_deactivate_class(PendingQueue *queue, const EquivalenceClass *pending_class);
/* Adds `job_count`, which may be negative, to the pending jobs with the wait reason of
 * `pending_class`. A class may count jobs only while it is active. */
void pending_queue_count_jobs(PendingQueue *queue, EquivalenceClass *pending_class,
                              int32_t job_count);

/* Wait reasons */

void pending_queue_set_rejection(PendingQueue *queue, EquivalenceClass *pending_class,
                                 Rejection rejection);
/* Updates the rejections of the active classes after changes in `options.tracker`. */
void pending_queue_check_limits(PendingQueue *queue);
/* REASON_QUOTA means that the jobs fit, but that quota is reserved for another job. */
void pending_queue_set_request_reason(const PendingQueue *queue, ResourceRequest *request,
                                      WaitReason reason);
WaitReason pending_queue_get_wait_reason(const EquivalenceClass *pending_class);

/* Adds the GPUs of the pending jobs to `demand`, by wait reason. The caller first sets
 * `queue->unattributed_gpus` to the idle GPUs of each zone. */
void pending_queue_attribute_idle_gpus(PendingQueue *queue, PendingGpuDemand *demand);
/* Ends a pass. Sets each request's reason to REASON_CAPACITY or REASON_FRAGMENTATION, or with
 * `options.reserves_for_blocked_jobs` to REASON_ORDER if it fits, and attributes the free GPUs of
 * `pool` to `demand`. */
void pending_queue_classify_waits(PendingQueue *queue, const NodePool *pool,
                                  PendingGpuDemand *demand);
