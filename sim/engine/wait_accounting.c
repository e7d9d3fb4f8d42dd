#include "sim/engine/wait_accounting.h"

/* The integral up to time t is offset + job_count * t, in job-milliseconds, without rounding. */
typedef struct {
    __int128 offset;
    int64_t job_count;
} WaitIntegral;

/* Clocked jobs are not in WaitIntegral.job_count. Adding n clocked jobs subtracts n times the
 * clock's duration for each reason from that reason's offset; removing n jobs adds the product. */
struct WaitAccounting {
    int32_t team_count;
    ARRAY(ClockedJobCounter *) counters;    /* with a nonzero job count */
    WaitIntegral integrals[][REASON_COUNT]; /* by team */
};

WaitAccounting *wait_accounting_new(int32_t team_count)
{
    WaitAccounting *accounting =
        g_malloc0(sizeof *accounting + team_count * sizeof *accounting->integrals);
    accounting->team_count = team_count;
    return accounting;
}

void wait_accounting_free(WaitAccounting *accounting)
{
    ARRAY_FREE(accounting->counters);
    g_free(accounting);
}

void wait_accounting_add_jobs(WaitAccounting *accounting, int32_t team, WaitReason reason,
                              int32_t job_count, Millis now)
{
    WaitIntegral *integral = &accounting->integrals[team][reason];
    integral->job_count += job_count;
    integral->offset -= (__int128)job_count * now;
}

static inline void add_clock_durations(WaitAccounting *accounting, const ClockedJobCounter *counter,
                                       int64_t factor, Millis now)
{
    WaitIntegral *integrals = accounting->integrals[counter->team];
    const ReasonClock *clock = counter->clock;
    integrals[clock->reason].offset += (__int128)factor * now;
    for (uint32_t reason_mask = clock->used_reasons; reason_mask; reason_mask &= reason_mask - 1) {
        WaitReason reason = __builtin_ctz(reason_mask);
        integrals[reason].offset += (__int128)factor * clock->offsets[reason];
    }
}

void wait_accounting_add_clocked_jobs(WaitAccounting *accounting, ClockedJobCounter *counter,
                                      int32_t job_count, Millis now)
{
    add_clock_durations(accounting, counter, -job_count, now);
    if (!counter->job_count) {
        counter->index = accounting->counters.count;
        ARRAY_PUSH(accounting->counters, counter);
    }
    counter->job_count += job_count;
    if (!counter->job_count)
        ARRAY_SWAP_REMOVE(accounting->counters, counter->index)->index = counter->index;
}

void wait_accounting_add_duration(WaitAccounting *accounting, int32_t team, WaitReason reason,
                                  Millis duration)
{
    accounting->integrals[team][reason].offset += duration;
}

void wait_accounting_get_totals(WaitAccounting *accounting, Millis now,
                                double (*totals)[REASON_COUNT])
{
    /* Temporarily closes the open waits of the clocked jobs. */
    FOR_EACH (counter, accounting->counters)
        add_clock_durations(accounting, *counter, (*counter)->job_count, now);
    for (int32_t team = 0; team < accounting->team_count; team++)
        for (WaitReason reason = 0; reason < REASON_COUNT; reason++) {
            const WaitIntegral *integral = &accounting->integrals[team][reason];
            totals[team][reason] =
                (double)(integral->offset + (__int128)integral->job_count * now) / SECOND;
        }
    FOR_EACH (counter, accounting->counters)
        add_clock_durations(accounting, *counter, -(*counter)->job_count, now);
}
