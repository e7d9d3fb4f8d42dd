/* Warns about queues and flavors that admit no jobs, and about jobs that can never be admitted.
 * Unadmitted jobs distort the metrics of a run, so every command reports these warnings, unlike the
 * lint warnings. */
#pragma once

#include "policies/kueue/manifests/policy.h"

/* Does not require the flavors to be mapped to nodes. */
void kueue_add_admission_warnings(const KueuePolicy *policy, Scenario *scenario);
