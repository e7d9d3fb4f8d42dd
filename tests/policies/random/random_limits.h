/* Generates the teams and classes of a random scenario, and events that change their limits. The
 * cluster must be generated first. */
#pragma once

#include "tests/policies/random/scenario_generator.h"

/* Appends `teams`, with leaf teams t0, t1, ... and parent teams g0, g1, ... */
void append_random_teams(ScenarioGenerator *generator);
void append_random_classes(ScenarioGenerator *generator);
/* Appends items of `events`. The teams must be generated first. */
void append_random_limit_changes(ScenarioGenerator *generator);
