/* The Fair Tree fair-share algorithm. */
#pragma once

#include "policies/slurm/controller/priority/assoc_usage.h"

/* Ranks the users by a depth-first traversal in order of level_fs, and sets each user's fs_factor
 * to its rank divided by the number of users. */
void fair_tree_calc_factors(AssocUsageTree *tree);
