/* Selects the next job to schedule. The head of a leaf queue is its first job, and the head of a
 * parent is the head of the child that the policy orders first. */
#pragma once

#include "policies/gang/gang_policy.h"

typedef struct GangJobOrder GangJobOrder;

GangJobOrder *job_order_new(const QueueTree *tree, const GangPolicyOps *policy);
void job_order_free(GangJobOrder *order);

/* Returns the first among the head jobs of `classes`, which must not be empty. */
GangCandidate job_order_select_first(GangJobOrder *order, const EquivalenceClasses *classes);
