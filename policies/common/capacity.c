#include "policies/common/capacity.h"

void fit_count_add_node(FitCount *fit_count, const PlacementRequest *request, Resources free)
{
    fit_count->chunk_count += placement_count_chunks(request, free);
    fit_count->remainder_node_count += resources_cover(free, request->remainder);
    fit_count->gpus += MAX(free.gpus, 0);
}

static size_t get_buckets_size(const Capacity *capacity)
{
    return (size_t)(capacity->last_bucket + 1) * capacity->bucket_stride * sizeof(uint64_t);
}

void capacity_init(Capacity *capacity, const Cluster *cluster, int32_t zone)
{
    int32_t node_count = cluster->zones.data[zone].nodes.count;
    Resources node_size = cluster->pools.data[cluster->zones.data[zone].pool].node_size;
    bool has_bucket_per_gpu = node_size.gpus <= MAX_BUCKETED_GPUS;
    *capacity = (Capacity){
        .cluster = cluster,
        .zone = &cluster->zones.data[zone],
        .node_count = node_count,
        .word_count = (node_count + 63) / 64,
        .last_bucket = has_bucket_per_gpu ? node_size.gpus : 1,
        .buckets_are_exact = has_bucket_per_gpu && !node_size.millicpus && !node_size.memory_mib,
        .bucket_sizes = {node_count},
        .free_resources = g_new0(Resources, node_count),
        .switch_fit_counts = g_new0(FitCounts, 1),
    };
    capacity->bucket_stride = capacity->word_count + (capacity->word_count + 63) / 64;
    capacity->buckets = g_malloc0(get_buckets_size(capacity));
    for (int32_t node = 0; node < node_count; node++) {
        capacity_toggle_bucket_bit(capacity, 0, node);
        capacity_set(capacity, node, node_size);
    }
}

void capacity_clone(Capacity *capacity, const Capacity *source)
{
    *capacity = *source;
    capacity->switch_fit_counts = g_new0(FitCounts, 1);
    capacity->buckets = g_memdup2(source->buckets, get_buckets_size(source));
    capacity->free_resources =
        g_memdup2(source->free_resources, source->node_count * sizeof(Resources));
}

void capacity_copy(Capacity *destination, const Capacity *source)
{
    destination->free_gpus = source->free_gpus;
    memcpy(destination->bucket_sizes, source->bucket_sizes, sizeof source->bucket_sizes);
    memcpy(destination->buckets, source->buckets, get_buckets_size(source));
    memcpy(destination->free_resources, source->free_resources,
           source->node_count * sizeof(Resources));
}

void capacity_clear(Capacity *capacity)
{
    g_clear_pointer(&capacity->buckets, g_free);
    g_clear_pointer(&capacity->free_resources, g_free);
    if (capacity->switch_fit_counts)
        ARRAY_FREE(*capacity->switch_fit_counts);
    g_clear_pointer(&capacity->switch_fit_counts, g_free);
}

int32_t capacity_find_next_free_node(const Capacity *capacity, int32_t previous_node)
{
    for (int32_t node = previous_node + 1; node < capacity->node_count; node = (node | 63) + 1) {
        uint64_t bits = ~capacity->buckets[node >> 6] >> (node & 63);
        if (bits)
            return node + __builtin_ctzll(bits) < capacity->node_count
                       ? node + __builtin_ctzll(bits)
                       : NONE;
    }
    return NONE;
}

void capacity_exhaust(Capacity *capacity)
{
    for (int32_t node = NONE; (node = capacity_find_next_free_node(capacity, node)) != NONE;)
        capacity_set(capacity, node, (Resources){});
}

void capacity_clamp_node(Capacity *capacity, int32_t node, Resources max_free,
                         Allocation *removed_resources)
{
    Resources free = capacity->free_resources[node],
              clamped_free = resources_get_min(free, max_free);
    ARRAY_PUSH(*removed_resources, ((NodeAllocation){node, resources_add(free, clamped_free, -1)}));
    capacity_set(capacity, node, clamped_free);
}

FitCounts *capacity_count_fits_by_switch(const Capacity *capacity, const PlacementRequest *request,
                                         int32_t level)
{
    FitCounts *fit_counts = capacity->switch_fit_counts;
    fit_counts->count = 0;
    /* Skips the nodes in bucket 0, which have no free GPU and are usually the majority. */
    for (int32_t word_index = 0; word_index < capacity->word_count; word_index++) {
        for (uint64_t bits = ~capacity->buckets[word_index]; bits; bits &= bits - 1) {
            int32_t node = word_index * 64 + __builtin_ctzll(bits);
            if (node >= capacity->node_count)
                break;
            int32_t switch_index = capacity_get_switch(capacity, node, level);
            while (fit_counts->count <= switch_index)
                ARRAY_PUSH(*fit_counts, (FitCount){});
            fit_count_add_node(&fit_counts->data[switch_index], request,
                               capacity->free_resources[node]);
        }
    }
    return fit_counts;
}

int32_t capacity_find_best_fit_switch(const Capacity *capacity, const PlacementRequest *request,
                                      int32_t level)
{
    const FitCounts *fit_counts = capacity_count_fits_by_switch(capacity, request, level);
    int32_t best_switch_index = NONE;
    for (int32_t i = 0; i < fit_counts->count; i++)
        if (fit_count_suffices(fit_counts->data[i], request) &&
            (best_switch_index == NONE ||
             fit_counts->data[i].gpus < fit_counts->data[best_switch_index].gpus))
            best_switch_index = i;
    return best_switch_index;
}

/* Requires `buckets_are_exact`. */
static bool fits_exact_buckets(const Capacity *capacity, const PlacementRequest *request)
{
    FitCount fit_count = {};
    int32_t chunk_gpus = request->chunk.gpus;
    int32_t min_gpus = request->remainder.gpus ? request->remainder.gpus : chunk_gpus;
    for (int32_t bucket = min_gpus; bucket <= capacity->last_bucket; bucket++) {
        fit_count.remainder_node_count += capacity->bucket_sizes[bucket];
        if (bucket >= chunk_gpus)
            fit_count.chunk_count += (int64_t)capacity->bucket_sizes[bucket] *
                                     (request->may_share_nodes ? bucket / chunk_gpus : 1);
    }
    return fit_count_suffices(fit_count, request);
}

bool capacity_fits(const Capacity *capacity, const PlacementRequest *request)
{
    if (capacity->free_gpus < request->gpus)
        return false;
    if (request->requires_locality)
        return capacity_find_best_fit_switch(capacity, request, request->locality_level) != NONE;
    if (capacity->buckets_are_exact)
        return fits_exact_buckets(capacity, request);
    FitCount fit_count = {};
    for (int32_t node = 0; node < capacity->node_count; node++) {
        fit_count_add_node(&fit_count, request, capacity->free_resources[node]);
        if (fit_count_suffices(fit_count, request))
            return true;
    }
    return false;
}

/* Returns the index of the first nonzero word of the bucket `words`, from `first_word_index` on; or
 * NONE. */
static int32_t find_nonzero_word(const Capacity *capacity, const uint64_t *words,
                                 int32_t first_word_index)
{
    for (int32_t word_index = first_word_index; word_index < capacity->word_count;
         word_index = (word_index | 63) + 1) {
        uint64_t bits = words[capacity->word_count + (word_index >> 6)] >> (word_index & 63);
        if (bits)
            return word_index + __builtin_ctzll(bits);
    }
    return NONE;
}

static int32_t find_best_fit_in_bucket(const Capacity *capacity, int32_t bucket,
                                       Resources required_resources, TopologyDomain domain)
{
    int32_t best_node = NONE;
    const uint64_t *words = capacity_get_bucket_nodes(capacity, bucket);
    for (int32_t word_index = find_nonzero_word(capacity, words, 0); word_index != NONE;
         word_index = find_nonzero_word(capacity, words, word_index + 1)) {
        for (uint64_t bits = words[word_index]; bits; bits &= bits - 1) {
            int32_t node = word_index * 64 + __builtin_ctzll(bits);
            Resources free = capacity->free_resources[node];
            if (!resources_cover(free, required_resources) ||
                !capacity_is_in_domain(capacity, node, domain))
                continue;
            if (free.gpus == bucket)
                return node;
            if (best_node == NONE || free.gpus < capacity->free_resources[best_node].gpus)
                best_node = node;
        }
    }
    return best_node;
}

/* `required_resources` must fit on some node of `domain`. */
static int32_t find_best_fit_node(const Capacity *capacity, Resources required_resources,
                                  TopologyDomain domain)
{
    int32_t node = NONE;
    for (int32_t bucket = capacity_get_bucket(capacity, required_resources.gpus); node == NONE;
         bucket++) {
        g_assert(bucket <= capacity->last_bucket);
        if (capacity->bucket_sizes[bucket])
            node = find_best_fit_in_bucket(capacity, bucket, required_resources, domain);
    }
    return node;
}

/* Removes `node` from its bucket, so that it is not selected twice; a second call restores the
 * node. */
static void toggle_node_exclusion(Capacity *capacity, int32_t node)
{
    capacity_toggle_bucket_bit(
        capacity, capacity_get_bucket(capacity, capacity->free_resources[node].gpus), node);
}

static int32_t select_and_exclude_node(Capacity *capacity, Resources required_resources,
                                       TopologyDomain domain)
{
    int32_t node = find_best_fit_node(capacity, required_resources, domain);
    toggle_node_exclusion(capacity, node);
    return node;
}

/* With exact buckets and one chunk per node, best fit is the order of the buckets. The remainder is
 * assigned to a node with fewer free GPUs than a chunk if one exists, or else to the next node. */
static void pack_exact_buckets(const Capacity *capacity, const PlacementRequest *request,
                               Allocation *allocation)
{
    int32_t remainder_bucket = request->remainder.gpus;
    while (remainder_bucket && remainder_bucket < request->chunk.gpus &&
           !capacity->bucket_sizes[remainder_bucket])
        remainder_bucket++;
    bool remainder_follows_chunks = remainder_bucket == request->chunk.gpus;
    int32_t node_count = request->chunk_count + remainder_follows_chunks;
    ARRAY_RESERVE(*allocation, request->chunk_count + 1);
    for (int32_t bucket = request->chunk.gpus; allocation->count < node_count; bucket++) {
        g_assert(bucket <= capacity->last_bucket);
        const uint64_t *words = capacity_get_bucket_nodes(capacity, bucket);
        for (int32_t word_index = NONE;
             allocation->count < node_count &&
             (word_index = find_nonzero_word(capacity, words, word_index + 1)) != NONE;)
            for (uint64_t bits = words[word_index]; bits && allocation->count < node_count;
                 bits &= bits - 1)
                allocation->data[allocation->count++] =
                    (NodeAllocation){word_index * 64 + __builtin_ctzll(bits), request->chunk};
    }
    if (remainder_follows_chunks)
        allocation->data[request->chunk_count].resources = request->remainder;
    else if (remainder_bucket)
        allocation->data[allocation->count++] = (NodeAllocation){
            find_best_fit_node(capacity, request->remainder, WHOLE_ZONE), request->remainder};
}

void capacity_pack(Capacity *capacity, const PlacementRequest *request, TopologyDomain domain,
                   Allocation *allocation)
{
    allocation->count = 0;
    if (capacity->buckets_are_exact && domain.level == NONE && !request->may_share_nodes) {
        pack_exact_buckets(capacity, request, allocation);
        return;
    }
    if (request->chunk_count == 1 && !request->remainder.gpus) {
        int32_t node = find_best_fit_node(capacity, request->chunk, domain);
        ARRAY_PUSH(*allocation, ((NodeAllocation){node, request->chunk}));
        return;
    }
    for (int32_t remaining_chunk_count = request->chunk_count; remaining_chunk_count > 0;) {
        int32_t node = select_and_exclude_node(capacity, request->chunk, domain);
        int32_t chunk_count = placement_count_chunks(request, capacity->free_resources[node]);
        chunk_count = MIN(chunk_count, remaining_chunk_count);
        Resources resources = resources_add((Resources){}, request->chunk, chunk_count);
        ARRAY_PUSH(*allocation, ((NodeAllocation){node, resources}));
        remaining_chunk_count -= chunk_count;
    }
    if (request->remainder.gpus) {
        int32_t node = select_and_exclude_node(capacity, request->remainder, domain);
        ARRAY_PUSH(*allocation, ((NodeAllocation){node, request->remainder}));
    }
    FOR_EACH (node_allocation, *allocation)
        toggle_node_exclusion(capacity, node_allocation->node);
}
