/* Amounts of one node's consumable resources. */
#pragma once

#include <stdint.h>

/* Slurm allocates whole CPUs. The Resources type is unsuitable: a node that the scenario adds to
 * the site may have millions of CPUs, which overflows an int32_t of millicpus. */
typedef struct {
    int32_t gpus, cpus, memory_mib;
} NodeResources;

/* A job's request on each of its nodes. */
typedef struct {
    NodeResources resources;
    bool is_whole_node;   /* the job is allocated all CPUs and GPUs of the node */
    bool uses_all_memory; /* the job is allocated all memory of the node */
} NodeRequest;

/* Returns `base` + `factor` * `amount`. */
static inline NodeResources node_resources_add(NodeResources base, NodeResources amount,
                                               int32_t factor)
{
    return (NodeResources){base.gpus + factor * amount.gpus, base.cpus + factor * amount.cpus,
                           base.memory_mib + factor * amount.memory_mib};
}

static inline bool node_resources_cover(NodeResources available_resources,
                                        NodeResources required_resources)
{
    return available_resources.gpus >= required_resources.gpus &&
           available_resources.cpus >= required_resources.cpus &&
           available_resources.memory_mib >= required_resources.memory_mib;
}

/* Returns the resources allocated for `request` on a node of `capacity`. */
static inline NodeResources node_request_resolve(NodeRequest request, NodeResources capacity)
{
    return (NodeResources){request.is_whole_node ? capacity.gpus : request.resources.gpus,
                           request.is_whole_node ? capacity.cpus : request.resources.cpus,
                           request.uses_all_memory ? capacity.memory_mib
                                                   : request.resources.memory_mib};
}
