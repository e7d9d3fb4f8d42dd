#include "policies/common/zone_request.h"

void zone_requests_build(ZoneRequests *requests, const Scenario *scenario, const Job *job)
{
    const IndexArray *zones = &scenario->teams.data[job->team].zones;
    requests->count = 0;
    FOR_EACH (zone, *zones) {
        ZoneRequest request = {.zone = *zone};
        if (placement_request_init(scenario, job, *zone, &request.placement))
            ARRAY_PUSH(*requests, request);
    }
}

void zone_requests_require_locality(ZoneRequests *requests, const Cluster *cluster)
{
    FOR_EACH (request, *requests)
        placement_require_locality(&request->placement, cluster, request->zone);
}

bool zone_requests_overlap(const ZoneRequests *left_requests, const ZoneRequests *right_requests)
{
    FOR_EACH (left_request, *left_requests)
        FOR_EACH (right_request, *right_requests)
            if (left_request->zone == right_request->zone)
                return true;
    return false;
}
