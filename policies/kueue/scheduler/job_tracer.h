/* Records why the traced job is pending, for `clustersim explain`. */
#pragma once

#include "policies/kueue/scheduler/cycle/schedule_loop.h"

typedef struct KueueJobTracer KueueJobTracer;

/* `traced_job` may be NONE, in which case the tracer records nothing. */
KueueJobTracer *job_tracer_new(JobId traced_job, const Trace *trace, Engine *engine,
                               QueueManager *queue_manager, const PodScheduler *pod_scheduler,
                               const ScheduleLoop *loop);
void job_tracer_free(KueueJobTracer *tracer);

/* Both event handlers ignore every job except the traced job. */
void job_tracer_on_queued(KueueJobTracer *tracer, JobId job);
void job_tracer_on_unscheduled_eviction(KueueJobTracer *tracer, const PendingEviction *eviction);
/* Records a wait event if the job is pending, and its reason or its blocking job has changed. */
void job_tracer_record_wait(KueueJobTracer *tracer);
