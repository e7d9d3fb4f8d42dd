/* Returns the queued jobs in the order of Slurm's sort_job_queue, at a cost proportional to the
 * number of jobs visited. Only one iteration can be in progress, and job_queue_flush must be called
 * after each iteration. */
#pragma once

#include "policies/slurm/controller/preempt/preempt_rules.h"
#include "policies/slurm/controller/queue/job_queue.h"

typedef struct JobQueueIterator JobQueueIterator;

JobQueueIterator *job_queue_iterator_new(const SlurmConfig *config, JobQueue *queue,
                                         const PreemptRules *preempt_rules);
void job_queue_iterator_free(JobQueueIterator *self);

void job_queue_iterator_begin(JobQueueIterator *self);
/* Returns false after the last job. */
bool job_queue_iterator_next(JobQueueIterator *self, RankedJob *job);
/* Skips the remaining jobs in the list of the job that was returned last. */
void job_queue_iterator_skip_list(JobQueueIterator *self);
void job_queue_iterator_skip_subqueue(JobQueueIterator *self, JobSubqueue *subqueue);

/* Returns the subqueues that had jobs when the iteration began. */
const JobSubqueueArray *job_queue_iterator_get_subqueues(const JobQueueIterator *self);
