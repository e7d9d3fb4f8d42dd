/* Generates scenarios in which the floors of teams, parents and classes compete with each other,
 * and with lending limits, drained nodes, protected jobs and starvation guards. */
#pragma once

#include <stdint.h>

/* Returns YAML that `clustersim run` accepts. The caller frees it with g_free. */
char *generate_floor_scenario(uint32_t seed);
