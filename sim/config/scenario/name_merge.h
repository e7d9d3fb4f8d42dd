/* Merges the team or class names in the scenario with those in the trace. */
#pragma once

#include "sim/config/tree/config_node.h"
#include "sim/model/scenario.h"

/* Rebuilds `names` as the keys of the map `section`, followed by the other names that jobs use, and
 * updates the index at `field_offset` in each Job. A name that differs only in letter case from one
 * key or earlier name is merged with it. Warns about keys that are probable typos; `noun` is "team"
 * or "class". */
bool merge_job_names(Scenario *scenario, const ConfigNode *section, StringTable *names,
                     size_t field_offset, const char *noun, Error *error);
