/* `sweep --submit` and `sweep --emit`, which run the shards on a cluster. */
#pragma once

#include "sim/cli/sweep_request.h"

/* `sweep` must be validated. `output_path` is the destination of the merged result. */
[[nodiscard]] bool launch_sweep(const SweepRequest *request, const Sweep *sweep,
                                const char *output_path, Error *error);
