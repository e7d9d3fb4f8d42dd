/* Generates a synthetic workload. */
#pragma once

#include "sim/config/tree/config_tree.h"
#include "sim/model/trace.h"

/* Appends the jobs of the workload spec in `node`, sorted by submit time. Their ids continue from
 * `*last_id`, which is updated. `cluster_gpus` is 0 if there is no cluster. */
[[nodiscard]] bool generate_jobs(ConfigNode *node, int64_t cluster_gpus, uint64_t seed,
                                 Trace *trace, int64_t *last_id, Error *error);
