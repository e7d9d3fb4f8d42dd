#include "policies/slurm/controller/jobs/job_sizer.h"

#include <math.h>

/* Identical nodes. The fields before `node_bitmap` are compared as bytes. */
typedef struct {
    NodeResources capacity;
    int32_t threads_per_core, gpu_type, zone;
    Bitstring *node_bitmap;
} SlurmNodeSet;

struct JobSizer {
    const SlurmConfig *config;
    const Scenario *scenario;
    const SlurmNodeTable *nodes;
    NodeSelector *node_selector;
    ARRAY(SlurmNodeSet) node_sets;
    Bitstring *eligible_bitmap;   /* scratch */
    GHashTable *interned_bitmaps; /* a set of GBytes */
};

/* A job's totals after the partition's defaults. CPUs and memory are 0 if they depend on
 * the nodes. */
typedef struct {
    int64_t gpus, cpus, memory_mib;
} RequestedTotals;

/* A job as it would be divided among the nodes of one SlurmNodeSet. */
typedef struct {
    const SlurmNodeSet *node_set;
    int64_t node_count;
    NodeRequest node_request;
} NodeSizing;

static void add_to_node_set(JobSizer *self, int32_t node)
{
    const SlurmNode *node_config = &self->config->nodes.data[node];
    SlurmNodeSet node_set = {self->nodes->records[node].capacity,
                             MAX(node_config->threads_per_core, 1), node_config->gpu_type,
                             self->scenario->cluster.nodes.data[node].zone, nullptr};
    for (int32_t i = self->node_sets.count - 1; i >= 0; i--) {
        if (memcmp(&self->node_sets.data[i], &node_set, offsetof(SlurmNodeSet, node_bitmap)) == 0) {
            bitstring_set_bit(self->node_sets.data[i].node_bitmap, node);
            return;
        }
    }
    node_set.node_bitmap = bitstring_new(self->nodes->node_count);
    bitstring_set_bit(node_set.node_bitmap, node);
    ARRAY_PUSH(self->node_sets, node_set);
}

JobSizer *job_sizer_new(const SlurmConfig *config, const Scenario *scenario,
                        const SlurmNodeTable *nodes, NodeSelector *node_selector)
{
    JobSizer *self = g_new(JobSizer, 1);
    *self = (JobSizer){.config = config,
                       .scenario = scenario,
                       .nodes = nodes,
                       .node_selector = node_selector,
                       .eligible_bitmap = bitstring_new(nodes->node_count)};
    self->interned_bitmaps =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, nullptr);
    for (int32_t node = 0; node < nodes->node_count; node++)
        add_to_node_set(self, node);
    return self;
}

void job_sizer_free(JobSizer *self)
{
    FOR_EACH (node_set, self->node_sets)
        g_free(node_set->node_bitmap);
    ARRAY_FREE(self->node_sets);
    g_free(self->eligible_bitmap);
    g_hash_table_destroy(self->interned_bitmaps);
    g_free(self);
}

static int64_t divide_round_up(int64_t dividend, int64_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

/* Returns `total` * `numerator` / `denominator`, rounded up. The result saturates at a value that
 * can still be rounded up to whole cores without overflow. */
static int32_t scale_amount(int64_t total, int64_t numerator, int64_t denominator)
{
    return (int32_t)MIN(((__int128)total * numerator + denominator - 1) / denominator,
                        (__int128)INT32_MAX / 2 + 1);
}

static RequestedTotals get_job_totals(const JobSizer *self, const JobDetails *details)
{
    const Partition *partition = &self->config->partitions.data[details->partition];
    const JobAttributes *attributes = slurm_get_job_attributes(self->scenario, details->sample_job);
    RequestedTotals totals = {details->gpus, divide_round_up(attributes->millicpus, 1000),
                              attributes->memory_mib};
    if (!totals.cpus)
        totals.cpus = totals.gpus * partition->def_cpu_per_gpu;
    if (!totals.memory_mib && !partition->def_mem.per_node)
        totals.memory_mib = totals.gpus && partition->def_mem.per_gpu
                                ? totals.gpus * partition->def_mem.per_gpu
                                : totals.cpus * partition->def_mem.per_cpu;
    if (!self->config->cr_memory)
        totals.memory_mib = 0;
    return totals;
}

/* Returns how many of the job's GPUs fit on a node, with their proportion of its CPUs and memory.
 * If `pod_count` is not 0, the result is a positive multiple of the GPUs per pod. */
static int64_t get_max_gpus_per_node(RequestedTotals totals, NodeResources capacity,
                                     int32_t pod_count)
{
    int64_t gpus = MIN(totals.gpus, capacity.gpus);
    if (totals.cpus)
        gpus = MIN(gpus, capacity.cpus * totals.gpus / totals.cpus);
    if (totals.memory_mib)
        gpus = MIN(gpus, capacity.memory_mib * totals.gpus / totals.memory_mib);
    if (!pod_count)
        return gpus;
    int64_t gpus_per_pod = MAX(totals.gpus / pod_count, 1);
    return MAX(gpus / gpus_per_pod, 1) * gpus_per_pod;
}

static NodeSizing calc_sizing(const JobSizer *self, const JobDetails *details,
                              RequestedTotals totals, const SlurmNodeSet *node_set)
{
    const SlurmConfig *config = self->config;
    const Partition *partition = &config->partitions.data[details->partition];
    const JobAttributes *attributes = slurm_get_job_attributes(self->scenario, details->sample_job);
    NodeResources capacity = node_set->capacity;
    /* Each node is allocated numerator / denominator of the totals. */
    int64_t numerator = attributes->node_count || !totals.gpus
                            ? 0
                            : get_max_gpus_per_node(totals, capacity, attributes->pod_count);
    int64_t denominator = totals.gpus;
    if (!numerator) {
        numerator = 1;
        denominator = attributes->node_count
                          ? attributes->node_count
                          : MAX(MAX(divide_round_up(totals.cpus, capacity.cpus), 1),
                                divide_round_up(totals.memory_mib, MAX(capacity.memory_mib, 1)));
    }
    NodeResources resources = {scale_amount(totals.gpus, numerator, denominator),
                               MAX(scale_amount(totals.cpus, numerator, denominator), 1),
                               scale_amount(totals.memory_mib, numerator, denominator)};
    if (config->cr_core)
        resources.cpus = (int32_t)divide_round_up(resources.cpus, node_set->threads_per_core) *
                         node_set->threads_per_core;
    if (config->cr_memory && !resources.memory_mib)
        resources.memory_mib = partition->def_mem.per_node
                                   ? scale_amount(partition->def_mem.per_node, 1, 1)
                                   : scale_amount(partition->def_mem.per_cpu, resources.cpus, 1);
    NodeRequest node_request = {.resources = resources,
                                .is_whole_node = config->is_select_linear ||
                                                 partition->is_exclusive ||
                                                 attributes->options.exclusive > 0,
                                .uses_all_memory = config->cr_memory && !resources.memory_mib};
    return (NodeSizing){node_set, divide_round_up(denominator, numerator), node_request};
}

/* Returns whether the nodes have the job's GPU type, lie in a zone of its team, and overlap its
 * partition. */
static bool is_node_set_allowed(const JobSizer *self, const JobDetails *details,
                                const SlurmNodeSet *node_set)
{
    const Scenario *scenario = self->scenario;
    int32_t pool = scenario->cluster.zones.data[node_set->zone].pool;
    if (details->gpus &&
        !pool_accepts_job_gpu_type(scenario, pool, slurm_get_job(scenario, details->sample_job)))
        return false;
    FOR_EACH (zone, scenario->teams.data[details->team].zones)
        if (*zone == node_set->zone)
            return bitstring_overlaps(node_set->node_bitmap,
                                      self->nodes->partitions[details->partition].node_bitmap);
    return false;
}

/* Sets eligible_bitmap to the allowed nodes whose capacity covers `required_resources`. Returns
 * their GPU type if all have the same type, or else NONE. */
static int32_t build_eligible_bitmap(JobSizer *self, const JobDetails *details,
                                     NodeResources required_resources)
{
    int32_t gpu_type = NONE, match_count = 0;
    Bitstring *bitmap = self->eligible_bitmap;
    bitstring_clear_all(bitmap);
    FOR_EACH (node_set, self->node_sets) {
        if (node_resources_cover(node_set->capacity, required_resources) &&
            is_node_set_allowed(self, details, node_set)) {
            bitstring_or(bitmap, bitmap, node_set->node_bitmap);
            gpu_type =
                match_count++ == 0 || gpu_type == node_set->gpu_type ? node_set->gpu_type : NONE;
        }
    }
    bitstring_and(bitmap, bitmap, self->nodes->partitions[details->partition].node_bitmap);
    return gpu_type;
}

/* Returns whether `sizing` fits when every node is idle. Overwrites `details->node_count`. */
static bool fits_idle_cluster(JobSizer *self, JobDetails *details, NodeSizing sizing)
{
    if (sizing.node_count > self->nodes->node_count)
        return false;
    details->node_count = (int32_t)sizing.node_count;
    build_eligible_bitmap(self, details, sizing.node_request.resources);
    return node_selector_test_job(self->node_selector, (SelectRequest){.details = details},
                                  self->eligible_bitmap);
}

/* Returns the feasible sizing with the fewest nodes. If there is none, marks `details` invalid and
 * returns an infeasible sizing. */
static NodeSizing find_best_sizing(JobSizer *self, JobDetails *details, RequestedTotals totals)
{
    NodeSizing best_sizing = {}, smallest_sizing = {};
    FOR_EACH (node_set, self->node_sets) {
        if (!is_node_set_allowed(self, details, node_set))
            continue;
        NodeSizing sizing = calc_sizing(self, details, totals, node_set);
        if (!node_resources_cover(node_set->capacity, sizing.node_request.resources))
            continue;
        if (!smallest_sizing.node_set || sizing.node_count < smallest_sizing.node_count)
            smallest_sizing = sizing;
        if ((!best_sizing.node_set || sizing.node_count < best_sizing.node_count) &&
            fits_idle_cluster(self, details, sizing))
            best_sizing = sizing;
    }
    if (best_sizing.node_set)
        return best_sizing;
    bool exceeds_partition = smallest_sizing.node_count >
                             self->nodes->partitions[details->partition].total_tres[TRES_NODE];
    details->invalid_reason = exceeds_partition ? "PartitionNodeLimit" : "BadConstraints";
    details->is_rejected = !exceeds_partition || self->config->enforces_part_limits;
    details->obstacle = OBSTACLE_NODES;
    return smallest_sizing.node_set ? smallest_sizing
                                    : calc_sizing(self, details, totals, &self->node_sets.data[0]);
}

/* Equal bitmaps are interned at the same address, which caches use as a key. */
static const Bitstring *intern_bitmap(JobSizer *self, const Bitstring *bitmap)
{
    size_t byte_count = bitstring_get_size(bitmap);
    GBytes *bytes = g_bytes_new_take(g_memdup2(bitmap, byte_count), byte_count);
    GBytes *interned_bytes = g_hash_table_lookup(self->interned_bitmaps, bytes);
    if (interned_bytes)
        g_bytes_unref(bytes);
    else
        g_hash_table_add(self->interned_bitmaps, bytes);
    return g_bytes_get_data(interned_bytes ? interned_bytes : bytes, nullptr);
}

static double calc_billable_tres(const SlurmConfig *config, const JobDetails *details)
{
    const Partition *partition = &config->partitions.data[details->partition];
    if (!partition->has_billing_weights)
        return (double)details->tres_alloc[TRES_CPU];
    double billable_tres = 0;
    for (int32_t tres = 0; tres < MAX_TRES; tres++) {
        double weighted_amount = tres == TRES_BILLING ? 0
                                                      : partition->billing_weights[tres] *
                                                            (double)details->tres_alloc[tres];
        billable_tres = config->priority.max_tres ? fmax(billable_tres, weighted_amount)
                                                  : billable_tres + weighted_amount;
    }
    return billable_tres;
}

void job_sizer_size_job(JobSizer *self, JobDetails *details, int64_t tres_req[MAX_TRES])
{
    const JobAttributes *attributes = slurm_get_job_attributes(self->scenario, details->sample_job);
    RequestedTotals totals = get_job_totals(self, details);
    NodeSizing sizing = find_best_sizing(self, details, totals);
    NodeRequest request = details->node_request = sizing.node_request;
    int32_t gpu_type = build_eligible_bitmap(self, details, request.resources);
    details->eligible_bitmap = intern_bitmap(self, self->eligible_bitmap);
    int64_t node_count = details->node_count = (int32_t)MIN(sizing.node_count, MAX_GPUS);
    bool is_rounded_to_cores = self->config->cr_core && sizing.node_set->threads_per_core > 1;
    details->cpus =
        is_rounded_to_cores ? node_count * request.resources.cpus : MAX(totals.cpus, node_count);
    details->memory_mib =
        totals.memory_mib ? totals.memory_mib : node_count * request.resources.memory_mib;

    NodeResources capacity = sizing.node_set->capacity;
    int64_t *tres_alloc = details->tres_alloc;
    tres_req[TRES_NODE] = tres_alloc[TRES_NODE] = node_count;
    tres_req[TRES_CPU] = MAX(totals.cpus, node_count);
    tres_alloc[TRES_CPU] = request.is_whole_node ? node_count * capacity.cpus : details->cpus;
    tres_req[TRES_GPU] = details->gpus;
    tres_alloc[TRES_GPU] = request.is_whole_node ? node_count * capacity.gpus : details->gpus;
    tres_req[TRES_MEM] = tres_alloc[TRES_MEM] = request.uses_all_memory
                                                    ? node_count * capacity.memory_mib
                                                : details->memory_mib ? details->memory_mib
                                                                      : attributes->memory_mib;
    if (gpu_type != NONE) {
        tres_alloc[TRES_TYPED + gpu_type] = tres_alloc[TRES_GPU];
        tres_req[TRES_TYPED + gpu_type] = attributes->gpu_type != NONE ? details->gpus : 0;
    }
    details->billable_tres = calc_billable_tres(self->config, details);
    tres_alloc[TRES_BILLING] = (int64_t)fmin(details->billable_tres, 1e15);
    tres_alloc[PSEUDO_TRES_JOBS] = 1;
}
