/* The two backfill modules that reserve no nodes: strict queue order, and greedy backfill. */
#include "policies/staged/builtin_modules.h"

const BackfillStage BACKFILL_NONE = {
    .module = {.name = "none",
               .help = "a blocked job blocks all later jobs that request the same nodes"},
    .is_strict = true,
};

const BackfillStage BACKFILL_GREEDY = {
    .module = {.name = "greedy", .help = "a blocked job is skipped"},
};
