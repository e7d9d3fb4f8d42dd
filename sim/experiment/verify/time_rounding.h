/* Rounds generated times to whole units, which shortens the times in a counterexample. */
#pragma once

#include "sim/util/sim_time.h"

/* Returns the largest of 1 s, 10 s, 1 min, 5 min, 10 min, 1 h, 4 h, 1 d and 1 week that is at most
 * `time`, or 1 ms if there is none. */
Millis get_rounding_unit(Millis time);
/* Rounds `time` up to a multiple of get_rounding_unit(time). */
Millis round_time_up(Millis time);
