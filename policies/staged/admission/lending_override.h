/* Floors take precedence over lending limits. A job within its floor preempts borrowers so that
 * other teams' unlent quota stays free. If no preemption can achieve that, for example after an
 * outage or because the borrowers are protected, the job may use the unlent GPUs. */
#pragma once

#include "policies/staged/state/allocation_table.h"
#include "policies/staged/state/victim_protection.h"

/* Whether a lending limit would reject `pending_class`, which is WITHIN_FLOOR, even without every
 * allocation that it may preempt now. The tiers of all allocations must be up to date. */
bool must_override_lending_limits(const StagedClass *pending_class, const Scenario *scenario,
                                  const AllocationTable *allocation_table,
                                  const VictimProtection *victim_protection);
