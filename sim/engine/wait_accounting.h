/* Integrates the number of pending jobs over time, by team and wait reason. */
#pragma once

#include "sim/engine/reason_clock.h"

typedef struct WaitAccounting WaitAccounting;

WaitAccounting *wait_accounting_new(int32_t team_count);
void wait_accounting_free(WaitAccounting *accounting);

/* From `now` on, `job_count` more jobs of `team` are pending for `reason`. `job_count` may be
 * negative. */
void wait_accounting_add_jobs(WaitAccounting *accounting, int32_t team, WaitReason reason,
                              int32_t job_count, Millis now);
/* Like wait_accounting_add_jobs, for the team and the clock of `counter`. */
void wait_accounting_add_clocked_jobs(WaitAccounting *accounting, ClockedJobCounter *counter,
                                      int32_t job_count, Millis now);
/* Adds one job's completed wait of `duration`. */
void wait_accounting_add_duration(WaitAccounting *accounting, int32_t team, WaitReason reason,
                                  Millis duration);

/* Sets `totals`, which has a row for each team, to the job-seconds integrated up to `now`. */
void wait_accounting_get_totals(WaitAccounting *accounting, Millis now,
                                double (*totals)[REASON_COUNT]);
