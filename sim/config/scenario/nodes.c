#include "sim/config/scenario/nodes.h"

#include "sim/util/units.h"

static bool reserve_nodes(ScenarioParser *parser, int32_t pool, int32_t node_count,
                          FileLocation location)
{
    Cluster *cluster = &parser->scenario->cluster;
    if (cluster->nodes.count + node_count > MAX_NODES)
        return set_input_error(parser->error, location,
                               "node count exceeds the maximum of %s per cluster",
                               format_count(MAX_NODES).text);
    if (cluster->gpus + (int64_t)node_count * cluster->pools.data[pool].node_size.gpus > MAX_GPUS)
        return set_input_error(parser->error, location,
                               "GPU count exceeds the maximum of %s per cluster",
                               format_count(MAX_GPUS).text);
    return ARRAY_TRY_RESERVE(cluster->nodes, cluster->nodes.count + node_count) ||
           set_out_of_memory_error(parser->error);
}

static bool add_node(ScenarioParser *parser, int32_t pool, const char *name, Millis join_time,
                     FileLocation location)
{
    Cluster *cluster = &parser->scenario->cluster;
    if (string_table_intern(&parser->node_names, name) < cluster->nodes.count)
        return set_input_error(parser->error, location,
                               "duplicate node name '%s'; rename a pool or change its `names`",
                               name);
    ARRAY_PUSH(cluster->nodes,
               ((Node){.name = g_strdup(name), .pool = pool, .join_time = join_time}));
    cluster->gpus += cluster->pools.data[pool].node_size.gpus;
    parser->pool_node_counts.data[pool]++;
    return true;
}

bool cluster_add_numbered_nodes(ScenarioParser *parser, int32_t pool, int32_t node_count,
                                Millis join_time, FileLocation location)
{
    if (!reserve_nodes(parser, pool, node_count, location))
        return false;
    const char *pool_name = parser->pool_names.strings.data[pool];
    const char *prefix = strcmp(pool_name, DEFAULT_POOL_NAME) == 0 ? "node" : pool_name;
    for (int32_t i = 0; i < node_count; i++) {
        char name[216];
        g_snprintf(name, sizeof name, "%.200s%d", prefix, parser->pool_node_counts.data[pool]);
        if (!add_node(parser, pool, name, join_time, location))
            return false;
    }
    return true;
}

bool cluster_add_named_nodes(ScenarioParser *parser, int32_t pool, const StringTable *names,
                             FileLocation location)
{
    if (!reserve_nodes(parser, pool, names->strings.count, location))
        return false;
    FOR_EACH (name, names->strings)
        if (!add_node(parser, pool, *name, 0, location))
            return false;
    return true;
}
