/* Node selection under topology/tree. */
#pragma once

#include "policies/slurm/controller/select/eval_nodes.h"

/* Selects from `avail_bitmap`. Returns false if no switch has enough available nodes, or if the
 * selection spans more than `max_switches` leaf switches; 0 means no limit. */
[[nodiscard]] bool eval_nodes_tree(NodeEval *eval, const Bitstring *avail_bitmap,
                                   int32_t max_switches);
