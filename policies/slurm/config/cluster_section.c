#include "policies/slurm/config/cluster_section.h"

#include "policies/slurm/parser/record.h"
#include "policies/slurm/parser/record_map.h"
#include "sim/config/settings.h"
#include "sim/config/shorthands.h"
#include "sim/config/tree/config_builder.h"
#include "sim/util/hostlist.h"

/* The keys of `cluster` that specify nodes. */
static const char *const NODE_KEYS[] = {
    "nodes", "names", "pools", "gpus_per_node", "gpu_type", "cpus_per_node", "memory_gib_per_node"};

typedef struct {
    ConfigNode *pool;
    GPtrArray *node_names;
} GeneratedPool;

static char *format_hostlist(const GPtrArray *names)
{
    return hostlist_compress((char **)names->pdata, (int32_t)names->len);
}

static ConfigNode *make_pool(const NodeConfigRecord *config, bool cr_memory)
{
    ConfigNode *pool = config_new(CONFIG_MAP, config->record->location);
    const char *gpu_type = config->gpu_type ? config->gpu_type : UNTYPED_GPU;
    config_set_text(pool, "gpu_type", config->gpus == 0 ? "cpu" : gpu_type);
    config_set_int(pool, "gpus_per_node", config->gpus);
    config_set_int(pool, "cpus_per_node", config->node.cpus);
    if (cr_memory)
        config_set_double(pool, "memory_gib_per_node",
                          MAX((double)config->node.real_memory_mib / 1024, 0.001));
    return pool;
}

/* Adds `generated_pool` to `pools` under the name of its GPU type, with a numeric suffix if that
 * name is already in `pools` or `add_nodes`. */
static void add_pool(RecordMap *pools, const GeneratedPool *generated_pool,
                     const ConfigNode *add_nodes)
{
    const char *gpu_type = config_get_text(generated_pool->pool, "gpu_type");
    g_autofree char *name = g_strdup(gpu_type);
    for (int suffix = 2; record_map_find(pools, name) || config_get(add_nodes, name); suffix++) {
        g_free(name);
        name = g_strdup_printf("%s-%d", gpu_type, suffix);
    }
    g_autofree char *hostlist = format_hostlist(generated_pool->node_names);
    config_set_text(generated_pool->pool, "names", hostlist);
    record_map_add(pools, name, generated_pool->pool);
}

/* Adds to `pools` one pool for each combination of GPUs, CPUs and memory. Returns the hostlist of
 * all their nodes, in Slurm's order; free it with g_free. */
static char *add_conf_node_pools(ConfigNode *pools, LoadLog *log, const ConfNodeTable *conf_nodes,
                                 bool cr_memory, const ConfigNode *add_nodes)
{
    g_auto(StringTable) hardware_keys = {};
    g_autoptr(GPtrArray) all_names = g_ptr_array_new();
    ARRAY(GeneratedPool) generated_pools = {};
    for (int32_t node = 0; node < conf_nodes->nodes.count && generated_pools.count <= MAX_POOLS;
         node++) {
        if (conf_nodes->nodes.data[node].state == CONF_NODE_FUTURE)
            continue;
        const NodeConfigRecord *config = conf_node_table_get_config(conf_nodes, node);
        g_autofree char *hardware_key =
            g_strdup_printf("%d %d %d %s", config->gpus, config->node.cpus,
                            cr_memory ? (int)config->node.real_memory_mib : 0,
                            config->gpu_type ? config->gpu_type : "");
        int32_t pool_index = string_table_intern(&hardware_keys, hardware_key);
        if (pool_index == generated_pools.count)
            ARRAY_PUSH(generated_pools,
                       ((GeneratedPool){make_pool(config, cr_memory), g_ptr_array_new()}));
        if (pool_index == MAX_POOLS)
            load_log_set_error(
                log, config->record->location,
                "node type count (by GPUs, CPUs and memory) exceeds the maximum of %d", MAX_POOLS);
        g_assert(generated_pools.data);
        g_ptr_array_add(generated_pools.data[pool_index].node_names,
                        conf_nodes->names.strings.data[node]);
        g_ptr_array_add(all_names, conf_nodes->names.strings.data[node]);
    }
    g_auto(RecordMap) pool_map = record_map_make(pools);
    FOR_EACH (generated_pool, generated_pools) {
        add_pool(&pool_map, generated_pool, add_nodes);
        g_ptr_array_unref(generated_pool->node_names);
    }
    ARRAY_FREE(generated_pools);
    return format_hostlist(all_names);
}

/* Adds the pool for `partition_entry`, an item of `add_nodes`, and appends its nodes to `hostlist`.
 * The pool has the partition's name, by which slurm_map_cluster_nodes assigns its nodes to the
 * partition. */
static void add_extra_node_pool(ConfigNode *pools, const SlurmSite *site, LoadLog *log,
                                const ConfNodeTable *conf_nodes, ConfigNode *partition_entry,
                                GString *hostlist)
{
    static const Setting NODE_COUNT = {
        .key = "add_nodes", .type = SETTING_INTEGER, .max = MAX_NODES};
    int32_t partition = slurm_find_partition(&site->names, partition_entry->key);
    int32_t template_node =
        partition == NONE
            ? NONE
            : conf_node_table_choose_template(
                  conf_nodes, conf_node_table_get_partition_nodes(conf_nodes, partition));
    if (template_node == NONE) {
        load_log_set_error(log, partition_entry->location,
                           "add_nodes: partition '%.60s' is not defined or has no node to copy",
                           partition_entry->key);
        return;
    }
    int32_t node_count = 0;
    if (!LOAD_LOG_CALL(log, setting_bind, partition_entry, &NODE_COUNT, &node_count) ||
        node_count == 0)
        return;
    ConfigNode *pool =
        make_pool(conf_node_table_get_config(conf_nodes, template_node), site->config.cr_memory);
    config_set(pools, partition_entry->key, pool);
    g_autofree char *names = g_strdup_printf("%s-new[1-%d]", partition_entry->key, node_count);
    config_set_text(pool, "names", names)->location = partition_entry->location;
    g_string_append_printf(hostlist, ",%s", names);
}

static void generate_nodes(ConfigNode *cluster, const SlurmSite *site, LoadLog *log,
                           const ConfNodeTable *conf_nodes, const ConfigNode *add_nodes)
{
    FileLocation conf_location = site->sources.conf->location;
    ConfigNode *pools = slurm_record_ensure_map(cluster, "pools", conf_location);
    g_autofree char *conf_hostlist =
        add_conf_node_pools(pools, log, conf_nodes, site->config.cr_memory, add_nodes);
    g_autoptr(GString) hostlist = g_string_new(conf_hostlist);
    if (add_nodes->kind != CONFIG_MAP)
        load_log_set_error(
            log, add_nodes->location,
            "add_nodes must be a map from partition to node count, such as {gpu: 4}");
    else
        FOR_EACH (partition_entry, add_nodes->items)
            add_extra_node_pool(pools, site, log, conf_nodes, *partition_entry, hostlist);
    config_set_text(cluster, "names", hostlist->str)->location = conf_location;
    if (pools->items.count == 0)
        load_log_set_error(
            log, conf_location,
            "the configuration defines no nodes; use --nodes, or specify a cluster in "
            "the scenario");
}

/* Returns whether the scenario's `cluster` determines its switches, by `topology` or by
 * `fabric`. */
static bool specifies_switches(const ConfigNode *cluster, bool specifies_nodes)
{
    const ConfigNode *fabric = config_get(cluster, "fabric");
    return config_get(cluster, "topology") ||
           (fabric && (specifies_nodes || fabric->text || config_get(fabric, "file") ||
                       config_get(fabric, "preset") || config_get(fabric, "leaves_per_spine")));
}

bool slurm_generate_cluster_section(SlurmSite *site, LoadLog *log, const ConfNodeTable *conf_nodes,
                                    const ConfigNode *tree, ConfigNode *root)
{
    ConfigNode *cluster = config_ensure_map(root, "cluster");
    config_expand_shorthand(cluster, "cluster", SCENARIO_SHORTHANDS);
    /* The scenario parser rejects a `cluster` that is not a map. */
    if (cluster->kind != CONFIG_MAP)
        return true;
    bool specifies_nodes = false;
    for (size_t i = 0; i < G_N_ELEMENTS(NODE_KEYS); i++)
        specifies_nodes |= config_get(cluster, NODE_KEYS[i]) != nullptr;
    site->sources.provides_nodes = !specifies_nodes;
    if (!specifies_nodes)
        generate_nodes(cluster, site, log, conf_nodes, slurm_record_get_map(tree, "add_nodes"));
    else if (config_get(tree, "add_nodes"))
        load_log_set_error(
            log, config_get_location(tree, "add_nodes", nullptr),
            "add_nodes extends the nodes of slurm.conf, so it cannot be combined with "
            "nodes specified in the scenario's cluster");
    const ConfigNode *topology = config_get(tree, "topology");
    site->sources.provides_topology = topology && !specifies_switches(cluster, specifies_nodes);
    if (site->sources.provides_topology)
        config_set(cluster, "topology", config_copy(topology));
    return !log->has_failed;
}

void slurm_restore_cluster_section(const SiteSources *sources, ConfigNode *root)
{
    ConfigNode *cluster = config_get(root, "cluster");
    for (size_t i = 0; sources->provides_nodes && i < G_N_ELEMENTS(NODE_KEYS); i++)
        config_remove(cluster, NODE_KEYS[i]);
    if (sources->provides_topology)
        config_remove(cluster, "topology");
}
