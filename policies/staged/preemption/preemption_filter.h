/* Necessary conditions for a preemption. Each test is much faster than a PreemptionSearch, and the
 * tests are listed in order of increasing cost and accuracy. A search can succeed only if all of
 * them return true. */
#pragma once

#include "policies/staged/preemption/reclaimable_capacity.h"
#include "policies/staged/preemption/victim_selector.h"

typedef struct PreemptionFilter PreemptionFilter;

PreemptionFilter *preemption_filter_new(const StagedPolicy *policy, const Trace *trace,
                                        const StagedClock *clock,
                                        const VictimProtection *victim_protection,
                                        const VictimSelector *selector,
                                        ReclaimableCapacity *reclaimable_capacity);
void preemption_filter_free(PreemptionFilter *self);

/* Whether a borrower can ever preempt in this run. */
bool preemption_filter_allows_borrowers(const PreemptionFilter *self);

/* For any class of `request`, except borrowers that lack only nodes. The policy must preempt. */
bool preemption_filter_check_request(PreemptionFilter *self, const StagedRequest *request);
bool preemption_filter_check_class(PreemptionFilter *self, const StagedClass *preemptor);
/* Also checks whether the victims in the preemptor's own team would suffice, and caches a failure
 * of that check for the round. */
bool preemption_filter_check_class_strictly(PreemptionFilter *self, StagedClass *preemptor);
/* For one zone of a class that passes preemption_filter_check_class. */
bool preemption_filter_check_zone(PreemptionFilter *self, const StagedClass *preemptor,
                                  ZoneFit *fit);

/* Whether a job within its floor or quota would fit once the protected run times of some victims
 * have expired. */
bool preemption_filter_is_waiting_for_expiry(PreemptionFilter *self, const StagedClass *preemptor);
