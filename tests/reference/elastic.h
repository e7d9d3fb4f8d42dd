/* The reference scheduler's resizing of elastic jobs. */
#pragma once

#include "tests/reference/state.h"

/* Returns the nodes of `allocation`, including its extra GPUs, with cluster indices. The caller
 * frees the result. */
Allocation reference_get_cluster_nodes(const ReferenceScheduler *scheduler,
                                       const ReferenceAllocation *allocation);

/* Shrinks elastic jobs until the excluded `allocation` fits once the terminating jobs have ended.
 * If `starts_now` is true, it must also fit immediately. */
void reference_shrink_jobs(ReferenceScheduler *scheduler, const ReferenceAllocation *allocation,
                           bool starts_now);
/* Returns the next time at which a cooldown ends and lets a job grow, or NEVER. */
Millis reference_grow_jobs(ReferenceScheduler *scheduler);
/* Moves the extra GPUs of `allocation` into its `base`. The job is not resized again. */
void reference_freeze_size(ReferenceScheduler *scheduler, ReferenceAllocation *allocation);
