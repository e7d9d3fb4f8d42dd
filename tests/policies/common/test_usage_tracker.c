/* Compares UsageTracker with a sum over every millisecond, on seeded random operations. */
#include "policies/common/usage_tracker.h"
#include "tests/support/sim_fixture.h"

#include <math.h>

constexpr int ACCOUNT_COUNT = 2;
/* Long enough for DecayedUsage to advance its origin. */
constexpr Millis TEST_DURATION = 3000;

/* Returns the weight of the millisecond that began `age` ago. */
static double compute_sample_weight(Millis age, Millis half_life, Millis window)
{
    return window ? 1 / (double)window
                  : exp2((double)(1 - age) / (double)half_life) -
                        exp2((double)-age / (double)half_life);
}

static void check_usage(Millis half_life, Millis window)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    int32_t gpu_history[ACCOUNT_COUNT][TEST_DURATION] = {}, gpus[ACCOUNT_COUNT] = {};
    UsageTracker tracker;
    usage_tracker_init(&tracker, ACCOUNT_COUNT, half_life, window);
    for (Millis now = 0; now < TEST_DURATION; now++) {
        int32_t account = g_rand_int_range(rng, 0, ACCOUNT_COUNT);
        while (g_rand_int_range(rng, 0, 4) == 0) {
            int32_t gpu_delta = g_rand_int_range(rng, 0, 9) - gpus[account];
            usage_tracker_charge(&tracker, account, gpu_delta, now);
            gpus[account] += gpu_delta;
        }
        for (int i = 0; i < ACCOUNT_COUNT; i++)
            gpu_history[i][now] = gpus[i];
        double expected_usage = 0;
        for (Millis age = 1; age <= MIN(now, window ? window : 50 * half_life); age++)
            expected_usage +=
                gpu_history[account][now - age] * compute_sample_weight(age, half_life, window);
        assert_near(usage_tracker_get(&tracker, account, now), expected_usage, 1e-9);
    }
    usage_tracker_clear(&tracker);
}

static void test_usage_decays_with_half_life(void **)
{
    check_usage(4, 0);
}

static void test_usage_is_mean_over_window(void **)
{
    check_usage(0, 100);
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_usage_decays_with_half_life),
        cmocka_unit_test(test_usage_is_mean_over_window),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
