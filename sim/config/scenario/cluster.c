#include "sim/config/scenario/cluster.h"

#include "sim/config/scenario/checkpoint.h"
#include "sim/config/scenario/fabric.h"
#include "sim/config/scenario/failures.h"
#include "sim/config/scenario/nodes.h"
#include "sim/config/shorthands.h"

#include <math.h>

typedef struct {
    int32_t nodes; /* NONE if unspecified */
    ConfigNode *names;
    int32_t gpus_per_node;
    double cpus_per_node, memory_gib_per_node, speed;
    const char *gpu_type;
    ConfigNode *pools, *topology, *fabric, *storage, *failures; /* not valid in a pool */
} RawClusterConfig;

/* A pool accepts the keys from `nodes` onwards. It inherits the keys after `names`. */
#define POOL_SETTINGS (CLUSTER_SETTINGS + 5)
#define INHERITED_SETTINGS (POOL_SETTINGS + 2)
const Setting CLUSTER_SETTINGS[] = {
    {FIELD_SETTING(RawClusterConfig, pools, SETTING_TREE), .help = "node types, by name",
     .keys = POOL_SETTINGS, .nesting = NESTED_BY_NAME},
    {FIELD_SETTING(RawClusterConfig, topology, SETTING_TREE),
     .help = "switch hierarchy, with the keys of Slurm's topology.conf"},
    {FIELD_SETTING(RawClusterConfig, fabric, SETTING_TREE), .help = "inter-node network",
     .keys = FABRIC_SETTINGS},
    {FIELD_SETTING(RawClusterConfig, storage, SETTING_TREE), .help = "checkpoint storage bandwidth",
     .keys = STORAGE_SETTINGS},
    {FIELD_SETTING(RawClusterConfig, failures, SETTING_TREE),
     .help = "node failures: a random model or a log file", .keys = RANDOM_FAILURE_SETTINGS,
     .alternative_keys = FAILURE_LOG_SETTINGS},
    {FIELD_SETTING(RawClusterConfig, nodes, SETTING_INTEGER), .max = MAX_NODES,
     .help = "number of nodes"},
    {FIELD_SETTING(RawClusterConfig, names, SETTING_TREE), .help = "node names, as a host list"},
    {FIELD_SETTING(RawClusterConfig, gpus_per_node, SETTING_INTEGER), "8", .max = MAX_GPUS,
     .help = "GPUs per node"},
    {FIELD_SETTING(RawClusterConfig, cpus_per_node, SETTING_NUMBER), .min = MIN_CPUS_OR_GIB,
     .max = MAX_CPUS_OR_GIB,
     .help = "CPUs per node; CPU requests are enforced only if this is specified"},
    {FIELD_SETTING(RawClusterConfig, memory_gib_per_node, SETTING_NUMBER), .min = MIN_CPUS_OR_GIB,
     .max = MAX_CPUS_OR_GIB,
     .help = "memory per node in GiB; memory requests are enforced only if this is specified"},
    {FIELD_SETTING(RawClusterConfig, gpu_type, SETTING_TEXT),
     .help = "GPU type; if omitted, jobs that request any type may run"},
    {FIELD_SETTING(RawClusterConfig, speed, SETTING_NUMBER), "1", .min = 0.001, .max = 1000,
     .help = "speed relative to the trace's hardware"},
    {},
};

/* The Pool.gpu_type of a pool that specifies none. */
constexpr char DEFAULT_GPU_LABEL[] = "h100";

static bool add_pool(ScenarioParser *parser, const char *name, const RawClusterConfig *raw_config,
                     FileLocation location)
{
    Pool pool = {
        .name = g_strdup(name),
        .gpu_type =
            g_ascii_strdown(raw_config->gpu_type ? raw_config->gpu_type : DEFAULT_GPU_LABEL, -1),
        .is_untyped =
            !raw_config->gpu_type || g_ascii_strcasecmp(raw_config->gpu_type, UNTYPED_GPU) == 0,
        .speed = raw_config->speed,
        .node_size = {raw_config->gpus_per_node, (int32_t)lround(raw_config->cpus_per_node * 1000),
                      (int32_t)lround(raw_config->memory_gib_per_node * 1024)},
    };
    ARRAY_PUSH(parser->scenario->cluster.pools, pool);
    ARRAY_PUSH(parser->pool_node_counts, 0);
    int32_t pool_index = string_table_intern(&parser->pool_names, name);
    if (!raw_config->names)
        return cluster_add_numbered_nodes(parser, pool_index, MAX(raw_config->nodes, 0), 0,
                                          location);

    g_auto(StringTable) names = {};
    if (!config_expand_hostlists(raw_config->names, &names, parser->error))
        return false;
    if (raw_config->nodes != NONE && raw_config->nodes != names.strings.count)
        return set_input_error(parser->error, raw_config->names->location,
                               "nodes is %d, but `names` lists %d hosts", raw_config->nodes,
                               names.strings.count);
    return cluster_add_named_nodes(parser, pool_index, &names, raw_config->names->location);
}

static bool read_pool(ScenarioParser *parser, ConfigNode *pool_config,
                      const ConfigNode *cluster_config)
{
    for (const Setting *setting = INHERITED_SETTINGS;
         setting->key && pool_config->kind == CONFIG_MAP; setting++)
        if (config_get(cluster_config, setting->key) && !config_get(pool_config, setting->key))
            config_set(pool_config, setting->key,
                       config_copy(config_get(cluster_config, setting->key)));
    RawClusterConfig raw_config = {.nodes = NONE};
    if (!settings_bind(pool_config, POOL_SETTINGS, &raw_config, "a pool", parser->error))
        return false;
    if (raw_config.nodes == NONE && !raw_config.names)
        return set_input_error(parser->error, pool_config->location,
                               "pool '%s' requires 'nodes' or 'names'", pool_config->key);
    return add_pool(parser, pool_config->key, &raw_config, pool_config->location);
}

/* Sorts the nodes of all pools into the order of `cluster.names`. */
static bool reorder_nodes(ScenarioParser *parser, const ConfigNode *ordered_hostlist)
{
    Cluster *cluster = &parser->scenario->cluster;
    g_auto(StringTable) names = {};
    if (!config_expand_hostlists(ordered_hostlist, &names, parser->error))
        return false;
    bool is_permutation = names.strings.count == cluster->nodes.count;
    FOR_EACH (name, names.strings)
        is_permutation &= string_table_find(&parser->node_names, *name) != NONE;
    if (!is_permutation)
        return set_input_error(parser->error, ordered_hostlist->location,
                               "with pools, cluster.names only sets the node order, and must list "
                               "exactly the %d nodes of all pools",
                               cluster->nodes.count);
    g_autofree Node *ordered_nodes = TRY_NEW(Node, cluster->nodes.count);
    if (!ordered_nodes)
        return set_out_of_memory_error(parser->error);
    FOR_EACH (node, cluster->nodes)
        ordered_nodes[string_table_find(&names, node->name)] = *node;
    memcpy(cluster->nodes.data, ordered_nodes, cluster->nodes.count * sizeof *ordered_nodes);
    string_table_clear(&parser->node_names);
    parser->node_names = names;
    names = (StringTable){};
    return true;
}

static bool read_pools(ScenarioParser *parser, const ConfigNode *cluster_config,
                       const RawClusterConfig *raw_config)
{
    const ConfigNode *pools = raw_config->pools;
    if (raw_config->nodes != NONE)
        return set_input_error(
            parser->error, config_get(cluster_config, "nodes")->location,
            "cluster.nodes cannot be combined with pools; set cluster.pools.NAME.nodes instead");
    if (pools->kind != CONFIG_MAP || pools->items.count == 0 || pools->items.count > MAX_POOLS)
        return set_input_error(parser->error, pools->location,
                               "pools must be a map of 1 to %d pools, such as {train: {nodes: 12}}",
                               MAX_POOLS);
    FOR_EACH (pool, pools->items)
        if (!read_pool(parser, *pool, cluster_config))
            return false;
    return !raw_config->names || reorder_nodes(parser, raw_config->names);
}

bool scenario_parse_cluster(ScenarioParser *parser, ConfigNode *config)
{
    Cluster *cluster = &parser->scenario->cluster;
    RawClusterConfig raw_config = {.nodes = NONE};
    config_expand_shorthand(config, "cluster", SCENARIO_SHORTHANDS);
    if (!settings_bind(config, CLUSTER_SETTINGS, &raw_config, "the cluster", parser->error) ||
        !(raw_config.pools ? read_pools(parser, config, &raw_config)
                           : add_pool(parser, DEFAULT_POOL_NAME, &raw_config, config->location)) ||
        !scenario_parse_fabric(parser, raw_config.fabric, raw_config.topology))
        return false;
    if (cluster->nodes.count == 0)
        return set_input_error(parser->error, config->location,
                               "the cluster has no nodes; set cluster.nodes or use --nodes");
    parser->initial_node_count = cluster->nodes.count;
    parser->initial_gpus = (int32_t)cluster->gpus;
    return true;
}
