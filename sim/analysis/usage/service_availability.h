/* Compares each service's requested and ready replica counts. A replica is ready from the
 * end of its startup until it receives the preemption signal or its attempt ends. */
#pragma once

#include "sim/analysis/common/interval.h"
#include "sim/model/record.h"

typedef struct {
    double requested_time, unserved_time; /* replica-milliseconds */
    /* The longest interval with fewer replicas ready than requested; the earliest on a tie. It is
     * {0, 0} if there is none. */
    Interval longest_shortfall;
} ServiceAvailability;

/* Returns one element per service, measured over `range`, or nullptr when out of memory. Free the
 * result with g_free. */
ServiceAvailability *compute_service_availability(const Scenario *scenario, const Record *record,
                                                  Interval range);
