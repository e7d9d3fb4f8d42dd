/* The main scheduler. It starts jobs in queue order, and the first job that lacks nodes blocks its
 * partition or reservation for the rest of the pass. */
#pragma once

#include "policies/slurm/controller/jobs/job_limit_checker.h"
#include "policies/slurm/controller/queue/job_queue_iterator.h"
#include "policies/slurm/controller/sched/node_scheduler.h"

typedef struct JobScheduler JobScheduler;

JobScheduler *job_scheduler_new(const SlurmConfig *config, const SlurmClock *clock,
                                const Engine *engine, const SlurmNodeTable *nodes,
                                const ReservationTable *reservations, const JobQueue *queue,
                                JobQueueIterator *iterator, const JobLimitChecker *limit_checker,
                                SchedTimers *timers, NodeScheduler *node_scheduler);
void job_scheduler_free(JobScheduler *self);

/* `pass` is SCHED_PASS_FULL or SCHED_PASS_QUICK. */
void job_scheduler_run_pass(JobScheduler *self, SchedPass pass);
