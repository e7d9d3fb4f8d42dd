/* Elastic jobs start at their minimum size, and add pods on the resources that remain idle after
 * the actions. */
#pragma once

#include "policies/gang/allocator.h"

void scale_up_elastic_jobs(GangAllocator *allocator, const GangResources *resources,
                           const Scenario *scenario, GangClock *clock);
