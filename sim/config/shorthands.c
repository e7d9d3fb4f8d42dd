#include "sim/config/shorthands.h"

const ConfigShorthand SCENARIO_SHORTHANDS[] = {
    {"policy", .expanded_key = "preset"},   {"site", .expanded_key = "preset"},
    {"fabric", .expanded_key = "preset"},   {"trace", .expanded_key = "file"},
    {"failures", .expanded_key = "file"},   {"cluster", .expanded_key = "nodes"},
    {"generate", .expanded_key = "preset"}, {},
};
