/* Tests of parsing and formatting durations, dates and counts. */
#include "sim/util/units.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

#include <math.h>

/* 2024-02-29 13:05:09 UTC, from `date -u +%s`. */
constexpr Millis LEAP_DAY = INT64_C(1709211909) * SECOND;

static Millis parse_duration_or_unset(const char *text)
{
    Millis duration;
    return duration_parse(text, &duration) ? duration : UNSET;
}

static Millis parse_date_in_zone(const char *zone_name, const char *text)
{
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zone_name);
    Millis time;
    return date_parse(text, zone, &time) ? time : UNSET;
}

static void test_equivalent_duration_formats_parse_equally(void **)
{
    const char *texts[] = {
        "5400",     "5400.0",      "5.4e3",      "5400s",          "90m",
        " 90 min ", "1.5h",        "1h30m",      "1H 30M",         "1 hour, 30 minutes",
        "01:30:00", "1:30:00.000", "0-01:30:00", "0 days 01:30:00"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_int_equal(parse_duration_or_unset(texts[i]), 90 * MINUTE);
}

static void test_durations_range_from_milliseconds_to_max_sim_time(void **)
{
    assert_int_equal(parse_duration_or_unset("0"), 0);
    assert_int_equal(parse_duration_or_unset("0.0016"), 2);
    assert_int_equal(parse_duration_or_unset("250ms"), 250);
    assert_int_equal(parse_duration_or_unset("1w2d"), 9 * DAY);
    assert_int_equal(parse_duration_or_unset("2-03:00:01"), 51 * HOUR + SECOND);
    assert_int_equal(parse_duration_or_unset("1 day, 1:00:00"), 25 * HOUR);
    assert_int_equal(parse_duration_or_unset("100:00:00"), 100 * HOUR);
    assert_int_equal(parse_duration_or_unset("36500d"), MAX_SIM_TIME);
}

static void test_invalid_and_ambiguous_durations_are_rejected(void **)
{
    const char *texts[] = {
        "",     "h",     "-1",      "-5m",       "1h-5m",      "12:30",
        "1h30", "30m1h", "1 month", "5 parsecs", "nan",        "inf",
        "0x10", "1e999", "36501d",  "1:60:00",   "1-24:00:00", "999999999-00:00:00",
        "1,5h"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_int_equal(parse_duration_or_unset(texts[i]), UNSET);
}

static void test_equivalent_date_formats_parse_equally(void **)
{
    const char *texts[] = {
        "2024-02-29 13:05:09",           "2024-02-29T13:05:09Z",  "2024/2/29 13:05:09",
        "2024.02.29 13:05:09 UTC",       "2024-02-29 1:05:09 PM", "2024-02-29T14:05:09+01:00",
        "2024-02-29 07:35:09.000 -0530", "2024-03-01 01:05:09+12"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_int_equal(parse_date_in_zone("UTC", texts[i]), LEAP_DAY);
    assert_int_equal(parse_date_in_zone("UTC", "2024-02-29 13:05:09.123456"), LEAP_DAY + 123);
    assert_int_equal(parse_date_in_zone("UTC", "2024-02-29 13:05"), LEAP_DAY - 9 * SECOND);
    assert_int_equal(parse_date_in_zone("UTC", "1970-01-02 12:00 am"), DAY);
    assert_int_equal(parse_date_in_zone("UTC", "1969-12-31"), -DAY);
}

static void test_dates_match_libc_over_four_centuries(void **)
{
    for (Millis day = -36500 * DAY; day < 110000 * DAY; day += 13 * DAY + 1)
        assert_int_equal(parse_date_in_zone("UTC", format_date(day).text), day);
}

static void test_invalid_and_ambiguous_dates_are_rejected(void **)
{
    const char *texts[] = {"",
                           "01/02/2024",
                           "20240229",
                           "2023-02-29",
                           "2100-02-29",
                           "2024-13-01",
                           "2024-02/29",
                           "2024-02-29T",
                           "2024-02-29 24:00",
                           "2024-02-2913:05",
                           "2024-02-29 13:05 EST",
                           "2024-02-29 13:05 PM",
                           "2024-02-29 13:05+1"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_int_equal(parse_date_in_zone("UTC", texts[i]), UNSET);
}

static void test_time_zone_applies_only_without_explicit_offset(void **)
{
    const char *berlin_zone = "CET-1CEST,M3.5.0,M10.5.0/3";
    assert_int_equal(parse_date_in_zone(berlin_zone, "2024-02-29 14:05:09"), LEAP_DAY);
    assert_int_equal(parse_date_in_zone(berlin_zone, "2024-02-29 13:05:09Z"), LEAP_DAY);
    assert_int_equal(parse_date_in_zone(berlin_zone, "2024-07-01 12:00"),
                     parse_date_in_zone("UTC", "2024-07-01 10:00"));
    /* The skipped hour and the repeated hour of daylight saving time. */
    assert_int_equal(parse_date_in_zone(berlin_zone, "2024-03-31 02:30"),
                     parse_date_in_zone("UTC", "2024-03-31 01:30"));
    assert_int_equal(parse_date_in_zone(berlin_zone, "2024-10-27 02:30"),
                     parse_date_in_zone("UTC", "2024-10-27 00:30"));
}

static void test_formatters_produce_human_readable_text(void **)
{
    assert_string_equal(format_duration(45).text, "45 s");
    assert_string_equal(format_duration(59.99).text, "1 min");
    assert_string_equal(format_duration(750).text, "12.5 min");
    assert_string_equal(format_duration(11520).text, "3.2 h");
    assert_string_equal(format_duration(14 * 86400).text, "14 d");
    assert_string_equal(format_duration(NAN).text, "-");
    assert_string_equal(format_count(1234567).text, "1,234,567");
    assert_string_equal(format_count(-123).text, "-123");
    assert_string_equal(format_date(LEAP_DAY).text, "2024-02-29T13:05:09Z");
    assert_string_equal(format_date(-1).text, "1969-12-31T23:59:59.999Z");
}

int main()
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_equivalent_duration_formats_parse_equally),
        cmocka_unit_test(test_durations_range_from_milliseconds_to_max_sim_time),
        cmocka_unit_test(test_invalid_and_ambiguous_durations_are_rejected),
        cmocka_unit_test(test_equivalent_date_formats_parse_equally),
        cmocka_unit_test(test_dates_match_libc_over_four_centuries),
        cmocka_unit_test(test_invalid_and_ambiguous_dates_are_rejected),
        cmocka_unit_test(test_time_zone_applies_only_without_explicit_offset),
        cmocka_unit_test(test_formatters_produce_human_readable_text),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
