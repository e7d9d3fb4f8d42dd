/* The current time and scheduling round.
 *
 * A pass consists of rounds. Within a round, pending jobs are considered in rank order, and blocked
 * jobs accumulate reservations. A preemption or a change of quota tiers begins a new round. State
 * that lasts for one round is stored as a round number, so that it expires without being reset. */
#pragma once

#include "sim/util/sim_time.h"

typedef struct {
    Millis now;
    int64_t round; /* begins at 1, so that a zero-initialised round number has expired */
} StagedClock;
