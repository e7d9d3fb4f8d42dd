/* The current time, and the time at which the scheduler needs its next session. */
#pragma once

#include "sim/util/sim_time.h"

typedef struct {
    Millis now;
    Millis wakeup_time; /* the earliest wake-up time requested in this session, or NEVER */
} GangClock;

static inline void gang_clock_request_wakeup(GangClock *clock, Millis time)
{
    if (time < clock->wakeup_time)
        clock->wakeup_time = time;
}
