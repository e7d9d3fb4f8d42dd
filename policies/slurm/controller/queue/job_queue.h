/* The jobs that are eligible to start. Slurm builds and sorts this queue for every pass; the
 * model's queue persists, and JobQueueIterator merges its lists on demand. See job_list.h for the
 * structure. */
#pragma once

#include "policies/slurm/controller/priority/priority_multifactor.h"
#include "policies/slurm/controller/queue/job_list.h"
#include "policies/slurm/controller/queue/pending_counts.h"

typedef struct JobQueue JobQueue;

/* Notifications for a cache of the queue's order. */
typedef struct {
    void *context;
    void (*on_rec_added)(void *context, int32_t rec_index);
    void (*on_rec_removed)(void *context, int32_t rec_index);
    void (*on_priorities_changed)(void *context);
} JobQueueObserver;

JobQueue *job_queue_new(const SlurmConfig *config, SlurmJobTable *jobs,
                        PriorityMultifactor *multifactor, PendingCounts *pending_counts,
                        bool disable_optimizations);
void job_queue_free(JobQueue *self);
/* The queue has exactly one observer, which must be set before a job is added. */
void job_queue_set_observer(JobQueue *self, JobQueueObserver observer);

/* Must be called once for each JobDetails. Sets details->queue_index. */
void job_queue_register_details(JobQueue *self, JobDetails *details);

/* Adds a record for each partition in which `job` may be queued. At least one partition must
 * qualify. A non-zero `retained_priority` replaces the job's priority until
 * job_queue_update_priorities. Returns false if allocation fails. */
[[nodiscard]] bool job_queue_add_job(JobQueue *self, JobId job, Millis submit_time,
                                     Millis eligible_time, int64_t retained_priority);
/* The job's records stay linked until job_queue_flush, so that an iteration can continue. */
void job_queue_remove_job(JobQueue *self, JobId job);
/* Calculates the priority of the first unranked list of `subqueue`, and returns its head. The list
 * is in neither heap until job_queue_flush. */
RankedJob job_queue_rank_next_list(JobQueue *self, JobSubqueue *subqueue);
/* Applies the changes that job_queue_remove_job and job_queue_rank_next_list deferred. Ends any
 * iteration. */
void job_queue_flush(JobQueue *self);
/* Must be called after priorities have been recalculated. */
void job_queue_update_priorities(JobQueue *self);

/* Both setters also update the PendingCounts. */
void job_queue_set_wait_reason(JobQueue *self, JobList *list, WaitReason reason);
void job_queue_set_preempt_in_progress(JobQueue *self, JobQueueRec *rec, bool is_in_progress);

/* The result is valid until a job is added. */
JobQueueRec *job_queue_get_rec(const JobQueue *self, int32_t rec_index);
/* Both functions require that `job` is queued. job_queue_get_first_sibling returns the head of its
 * chain of sibling records. */
int32_t job_queue_get_first_sibling(const JobQueue *self, JobId job);
int32_t job_queue_find_primary_rec(const JobQueue *self, JobId job);
RankedJob job_queue_rank_rec(const JobQueue *self, int32_t rec_index);

const JobSubqueueArray *job_queue_get_subqueues(const JobQueue *self);
const JobListArray *job_queue_get_lists(const JobQueue *self);
/* Returns the first job of each list created since the last call, in order. The result is valid
 * until a job is added. */
IndexArray job_queue_take_new_list_jobs(JobQueue *self);

bool job_queue_is_empty(const JobQueue *self);
bool job_queue_has_cpu_only_jobs(const JobQueue *self);
/* Returns whether any job so far, queued or not, has requested --switches. */
bool job_queue_has_switch_requests(const JobQueue *self);
