/* Generates small scenarios with high contention, under every staged policy. */
#pragma once

#include <stdint.h>

/* Returns YAML that `clustersim run` accepts. The caller frees it with g_free. `seed` is also the
 * combination index for append_random_policy(), so consecutive seeds cover every combination. */
char *generate_random_scenario(uint32_t seed);
