#include "policies/slurm/parser/shorthands.h"

const ConfigShorthand SLURM_SHORTHANDS[] = {
    {"slurm", .expanded_key = "file"},
    {"conf", .expanded_key = "file"},
    {"accounts", .expanded_key = "file"},
    {"qos", .expanded_key = "file"},
    {"topology", .expanded_key = "file"},
    {"reservations", .expanded_key = "file"},
    {"*parameters", .expanded_key = SLURM_ALL_ITEMS_KEY},
    {"*tres*", .expanded_key = SLURM_ALL_ITEMS_KEY},
    {},
};
