/* The reference scheduler's exceptions to the quota tiers: a job yields to a guarded job of its own
 * team, and a floor overrides the lending limits. */
#pragma once

#include "tests/reference/state.h"

/* Sets `has_guarded_team`, and the ReferenceAdmission of each pending job. */
void reference_update_admissions(ReferenceScheduler *scheduler);
