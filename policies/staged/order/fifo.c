/* The first-in, first-out order. All scores are 0, so the job id decides, and ids are in order of
 * submission. */
#include "policies/staged/builtin_modules.h"

const OrderStage ORDER_FIFO = {
    .module = {.name = "fifo", .help = "earliest submit time first"},
};
