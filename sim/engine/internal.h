/* The components of an Engine. Only engine.c and scheduler_api.c include this header. */
#pragma once

#include "sim/engine/arrival_queue.h"
#include "sim/engine/attempts.h"
#include "sim/engine/engine.h"
#include "sim/engine/wait_accounting.h"

struct Engine {
    RunState run;
    ArrivalQueue arrivals;
    OutageSchedule *outages;
    ActiveLimits *limits;
    NodeTable nodes;
    JobTable jobs;
    RunningJobs running_jobs;
    Attempts attempts;
    WaitAccounting *waits;

    /* Exchanged with the scheduler. */
    IndexArray warm_start_jobs;
    Millis wakeup_time;
    PendingGpuDemand pending_demand;
    Millis traced_wait_clock; /* JobStatus.wait_clock of the traced job at its last wait event */

    /* The end of the run. */
    Millis deadline;
    bool has_ended;                /* without an error, a livelock or a deadlock */
    int64_t stalled_instant_count; /* consecutive instants without running or future jobs */
    Millis team_waits_time;        /* up to which Record.team_waits is integrated, or UNSET */
};
