/* Serializes a configuration tree. Free the results with g_free. */
#pragma once

#include "sim/config/tree/config_node.h"

/* Returns YAML that parses back to an equal tree. */
char *config_to_yaml(const ConfigNode *node);
/* Returns one line without any quoting, for display only. */
char *config_to_inline_text(const ConfigNode *value);
