/* Selects the seeds of a property test. The environment variable RANDOM_ROUNDS sets the number of
 * rounds, each of a fixed number of seeds, and RANDOM_SEED selects a single seed instead. */
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint32_t first_seed, end_seed; /* `end` is exclusive */
} SeedRange;

static inline uint32_t get_env_int(const char *name, uint32_t default_value)
{
    const char *text = g_getenv(name);
    return text ? (uint32_t)g_ascii_strtoull(text, nullptr, 10) : default_value;
}

static inline SeedRange get_seed_range(uint32_t seeds_per_round, uint32_t default_round_count)
{
    if (!g_getenv("RANDOM_SEED"))
        return (SeedRange){0, seeds_per_round * get_env_int("RANDOM_ROUNDS", default_round_count)};
    uint32_t seed = get_env_int("RANDOM_SEED", 0);
    return (SeedRange){seed, seed + 1};
}
