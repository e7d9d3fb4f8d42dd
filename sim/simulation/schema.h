/* Generates the JSON Schema of scenario files from the setting tables of the parser. */
#pragma once

#include <jansson.h>

/* Returns a new reference. */
json_t *build_scenario_schema();
