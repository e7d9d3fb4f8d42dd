/* The controller's current time, and the ticks on which its periodic timers fire. */
#pragma once

#include "sim/util/sim_time.h"

/* A Unix time or a duration in whole seconds. Backfill uses Seconds because Slurm rounds Unix times
 * to bf_resolution. */
typedef int64_t Seconds;

constexpr Seconds NEVER_SECONDS = INT64_MAX;

/* The interval at which slurmctld checks time limits, grace times and budgets. */
constexpr Millis PERIODIC_TIMEOUT = 30 * SECOND;

typedef struct {
    Millis now;
    Millis epoch;            /* the Unix time of simulated time 0 */
    Millis controller_start; /* periodic timers fire at this time plus a multiple of their period */
} SlurmClock;

/* Returns the first time at or after `time` at which a timer with `period` fires. */
static inline Millis slurm_clock_get_tick(const SlurmClock *clock, Millis period, Millis time)
{
    Millis offset = (time - clock->controller_start) % period;
    return time - offset + (offset > 0 ? period : 0);
}

/* Returns the first one-second tick after now. A job that ends now counts as completed from that
 * tick, for its dependents and for its job array. */
static inline Millis slurm_clock_get_next_second(const SlurmClock *clock)
{
    return slurm_clock_get_tick(clock, SECOND, clock->now + 1);
}

static inline Seconds slurm_clock_to_unix_time(const SlurmClock *clock, Millis time)
{
    return (clock->epoch + time) / SECOND;
}
