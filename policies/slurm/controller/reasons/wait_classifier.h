/* Assigns each JobList the reason why its jobs are pending. A short queue is classified completely
 * in each instant. A long queue is classified round-robin, at a bounded cost for each instant. */
#pragma once

#include "policies/slurm/controller/jobs/job_limit_checker.h"
#include "policies/slurm/controller/queue/job_queue.h"
#include "policies/slurm/controller/select/node_selector.h"

typedef struct WaitClassifier WaitClassifier;

WaitClassifier *wait_classifier_new(const SlurmConfig *config, const SlurmClock *clock,
                                    const SlurmJobTable *jobs, const SlurmNodeTable *nodes,
                                    const ReservationTable *reservations, JobQueue *queue,
                                    const JobLimitChecker *limit_checker,
                                    NodeSelector *node_selector);
void wait_classifier_free(WaitClassifier *self);

void wait_classifier_update_list(WaitClassifier *self, JobList *list);
/* Updates the new lists, and the next lists in round-robin order. To be called once in each
 * instant, after the last pass. */
void wait_classifier_update_due_lists(WaitClassifier *self);
