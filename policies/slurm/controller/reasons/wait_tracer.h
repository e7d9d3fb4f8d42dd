/* Describes why one job is pending, in the terms of squeue and sprio, for `clustersim explain`. */
#pragma once

#include "policies/slurm/controller/queue/job_queue_iterator.h"
#include "policies/slurm/controller/reasons/wait_classifier.h"

typedef struct WaitTracer WaitTracer;

WaitTracer *wait_tracer_new(const SlurmClock *clock, const SlurmJobTable *jobs,
                            const SlurmNodeTable *nodes, const PriorityMultifactor *multifactor,
                            JobQueue *queue, JobQueueIterator *iterator,
                            const JobLimitChecker *limit_checker, WaitClassifier *classifier);
void wait_tracer_free(WaitTracer *self);

/* Passes a WaitEvent to the engine, if `job` is pending and could fit on the cluster. */
void wait_tracer_record_event(WaitTracer *self, JobId job);
