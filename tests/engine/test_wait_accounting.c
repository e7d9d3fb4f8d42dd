/* Compares WaitAccounting with a sum over every millisecond, on seeded random operations. */
#include "sim/engine/wait_accounting.h"
#include "tests/support/sim_fixture.h"

constexpr int TEAM_COUNT = 3;
constexpr int CLOCK_COUNT = 2;
constexpr int COUNTER_COUNT = TEAM_COUNT * CLOCK_COUNT;

static void test_totals_equal_sum_over_time(void **)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    WaitAccounting *accounting = wait_accounting_new(TEAM_COUNT);
    ReasonClock clocks[CLOCK_COUNT] = {};
    ClockedJobCounter counters[COUNTER_COUNT];
    for (int i = 0; i < COUNTER_COUNT; i++)
        counters[i] = (ClockedJobCounter){.clock = &clocks[i / TEAM_COUNT], .team = i % TEAM_COUNT};
    int32_t unclocked_counts[TEAM_COUNT][REASON_COUNT] = {};
    Millis expected_wait_times[TEAM_COUNT][REASON_COUNT] = {};

    for (Millis now = 0; now < 2000; now++) {
        int32_t team = g_rand_int_range(rng, 0, TEAM_COUNT);
        WaitReason reason = g_rand_int_range(rng, 0, REASON_COUNT);
        int32_t job_count_delta = g_rand_int_range(rng, 0, 3) - unclocked_counts[team][reason];
        wait_accounting_add_jobs(accounting, team, reason, job_count_delta, now);
        unclocked_counts[team][reason] += job_count_delta;
        reason_clock_set(&clocks[g_rand_int_range(rng, 0, CLOCK_COUNT)], reason, now);
        ClockedJobCounter *counter = &counters[g_rand_int_range(rng, 0, COUNTER_COUNT)];
        wait_accounting_add_clocked_jobs(accounting, counter,
                                         g_rand_int_range(rng, 0, 3) - counter->job_count, now);

        double wait_totals[TEAM_COUNT][REASON_COUNT];
        wait_accounting_get_totals(accounting, now, wait_totals);
        for (team = 0; team < TEAM_COUNT; team++)
            for (reason = 0; reason < REASON_COUNT; reason++) {
                assert_near(wait_totals[team][reason],
                            to_seconds(expected_wait_times[team][reason]), 0);
                expected_wait_times[team][reason] += unclocked_counts[team][reason];
            }
        for (int i = 0; i < COUNTER_COUNT; i++)
            expected_wait_times[counters[i].team][counters[i].clock->reason] +=
                counters[i].job_count;
    }
    wait_accounting_free(accounting);
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_totals_equal_sum_over_time)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
