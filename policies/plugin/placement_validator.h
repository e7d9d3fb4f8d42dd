/* Validates the nodes and GPU counts that a module passes to csim_place. */
#pragma once

#include "policies/plugin/module_instance.h"

/* Buffers that are reused between placements. */
typedef struct {
    Allocation allocation;
    /* Detects a repeated node without clearing an array for each placement. */
    int64_t placement_id;
    int64_t *last_placement_ids; /* by node: the last placement that listed it */
} PlacementValidator;

void placement_validator_init(PlacementValidator *validator, const Cluster *cluster);
void placement_validator_clear(PlacementValidator *validator);

/* Checks that `job`, which is pending or running, may have gpus[i] GPUs on nodes[i] instead of its
 * current allocation. Does not check limits. Returns the new allocation, which is valid until the
 * next call; or reports a module error and returns nullptr. */
[[nodiscard]] const Allocation *validate_placement(PlacementValidator *validator,
                                                   ModuleInstance *instance, JobId job,
                                                   const int32_t *nodes, const int32_t *gpus,
                                                   int32_t node_count);
