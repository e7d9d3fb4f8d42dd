/* Generates scenarios with a deep queue of jobs that differ in priority, which exercise dominance
 * pruning in the staged scheduler. */
#pragma once

#include <stdint.h>

/* Returns YAML that `clustersim run` accepts. The caller frees it with g_free. */
char *generate_backlog_scenario(uint32_t seed);
