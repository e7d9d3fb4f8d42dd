/* The rules that forbid a preemption even though tiers and priorities allow it: `preemptible_by`,
 * protected run times, and the limits `max_victims`, `max_evictions` and `max_cascade`. */
#pragma once

#include "policies/staged/state/staged_class.h"
#include "policies/staged/state/staged_clock.h"

/* Compares greater than every ConflictKind. */
constexpr ConflictKind NO_CONFLICT = CONFLICT_KIND_COUNT;

typedef struct VictimProtection VictimProtection;

VictimProtection *victim_protection_new(const StagedPolicy *policy, const Scenario *scenario,
                                        Engine *engine, const StagedClock *clock);
void victim_protection_free(VictimProtection *self);

/* Whether the policy preempts, and any protection rule applies in this run. */
bool victim_protection_is_enabled(const VictimProtection *self);

/* Whether the policy preempts, and the jobs of `preemptor` are below the maximum cascade depth. */
bool victim_protection_allows_preemptor(const VictimProtection *self, const StagedClass *preemptor);
/* Whether the policy and the job classes let jobs of `preemptor` preempt jobs of `victim`. */
bool victim_protection_allows_class(const VictimProtection *self, const StagedClass *preemptor,
                                    const StagedClass *victim);
/* Returns the rule that forbids a job of `preemptor` to preempt `victim`, or NO_CONFLICT. */
ConflictKind victim_protection_check_victim(const VictimProtection *self,
                                            const StagedClass *preemptor,
                                            const JobAllocation *victim);
/* Returns a variant whose `may_not_preempt` and `victim_count` are those of the pending `job`. */
ClassVariant victim_protection_get_variant(const VictimProtection *self, JobId job);

/* Sets `allocation->protected_until`. */
void victim_protection_on_job_started(VictimProtection *self, JobAllocation *allocation);
void victim_protection_on_job_preempted(VictimProtection *self, JobId preemptor, JobId victim);
void victim_protection_on_job_released(VictimProtection *self, const JobAllocation *allocation);

/* Removes the timers of the protected run times that have expired. Returns whether any has. */
bool victim_protection_remove_expired_timers(VictimProtection *self);
/* Returns the time at which the next protected run time expires, or NEVER. */
Millis victim_protection_get_next_expiry_time(const VictimProtection *self);
