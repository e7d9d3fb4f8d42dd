/* The staged scheduler's extension of the ResourceRequest in its PendingQueue. */
#pragma once

#include "policies/common/pending_queue.h"
#include "policies/staged/state/tournament_tree.h"
#include "policies/staged/state/zone_table.h"

/* The number of capacities that ReclaimableCapacity may store for each zone. */
constexpr int MAX_RECLAIM_LEVELS = 6;

/* Cached fit tests of a request in one zone. */
typedef struct {
    StagedZone *zone;
    const PlacementRequest *placement; /* in ResourceRequest.zones */

    /* Written by CandidateFilter, and valid while `version` equals `zone->version`. */
    int64_t version;
    bool fits;          /* in `zone->free_capacity` */
    bool fits_if_empty; /* in `zone->in_service_capacity` */
    /* A job may start now if it ends by this time, which may be NEVER or IMPOSSIBLE_DEADLINE. */
    Millis deadline;

    /* Written on demand by ReclaimableCapacity. Each element has its own version. */
    bool fits_after_reclaim[MAX_RECLAIM_LEVELS];
    int64_t reclaim_versions[MAX_RECLAIM_LEVELS];
} ZoneFit;

typedef struct {
    ResourceRequest base;
    ARRAY(ZoneFit) zone_fits; /* parallel to `base.zones` */

    /* Written by RankIndex. Its leaf ids are indices in `base.classes`. */
    TournamentTree class_tree;

    /* Written by AdmissionController. Each field counts pending jobs. */
    int32_t admitted_counts[QUOTA_TIER_COUNT];
    int32_t team_preemptor_count; /* admitted, not borrowing, and with a victim in their own team */
    int32_t rejected_within_floor_count;

    /* Written by CandidateFilter. `fits`, `fits_if_empty` and `deadline` are the best values among
     * `zone_fits`. */
    bool fits, fits_if_empty;
    Millis deadline;
    bool can_block; /* blocking one of its jobs would affect the jobs that rank after it */
    bool may_have_candidate;
    Millis max_duration;             /* of a candidate */
    uint32_t min_limited_precedence; /* `max_duration` does not apply to lower precedences */
    int64_t skipped_round;           /* it has no candidate for the remainder of this round */
} StagedRequest;

static inline StagedRequest *get_staged_request(ResourceRequest *request)
{
    return (StagedRequest *)request;
}

/* `request` must have an active class. */
static inline const TournamentTreeNode *staged_request_get_summary(const StagedRequest *request)
{
    return tournament_tree_get_root(&request->class_tree);
}

/* For PendingQueueOptions.clear_request. */
static inline void staged_request_clear(ResourceRequest *request)
{
    ARRAY_FREE(get_staged_request(request)->zone_fits);
    tournament_tree_clear(&get_staged_request(request)->class_tree);
}
