/* The progress of a job array's tasks, and its limit on running tasks. */
#pragma once

#include "sim/model/job.h"

typedef struct {
    int32_t task_count, started_count, ended_count, failed_count, running_count;
    int32_t max_run_tasks; /* or UNLIMITED */
    /* Tasks that have ended but count against `max_run_tasks` until `completion_time`. */
    int32_t completing_count;
    Millis completion_time;
    Millis last_start_time;
    int64_t backfill_cycle; /* the cycle that `planned_count` refers to */
    int32_t planned_count;  /* for bf_max_job_array_resv */
    JobId first_singleton;  /* the first task with a singleton dependency, or NONE */
} JobArray;

/* Returns how many more tasks may start at `now`. */
static inline int32_t job_array_count_startable_tasks(const JobArray *array, Millis now)
{
    return array->max_run_tasks - array->running_count -
           (now < array->completion_time ? array->completing_count : 0);
}
