#include "sim/analysis/job_totals.h"

#include "sim/analysis/common/record_queries.h"

JobTotals compute_job_totals(const JobHistory *history)
{
    JobTotals totals = {};
    Millis wait_time_by_reason[REASON_COUNT] = {}, total_wait_time = 0, lost_work = 0;
    FOR_EACH (interval, history->waits)
        wait_time_by_reason[interval->reason] += interval->end - interval->start;
    for (WaitReason reason = 0; reason < REASON_COUNT; reason++) {
        totals.wait_by_reason[reason] = to_seconds(wait_time_by_reason[reason]);
        total_wait_time += wait_time_by_reason[reason];
    }
    FOR_EACH (attempt, history->attempts) {
        totals.preemption_count += attempt_was_preempted(*attempt);
        lost_work += (*attempt)->work - (*attempt)->retained_work;
    }
    totals.wait = to_seconds(total_wait_time);
    totals.lost_work = to_seconds(lost_work);
    return totals;
}
