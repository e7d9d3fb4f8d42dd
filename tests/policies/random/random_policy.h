/* Generates the `policy` of a random scenario. */
#pragma once

#include "tests/policies/random/scenario_generator.h"

/* Returns the number of ways to choose one built-in module for each stage. */
uint32_t count_module_combinations();

/* `combination_index`, modulo count_module_combinations(), selects the modules; their settings are
 * random. Each stage is on its own line, so that tests can replace it with a regular expression. */
void append_random_policy(ScenarioGenerator *generator, uint32_t combination_index);
