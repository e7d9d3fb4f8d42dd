#include "policies/slurm/config/node_mapping.h"

#include "policies/slurm/config/index_set.h"
#include "sim/util/units.h"

/* The CPUs per GPU of a node whose CPU count is unknown. The value is large enough that CPUs never
 * limit placement. */
constexpr int DEFAULT_CPUS_PER_GPU = 256;

/* The defaults for the nodes of one pool that slurm.conf does not list. */
typedef struct {
    int32_t last_conf_node; /* the highest conf node in the pool, or NONE */
    int32_t template_node;  /* the conf node whose hardware is copied, or NONE */
    IndexArray partitions;
    bool is_resolved; /* `template_node` and `partitions` are computed on first use */
} UnlistedNodeDefaults;

/* Sets the template and the partitions of `defaults`. Returns a description of the partitions. */
static const char *choose_partitions(const SlurmSite *site, const ConfNodeTable *conf_nodes,
                                     const Pool *pool, UnlistedNodeDefaults *defaults)
{
    /* The reference nodes are the nodes of the partition that has the pool's name, or else the
     * pool's last conf node. Unlisted nodes join every partition that contains all reference
     * nodes. */
    int32_t same_name_partition = slurm_find_partition(&site->names, pool->name);
    IndexArray reference_nodes =
        same_name_partition != NONE
            ? *conf_node_table_get_partition_nodes(conf_nodes, same_name_partition)
            : (IndexArray){.data = &defaults->last_conf_node,
                           .count = defaults->last_conf_node != NONE};
    defaults->template_node = conf_node_table_choose_template(conf_nodes, &reference_nodes);
    for (int32_t partition = 0; partition < site->config.partitions.count; partition++) {
        const IndexArray *partition_nodes =
            conf_node_table_get_partition_nodes(conf_nodes, partition);
        int32_t template_node = conf_node_table_choose_template(conf_nodes, partition_nodes);
        bool is_same_kind = template_node != NONE &&
                            (conf_node_table_get_config(conf_nodes, template_node)->gpus > 0) ==
                                (pool->node_size.gpus > 0);
        bool is_selected = reference_nodes.count > 0
                               ? index_set_contains_all(partition_nodes, &reference_nodes)
                           : same_name_partition != NONE ? partition == same_name_partition
                                                         : is_same_kind;
        if (is_selected)
            ARRAY_PUSH(defaults->partitions, partition);
        if (defaults->template_node == NONE && is_same_kind)
            defaults->template_node = template_node;
    }
    if (defaults->partitions.count > 0)
        return same_name_partition != NONE ? "the partition with the pool's name and its supersets"
               : reference_nodes.count > 0 ? "the same partitions as the pool's other nodes"
               : pool->node_size.gpus      ? "every partition that has GPUs"
                                           : "every partition that has no GPUs";
    for (int32_t partition = 0; partition < site->config.partitions.count; partition++)
        ARRAY_PUSH(defaults->partitions, partition);
    return "every partition";
}

static void resolve_defaults(const SlurmSite *site, LoadLog *log, const ConfNodeTable *conf_nodes,
                             const Pool *pool, UnlistedNodeDefaults *defaults)
{
    const char *description = choose_partitions(site, conf_nodes, pool, defaults);
    defaults->is_resolved = true;
    if (site->sources.defines_partitions && !site->sources.provides_nodes)
        scenario_add_assumption(
            &log->diagnostics, "partitions",
            "Nodes of pool '%s' that slurm.conf does not define are assigned to %s%s.", pool->name,
            description,
            defaults->template_node != NONE && !pool->node_size.millicpus
                ? ", with the CPUs and memory per GPU of a slurm.conf node"
                : "");
}

/* Returns a node of `pool`. The CPUs and memory that the pool does not specify are copied from
 * `template_node`, scaled by the GPU count. Disables `cr_memory` if the memory is unknown. */
static SlurmNode make_node(SlurmConfig *config, const ConfNodeTable *conf_nodes, const Pool *pool,
                           int32_t template_node)
{
    Resources node_size = pool->node_size;
    SlurmNode node = {.cpus = CLAMP(node_size.gpus, 1, UINT16_MAX) * DEFAULT_CPUS_PER_GPU,
                      .threads_per_core = 1,
                      .real_memory_mib = INT32_MAX,
                      .weight = 1};
    if (template_node != NONE) {
        const NodeConfigRecord *template_config =
            conf_node_table_get_config(conf_nodes, template_node);
        double scale = template_config->gpus && node_size.gpus
                           ? (double)node_size.gpus / template_config->gpus
                           : 1;
        node = template_config->node;
        node.cpus = (int32_t)CLAMP(node.cpus * scale, MAX(node_size.gpus, 1), MAX_GPUS);
        node.real_memory_mib = (int64_t)CLAMP((double)node.real_memory_mib * scale, 1, INT32_MAX);
    }
    config->cr_memory &= template_node != NONE || node_size.memory_mib > 0;
    if (node_size.millicpus)
        node.cpus = MAX(node_size.millicpus / 1000, 1);
    if (node_size.memory_mib)
        node.real_memory_mib = node_size.memory_mib;
    StringTable *gpu_types = &config->gpu_types;
    bool is_typed = node_size.gpus > 0 && !g_str_equal(pool->gpu_type, UNTYPED_GPU);
    node.gpu_type = is_typed && gpu_types->strings.count < MAX_TRES - TRES_TYPED
                        ? string_table_intern(gpu_types, pool->gpu_type)
                        : string_table_find(gpu_types, pool->gpu_type);
    return node;
}

static void add_to_partition(SlurmSite *site, LoadLog *log, const Cluster *cluster,
                             int32_t partition, int32_t node)
{
    if (!ARRAY_TRY_PUSH(site->config.partitions.data[partition].nodes, node))
        load_log_set_out_of_memory(log);
    site->rules.partitions.data[partition].gpus += cluster_get_node_size(cluster, node).gpus;
}

/* Creates every SlurmNode, and adds the unlisted nodes to their partitions. */
static void add_nodes(SlurmSite *site, LoadLog *log, const ConfNodeTable *conf_nodes,
                      const Cluster *cluster)
{
    g_autofree UnlistedNodeDefaults *defaults_by_pool =
        NEW(UnlistedNodeDefaults, cluster->pools.count);
    for (int32_t pool = 0; pool < cluster->pools.count; pool++)
        defaults_by_pool[pool].last_conf_node = NONE;
    FOR_EACH (node, cluster->nodes) {
        UnlistedNodeDefaults *defaults = &defaults_by_pool[node->pool];
        int32_t conf_node = string_table_find(&conf_nodes->names, node->name);
        defaults->last_conf_node = MAX(defaults->last_conf_node, conf_node);
    }
    for (int32_t node_index = 0; node_index < cluster->nodes.count && !log->has_failed;
         node_index++) {
        const Node *node = &cluster->nodes.data[node_index];
        const Pool *pool = &cluster->pools.data[node->pool];
        UnlistedNodeDefaults *defaults = &defaults_by_pool[node->pool];
        int32_t conf_node = string_table_find(&conf_nodes->names, node->name);
        if (conf_node == NONE || !site->sources.defines_partitions) {
            if (!defaults->is_resolved)
                resolve_defaults(site, log, conf_nodes, pool, defaults);
            FOR_EACH (partition, defaults->partitions)
                add_to_partition(site, log, cluster, *partition, node_index);
        }
        SlurmNode slurm_node = make_node(&site->config, conf_nodes, pool,
                                         conf_node == NONE ? defaults->template_node : conf_node);
        if (!ARRAY_TRY_PUSH(site->config.nodes, slurm_node))
            load_log_set_out_of_memory(log);
    }
    for (int32_t pool = 0; pool < cluster->pools.count; pool++)
        ARRAY_FREE(defaults_by_pool[pool].partitions);
}

bool slurm_map_cluster_nodes(SlurmSite *site, LoadLog *log, const ConfNodeTable *conf_nodes,
                             const Cluster *cluster, const StringTable *node_names)
{
    add_nodes(site, log, conf_nodes, cluster);
    for (int32_t partition = 0; partition < site->config.partitions.count; partition++) {
        const IndexArray *partition_nodes =
            conf_node_table_get_partition_nodes(conf_nodes, partition);
        FOR_EACH (conf_node, *partition_nodes) {
            int32_t node =
                string_table_find(node_names, conf_nodes->names.strings.data[*conf_node]);
            if (node != NONE)
                add_to_partition(site, log, cluster, partition, node);
        }
        index_set_normalize(&site->config.partitions.data[partition].nodes);
    }
    return !log->has_failed;
}

void slurm_drain_down_nodes(const ConfNodeTable *conf_nodes, Scenario *scenario)
{
    OutageEvent outage = {.kind = OUTAGE_DRAIN, .duration = NEVER, .notice = UNSET};
    for (int32_t node = 0; node < scenario->cluster.nodes.count; node++) {
        int32_t conf_node =
            string_table_find(&conf_nodes->names, scenario->cluster.nodes.data[node].name);
        if (conf_node != NONE && conf_nodes->nodes.data[conf_node].state == CONF_NODE_DOWN)
            ARRAY_PUSH(outage.nodes, node);
    }
    if (outage.nodes.count == 0)
        return;
    ARRAY_PUSH(scenario->outages, outage);
    scenario_add_assumption(
        scenario, "nodes",
        "Nodes that are down or drained in slurm.conf (count: %s) stay out of service.",
        format_count(outage.nodes.count).text);
}
