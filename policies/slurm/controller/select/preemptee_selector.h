/* Selects the running jobs to preempt so that a pending job fits, like cons_tres in its "run now"
 * mode. It simulates removing candidates in order until the job fits, and then reorders them and
 * repeats. */
#pragma once

#include "policies/slurm/controller/preempt/preemptee_candidates.h"
#include "policies/slurm/controller/select/node_selector.h"

typedef struct PreempteeSelector PreempteeSelector;

PreempteeSelector *preemptee_selector_new(const PreemptSettings *settings,
                                          const SlurmNodeTable *nodes,
                                          const PreempteeCandidates *candidates,
                                          NodeSelector *node_selector);
void preemptee_selector_free(PreempteeSelector *self);

/* Returns the JobIds to preempt so that the job fits within `allowed_bitmap`, or nullptr if it
 * cannot fit. The result is valid until the next call. */
const IndexArray *preemptee_selector_select_jobs(PreempteeSelector *self, SelectRequest request,
                                                 const Bitstring *allowed_bitmap);
