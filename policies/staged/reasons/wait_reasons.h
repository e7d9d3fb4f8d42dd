/* Reports to the engine why jobs are pending and why GPUs are idle. The functions must be called
 * after scheduling_pass_run, before the round ends. */
#pragma once

#include "policies/staged/state/allocation_table.h"

/* Sets the wait reason of the admitted jobs of each request. */
void update_request_wait_reasons(PendingQueue *pending_queue);

/* Does nothing if no GPU is idle. */
void report_pending_demand(PendingQueue *pending_queue, const ZoneTable *zone_table,
                           const AllocationTable *allocation_table);
