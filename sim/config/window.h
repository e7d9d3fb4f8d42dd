/* Parses weekly time windows in configuration. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/model/value_schedule.h"

/* Like week_window_parse(), but reports an invalid `text` as an error at `location`. */
[[nodiscard]] bool window_parse_minutes(const char *text, FileLocation location,
                                        bool in_window[MINUTES_PER_WEEK], Error *error);

/* Parses a window or a list of windows into a schedule whose value is 1 inside any window and 0
 * otherwise. */
[[nodiscard]] bool window_read_weekly(const ConfigNode *window, WeeklySchedule *weekly_schedule,
                                      Error *error);
/* Like window_read_weekly(), but returns a ValueSchedule, or nullptr on error. Free the result with
 * value_schedule_free(). */
[[nodiscard]] ValueSchedule *window_read(const ConfigNode *window, Error *error);
