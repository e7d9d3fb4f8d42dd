/* Deduplication of the assumptions that several sources of one scenario may each report. */
#pragma once

#include "sim/model/scenario.h"

static inline void add_unique_assumption(Scenario *scenario, const char *topic, const char *text)
{
    FOR_EACH (assumption, scenario->assumptions)
        if (g_str_equal(assumption->text, text))
            return;
    scenario_add_assumption(scenario, topic, "%s", text);
}
