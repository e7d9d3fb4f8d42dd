/* The life cycle of the reference scheduler's allocations. */
#pragma once

#include "tests/reference/state.h"

/* Does nothing if `job` is not pending. */
void reference_remove_pending_job(ReferenceScheduler *scheduler, JobId job);

/* Takes ownership of `nodes`. The result is nominated and excluded. */
ReferenceAllocation *reference_create_allocation(ReferenceScheduler *scheduler, JobId job,
                                                 int32_t zone, Allocation nodes);
void reference_destroy_allocation(ReferenceScheduler *scheduler, ReferenceAllocation *allocation);
void reference_start_job(ReferenceScheduler *scheduler, ReferenceAllocation *allocation);

/* Makes the job of the nominated `allocation` pending again. */
void reference_revoke_nomination(ReferenceScheduler *scheduler, ReferenceAllocation *allocation);
/* Starts each nominated job whose resources are free. Revokes those that cannot start any more. */
void reference_start_nominated_jobs(ReferenceScheduler *scheduler);
