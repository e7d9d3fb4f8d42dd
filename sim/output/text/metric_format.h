/* Formats metric values and counts for the terminal. */
#pragma once

#include "sim/output/text/text_table.h"
#include "sim/util/units.h"

/* The maximum row count of a table of teams, classes or other job groups. */
constexpr int MAX_DISPLAYED_TEAMS = 16;

/* A UNIT_PERCENT value is a fraction: 0.5 is formatted as "50.0%". */
typedef enum : uint8_t { UNIT_COUNT, UNIT_GPU_HOURS, UNIT_SECONDS, UNIT_PERCENT } DisplayUnit;

/* Returns "-" if `value` is not finite. */
ShortString format_metric(DisplayUnit unit, double value);
/* Adds the formatted `value` to the last row of `table`. */
void add_metric_cell(TextTable *table, TextStyle style, DisplayUnit unit, double value);

/* Returns, for example, "1 job" or "2,500 jobs". Free the result with g_free. */
char *format_counted_noun(int64_t count, const char *noun);
