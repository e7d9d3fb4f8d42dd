/* Parses the numbers and durations in CSV cells.
 *
 * `has_decimal_comma` is true if the file's decimal separator is a comma. The other separator is
 * also accepted as a decimal separator, unless it could be grouping thousands. */
#pragma once

#include "sim/util/sim_time.h"

constexpr int MAX_NUMBER_LENGTH = 64;

/* Accepts a finite number of either sign. */
bool cell_parse_number(const char *text, bool has_decimal_comma, double *value);
/* Accepts the same syntax as duration_parse. */
bool cell_parse_duration(const char *text, bool has_decimal_comma, Millis *duration);

/* Whether `text` starts like 1,234 or 1.234, with the separator that is not the file's decimal
 * separator. */
bool cell_may_group_thousands(const char *text, bool has_decimal_comma);

/* Copies a number such as 1,234.5, 1.234.567 or 1 234,5 to `ungrouped_text`, without group
 * separators and with a decimal point. The ambiguous 1,234 and 1.234 are accepted only if
 * `assumes_grouping`. Returns false for any other text. */
bool cell_strip_group_separators(const char *text, bool assumes_grouping,
                                 char ungrouped_text[MAX_NUMBER_LENGTH]);

/* Whether a spreadsheet would evaluate `text` as a formula. A formula cell is escaped with a
 * leading apostrophe on output, and the apostrophe is removed on input. */
bool cell_is_formula(const char *text);
