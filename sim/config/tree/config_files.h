/* Queries on the input files of a configuration tree: the files that its nodes were read from, and
 * the files that its scalars name. */
#pragma once

#include "sim/config/tree/config_node.h"
#include "sim/util/file.h"

/* Returns whether `path` is an input file of `config`, under any name. */
bool config_has_input_file(const ConfigNode *config, const char *path);

/* Returns the access limit for a file that is derived from the input files of `config`. */
AccessLimit config_get_access_limit(const ConfigNode *config);
