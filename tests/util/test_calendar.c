/* Tests of wall-clock conversion and weekly windows. */
#include "sim/util/calendar.h"
#include "sim/util/units.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static Calendar make_calendar(GTimeZone *zone, const char *date)
{
    Calendar calendar = {zone, 0};
    assert_true(date_parse(date, zone, &calendar.epoch));
    return calendar;
}

static void test_undated_calendar_starts_on_monday_january_first(void **)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Europe/Berlin");
    Calendar calendar = {zone, UNSET};
    assert_int_equal(calendar_get_time_of_week(calendar, 20 * WEEK + HOUR), HOUR);
    assert_int_equal(calendar_get_week_start(calendar, 8 * DAY, 1), 2 * WEEK);
    assert_int_equal(calendar_get_month_start(calendar, 40 * DAY, 1, 0), 31 * DAY);
    assert_int_equal(calendar_get_month_start(calendar, 40 * DAY, 1, 1), 59 * DAY);
    assert_int_equal(calendar_get_month_start(calendar, 40 * DAY, 3, 1), 90 * DAY);
    assert_int_equal(calendar_get_month_start(calendar, 364 * DAY, 3, 1), 365 * DAY);
}

static void test_wall_clock_skips_hour_at_daylight_saving_start(void **)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("Europe/Berlin");
    Calendar sunday_calendar = make_calendar(zone, "2026-03-29");
    assert_int_equal(calendar_find_offset_change(sunday_calendar, 0, DAY), 2 * HOUR);
    assert_int_equal(calendar_get_time_of_week(sunday_calendar, 2 * HOUR), 6 * DAY + 3 * HOUR);
    assert_int_equal(calendar_get_week_start(sunday_calendar, 0, 1), 23 * HOUR);
    assert_int_equal(calendar_get_month_start(sunday_calendar, 0, 3, 0), -(31 + 28 + 28) * DAY);
    assert_int_equal(calendar_get_month_start(sunday_calendar, 0, 3, 1), 71 * HOUR);
}

static void test_month_with_skipped_midnight_starts_at_offset_change(void **)
{
    /* Paraguay's clocks advanced from 00:00 to 01:00 on 2023-10-01. */
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier("America/Asuncion");
    assert_int_equal(calendar_get_month_start(make_calendar(zone, "2023-09-30"), 0, 1, 1), DAY);
}

/* Asserts whether `window` contains `hour` of `day` (0: Monday), and its total hours per week. */
static void assert_window(const char *window, int day, int hour, bool expected_in_window,
                          int expected_hours)
{
    bool is_in_window[MINUTES_PER_WEEK] = {};
    assert_null(week_window_parse(window, is_in_window));
    assert_int_equal(is_in_window[(day * 24 + hour) * 60], expected_in_window);
    int minute_count = 0;
    for (int minute = 0; minute < MINUTES_PER_WEEK; minute++)
        minute_count += is_in_window[minute];
    assert_int_equal(minute_count / 60, expected_hours);
}

static void test_window_crossing_midnight_belongs_to_start_day(void **)
{
    assert_window("Mon-Fri 20:00-08:00", 5, 7, true, 60);
    assert_window("monday - friday 20:00 \u2013 8:00", 0, 7, false, 60);
    assert_window("Sun 22:00-02:00", 0, 1, true, 4);
    assert_window("Fri-Mon", 6, 12, true, 96);
    assert_window("Tues, Thu", 2, 12, false, 48);
    assert_window("18:00-24:00", 3, 0, false, 42);
}

static void test_invalid_windows_are_rejected(void **)
{
    const char *const texts[] = {
        "",     "8-17",      "Mo-Fr",           "08:00-08:00", "20:00-25:00", "08:60-09:00",
        "Mon-", "Mon 08:00", "08:00-09:00 Mon", "Mondays"};
    bool is_in_window[MINUTES_PER_WEEK] = {};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_non_null(week_window_parse(texts[i], is_in_window));
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_undated_calendar_starts_on_monday_january_first),
        cmocka_unit_test(test_wall_clock_skips_hour_at_daylight_saving_start),
        cmocka_unit_test(test_month_with_skipped_midnight_starts_at_offset_change),
        cmocka_unit_test(test_window_crossing_midnight_belongs_to_start_day),
        cmocka_unit_test(test_invalid_windows_are_rejected),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
