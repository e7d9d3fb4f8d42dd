#include "sim/config/scenario/zones.h"

#include "sim/util/units.h"

/* Each team stores a list of its zones, so memory use is proportional to teams times zones. */
constexpr int MAX_TEAM_ZONE_PAIRS = 50000000;

typedef struct {
    int32_t initial_gpus, total_gpus; /* excluding and including `add` events */
} ZoneGpus;

static bool may_use_pool(const TeamBuildState *team_state, int32_t pool)
{
    FOR_EACH (allowed_pool, team_state->pools)
        if (*allowed_pool == pool)
            return true;
    return team_state->pools.count == 0;
}

/* Fills `node_owners`, by node, with the owning team or NONE. */
static bool assign_owned_nodes(ScenarioParser *parser, const TeamBuildState *team_states,
                               int32_t *node_owners)
{
    const Scenario *scenario = parser->scenario;
    const Cluster *cluster = &scenario->cluster;
    /* By pool: the index range of its unassigned initial nodes. The range is empty for a pool
     * without GPUs. */
    int32_t next_nodes[MAX_POOLS] = {}, end_nodes[MAX_POOLS] = {};
    for (int32_t node = 0; node < parser->initial_node_count; node++) {
        int32_t pool = cluster->nodes.data[node].pool;
        if (cluster->pools.data[pool].node_size.gpus == 0)
            continue;
        next_nodes[pool] = end_nodes[pool] ? next_nodes[pool] : node;
        end_nodes[pool] = node + 1;
    }
    for (int32_t node = 0; node < cluster->nodes.count; node++)
        node_owners[node] = NONE;

    for (int32_t team = 0; team < scenario->teams.count; team++) {
        const TeamBuildState *team_state = &team_states[team];
        int32_t assigned_count = 0;
        for (int32_t pool = 0;
             pool < cluster->pools.count && assigned_count < team_state->owned_node_count; pool++)
            for (; may_use_pool(team_state, pool) && next_nodes[pool] < end_nodes[pool] &&
                   assigned_count < team_state->owned_node_count;
                 next_nodes[pool]++)
                if (cluster->nodes.data[next_nodes[pool]].pool == pool) {
                    node_owners[next_nodes[pool]] = team;
                    assigned_count++;
                }
        if (assigned_count < team_state->owned_node_count)
            return set_input_error(
                parser->error, team_state->location,
                "team '%s' specifies %d dedicated nodes, but only %d are available",
                scenario->teams.data[team].name, team_state->owned_node_count, assigned_count);
    }
    return true;
}

static void group_nodes_into_zones(Cluster *cluster, const int32_t *node_owners)
{
    g_auto(StringTable) keys = {};
    /* Adjacent nodes usually have the same key, so the previous lookup is reused. */
    int32_t previous_key[3], zone = NONE;
    for (int32_t node_index = 0; node_index < cluster->nodes.count; node_index++) {
        Node *node = &cluster->nodes.data[node_index];
        const int32_t key[] = {node->pool, node_owners[node_index],
                               node->switches[MAX_SWITCH_LEVELS - 1]};
        if (node_index == 0 || memcmp(key, previous_key, sizeof key) != 0) {
            char key_text[40];
            g_snprintf(key_text, sizeof key_text, "%d %d %d", key[0], key[1], key[2]);
            zone = string_table_intern(&keys, key_text);
            memcpy(previous_key, key, sizeof key);
        }
        node->zone = zone;
        if (node->zone == cluster->zones.count)
            ARRAY_PUSH(cluster->zones,
                       ((Zone){.pool = node->pool, .owner = node_owners[node_index]}));
        ARRAY_PUSH(cluster->zones.data[node->zone].nodes, node_index);
    }
}

/* `switch_node_counts` is scratch space, which is all zero on entry and on return. */
static void compute_max_nodes_per_switch(const Cluster *cluster, Zone *zone,
                                         int32_t *switch_node_counts)
{
    for (int32_t level = 0; level < MAX_SWITCH_LEVELS; level++) {
        FOR_EACH (node, zone->nodes) {
            int32_t node_count = ++switch_node_counts[cluster->nodes.data[*node].switches[level]];
            zone->max_nodes_per_switch[level] = MAX(zone->max_nodes_per_switch[level], node_count);
        }
        FOR_EACH (node, zone->nodes)
            switch_node_counts[cluster->nodes.data[*node].switches[level]] = 0;
    }
}

static ZoneGpus count_zone_gpus(const ScenarioParser *parser, const Zone *zone)
{
    int32_t gpus_per_node = parser->scenario->cluster.pools.data[zone->pool].node_size.gpus;
    ZoneGpus zone_gpus = {.total_gpus = gpus_per_node * zone->nodes.count};
    FOR_EACH (node, zone->nodes)
        zone_gpus.initial_gpus += *node < parser->initial_node_count ? gpus_per_node : 0;
    return zone_gpus;
}

static bool add_zone_to_teams(ScenarioParser *parser, TeamBuildState *team_states,
                              int32_t zone_index)
{
    Scenario *scenario = parser->scenario;
    const Zone *zone = &scenario->cluster.zones.data[zone_index];
    ZoneGpus zone_gpus = count_zone_gpus(parser, zone);
    bool is_owned = zone->owner != NONE;
    int32_t end_team = is_owned ? zone->owner + 1 : scenario->teams.count;
    for (int32_t team = is_owned ? zone->owner : 0; team < end_team; team++) {
        if (!is_owned && (team_states[team].owned_node_count > 0 ||
                          !may_use_pool(&team_states[team], zone->pool)))
            continue;
        if (!ARRAY_TRY_PUSH(scenario->teams.data[team].zones, zone_index))
            return set_out_of_memory_error(parser->error);
        team_states[team].initial_gpus += zone_gpus.initial_gpus;
        team_states[team].total_gpus += zone_gpus.total_gpus;
    }
    return true;
}

bool zones_build(ScenarioParser *parser, TeamBuildState *team_states)
{
    Scenario *scenario = parser->scenario;
    Cluster *cluster = &scenario->cluster;
    g_autofree int32_t *node_owners = TRY_NEW(int32_t, cluster->nodes.count);
    if (!node_owners)
        return set_out_of_memory_error(parser->error);
    if (!assign_owned_nodes(parser, team_states, node_owners))
        return false;
    group_nodes_into_zones(cluster, node_owners);
    g_autofree int32_t *switch_node_counts = TRY_NEW(int32_t, cluster->nodes.count);
    if (!switch_node_counts)
        return set_out_of_memory_error(parser->error);
    FOR_EACH (zone, cluster->zones)
        compute_max_nodes_per_switch(cluster, zone, switch_node_counts);

    int64_t shared_zone_count = 0;
    FOR_EACH (zone, cluster->zones)
        shared_zone_count += zone->owner == NONE;
    if (shared_zone_count * scenario->teams.count > MAX_TEAM_ZONE_PAIRS)
        return set_input_error(parser->error, (FileLocation){},
                               "team count (%s) times the number of shared pools and disconnected "
                               "fabrics (%s) exceeds the maximum of %s",
                               format_count(scenario->teams.count).text,
                               format_count(shared_zone_count).text,
                               format_count(MAX_TEAM_ZONE_PAIRS).text);
    for (int32_t zone = 0; zone < cluster->zones.count; zone++)
        if (!add_zone_to_teams(parser, team_states, zone))
            return false;
    return true;
}
