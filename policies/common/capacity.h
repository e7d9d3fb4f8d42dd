/* The free resources of each node in one zone. Nodes are bucketed by their free GPUs, so that a
 * fit test rarely visits individual nodes.
 *
 * All node indices here are zone-local: they index Zone.nodes. A node's free resources may be
 * negative, in which case no request fits on that node. */
#pragma once

#include "sim/model/placement_request.h"

/* If a node has at most this many GPUs, there is a bucket for each number of free GPUs. Zones with
 * larger nodes have two buckets: no free GPU, and at least one. */
constexpr int MAX_BUCKETED_GPUS = 16;

/* Counts of the chunks and remainders of a PlacementRequest that fit on a set of nodes. */
typedef struct {
    int64_t chunk_count;
    int32_t remainder_node_count; /* nodes on which the request's remainder fits */
    int64_t gpus;                 /* free GPUs in the set of nodes */
} FitCount;

typedef ARRAY(FitCount) FitCounts;

void fit_count_add_node(FitCount *fit_count, const PlacementRequest *request, Resources free);

static inline bool fit_count_suffices(FitCount fit_count, const PlacementRequest *request)
{
    return fit_count.chunk_count >= request->chunk_count &&
           (!request->remainder.gpus || fit_count.remainder_node_count > request->chunk_count);
}

typedef struct {
    const Cluster *cluster;
    const Zone *zone;
    int32_t node_count;
    int32_t word_count;     /* 64-bit words in a bitset of nodes */
    int32_t bucket_stride;  /* 64-bit words in a bucket */
    int32_t last_bucket;    /* includes the nodes with more than `last_bucket` free GPUs */
    bool buckets_are_exact; /* a node's bucket determines all of its free resources */
    int64_t free_gpus;      /* the sum over all nodes, with negative amounts counted as 0 */
    int32_t bucket_sizes[MAX_BUCKETED_GPUS + 1];
    /* Each bucket is a bitset of its nodes, followed by a summary with one bit for each nonzero
     * word of that bitset. */
    uint64_t *buckets;
    Resources *free_resources;    /* by node */
    FitCounts *switch_fit_counts; /* the result of capacity_count_fits_by_switch */
} Capacity;

/* Initialises `capacity` with every node of `zone` entirely free. */
void capacity_init(Capacity *capacity, const Cluster *cluster, int32_t zone);
/* Initialises `capacity` as a copy of `source`. */
void capacity_clone(Capacity *capacity, const Capacity *source);
/* `destination` and `source` must be initialised for the same zone. */
void capacity_copy(Capacity *destination, const Capacity *source);
void capacity_clear(Capacity *capacity);
/* Sets the free resources to zero on every node that has a free GPU. */
void capacity_exhaust(Capacity *capacity);
/* Returns the first node after `previous_node` that has a free GPU, or NONE. Pass NONE to begin. */
int32_t capacity_find_next_free_node(const Capacity *capacity, int32_t previous_node);

static inline int32_t capacity_get_bucket(const Capacity *capacity, int32_t free_gpus)
{
    return CLAMP(free_gpus, 0, capacity->last_bucket);
}

/* Returns a bitset of `capacity->word_count` words. */
static inline const uint64_t *capacity_get_bucket_nodes(const Capacity *capacity, int32_t bucket)
{
    return &capacity->buckets[bucket * capacity->bucket_stride];
}

static inline void capacity_toggle_bucket_bit(Capacity *capacity, int32_t bucket, int32_t node)
{
    uint64_t *words = &capacity->buckets[bucket * capacity->bucket_stride];
    uint64_t bit = UINT64_C(1) << (node & 63);
    int32_t word_index = node >> 6;
    uint64_t other_bits = words[word_index] & ~bit;
    words[word_index] ^= bit;
    words[capacity->word_count + (word_index >> 6)] ^= (uint64_t)!other_bits << (word_index & 63);
}

static inline void capacity_set(Capacity *capacity, int32_t node, Resources free)
{
    int32_t old_gpus = capacity->free_resources[node].gpus;
    int32_t old_bucket = capacity_get_bucket(capacity, old_gpus);
    int32_t new_bucket = capacity_get_bucket(capacity, free.gpus);
    capacity->free_gpus += MAX(free.gpus, 0) - MAX(old_gpus, 0);
    capacity->free_resources[node] = free;
    if (old_bucket == new_bucket)
        return;
    capacity->bucket_sizes[old_bucket]--;
    capacity->bucket_sizes[new_bucket]++;
    capacity_toggle_bucket_bit(capacity, old_bucket, node);
    capacity_toggle_bucket_bit(capacity, new_bucket, node);
}

/* Releases `allocation` if `sign` is 1, and allocates it if `sign` is -1. */
static inline void capacity_add(Capacity *capacity, const Allocation *allocation, int32_t sign)
{
    for (int32_t i = 0; i < allocation->count; i++) {
        NodeAllocation node_allocation = allocation->data[i];
        capacity_set(capacity, node_allocation.node,
                     resources_add(capacity->free_resources[node_allocation.node],
                                   node_allocation.resources, sign));
    }
}

/* Lowers the free resources of `node` to at most `max_free`, and appends the difference to
 * `removed_resources`. */
void capacity_clamp_node(Capacity *capacity, int32_t node, Resources max_free,
                         Allocation *removed_resources);

bool capacity_fits(const Capacity *capacity, const PlacementRequest *request);

/* Computes the FitCount of `request` under each switch of `level`. The result is indexed by switch,
 * omits trailing switches that have no free GPU, and is valid until the next query of `capacity`.
 */
FitCounts *capacity_count_fits_by_switch(const Capacity *capacity, const PlacementRequest *request,
                                         int32_t level);
/* Among the switches of `level` under which `request` fits, returns the switch with the fewest free
 * GPUs and, on a tie, the lowest index; or NONE. */
int32_t capacity_find_best_fit_switch(const Capacity *capacity, const PlacementRequest *request,
                                      int32_t level);

/* The nodes under one switch or, if `level` is NONE, the whole zone. */
typedef struct {
    int32_t level, switch_index;
} TopologyDomain;

constexpr TopologyDomain WHOLE_ZONE = {NONE, NONE};

static inline int32_t capacity_get_switch(const Capacity *capacity, int32_t node, int32_t level)
{
    return capacity->cluster->nodes.data[capacity->zone->nodes.data[node]].switches[level];
}

static inline bool capacity_is_in_domain(const Capacity *capacity, int32_t node,
                                         TopologyDomain domain)
{
    return domain.level == NONE ||
           capacity_get_switch(capacity, node, domain.level) == domain.switch_index;
}

/* Best-fit placement. Sets `allocation` by assigning each chunk of `request` to the node of
 * `domain` that has the required resources and the fewest free GPUs and, on a tie, the lowest
 * index. `request` must fit in `domain`. The resources are not allocated: `capacity` is unchanged
 * on return. */
void capacity_pack(Capacity *capacity, const PlacementRequest *request, TopologyDomain domain,
                   Allocation *allocation);
