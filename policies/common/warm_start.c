#include "policies/common/warm_start.h"

static void append_request_if_fits(const NodePool *pool, ZoneRequest request,
                                   ZoneRequests *feasible_requests)
{
    if (capacity_fits(&pool->zones[request.zone], &request.placement))
        ARRAY_PUSH(*feasible_requests, request);
}

bool warm_start_find_feasible(const NodePool *pool, const ZoneRequests *requests,
                              WarmStartMode mode, ZoneRequests *feasible_requests)
{
    feasible_requests->count = 0;
    FOR_EACH (request, *requests)
        append_request_if_fits(pool, *request, feasible_requests);
    if (!feasible_requests->count && mode == WARM_START_PACK_OR_SCATTER)
        FOR_EACH (request, *requests) {
            PlacementRequest scattered_placement =
                placement_make_scattered(request->placement.gpus);
            append_request_if_fits(pool, (ZoneRequest){request->zone, scattered_placement},
                                   feasible_requests);
        }
    return feasible_requests->count > 0;
}
