/* Node selection under topology/block. A job lies within one block of the smallest size in
 * BlockSizes that fits the job, and spans the minimum number of blocks of the next smaller size. As
 * in Slurm, a bblock is a base block, and an llblock is a block of that lower level. */
#pragma once

#include "policies/slurm/controller/select/eval_nodes.h"

/* Selects from `avail_bitmap`. Returns false if no block fits the job. */
[[nodiscard]] bool eval_nodes_block(NodeEval *eval, const Bitstring *avail_bitmap);
