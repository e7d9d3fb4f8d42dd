#include "policies/kueue/manifests/node_mapping.h"

#include "policies/kueue/manifests/api_constants.h"
#include "policies/kueue/manifests/node_object.h"
#include "sim/config/name_list.h"

/* The allocatable CPU of a node whose pool does not limit it. */
constexpr int64_t UNLIMITED_MILLICPUS = INT64_C(1) << 42;

/* Returns an array parallel to the cluster's nodes, with the Node object of the same name or
 * nullptr. Returns nullptr if no node has an object. Free the array with g_free. */
static const ConfigNode **match_node_objects(const KueuePolicy *policy, Scenario *scenario)
{
    const Cluster *cluster = &scenario->cluster;
    ManifestItems objects = manifest_get_items(policy->objects, "Node");
    if (policy->config.is_quota_only || objects.count == 0)
        return nullptr;
    g_autoptr(GHashTable) objects_by_name = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH (object, objects)
        g_hash_table_insert(objects_by_name, (*object)->key, *object);
    g_autofree const ConfigNode **node_objects = NEW(const ConfigNode *, cluster->nodes.count);
    bool has_match = false;
    for (int32_t i = 0; i < cluster->nodes.count; i++) {
        node_objects[i] = g_hash_table_lookup(objects_by_name, cluster->nodes.data[i].name);
        has_match |= node_objects[i] != nullptr;
    }
    if (has_match)
        return g_steal_pointer(&node_objects);
    scenario_add_unmodelled_setting(
        scenario, objects.data[0]->location,
        "The Node objects are ignored, because their names match no node in the cluster.");
    return nullptr;
}

static bool is_topology_level(const KueueConfig *config, const char *label_key)
{
    FOR_EACH (topology, config->topologies)
        FOR_EACH (level, topology->levels)
            if (g_str_equal(*level, label_key))
                return true;
    return false;
}

/* `object` may be nullptr. */
static KueueNode build_node_from_object(const KueueConfig *config, const ConfigNode *object)
{
    KueueNode node = {};
    FOR_EACH (label, manifest_get_items(config_get(object, "metadata"), "labels"))
        if ((*label)->text && is_topology_level(config, (*label)->key))
            ARRAY_PUSH(node.labels,
                       ((KueueLabel){g_strdup((*label)->key), g_strdup((*label)->text)}));
    for (KueueResource resource = 0; resource < KUEUE_RESOURCE_COUNT; resource++)
        node.allocatable[resource] = node_object_get_allocatable(object, resource);
    return node;
}

/* The hostname level maps to the node itself. The other levels of each Topology, from the lowest,
 * map to the node's switches, from the leaf. Label values are zero-padded to sort numerically. */
static KueueNode build_node_from_fabric(const KueueConfig *config, const Cluster *cluster,
                                        int32_t node_index)
{
    Resources node_size = cluster_get_node_size(cluster, node_index);
    KueueNode node = {
        .allocatable = {
            [KUEUE_GPU] = node_size.gpus,
            [KUEUE_CPU] = node_size.millicpus ? node_size.millicpus : UNLIMITED_MILLICPUS,
            [KUEUE_MEMORY] =
                node_size.memory_mib ? (int64_t)node_size.memory_mib << 20 : MAX_ALLOCATABLE,
            [KUEUE_PODS] = MAX(DEFAULT_PODS_PER_NODE, node_size.gpus),
        }};
    const int32_t *switches = cluster->nodes.data[node_index].switches;
    FOR_EACH (topology, config->topologies) {
        int32_t switch_level = 0;
        for (int32_t level_index = topology->levels.count - 1; level_index >= 0; level_index--) {
            const char *key = topology->levels.data[level_index];
            bool is_hostname = g_str_equal(key, HOSTNAME_LABEL);
            int32_t domain_index = is_hostname ? node_index : switches[switch_level];
            if (!is_hostname && switch_level < MAX_SWITCH_LEVELS - 1)
                switch_level++;
            ARRAY_PUSH(node.labels,
                       ((KueueLabel){g_strdup(key), g_strdup_printf("%07d", domain_index)}));
        }
    }
    return node;
}

/* `node_objects` is the result of match_node_objects(). */
static bool build_nodes(KueueConfig *config, const ConfigNode **node_objects, Scenario *scenario,
                        Error *error)
{
    const Cluster *cluster = &scenario->cluster;
    if (!ARRAY_TRY_RESERVE(config->nodes, cluster->nodes.count))
        return set_out_of_memory_error(error);
    for (int32_t i = 0; i < cluster->nodes.count; i++)
        ARRAY_PUSH(config->nodes, node_objects ? build_node_from_object(config, node_objects[i])
                                               : build_node_from_fabric(config, cluster, i));
    if (!node_objects)
        scenario_add_assumption(scenario, "topology",
                                "Without Node objects, the Topology levels above the node map to "
                                "the fabric's leaves, then its spines.");
    return true;
}

static bool has_all_level_labels(const ConfigNode *node_object, const KueueTopology *topology)
{
    const ConfigNode *labels = manifest_get_nested(node_object, "metadata", "labels", nullptr);
    FOR_EACH (level, topology->levels)
        if (!config_get_text(labels, *level))
            return false;
    return true;
}

static void map_flavor_by_node_objects(KueuePolicy *policy, int32_t flavor_index,
                                       const Cluster *cluster, const ConfigNode **node_objects)
{
    KueueFlavor *flavor = &policy->config.flavors.data[flavor_index];
    const ConfigNode *spec = kueue_get_flavor_spec(policy, flavor_index);
    g_autofree bool *is_zone_matched = NEW(bool, cluster->zones.count);
    for (int32_t node = 0; node < cluster->nodes.count; node++) {
        if (!node_object_matches_flavor(node_objects[node], spec))
            continue;
        is_zone_matched[cluster->nodes.data[node].zone] = true;
        if (flavor->topology != NONE &&
            has_all_level_labels(node_objects[node],
                                 &policy->config.topologies.data[flavor->topology]))
            ARRAY_PUSH(flavor->nodes, node);
    }
    for (int32_t zone = 0; zone < cluster->zones.count; zone++)
        if (is_zone_matched[zone])
            ARRAY_PUSH(flavor->zones, zone);
}

/* Selects the pool that has the flavor's name or, if there is none, the pools with its GPU type. If
 * no pool matches, the flavor may use every node. */
static void map_flavor_by_pools(KueueFlavor *flavor, const Cluster *cluster)
{
    bool has_name_match = false;
    FOR_EACH (zone, cluster->zones)
        has_name_match |= g_str_equal(cluster->pools.data[zone->pool].name, flavor->name);
    g_autofree bool *is_zone_matched = NEW(bool, cluster->zones.count);
    for (int32_t zone = 0; zone < cluster->zones.count; zone++) {
        const Pool *pool = &cluster->pools.data[cluster->zones.data[zone].pool];
        is_zone_matched[zone] = has_name_match ? g_str_equal(pool->name, flavor->name)
                                               : g_strcmp0(pool->gpu_type, flavor->gpu_type) == 0;
        if (is_zone_matched[zone])
            ARRAY_PUSH(flavor->zones, zone);
    }
    for (int32_t node = 0; flavor->topology != NONE && node < cluster->nodes.count; node++)
        if (flavor->zones.count == 0 || is_zone_matched[cluster->nodes.data[node].zone])
            ARRAY_PUSH(flavor->nodes, node);
}

static void report_unmatched_flavors(const KueuePolicy *policy, bool uses_node_objects,
                                     Scenario *scenario)
{
    const KueueConfig *config = &policy->config;
    g_autofree int64_t *gpus_by_flavor = sum_nominal_gpus_by_flavor(config);
    g_auto(StringTable) unrestricted_flavors = {};
    for (int32_t i = 0; i < config->flavors.count; i++) {
        const KueueFlavor *flavor = &config->flavors.data[i];
        const ConfigNode *spec = kueue_get_flavor_spec(policy, i);
        if (gpus_by_flavor[i] == 0 || !spec)
            continue;
        if (flavor->topology != NONE && flavor->nodes.count == 0)
            scenario_add_warning(scenario, "flavor-without-nodes", spec->location,
                                 "flavor '%s' admits no workloads: no Ready node has both its "
                                 "nodeLabels and every label of its Topology",
                                 flavor->name);
        else if (flavor->zones.count == 0 &&
                 (uses_node_objects || flavor->gpu_type || scenario->cluster.pools.count > 1))
            string_table_intern(&unrestricted_flavors, flavor->name);
    }
    g_autofree char *flavor_list = format_name_list(&unrestricted_flavors, 0);
    if (*flavor_list)
        scenario_add_assumption(scenario, "flavors",
                                "These flavors can use any node, because %s: %s.",
                                uses_node_objects ? "no node matches their nodeLabels"
                                                  : "no pool matches their name or GPU type",
                                flavor_list);
}

static bool has_topology_flavor(const KueueConfig *config)
{
    FOR_EACH (flavor, config->flavors)
        if (flavor->topology != NONE)
            return true;
    return false;
}

static void remove_topologies(KueuePolicy *policy, Scenario *scenario)
{
    for (int32_t i = 0; i < policy->config.flavors.count; i++) {
        KueueFlavor *flavor = &policy->config.flavors.data[i];
        if (flavor->topology != NONE)
            scenario_add_unmodelled_setting(
                scenario, config_get(kueue_get_flavor_spec(policy, i), "topologyName")->location,
                "ResourceFlavor '%s': spec.topologyName is ignored without nodes; specify Node "
                "objects or a cluster.",
                flavor->name);
        flavor->topology = NONE;
    }
    FOR_EACH (attributes, scenario->trace.attributes)
        attributes->options.topology = NONE;
}

bool kueue_map_flavors_to_nodes(KueuePolicy *policy, Scenario *scenario, Error *error)
{
    KueueConfig *config = &policy->config;
    g_autofree const ConfigNode **node_objects = match_node_objects(policy, scenario);
    if (has_topology_flavor(config)) {
        if (config->is_quota_only)
            remove_topologies(policy, scenario);
        else if (!build_nodes(config, node_objects, scenario, error))
            return false;
    }
    for (int32_t i = 0; i < config->flavors.count; i++)
        if (node_objects)
            map_flavor_by_node_objects(policy, i, &scenario->cluster, node_objects);
        else
            map_flavor_by_pools(&config->flavors.data[i], &scenario->cluster);
    report_unmatched_flavors(policy, node_objects != nullptr, scenario);
    return true;
}
