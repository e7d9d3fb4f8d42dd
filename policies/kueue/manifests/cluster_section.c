#include "policies/kueue/manifests/cluster_section.h"

#include "policies/kueue/manifests/gpu_type.h"
#include "policies/kueue/manifests/node_object.h"
#include "sim/config/name_list.h"
#include "sim/config/tree/config_builder.h"
#include "sim/util/units.h"

#include <inttypes.h>

constexpr double BYTES_PER_GIB = 1024.0 * 1024 * 1024;

/* `gpu_type` may be nullptr. */
static ConfigNode *add_pool(ConfigNode *pools, const char *name, int64_t gpus_per_node,
                            const char *gpu_type, FileLocation location)
{
    ConfigNode *pool = config_set(pools, name, config_new(CONFIG_MAP, location));
    config_ensure_list(pool, "names");
    config_set_int(pool, "gpus_per_node", gpus_per_node);
    if (gpu_type)
        config_set_text(pool, "gpu_type", gpu_type);
    return pool;
}

static void add_node_name(ConfigNode *pool, const char *name, FileLocation location)
{
    config_append(config_get(pool, "names"), config_new_scalar(name, location));
}

/* Allocatable CPU and memory vary slightly between Nodes of the same type, but all nodes of a pool
 * have the same size, so the pool uses the maximum. */
static void update_max_capacity(ConfigNode *pool, const char *key, double capacity)
{
    const char *old_capacity = config_get_text(pool, key);
    if (capacity >= MIN_CPUS_OR_GIB &&
        (!old_capacity || g_ascii_strtod(old_capacity, nullptr) < capacity))
        config_set_double(pool, key, MIN(capacity, MAX_CPUS_OR_GIB));
}

/* Nodes share a pool if they have the same GPU type, GPU count and matching flavors. A pool is
 * named after its first flavor. `pool_signatures` is parallel to the items of `pools`. */
static void add_node_to_pool(const KueuePolicy *policy, const ConfigNode *node, ConfigNode *pools,
                             StringTable *pool_signatures)
{
    int64_t gpus = node_object_get_allocatable(node, KUEUE_GPU);
    g_autofree char *gpu_type =
        infer_gpu_type(manifest_get_items(config_get(node, "metadata"), "labels"), "");
    g_autoptr(GString) signature = g_string_new(gpu_type);
    g_string_append_printf(signature, " %" PRId64, gpus);
    const char *flavor_name = nullptr;
    for (int32_t flavor = 0; flavor < policy->config.flavors.count; flavor++)
        if (node_object_matches_flavor(node, kueue_get_flavor_spec(policy, flavor))) {
            if (!flavor_name)
                flavor_name = policy->config.flavors.data[flavor].name;
            g_string_append_printf(signature, " %d", flavor);
        }
    int32_t pool_index = string_table_intern(pool_signatures, signature->str);
    if (pool_index == pools->items.count) {
        const char *name = flavor_name ? flavor_name : "other";
        g_autofree char *unique_name = g_strdup_printf("%s_%d", name, pool_index);
        add_pool(pools, config_get(pools, name) ? unique_name : name, gpus, gpu_type,
                 node->location);
    }
    ConfigNode *pool = pools->items.data[pool_index];
    add_node_name(pool, node->key, node->location);
    update_max_capacity(pool, "cpus_per_node",
                        (double)node_object_get_allocatable(node, KUEUE_CPU) / 1000);
    update_max_capacity(pool, "memory_gib_per_node",
                        (double)node_object_get_allocatable(node, KUEUE_MEMORY) / BYTES_PER_GIB);
}

static void add_pools_from_nodes(const KueuePolicy *policy, ConfigNode *pools,
                                 Scenario *diagnostics)
{
    g_auto(StringTable) pool_signatures = {}, unschedulable_nodes = {};
    FOR_EACH (node, manifest_get_items(policy->objects, "Node")) {
        if (node_object_get_allocatable(*node, KUEUE_GPU) == 0)
            continue;
        if (node_object_is_schedulable(*node))
            add_node_to_pool(policy, *node, pools, &pool_signatures);
        else
            string_table_intern(&unschedulable_nodes, (*node)->key);
    }
    g_autofree char *node_list = format_name_list(&unschedulable_nodes, 0);
    if (*node_list)
        scenario_add_assumption(diagnostics, "cluster",
                                "Nodes that are cordoned or not Ready are excluded: %s.",
                                node_list);
    if (pools->items.count > 0)
        scenario_add_assumption(diagnostics, "cluster",
                                "No cluster is specified, so the Node objects with GPUs are used.");
}

static void add_single_node_pool(ConfigNode *pools, const char *name, int64_t gpus,
                                 const char *gpu_type)
{
    add_node_name(add_pool(pools, name, gpus, gpu_type, pools->location), name, pools->location);
}

/* Each flavor becomes one node with all its nominal GPU quota, so every admitted job fits. */
static bool add_pools_from_quota(const KueueConfig *config, ConfigNode *pools,
                                 Scenario *diagnostics, Error *error)
{
    g_autofree int64_t *gpus_by_flavor = sum_nominal_gpus_by_flavor(config);
    int64_t total_gpus = 0;
    for (int32_t i = 0; i < config->flavors.count; i++) {
        const KueueFlavor *flavor = &config->flavors.data[i];
        total_gpus += MIN(gpus_by_flavor[i], MAX_GPUS + 1);
        if (gpus_by_flavor[i] > 0)
            add_single_node_pool(pools, flavor->name, gpus_by_flavor[i], flavor->gpu_type);
    }
    if (total_gpus > MAX_GPUS)
        return set_input_error(error, pools->location,
                               "total nominal quota of %s GPUs exceeds the maximum cluster size of "
                               "%s GPUs; set cluster.nodes, or use --nodes",
                               format_count(total_gpus).text, format_count(MAX_GPUS).text);
    if (total_gpus == 0)
        add_single_node_pool(pools, "none", 0, nullptr);
    scenario_add_assumption(diagnostics, "cluster",
                            "No cluster is specified, so only quota is enforced: capacity is the "
                            "nominal quota of %s GPUs, and each flavor is shown as one node.",
                            format_count(total_gpus).text);
    return true;
}

bool cluster_section_needs_pools(const ConfigNode *cluster_section)
{
    return cluster_section->kind == CONFIG_MAP && !config_get(cluster_section, "nodes") &&
           !config_get(cluster_section, "names") && !config_get(cluster_section, "pools") &&
           !manifest_get_nested(cluster_section, "fabric", "file", nullptr);
}

bool kueue_generate_pools(KueuePolicy *policy, ConfigNode *cluster_section, Scenario *diagnostics,
                          Error *error)
{
    ConfigNode *pools =
        config_set(cluster_section, "pools", config_new(CONFIG_MAP, policy->objects->location));
    add_pools_from_nodes(policy, pools, diagnostics);
    if (pools->items.count > 0)
        return true;
    policy->config.is_quota_only = true;
    const ConfigNode *failures = config_get(cluster_section, "failures");
    if (failures && !config_text_equals(failures, "none"))
        return set_input_error(
            error, failures->location,
            "cluster.failures requires nodes; set cluster.nodes, or use --nodes");
    return add_pools_from_quota(&policy->config, pools, diagnostics, error);
}
