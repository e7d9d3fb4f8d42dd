/* Compares TimerQueue with a linear scan of an array, under random operations. */
#include "sim/util/timer_queue.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

constexpr int TIMER_COUNT = 50;

static Timer *find_earliest_timer(Timer *timers)
{
    Timer *earliest_timer = timers;
    for (Timer *timer = timers; timer < timers + TIMER_COUNT; timer++)
        if (timer->time < earliest_timer->time ||
            (timer->time == earliest_timer->time &&
             timer->tie_breaker < earliest_timer->tie_breaker))
            earliest_timer = timer;
    return earliest_timer;
}

static void test_timer_order_matches_linear_scan(void **)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed(1);
    TimerQueue queue = {};
    Timer timers[TIMER_COUNT];
    for (int32_t id = 0; id < TIMER_COUNT; id++)
        timers[id] = (Timer){NEVER, 0, id};
    for (int step_index = 0; step_index < 20000; step_index++) {
        int32_t id = g_rand_int_range(rng, 0, TIMER_COUNT), operation = g_rand_int_range(rng, 0, 5);
        if (operation == 0) {
            timer_queue_cancel(&queue, id);
            timers[id].time = NEVER;
        } else if (operation == 1 && queue.timers.count) {
            Timer *earliest_timer = find_earliest_timer(timers);
            assert_int_equal(timer_queue_pop(&queue), earliest_timer->id);
            earliest_timer->time = NEVER;
        } else {
            timers[id] = (Timer){g_rand_int_range(rng, 0, 20), g_rand_int(rng), id};
            timer_queue_set(&queue, timers[id]);
        }
        assert_int_equal(timer_queue_peek_time(&queue), find_earliest_timer(timers)->time);
    }
    timer_queue_clear(&queue);
}

int main()
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_timer_order_matches_linear_scan)};
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
