/* The shorthands under `policy.slurm`. */
#pragma once

#include "sim/config/tree/edit.h"

/* The key under which a list such as "a=1,b=2" is stored, so that an override of one item can be
 * stored in the same map. */
#define SLURM_ALL_ITEMS_KEY "all items"

extern const ConfigShorthand SLURM_SHORTHANDS[];
