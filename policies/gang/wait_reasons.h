/* Reports to the engine, at the end of a session, why jobs are pending. */
#pragma once

#include "policies/gang/job_order.h"
#include "policies/gang/pending_gangs.h"

/* Updates the wait reasons of all pending jobs, and attributes the idle GPUs to them. */
void gang_report_wait_reasons(Engine *engine, PendingQueue *pending_queue,
                              const NodePool *future_idle, const GangAllocations *pipelined_gangs);
/* For `explain`: records a wait event if `job` is pending or pipelined. Must be called after
 * gang_report_wait_reasons. */
void gang_trace_job(Engine *engine, const PendingGangs *pending_gangs,
                    const GangAllocations *pipelined_gangs, GangJobOrder *order, JobId job);
