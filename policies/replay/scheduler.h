/* Starts each job at its recorded start time. A job that cannot start at that time is delayed:
 * delayed jobs start in FIFO order, after the jobs whose recorded start is the current time. */
#pragma once

#include "sim/engine/scheduler.h"

/* The `settings` argument of `create` points to the JobId of the traced job, or to NONE. */
extern const SchedulerOps REPLAY_SCHEDULER;
