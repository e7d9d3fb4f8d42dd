/* The complete configuration tree API: nodes, access by key path, and YAML input and output. */
#pragma once

#include "sim/config/tree/config_node.h"
#include "sim/config/tree/edit.h"
#include "sim/config/tree/yaml_reader.h"
#include "sim/config/tree/yaml_writer.h"
