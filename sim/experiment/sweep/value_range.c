#include "sim/experiment/sweep/value_range.h"

#include "sim/util/units.h"

#include <math.h>

constexpr int MAX_RANGE_STEPS = 1000000000;
/* A double represents every integer up to this magnitude. */
constexpr double MAX_EXACT_INTEGER = 9e15;

SweepValueType classify_value(const ConfigNode *value, double *number)
{
    const char *text = value->text ? value->text : "";
    Millis duration;
    if (number_parse(text, number))
        return *number == floor(*number) && fabs(*number) <= MAX_EXACT_INTEGER && !strchr(text, '.')
                   ? SWEEP_VALUE_INTEGER
                   : SWEEP_VALUE_NUMBER;
    if (duration_parse(text, &duration)) {
        *number = to_seconds(duration);
        return SWEEP_VALUE_SECONDS;
    }
    if (percentage_parse(text, number)) {
        *number = round(*number * 1e12) / 1e10; /* so that 7% is not 7.000000000000001 */
        return SWEEP_VALUE_PERCENT;
    }
    *number = NAN;
    return SWEEP_VALUE_TEXT;
}

SweepValueType unify_value_types(SweepValueType left_type, SweepValueType right_type)
{
    SweepValueType wider_type = MAX(left_type, right_type);
    return wider_type == SWEEP_VALUE_PERCENT && left_type != right_type ? SWEEP_VALUE_TEXT
                                                                        : wider_type;
}

static bool validate_step(const ValueRange *range, FileLocation location, Error *error)
{
    if (range->step <= 0)
        return set_input_error(error, location, "step must be greater than 0");
    return (range->upper_bound - range->lower_bound) / range->step <= MAX_RANGE_STEPS ||
           set_input_error(error, location,
                           "the range has more than %s steps; specify a larger `step`",
                           format_count(MAX_RANGE_STEPS).text);
}

bool value_range_parse(const ConfigNode *bounds, const ConfigNode *step, bool is_logarithmic,
                       ValueRange *range, Error *error)
{
    *range = (ValueRange){.is_logarithmic = is_logarithmic, .location = bounds->location};
    if (bounds->kind != CONFIG_LIST || bounds->items.count != 2)
        return set_input_error(error, bounds->location,
                               "%s must be a list of two bounds, such as [8, 64]", bounds->key);
    range->type = unify_value_types(classify_value(bounds->items.data[0], &range->lower_bound),
                                    classify_value(bounds->items.data[1], &range->upper_bound));
    if (step)
        range->type = unify_value_types(range->type, classify_value(step, &range->step));
    if (range->type == SWEEP_VALUE_TEXT)
        return set_input_error(
            error, bounds->location,
            "a range's bounds and step must be all numbers, all durations or all percentages");
    if (range->lower_bound >= range->upper_bound ||
        !isfinite(range->upper_bound - range->lower_bound))
        return set_input_error(
            error, bounds->location,
            "a range's first bound must be less than its second, by a finite amount");
    if (is_logarithmic && range->lower_bound <= 0)
        return set_input_error(error, bounds->location,
                               "a logarithmic range's bounds must be greater than 0");
    return !step || validate_step(range, step->location, error);
}

bool value_range_set_default_step(ValueRange *range, Error *error)
{
    bool has_unit_step = range->type == SWEEP_VALUE_INTEGER || range->type == SWEEP_VALUE_SECONDS;
    if (range->step == 0)
        range->step = has_unit_step ? 1 : (range->upper_bound - range->lower_bound) / 100;
    return validate_step(range, range->location, error);
}

int64_t value_range_count_values(const ValueRange *range)
{
    /* The tolerance prevents floating-point error from adding a step. */
    return 1 +
           (int64_t)MAX(ceil((range->upper_bound - range->lower_bound) / range->step - 1e-6), 1);
}

/* Clamps `number` to the range, and serializes it with the range's unit. */
static ConfigNode *serialize_value(const ValueRange *range, double number)
{
    number = CLAMP(number, range->lower_bound, range->upper_bound);
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    bool is_duration = range->type == SWEEP_VALUE_SECONDS;
    g_ascii_formatd(digits, sizeof digits, "%.15g",
                    is_duration ? round(number * SECOND) / SECOND : number);
    const char *unit = is_duration ? "s" : range->type == SWEEP_VALUE_PERCENT ? "%" : "";
    g_autofree char *text = g_strconcat(digits, unit, nullptr);
    return config_new_scalar(text, range->location);
}

ConfigNode *value_range_get_value(const ValueRange *range, int64_t step_index)
{
    return serialize_value(range, range->lower_bound + (double)step_index * range->step);
}

ConfigNode *value_range_interpolate(const ValueRange *range, double fraction)
{
    if (range->step > 0 && !range->is_logarithmic)
        return value_range_get_value(range,
                                     (int64_t)(fraction * (double)value_range_count_values(range)));
    double number =
        range->is_logarithmic
            ? exp((1 - fraction) * log(range->lower_bound) + fraction * log(range->upper_bound))
            : range->lower_bound + fraction * (range->upper_bound - range->lower_bound);
    if (range->step > 0)
        return value_range_get_value(range, llround((number - range->lower_bound) / range->step));
    /* Rounding to six significant digits shortens labels, and removes the low bits of exp(), which
     * differ between machines. */
    char digits[G_ASCII_DTOSTR_BUF_SIZE];
    return serialize_value(
        range, g_ascii_strtod(g_ascii_formatd(digits, sizeof digits, "%.6g", number), nullptr));
}
