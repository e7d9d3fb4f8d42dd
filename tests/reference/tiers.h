/* The reference scheduler's quota tiers. */
#pragma once

#include "tests/reference/state.h"

/* Returns the tier of `job` if it has an allocation, or else the tier that it would get. */
QuotaTier reference_get_tier(const ReferenceScheduler *scheduler, JobId job);
/* Returns the tier of the pending `job` if it were running instead of the excluded allocations. */
QuotaTier reference_get_tier_after_preemption(const ReferenceScheduler *scheduler, JobId job);
