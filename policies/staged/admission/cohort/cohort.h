/* Cohort borrowing: a team may exceed its quota by borrowing idle GPUs, and a team within its quota
 * may reclaim them. cohort.c has the rule. The other files in this directory determine which jobs a
 * quota covers:
 *
 *   quota_coverage.h      the jobs of one team
 *   hierarchical_quota.h  the remaining jobs, against the quotas of ancestors
 *   quota_tiers.h         combines the two into each job's QuotaTier
 *
 * Floors use the same tiers under every admission module. If the module does not lend, a job is
 * either WITHIN_FLOOR or BORROWING. */
#pragma once

#include "policies/staged/state/job_allocation.h"

/* Returns the tier that a job has by the quota and the floor of its own team. `lends` is
 * AdmissionStage.lends. */
QuotaTier cohort_select_tier(bool lends, bool is_within_quota, bool is_within_floor);

/* Whether tiers and priorities let `preemptor`, whose tier is `tier`, preempt `victim`. */
bool cohort_may_preempt(const Scenario *scenario, const JobSignature *preemptor, QuotaTier tier,
                        const JobAllocation *victim);
