#include "sim/analysis/promises/promise_result.h"

#include "sim/analysis/event_format.h"

#include <stdarg.h>

const BoundType MAX_SECONDS_BOUND = {.units = "s", .closeness_offset = 1};
const BoundType MIN_SECONDS_BOUND = {.units = "s", .is_minimum = true, .closeness_offset = 1};
const BoundType MIN_FRACTION_BOUND = {.units = "1", .is_minimum = true, .closeness_offset = 0.01};

void promise_result_set_bound(PromiseResult *result, BoundType bound_type, double bound)
{
    result->bound = bound;
    g_strlcpy(result->units, bound_type.units, sizeof result->units);
}

bool promise_result_observe_value(PromiseResult *result, BoundType bound_type, double value,
                                  double bound)
{
    /* The promise holds if `lower_value` <= `upper_value`. */
    double lower_value = bound_type.is_minimum ? bound : value,
           upper_value = bound_type.is_minimum ? value : bound;
    bool is_broken = lower_value > upper_value;
    double closeness = (MAX(lower_value, 0) + bound_type.closeness_offset) /
                       (MAX(upper_value, 0) + bound_type.closeness_offset);
    closeness = is_broken ? CLAMP(closeness, nextafter(1, 2), MAX_CLOSENESS)
                          : CLAMP(closeness, 1 / MAX_CLOSENESS, 1);
    /* After clamping, different values can have equal closeness. */
    bool is_worse_value =
        bound_type.is_minimum ? value < result->worst_value : value > result->worst_value;
    bool wins_tie = closeness == result->closeness && bound == result->bound && is_worse_value;
    if (closeness <= result->closeness && !wins_tie)
        return false;
    result->verdict = is_broken ? VERDICT_BROKEN : VERDICT_HELD;
    result->worst_value = value;
    result->closeness = closeness;
    promise_result_set_bound(result, bound_type, bound);
    return true;
}

void promise_result_set_sentence(PromiseResult *result, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *raw_text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *text = g_utf8_make_valid(raw_text, -1);
    if (strlen(text) >= sizeof result->sentence)
        *g_utf8_find_prev_char(text, text + sizeof result->sentence) = '\0';
    g_strlcpy(result->sentence, text, sizeof result->sentence);
    result->sentence[0] = g_ascii_toupper(result->sentence[0]);
}

ShortString format_unbounded_duration(double seconds)
{
    return isinf(seconds) ? (ShortString){"infinite"} : format_duration(seconds);
}

char *describe_worst_wait(const Scenario *scenario, const PromiseResult *result)
{
    JobLabel job_label = format_job_label(scenario, result->witness.job);
    ShortString start_text = format_timestamp(scenario, result->witness.start_time);
    if (isinf(result->worst_value))
        return g_strdup_printf("%s was pending from %s and was never scheduled", job_label.text,
                               start_text.text);
    return g_strdup_printf("%s was pending for %s from %s", job_label.text,
                           format_duration(result->worst_value).text, start_text.text);
}
