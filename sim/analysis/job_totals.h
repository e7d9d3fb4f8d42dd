/* Totals over the waits and attempts of one job. */
#pragma once

#include "sim/analysis/job_history.h"

/* Times are in seconds. */
typedef struct {
    double wait_by_reason[REASON_COUNT], wait, lost_work;
    int32_t preemption_count;
} JobTotals;

JobTotals compute_job_totals(const JobHistory *history);
