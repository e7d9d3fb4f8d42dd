#include "sim/analysis/backtest/standstills.h"

#include "sim/analysis/common/interval.h"

bool find_standstills(const Scenario *scenario, const OccupancySteps *steps,
                      Standstills *standstills)
{
    Interval window = {scenario->measure_start, scenario->measure_end};
    Standstill current_standstill = {.start = NEVER};
    FOR_EACH (step, *steps) {
        int64_t free_gpus = occupancy_get_free_gpus(step, &scenario->cluster);
        bool is_underused = step->pending_job_count > 0 && free_gpus >= step->oldest_pending_gpus &&
                            free_gpus >= step->allocated_gpus;
        if (!is_underused || step->has_start) {
            current_standstill.end = step->time;
            if (current_standstill.end - current_standstill.start >= MIN_STANDSTILL_DURATION &&
                interval_get_overlap(
                    window, (Interval){current_standstill.start, current_standstill.end}) > 0 &&
                !ARRAY_TRY_PUSH(*standstills, current_standstill))
                return false;
            current_standstill = (Standstill){.start = NEVER};
        }
        if (is_underused) {
            current_standstill.start = MIN(current_standstill.start, step->time);
            current_standstill.max_idle_gpus = MAX(current_standstill.max_idle_gpus, free_gpus);
            current_standstill.max_pending_job_count =
                MAX(current_standstill.max_pending_job_count, step->pending_job_count);
        }
    }
    return true;
}
