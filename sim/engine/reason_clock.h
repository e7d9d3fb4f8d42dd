/* A wait reason that is shared by the pending jobs of many teams, and can be changed in constant
 * time. The clock measures how long each reason has applied; the engine reads the clock only when
 * the number of jobs in a ClockedJobCounter changes. */
#pragma once

#include "sim/model/record.h"

/* Up to time t, reason r has applied for offsets[r], plus t if r is the current reason.
 * Zero-initialise the clock, apart from `reason`. */
typedef struct {
    WaitReason reason;
    uint32_t used_reasons; /* a bit for each element of `offsets` that may be nonzero */
    Millis offsets[REASON_COUNT];
} ReasonClock;

static inline void reason_clock_set(ReasonClock *clock, WaitReason reason, Millis now)
{
    clock->offsets[clock->reason] += now;
    clock->offsets[reason] -= now;
    clock->used_reasons |= 1U << clock->reason | 1U << reason;
    clock->reason = reason;
}

/* Pending jobs of one team that follow one clock. The scheduler sets `clock` and `team`. While
 * `job_count` is nonzero, `clock` and `team` must not change, and the counter and its clock must
 * stay at the same addresses until SchedulerOps.destroy is called. */
typedef struct {
    const ReasonClock *clock;
    int32_t team;
    int32_t job_count; /* changed by engine_count_clocked_jobs */
    int32_t index;     /* in the engine's list of counters that have jobs */
} ClockedJobCounter;
