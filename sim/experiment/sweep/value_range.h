/* Numeric interpretation of scenario values, and ranges of numeric values. */
#pragma once

#include "sim/config/tree/config_tree.h"

/* The type of a value, or the common type of several values. SWEEP_VALUE_NUMBER can represent
 * integers, and SWEEP_VALUE_SECONDS can represent integers and numbers. */
typedef enum {
    SWEEP_VALUE_INTEGER,
    SWEEP_VALUE_NUMBER,
    SWEEP_VALUE_SECONDS,
    SWEEP_VALUE_PERCENT,
    SWEEP_VALUE_TEXT
} SweepValueType;

/* Sets `*number` to the numeric value, or to NaN for text. Lists and maps count as text. */
SweepValueType classify_value(const ConfigNode *value, double *number);
/* Returns the narrowest type that can represent both `left_type` and `right_type`. */
SweepValueType unify_value_types(SweepValueType left_type, SweepValueType right_type);

typedef struct {
    SweepValueType type;
    double lower_bound, upper_bound;
    double step; /* 0: continuous */
    bool is_logarithmic;
    FileLocation location;
} ValueRange;

/* `bounds` is a list of two values. `step` may be nullptr. */
[[nodiscard]] bool value_range_parse(const ConfigNode *bounds, const ConfigNode *step,
                                     bool is_logarithmic, ValueRange *range, Error *error);
/* If `range` is continuous, sets its step to 1 for integers, one second for durations, and
 * otherwise (upper_bound - lower_bound) / 100. */
[[nodiscard]] bool value_range_set_default_step(ValueRange *range, Error *error);

/* value_range_count_values and value_range_get_value require `step` > 0. The values are
 * lower_bound, lower_bound + step, ..., and finally upper_bound. */
int64_t value_range_count_values(const ValueRange *range);
ConfigNode *value_range_get_value(const ValueRange *range, int64_t step_index);

/* Returns the value at `fraction` of the range, for `fraction` in [0, 1). */
ConfigNode *value_range_interpolate(const ValueRange *range, double fraction);
