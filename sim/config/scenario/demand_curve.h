/* The number of replicas that a service requests, as a function of time. */
#pragma once

#include "sim/config/scenario/parser.h"

/* Either a daily pattern, or a series from a rate file that repeats. */
typedef struct {
    ValueSchedule *daily_schedule; /* nullptr for a series */
    ARRAY(ScheduleSegment) steps;  /* of the series; adjacent values differ */
    Millis duration;               /* of one cycle of the series */
    Millis phase;                  /* offset into the series at time 0 */
} DemandCurve;

extern const Setting REPLICA_SETTINGS[];

/* Parses a service's `replicas` into the zero-initialized `curve`. Clear `curve` even on failure.
 */
bool demand_curve_read(ScenarioParser *parser, ConfigNode *config, DemandCurve *curve);
void demand_curve_clear(DemandCurve *curve);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(DemandCurve, demand_curve_clear)

/* Returns the replica count at `time`. Sets `*next_change_time` to the earliest later time at which
 * the count may change, or to NEVER. */
int32_t demand_curve_evaluate(const DemandCurve *curve, const Scenario *scenario, Millis time,
                              Millis *next_change_time);
