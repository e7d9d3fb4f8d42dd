/* A job's placement request in each zone where it can run. */
#pragma once

#include "sim/model/placement_request.h"

typedef struct {
    int32_t zone;
    PlacementRequest placement;
} ZoneRequest;

/* In ascending order of zone. Zero-initialised memory is an empty list. */
typedef ARRAY(ZoneRequest) ZoneRequests;

/* Replaces the contents of `requests` with an element for each zone of the job's team in which
 * `job`, at its minimum size, fits when the zone is empty. */
void zone_requests_build(ZoneRequests *requests, const Scenario *scenario, const Job *job);
/* Makes the job's preferred locality a requirement, in each zone that can satisfy it. */
void zone_requests_require_locality(ZoneRequests *requests, const Cluster *cluster);
/* Returns whether `left_requests` and `right_requests` have a zone in common. */
bool zone_requests_overlap(const ZoneRequests *left_requests, const ZoneRequests *right_requests);

static inline void zone_requests_clear(ZoneRequests *requests)
{
    ARRAY_FREE(*requests);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(ZoneRequests, zone_requests_clear)
