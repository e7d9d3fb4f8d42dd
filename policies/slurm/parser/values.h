/* Parses counts, flags and times in Slurm's syntax. Keywords and units are case-insensitive. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/util/sim_time.h"

/* The count that UNLIMITED and INFINITE parse to. */
constexpr int64_t INFINITE_COUNT = INT64_MAX;

/* Parses a non-negative integer with an optional K, M, G, T or P suffix, UNLIMITED or INFINITE. */
[[nodiscard]] bool slurm_parse_count(const char *text, int64_t *count);
/* Returns 1 for "", 1024 for "K", 1024^2 for "M", and so on to "P"; 0 for an unknown `unit`. */
double slurm_get_unit_factor(const char *unit);
[[nodiscard]] bool slurm_parse_flag(const char *text, bool *flag);
/* Parses M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. UNLIMITED, INFINITE and -1 parse to NEVER. */
[[nodiscard]] bool slurm_parse_time(const char *text, Millis *duration);
/* Formats `duration` as D-HH:MM:SS. Free the result with g_free. */
char *slurm_format_time(Millis duration);

/* Sets the error "<key> must be <expected>, not '<value>'" and returns false. */
bool slurm_set_value_error(const ConfigNode *value, const char *key, const char *expected,
                           Error *error);
