/* Decides which allocations a pending job may preempt, and in which order.
 *
 * Victims of worse tiers are preempted first. Within a tier the order is by descending victim
 * score, then by ascending cost (PreemptionSettings.victims), and then from newest to oldest. */
#pragma once

#include "policies/staged/admission/cohort/quota_tiers.h"
#include "policies/staged/order/job_scorer.h"
#include "policies/staged/state/victim_protection.h"

typedef struct VictimSelector VictimSelector;

/* `plugin_stages` may be nullptr. */
VictimSelector *victim_selector_new(const StagedPolicy *policy, const Scenario *scenario,
                                    const Engine *engine, PluginStages *plugin_stages,
                                    const JobScorer *scorer,
                                    const VictimProtection *victim_protection,
                                    QuotaTiers *quota_tiers);
void victim_selector_free(VictimSelector *self);

/* The selector indexes the allocations that are nominated or running. */
void victim_selector_add_allocation(VictimSelector *self, JobAllocation *allocation);
/* `tier` is the one that `allocation` had when it was added. */
void victim_selector_remove_allocation(VictimSelector *self, const JobAllocation *allocation,
                                       QuotaTier tier);
/* Returns the preemptible allocations of `tier` in `zone`, ordered by make_coverage_key. */
const AllocationIndex *victim_selector_get_allocations(const VictimSelector *self, int32_t zone,
                                                       QuotaTier tier);

/* The score is positive if a job of `preemptor` may preempt `victim`, ignoring VictimProtection. */
double victim_selector_get_score(const VictimSelector *self, const StagedClass *preemptor,
                                 const JobAllocation *victim);
/* Whether the score is positive and no VictimProtection rule applies. */
bool victim_selector_may_preempt(const VictimSelector *self, const StagedClass *preemptor,
                                 const JobAllocation *victim);
/* Whether a job of `preemptor` could still preempt all `victims` with the tier that it would have
 * after replacing them. If not, a victim could preempt the job in return, indefinitely. */
bool victim_selector_is_preemption_stable(const VictimSelector *self, const StagedClass *preemptor,
                                          const JobAllocations *victims);
/* Whether the order of the victims of `preemptor` depends only on tier, priority and age. */
bool victim_selector_uses_priority_order(const VictimSelector *self, const StagedClass *preemptor);

/* Iterates over the victims of one tier. Only one iterator may be in use at a time. */
typedef struct {
    const StagedClass *preemptor;
    bool requires_lower_priority;
    IndexCursor cursor;   /* its index is nullptr if the victims had to be sorted */
    int32_t sorted_index; /* of the next victim, in that case */
} VictimIterator;

/* If a counter rejects `preemptor`, the iterator also includes the victims outside `zone`. */
VictimIterator victim_selector_iterate(VictimSelector *self, const StagedClass *preemptor,
                                       int32_t zone, QuotaTier tier);
/* Returns nullptr after the last victim. */
JobAllocation *victim_selector_next_victim(const VictimSelector *self, VictimIterator *iterator);
