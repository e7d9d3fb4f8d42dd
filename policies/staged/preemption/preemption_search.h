/* Finds the victims for a pending job. In each zone it removes victims in order until the job can
 * start, and then reprieves each victim that is not needed. The zone whose victims have the fewest
 * GPUs is selected. */
#pragma once

#include "policies/staged/placement/job_placer.h"
#include "policies/staged/preemption/node_victim_index.h"
#include "policies/staged/preemption/preemption_dry_run.h"
#include "policies/staged/preemption/preemption_filter.h"

typedef struct {
    int32_t zone;
    JobAllocations victims; /* empty if the terminating jobs release enough */
    Allocation nodes;       /* for the preemptor */
} PreemptionPlan;

typedef struct PreemptionSearch PreemptionSearch;

PreemptionSearch *preemption_search_new(const PreemptionSettings *settings,
                                        const StagedClock *clock, JobPlacer *placer,
                                        VictimSelector *selector, NodeVictimIndex *node_index,
                                        PreemptionFilter *filter, PreemptionDryRun *dry_run);
void preemption_search_free(PreemptionSearch *self);

/* Returns nullptr if no preemption lets `preemptor` start. The next call overwrites the plan. */
const PreemptionPlan *preemption_search_find_plan(PreemptionSearch *self,
                                                  const StagedCandidate *preemptor);
