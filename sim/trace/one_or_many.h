/* Uniform access to a setting whose value is either a single item or a list of items. */
#pragma once

#include "sim/config/tree/config_tree.h"

static inline int32_t one_or_many_get_count(const ConfigNode *node)
{
    return node->kind == CONFIG_LIST ? node->items.count : 1;
}

static inline ConfigNode *one_or_many_get_item(ConfigNode *node, int32_t index)
{
    return node->kind == CONFIG_LIST ? node->items.data[index] : node;
}
