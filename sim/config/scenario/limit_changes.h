/* `set` events, which change the limits of teams and classes during a run. */
#pragma once

#include "sim/config/scenario/parser.h"

/* Adds an override to the schedule of each limit that `event` names. */
bool apply_limit_change(ScenarioParser *parser, const ScenarioEvent *event);
