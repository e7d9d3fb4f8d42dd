/* Typed setters for a map node. Values are serialized as a user would write them, replace any
 * previous value of `key`, and take the location of `map`. Each setter returns the new scalar. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/util/sim_time.h"

ConfigNode *config_set_text(ConfigNode *map, const char *key, const char *text);
ConfigNode *config_set_int(ConfigNode *map, const char *key, int64_t value);
/* The text parses back to exactly `value`. */
ConfigNode *config_set_double(ConfigNode *map, const char *key, double value);
ConfigNode *config_set_duration(ConfigNode *map, const char *key, Millis duration);

/* The config_ensure_*() functions return the node under `key`, after inserting an empty node if the
 * key is absent. */
ConfigNode *config_ensure_list(ConfigNode *map, const char *key);
/* An inserted map has no line number, so its errors are not attributed to the line of `map`. */
ConfigNode *config_ensure_map(ConfigNode *map, const char *key);
