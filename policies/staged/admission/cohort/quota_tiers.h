/* Assigns a QuotaTier to each nominated or running job, and to each pending class the tier that its
 * next job would have if it started. */
#pragma once

#include "policies/staged/admission/cohort/hierarchical_quota.h"
#include "policies/staged/admission/cohort/quota_coverage.h"

/* Whether any team or job class has a floor at any time. */
bool scenario_has_floors(const Scenario *scenario);

typedef struct QuotaTiers QuotaTiers;

/* Call quota_tiers_update_limits before any other function. */
QuotaTiers *quota_tiers_new(const StagedPolicy *policy, const Scenario *scenario);
void quota_tiers_free(QuotaTiers *self);

/* Whether the allocations of one team can change the tiers of another. */
bool quota_tiers_has_shared_guarantees(const QuotaTiers *self);
/* If the result is false, all jobs of `team` are BORROWING, and its allocations need not be added.
 */
bool quota_tiers_tracks_team(const QuotaTiers *self, int32_t team);
const QuotaCoverage *quota_tiers_get_coverage(const QuotaTiers *self, int32_t team);

/* Changes of limits and allocations take effect at the next update of each affected team. */
void quota_tiers_update_limits(QuotaTiers *self, Millis now);
void quota_tiers_add_allocation(QuotaTiers *self, JobAllocation *allocation);
void quota_tiers_remove_allocation(QuotaTiers *self, const JobAllocation *allocation);

/* Both functions append each allocation whose tier changes to `changes`. If there are shared
 * guarantees, quota_tiers_update_team sets only `team_tier`, and must be followed by
 * quota_tiers_apply_shared_guarantees. */
void quota_tiers_update_team(QuotaTiers *self, const StagedTeam *team, TierChanges *changes);
void quota_tiers_apply_shared_guarantees(QuotaTiers *self, const StagedTeams *active_teams,
                                         TierChanges *changes);

/* Sets both tiers of the class from the last update of its team, ignoring shared guarantees. */
void quota_tiers_classify(const QuotaTiers *self, StagedClass *pending_class);
/* Returns the tier that a job of `preemptor` would have after it had replaced `victims`. A shared
 * guarantee covers jobs greedily, so that tier can be worse than the one of the pending job: the
 * part that a victim frees may let an earlier, larger job take the part that covered the preemptor.
 * Requires shared guarantees, and all tiers must be up to date. */
QuotaTier quota_tiers_predict_tier(QuotaTiers *self, const StagedClass *preemptor,
                                   const JobAllocations *victims);
