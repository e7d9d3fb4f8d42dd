/* Adds and removes pending jobs. It activates and deactivates their classes in the PendingQueue,
 * and notifies the components that index the active classes. */
#pragma once

#include "policies/staged/queue/job_classifier.h"

typedef struct StagedQueue StagedQueue;

/* `priority_groups` may be nullptr. */
StagedQueue *staged_queue_new(const StagedClock *clock, PendingQueue *pending_queue,
                              TeamTable *team_table, JobScorer *scorer, RankIndex *rank_index,
                              const LimitTable *limit_table,
                              AdmissionController *admission_controller,
                              PriorityGroups *priority_groups, JobClassifier *classifier);
void staged_queue_free(StagedQueue *self);

/* If memory is exhausted, the run is stopped and the result has no class. */
StagedCandidate staged_queue_add_job(StagedQueue *self, JobId id);
void staged_queue_remove_job(StagedQueue *self, const StagedCandidate *job);

/* The remaining functions are for runs with PendingQueueOptions.indexes_jobs. */

/* The result has no class if the job is not in the queue. */
StagedCandidate staged_queue_find_job(const StagedQueue *self, JobId id);
/* Moves the jobs whose wait time has reached a threshold of the JobClassifier. */
void staged_queue_reclassify_jobs(StagedQueue *self);
/* Returns the next time at which a job changes class, or NEVER. */
Millis staged_queue_get_next_reclassification_time(const StagedQueue *self);
