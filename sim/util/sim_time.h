/* Simulated time, in integer milliseconds so that sums and comparisons are exact. */
#pragma once

#include <stdint.h>

/* A timestamp or a duration. */
typedef int64_t Millis;

constexpr Millis SECOND = INT64_C(1000);
constexpr Millis MINUTE = 60 * SECOND;
constexpr Millis HOUR = 60 * MINUTE;
constexpr Millis DAY = 24 * HOUR;
constexpr Millis WEEK = 7 * DAY;

/* The maximum duration or timestamp in any input. No run continues past MAX_SIM_TIME. */
constexpr Millis MAX_SIM_TIME = 100 * (365 * DAY);
/* Infinity: greater than any valid time. 8 * NEVER does not overflow. */
constexpr Millis NEVER = INT64_MAX / 8;
/* The sentinel for an unspecified value, or for the time of an event that did not occur. */
constexpr Millis UNSET = INT64_MIN;

static inline double to_seconds(Millis time)
{
    return (double)time / SECOND;
}
