#include "sim/config/scenario/fabric.h"

#include "sim/config/scenario/fabric_topology.h"
#include "sim/config/shorthands.h"
#include "sim/util/units.h"

constexpr int MAX_OVERSUBSCRIPTION = 1000;

typedef struct {
    int preset;
    int32_t nodes_per_leaf, leaves_per_spine;
    const char *file;
    ConfigNode *ignore, *oversubscription, *core_oversubscription;
    double communication, nvlink_gb_s, port_gb_s;
} RawFabricConfig;

static const char *const PRESET_NAMES[] = {"superpod", nullptr};
/* Indexed like PRESET_NAMES. Two tiers of 64-port switches connect at most 8 SuperPOD scalable
 * units of 32 nodes. */
static const char *const PRESET_YAML[] = {"leaves_per_spine: 8"};

const Setting FABRIC_SETTINGS[] = {
    {FIELD_SETTING(RawFabricConfig, preset, SETTING_CHOICE), .choices = PRESET_NAMES,
     .help = "predefined fabric design"},
    {FIELD_SETTING(RawFabricConfig, file, SETTING_TEXT),
     .help = "topology file: a Slurm topology.conf or ibnetdiscover output"},
    {FIELD_SETTING(RawFabricConfig, ignore, SETTING_TREE),
     .help = "host list to omit from the topology file"},
    {FIELD_SETTING(RawFabricConfig, nodes_per_leaf, SETTING_INTEGER), "32", .min = 1,
     .max = MAX_NODES, .help = "number of nodes per leaf (one hop apart)"},
    {FIELD_SETTING(RawFabricConfig, leaves_per_spine, SETTING_INTEGER), .min = 1, .max = MAX_NODES,
     .help = "number of leaves per spine group"},
    {FIELD_SETTING(RawFabricConfig, oversubscription, SETTING_TREE), "1",
     .help = "oversubscription ratio across leaves, such as 2 or 2:1"},
    {FIELD_SETTING(RawFabricConfig, core_oversubscription, SETTING_TREE),
     .help = "end-to-end oversubscription ratio across spine groups"},
    {FIELD_SETTING(RawFabricConfig, communication, SETTING_FRACTION), "0.15",
     .help = "network fraction of step time at the best placement"},
    {FIELD_SETTING(RawFabricConfig, nvlink_gb_s, SETTING_NUMBER), "365", .min = 0.1, .max = 1e6,
     .help = "all-reduce bandwidth within a node, in GB/s"},
    {FIELD_SETTING(RawFabricConfig, port_gb_s, SETTING_NUMBER), "47", .min = 0.1, .max = 1e6,
     .help = "all-reduce bandwidth per GPU network port, in GB/s"},
    {},
};

/* Parses "2" or "2:1". */
static bool read_ratio(const ConfigNode *value, double *ratio, Error *error)
{
    g_auto(GStrv) operands = g_strsplit(value->text ? value->text : "", ":", 2);
    double downlink_bandwidth, uplink_bandwidth = 1;
    if (!operands[0] || !number_parse(operands[0], &downlink_bandwidth) ||
        (operands[1] && !number_parse(operands[1], &uplink_bandwidth)) || uplink_bandwidth <= 0 ||
        downlink_bandwidth < uplink_bandwidth ||
        downlink_bandwidth > uplink_bandwidth * MAX_OVERSUBSCRIPTION)
        return set_input_error(error, value->location, "%s must be from 1 to %d, such as 2 or 2:1",
                               value->key, MAX_OVERSUBSCRIPTION);
    *ratio = downlink_bandwidth / uplink_bandwidth;
    return true;
}

static bool apply_preset(ConfigNode *fabric_config, Error *error)
{
    ConfigNode *preset_name = config_get(fabric_config, "preset");
    RawFabricConfig raw_config;
    if (!preset_name)
        return true;
    if (!setting_bind(preset_name, &FABRIC_SETTINGS[0], &raw_config, error))
        return false;
    g_autoptr(ConfigNode) preset =
        config_parse_text(PRESET_YAML[raw_config.preset], preset_name->text, error);
    if (!preset)
        return false;
    FOR_EACH (setting, preset->items)
        if (!config_get(fabric_config, (*setting)->key))
            config_set(fabric_config, (*setting)->key, config_copy(*setting));
    return true;
}

static bool read_oversubscription(ScenarioParser *parser, ConfigNode *config,
                                  const RawFabricConfig *raw_config)
{
    const ConfigNode *core_ratio_config = raw_config->core_oversubscription;
    if (!core_ratio_config)
        core_ratio_config =
            config_set(config, "core_oversubscription", config_copy(raw_config->oversubscription));
    double *ratios = parser->scenario->cluster.fabric.oversubscription;
    ratios[0] = 1;
    for (int level = 1; level < MAX_SWITCH_LEVELS; level++)
        if (!read_ratio(level == 1 ? raw_config->oversubscription : core_ratio_config,
                        &ratios[level], parser->error))
            return false;
    if (ratios[2] < ratios[1])
        scenario_add_warning(
            parser->scenario, "core-faster-than-spines", core_ratio_config->location,
            "core_oversubscription (%g) is below oversubscription (%g), so jobs run faster across "
            "the core than between adjacent leaves; specify the end-to-end ratio",
            ratios[2], ratios[1]);
    return true;
}

static bool assign_initial_switches(ScenarioParser *parser, const ConfigNode *config,
                                    const RawFabricConfig *raw_config, ConfigNode *topology)
{
    if (topology && (raw_config->file || raw_config->leaves_per_spine))
        return set_input_error(parser->error, config->location,
                               "cluster.topology cannot be combined with the fabric's file, preset "
                               "or leaves_per_spine");
    if (raw_config->file && raw_config->leaves_per_spine)
        return set_input_error(parser->error, config->location,
                               "fabric.file cannot be combined with preset or leaves_per_spine");
    if (raw_config->file)
        return fabric_apply_topology_file(parser, config_get(config, "file"), raw_config->ignore);
    if (raw_config->ignore)
        return set_input_error(parser->error, raw_config->ignore->location,
                               "'ignore' requires 'file'");
    if (topology)
        return fabric_apply_inline_topology(parser, topology);
    fabric_assign_switches(parser, 0);
    return true;
}

bool scenario_parse_fabric(ScenarioParser *parser, ConfigNode *config, ConfigNode *topology)
{
    Fabric *fabric = &parser->scenario->cluster.fabric;
    fabric->slows_jobs = config && !config_text_equals(config, "none");
    g_autoptr(ConfigNode) defaults = config_new(CONFIG_MAP, (FileLocation){});
    if (!fabric->slows_jobs)
        config = defaults;
    config_expand_shorthand(config, "fabric", SCENARIO_SHORTHANDS);

    RawFabricConfig raw_config = {};
    if (!apply_preset(config, parser->error) ||
        !settings_bind(config, FABRIC_SETTINGS, &raw_config, "the fabric", parser->error))
        return false;
    fabric->nvlink_gb_s = raw_config.nvlink_gb_s;
    fabric->port_gb_s = raw_config.port_gb_s;
    parser->default_communication = raw_config.communication;
    parser->fabric_layout =
        (FabricLayout){raw_config.nodes_per_leaf, raw_config.leaves_per_spine, 0};
    return read_oversubscription(parser, config, &raw_config) &&
           assign_initial_switches(parser, config, &raw_config, topology);
}

/* An explicit topology does not cover nodes that events add. The added nodes are assigned to new
 * leaves, under the same spines as the last node of their pool. */
static void extend_topology(Cluster *cluster, const FabricLayout *layout, int32_t first_node)
{
    Node *nodes = cluster->nodes.data;
    const Node *reference_node = &nodes[layout->topology_node_count - 1];
    int32_t last_leaf = 0;
    for (const Node *node = nodes; node < nodes + first_node; node++) {
        last_leaf = MAX(last_leaf, node->switches[0]);
        reference_node = node->pool == nodes[first_node].pool ? node : reference_node;
    }
    for (int32_t node = first_node; node < cluster->nodes.count; node++) {
        memcpy(nodes[node].switches, reference_node->switches, sizeof reference_node->switches);
        nodes[node].switches[0] = last_leaf + 1 + (node - first_node) / layout->nodes_per_leaf;
    }
}

void fabric_assign_switches(ScenarioParser *parser, int32_t first_node)
{
    const FabricLayout *layout = &parser->fabric_layout;
    Cluster *cluster = &parser->scenario->cluster;
    if (layout->topology_node_count > 0) {
        extend_topology(cluster, layout, first_node);
        return;
    }
    for (int32_t node = first_node; node < cluster->nodes.count; node++) {
        int32_t *switches = cluster->nodes.data[node].switches;
        switches[0] = node / layout->nodes_per_leaf;
        switches[1] = layout->leaves_per_spine ? switches[0] / layout->leaves_per_spine : 0;
    }
}
