/* Placement of a job that must start at its recorded start time.
 *
 * A trace does not record nodes, so the simulated cluster can be fragmented differently from the
 * real cluster. A job that does not fit in its requested shape is therefore scattered over any free
 * GPUs rather than delayed. */
#pragma once

#include "policies/common/node_pool.h"

typedef enum { WARM_START_PACK_OR_SCATTER, WARM_START_PACK_ONLY } WarmStartMode;

/* Replaces the contents of `feasible_requests` with the elements of `requests` that fit in `pool`.
 * If none fits and `mode` is WARM_START_PACK_OR_SCATTER, uses requests for the same number of
 * single GPUs instead. Returns whether `feasible_requests` has any element. */
bool warm_start_find_feasible(const NodePool *pool, const ZoneRequests *requests,
                              WarmStartMode mode, ZoneRequests *feasible_requests);
