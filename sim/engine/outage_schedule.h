/* Generates the transitions of nodes in time order: the scenario's outage events, random failures
 * and repairs, and the joining of nodes that are added later. The sequence does not depend on the
 * scheduler, so a seed produces the same failures under every policy. */
#pragma once

#include "sim/model/scenario.h"

typedef enum { TRANSITION_OUTAGE_START, TRANSITION_OUTAGE_END, TRANSITION_JOIN } NodeTransitionType;

typedef struct {
    NodeTransitionType type;
    const IndexArray *nodes; /* valid until the next outage_schedule_pop */

    /* Only for TRANSITION_OUTAGE_START; see OutageEvent. */
    OutageKind kind;
    Millis duration, notice;
} NodeTransition;

typedef struct OutageSchedule OutageSchedule;

OutageSchedule *outage_schedule_new(const Scenario *scenario);
void outage_schedule_free(OutageSchedule *schedule);

/* Returns the time of the next transition, or NEVER. */
Millis outage_schedule_peek_time(const OutageSchedule *schedule);
/* Removes the next transition, which must exist. */
NodeTransition outage_schedule_pop(OutageSchedule *schedule);
