/* The data structures of the pending job queue. A JobSubqueue holds heaps of JobLists, and a
 * JobList is a linked list of JobQueueRecs. Only job_queue.c changes a field, unless its comment
 * names another owner. */
#pragma once

#include "policies/slurm/controller/state/job_array.h"
#include "policies/slurm/controller/state/job_details.h"
#include "policies/slurm/controller/state/slurm_clock.h"

typedef struct JobList JobList;

/* One pending job in one of its partitions. Records refer to each other by index. */
typedef struct {
    Millis submit_time;
    int64_t accrue_key; /* see priority_get_accrue_key */
    Millis time_limit;  /* or NEVER */
    JobList *list;
    JobId job;
    int32_t next_index; /* in its list, or NONE */
    bool is_removed;    /* removed, but linked until job_queue_flush */
    bool is_preempt_in_progress;
    bool is_primary;            /* the one sibling that counts towards pending times */
    int32_t previous_index;     /* in its list, or NONE */
    int32_t sibling_index;      /* the record of the same job in another partition, or NONE */
    int32_t sorted_cache_index; /* owned by SortedQueueCache; may be stale */
    Millis eligible_time;
    /* Owned by NodeScheduler. UNSET until the wait for --switches or the preemption begins. */
    Millis switch_wait_start_time, preempt_start_time;
} JobQueueRec;

/* A JobQueueRec with its sort key. */
typedef struct {
    int64_t priority;
    Millis submit_time;
    JobId job;
    int32_t rec_index;
    JobList *list;
} RankedJob;

/* A binary heap whose first element is the first in queue order. */
typedef ARRAY(RankedJob) RankedJobHeap;

/* The lists of one partition, reservation and, under preempt/qos, QOS. */
typedef struct {
    const JobDetails *sample_details;
    int64_t tier;              /* sorted descending: reservation jobs first, then by PriorityTier */
    RankedJobHeap ranked_heap; /* list heads, by current priority */
    /* The heads of the lists that no iteration has reached, ordered by their maximum possible
     * priority. Priority recalculation skips unranked lists. */
    RankedJobHeap unranked_heap;
    RankedJobHeap frontier; /* owned by JobQueueIterator: the candidates for the next job */
    int32_t list_count;
} JobSubqueue;

typedef ARRAY(JobSubqueue *) JobSubqueueArray;

/* Test results that hold for all jobs of a list, until the next cycle or job start. */
typedef struct {
    int64_t generation;           /* the BackfillPlanner generation of these results */
    const AcctPolicyLimit *limit; /* the limit that holds the jobs, or nullptr */
    /* A job of at least this duration cannot start now, because it conflicts with the plan. */
    Seconds min_conflicting_duration;
    bool lacks_up_nodes, lacks_avail_nodes;
} BackfillTestCache;

/* Jobs with the same details whose relative order cannot change while they are pending, so only the
 * head needs to be ranked. */
struct JobList {
    const JobDetails *details;
    JobSubqueue *subqueue;
    JobArray *array; /* or nullptr */
    int32_t head_index, tail_index;
    /* The priority of requeued jobs until the next recalculation, or 0. */
    int64_t retained_priority;
    JobList *older_list, *newer_list; /* the other lists with the same details */
    int32_t heap_index;               /* NONE from job_queue_rank_next_list to job_queue_flush */
    bool is_unranked;
    int32_t index;        /* the index in job_queue_get_lists */
    int32_t reason_count; /* the primary records that are counted under `wait_reason` */
    WaitReason wait_reason;
    /* Owned by SlurmBackfill. */
    BackfillTestCache backfill_test;
    bool is_blocked_by_plan; /* enough nodes were available, but were planned for other jobs */
};

typedef ARRAY(JobList *) JobListArray;
