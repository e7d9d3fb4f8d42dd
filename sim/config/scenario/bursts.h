/* `burst` events, which add jobs to the trace. */
#pragma once

#include "sim/config/scenario/parser.h"

extern const Setting BURST_SETTINGS[];

/* Appends the jobs of `event`, which leaves the trace unsorted. `burst_ordinal` makes the job ids
 * unique among bursts. A repeating burst continues up to `horizon`, and is an error if `horizon` is
 * UNSET. */
bool burst_expand(ScenarioParser *parser, const ScenarioEvent *event, int burst_ordinal,
                  Millis horizon);
/* Restores the submit order with a stable sort. Must be called after the last burst. */
void bursts_merge(Scenario *scenario);
