/* Diagnostics for a run that begins by replaying recorded start times. */
#pragma once

#include "sim/model/record.h"

/* Both functions warn if `scenario` has a warm start whose recorded history is too short for the
 * policy's usage accounting. The usage decays with `half_life` (0: never), or is summed over
 * `window`. */
void warm_start_check_half_life(Scenario *scenario, Millis half_life, FileLocation location);
void warm_start_check_window(Scenario *scenario, Millis window, FileLocation location);

/* Adds an assumption if any job with a recorded start before `replay_end_time` started later than
 * recorded. Fails only if out of memory. */
[[nodiscard]] bool warm_start_report_late_starts(Scenario *scenario, const Record *record,
                                                 Millis replay_end_time, Error *error);
